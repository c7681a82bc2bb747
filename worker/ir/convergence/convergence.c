#include "worker/ir/convergence/convergence.h"

#include <assert.h>
#include <string.h>

typedef struct {
    uint32_t to, next; /* the next edge from the same node, plus 1 */
} edge;

typedef struct {
    uint32_t first_edge; /* plus 1 */
    uint32_t edges_in;
    bool may_end; /* the function, before any other node */
} node;

typedef struct {
    convergence_graph *graph;
    node *nodes;
    uint32_t node_count;
    LIST(edge) edges;
    arena *mem;
} builder;

static uint64_t *row_of(const convergence_graph *graph, uint64_t *rows, uint32_t index)
{
    return rows + index * graph->row_words;
}

static void row_add(uint64_t *row, uint32_t index)
{
    row[index / 64] |= 1ULL << index % 64;
}

static bool row_has(const uint64_t *row, uint32_t index)
{
    return row[index / 64] >> index % 64 & 1;
}

static uint32_t loop_of(const convergence_graph *graph, uint32_t index)
{
    return index < graph->flow.block_count ? graph->flow.blocks[index].loop
                                           : index - graph->flow.block_count;
}

static bool is_within(const flow_graph *flow, uint32_t loop, uint32_t outer)
{
    while (loop != NO_INDEX && loop != outer)
        loop = flow->loops.items[loop].parent;
    return loop == outer;
}

static bool is_header(const flow_graph *flow, uint32_t index)
{
    uint32_t loop = index < flow->block_count ? flow->blocks[index].loop : NO_INDEX;
    return loop != NO_INDEX && flow->loops.items[loop].header == index;
}

uint32_t convergence_find_irreducible(const flow_graph *flow)
{
    for (uint32_t loop = 0; loop < flow->loops.count; loop++)
        if (flow->loops.items[loop].has_side_entry)
            return loop;
    return NO_INDEX;
}

static bool add_edge(builder *self, uint32_t from, uint32_t to)
{
    if (!LIST_ADD(self->mem, self->edges, (edge){to, self->nodes[from].first_edge}))
        return false;
    self->nodes[from].first_edge = (uint32_t)self->edges.count;
    self->nodes[to].edges_in++;
    return true;
}

/* Adds a jump, and the same for the end of the turn of each loop that it leaves. */
static bool add_jump(builder *self, uint32_t from, uint32_t to)
{
    const convergence_graph *graph = self->graph;
    const flow_graph *flow = &graph->flow;
    uint32_t loop = flow->blocks[from].loop, inner = flow->blocks[to].loop;
    bool is_back = is_header(flow, to) && is_within(flow, loop, inner);
    uint32_t target = is_back ? convergence_end_of_turn(graph, inner) : to;
    bool ok = add_edge(self, from, target);
    for (; ok && !is_within(flow, inner, loop); loop = flow->loops.items[loop].parent)
        ok = add_edge(self, convergence_end_of_turn(graph, loop), target);
    return ok;
}

static bool add_block(builder *self, uint32_t index)
{
    const flow_graph *flow = &self->graph->flow;
    const flow_block *block = &flow->blocks[index];
    for (int side = 0; side < 2; side++)
        if (block->successors[side] != NO_INDEX && !add_jump(self, index, block->successors[side]))
            return false;
    if (self->nodes[index].first_edge)
        return true;
    for (uint32_t loop = block->loop; loop != NO_INDEX; loop = flow->loops.items[loop].parent)
        self->nodes[convergence_end_of_turn(self->graph, loop)].may_end = true;
    return true;
}

/* Lists the reachable nodes so that each edge leads to a later one, and finds their dominators. */
static uint32_t sort_nodes(builder *self, uint32_t *sorted)
{
    convergence_graph *graph = self->graph;
    uint32_t count = 1;
    memset(graph->dominators, UINT8_MAX, self->node_count * graph->row_words * sizeof(uint64_t));
    memset(graph->dominators, 0, graph->row_words * sizeof(uint64_t));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *own = row_of(graph, graph->dominators, sorted[i]);
        row_add(own, sorted[i]);
        for (uint32_t e = self->nodes[sorted[i]].first_edge; e; e = self->edges.items[e - 1].next) {
            assert(self->edges.items);
            uint32_t to = self->edges.items[e - 1].to;
            for (size_t w = 0; w < graph->row_words; w++)
                row_of(graph, graph->dominators, to)[w] &= own[w];
            if (--self->nodes[to].edges_in == 0)
                sorted[count++] = to;
        }
    }
    return count;
}

