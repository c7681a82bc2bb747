#include "worker/ir/flow.h"

#include <assert.h>

static bool split_blocks(flow_graph *graph, const program_function *function, arena *mem)
{
    uint32_t *block_of = graph->block_of = ARENA_NEW(mem, uint32_t, function->length + 1);
    if (!block_of)
        return false;
    for (uint32_t at = 0; at < function->length; at++) {
        const instruction *step = &function->code[at];
        if (opcode_jumps(step->op))
            block_of[step->immediate] = 1;
        if (opcode_jumps(step->op) || opcode_has(step->op, OPCODE_NO_FALL_THROUGH))
            block_of[at + 1] = 1;
    }
    block_of[0] = 0;
    for (uint32_t at = 1; at < function->length; at++)
        block_of[at] += block_of[at - 1];
    graph->block_count = block_of[function->length - 1] + 1;
    graph->blocks = ARENA_NEW(mem, flow_block, graph->block_count);
    if (!graph->blocks)
        return false;
    for (uint32_t at = function->length; at-- > 0;) {
        const instruction *step = &function->code[at];
        flow_block *block = &graph->blocks[block_of[at]];
        if (block->end == 0)
            *block = (flow_block){
                .end = at + 1,
                .loop = NO_INDEX,
                .successors = {opcode_has(step->op, OPCODE_NO_FALL_THROUGH) ? NO_INDEX
                                                                            : block_of[at] + 1,
                               opcode_jumps(step->op) ? block_of[step->immediate] : NO_INDEX}};
        block->first = at;
    }
    return true;
}

/* A block in a depth-first walk. An edge is twice its source, plus which successor it is. */
typedef struct {
    uint32_t order, order_end; /* its descendants are those in between */
    uint32_t edges_taken;
    uint32_t first_edge_in, next_edge_in[2]; /* lists of edges, each plus 1 */
} visit;

typedef struct {
    flow_graph *graph;
    visit *visits;
    uint32_t *in_order, *pending;
    uint32_t visited;
    bool is_in_source_order;
} walk;

static void walk_depth_first(walk *run)
{
    size_t depth = 0;
    uint32_t rank = run->graph->block_count;
    for (uint32_t next = 0;;) {
        if (next != NO_INDEX && !run->graph->blocks[next].is_reachable) {
            run->graph->blocks[next].is_reachable = true;
            run->visits[next].order = run->visited;
            run->in_order[run->visited++] = run->pending[depth++] = next;
        }
        while (depth > 0 && run->visits[run->pending[depth - 1]].edges_taken == 2) {
            uint32_t done = run->pending[--depth];
            run->visits[done].order_end = run->visited;
            run->graph->blocks[done].rank = --rank;
        }
        if (depth == 0)
            return;
        uint32_t source = run->pending[depth - 1];
        uint32_t side = run->visits[source].edges_taken++;
        next = run->graph->blocks[source].successors[side];
        if (next != NO_INDEX) {
            run->visits[source].next_edge_in[side] = run->visits[next].first_edge_in;
            run->visits[next].first_edge_in = 2 * source + side + 1;
        }
    }
}

static bool is_entered_only_from(const walk *run, uint32_t block, uint32_t first, uint32_t last)
{
    for (uint32_t edge = run->visits[block].first_edge_in; edge-- > 0;) {
        if (edge / 2 < first || edge / 2 > last)
            return false;
        edge = run->visits[edge / 2].next_edge_in[edge % 2];
    }
    return true;
}

/* Adds to a loop the code before a `break` or `return`. It never leads back to the header, but the
 * source has it inside the loop, so a barrier there belongs to an iteration. */
static void adopt_exits(walk *run, flow_loop loop, uint32_t index, uint32_t last)
{
    flow_block *blocks = run->graph->blocks;
    for (uint32_t block = loop.header + 1; block < last; block++)
        if (!is_entered_only_from(run, block, loop.header, last))
            return;
    for (uint32_t block = loop.header + 1; block < last; block++)
        if (blocks[block].is_reachable && blocks[block].loop == loop.parent)
            blocks[block].loop = index;
}

/* A header's loop is those of its descendants that lead back to it. Inner loops come later, and
 * take their blocks over. */