static void look_ahead(const builder *self, uint32_t index)
{
    convergence_graph *graph = self->graph;
    const node *from = &self->nodes[index];
    uint64_t *reached = row_of(graph, graph->reached, index);
    uint64_t *after = row_of(graph, graph->postdominators, index);
    assert(from->edges_in == 0); /* or the graph has a cycle */
    if (from->first_edge && !from->may_end)
        memset(after, UINT8_MAX, graph->row_words * sizeof *after);
    for (uint32_t e = from->first_edge; e; e = self->edges.items[e - 1].next) {
        uint32_t to = self->edges.items[e - 1].to;
        for (size_t w = 0; w < graph->row_words; w++) {
            reached[w] |= row_of(graph, graph->reached, to)[w];
            after[w] &= row_of(graph, graph->postdominators, to)[w];
        }
    }
    row_add(reached, index);
    row_add(after, index);
}

bool convergence_build(convergence_graph *graph, const flow_graph *flow, arena *mem)
{
    assert(convergence_find_irreducible(flow) == NO_INDEX);
    uint32_t count = flow->block_count + (uint32_t)flow->loops.count;
    size_t words = (count + 63) / 64;
    *graph = (convergence_graph){*flow,
                                 ARENA_NEW(mem, bool, flow->block_count),
                                 ARENA_NEW(mem, uint64_t, count * words),
                                 ARENA_NEW(mem, uint64_t, count * words),
                                 ARENA_NEW(mem, uint64_t, count * words),
                                 words};
    builder self = {graph, ARENA_NEW(mem, node, count), count, .mem = mem};
    uint32_t *sorted = ARENA_NEW(mem, uint32_t, count);
    if (!graph->is_join || !graph->reached || !graph->dominators || !graph->postdominators ||
        !self.nodes || !sorted)
        return false;
    for (uint32_t block = 0; block < flow->block_count; block++)
        if (flow->blocks[block].is_reachable && !add_block(&self, block))
            return false;
    for (uint32_t block = 0; block < flow->block_count; block++)
        graph->is_join[block] = self.nodes[block].edges_in > 1 || is_header(flow, block);
    for (uint32_t i = sort_nodes(&self, sorted); i-- > 0;)
        look_ahead(&self, sorted[i]);
    return true;
}

bool convergence_reaches(const convergence_graph *graph, uint32_t from, uint32_t to)
{
    return row_has(row_of(graph, graph->reached, from), to);
}

bool convergence_dominates(const convergence_graph *graph, uint32_t first, uint32_t second)
{
    return row_has(row_of(graph, graph->dominators, second), first);
}

bool convergence_must_reach(const convergence_graph *graph, uint32_t first, uint32_t second)
{
    return row_has(row_of(graph, graph->postdominators, first), second);
}

/* Lanes pass a node of an inner loop in turns that may differ, but all of them begin the first. */
static bool is_passed_together(const convergence_graph *graph, uint32_t between, uint32_t first,
                               uint32_t second)
{
    const flow_graph *flow = &graph->flow;
    uint32_t loop = loop_of(graph, between);
    if (is_header(flow, between) && !is_within(flow, loop_of(graph, first), loop))
        loop = flow->loops.items[loop].parent;
    return is_within(flow, loop_of(graph, first), loop) &&
           is_within(flow, loop_of(graph, second), loop);
}

bool convergence_orders(const convergence_graph *graph, uint32_t first, uint32_t second)
{
    assert(first != second);
    const uint64_t *after = row_of(graph, graph->postdominators, first);
    const uint64_t *before = row_of(graph, graph->dominators, second);
    for (size_t w = 0; convergence_reaches(graph, first, second) && w < graph->row_words; w++)
        for (uint64_t both = after[w] & before[w]; both; both &= both - 1)
            if (is_passed_together(graph, (uint32_t)(64 * w) + (uint32_t)__builtin_ctzll(both),
                                   first, second))
                return true;
    return false;
}