static bool find_loop(walk *run, uint32_t header, arena *mem)
{
    flow_block *blocks = run->graph->blocks;
    const visit *top = &run->visits[header];
    flow_loop loop = {header, blocks[header].loop, false};
    uint32_t index = (uint32_t)run->graph->loops.count;
    uint32_t last = header;
    size_t count = 0;
    run->pending[count++] = header;
    while (count > 0) {
        uint32_t block = run->pending[--count];
        last = block > last ? block : last;
        for (uint32_t edge = run->visits[block].first_edge_in; edge-- > 0;) {
            uint32_t source = edge / 2;
            const visit *from = &run->visits[source];
            if (from->order < top->order || from->order >= top->order_end) {
                loop.has_side_entry |= block != header;
            } else if (blocks[source].loop != index) {
                blocks[source].loop = index;
                if (source != header)
                    run->pending[count++] = source;
            }
            edge = from->next_edge_in[edge % 2];
        }
    }
    if (run->is_in_source_order && !loop.has_side_entry)
        adopt_exits(run, loop, index, last);
    return blocks[header].loop != index || LIST_ADD(mem, run->graph->loops, loop);
}

bool flow_build(flow_graph *graph, const program_function *function, arena *mem)
{
    assert(function->length > 0 && function->code[function->length - 1].op == OP_RETURN);
    *graph = (flow_graph){0};
    if (!split_blocks(graph, function, mem))
        return false;
    walk run = {graph, ARENA_NEW(mem, visit, graph->block_count),
                ARENA_NEW(mem, uint32_t, graph->block_count),
                ARENA_NEW(mem, uint32_t, graph->block_count),
                .is_in_source_order = function->is_in_source_order};
    if (!run.visits || !run.in_order || !run.pending)
        return false;
    walk_depth_first(&run);
    for (uint32_t i = 0; i < run.visited; i++)
        if (!find_loop(&run, run.in_order[i], mem))
            return false;
    return true;
}

bool flow_loop_contains(const flow_graph *graph, uint32_t loop, uint32_t block)
{
    uint32_t around = graph->blocks[block].loop;
    while (around != NO_INDEX && around != loop)
        around = graph->loops.items[around].parent;
    return around == loop;
}

/* The tree of postdominators, whose root is one more block after all returns. */
typedef struct {
    uint32_t *parents; /* NO_INDEX until a way to a return is known */
    uint32_t *marks, mark;
    uint32_t root;
} postdominator_tree;

static uint32_t common_ancestor(postdominator_tree *tree, uint32_t first, uint32_t second)
{
    tree->mark++;
    for (; first != tree->root; first = tree->parents[first])
        tree->marks[first] = tree->mark;
    while (second != tree->root && tree->marks[second] != tree->mark)
        second = tree->parents[second];
    return second;
}

/* A way that never returns, as to an OP_UNREACHABLE, keeps no block from postdominating another. */
static uint32_t parent_by_successors(postdominator_tree *tree, const flow_block *block,
                                     uint32_t index)
{
    uint32_t parent = tree->parents[index];
    for (int side = 0; side < 2; side++) {
        uint32_t next = block->successors[side];
        if (next == NO_INDEX || tree->parents[next] == NO_INDEX || next == parent)
            continue;
        parent = parent == NO_INDEX ? next : common_ancestor(tree, parent, next);
    }
    return parent;
}

uint32_t *flow_find_postdominators(const flow_graph *graph, const program_function *function,
                                   arena *mem)
{
    uint32_t count = graph->block_count;
    postdominator_tree tree = {ARENA_NEW(mem, uint32_t, count), ARENA_NEW(mem, uint32_t, count),
                               .root = count};
    if (!tree.parents || !tree.marks)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        tree.parents[i] =
            function->code[graph->blocks[i].end - 1].op == OP_RETURN ? count : NO_INDEX;
    for (bool changes = true; changes;) {
        changes = false;
        for (uint32_t i = count; i-- > 0;) {
            uint32_t parent = parent_by_successors(&tree, &graph->blocks[i], i);
            changes |= parent != tree.parents[i];
            tree.parents[i] = parent;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        tree.parents[i] = tree.parents[i] == count ? NO_INDEX : tree.parents[i];
    return tree.parents;
}
