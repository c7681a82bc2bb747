/* What the code before a loop tells of the registers in it. */
#include "worker/ir/retry/walk.h"

enum { MOST_DEFINITIONS = 8, MOST_APPROACH_BLOCKS = 4 };

bool retry_walk_prepare(retry_walk *walk, arena *mem)
{
    uint32_t count = walk->graph->block_count;
    walk->first_edge_in = ARENA_NEW(mem, uint32_t, count);
    walk->next_edge_in = ARENA_NEW(mem, uint32_t, 2 * (size_t)count);
    walk->pending = ARENA_NEW(mem, uint32_t, (size_t)count + 1);
    walk->visited_in = ARENA_NEW(mem, uint32_t, count);
    walk->at_start = ARENA_NEW(mem, uint32_t, walk->function->register_count);
    walk->registers = ARENA_NEW(mem, uint32_t, walk->function->register_count);
    if (!walk->first_edge_in || !walk->next_edge_in || !walk->pending || !walk->visited_in ||
        !walk->at_start || !walk->registers)
        return false;
    memset(walk->first_edge_in, 0xff, count * sizeof *walk->first_edge_in);
    for (uint32_t edge = 0; edge < 2 * count; edge++) {
        const flow_block *source = &walk->graph->blocks[edge / 2];
        uint32_t target = source->successors[edge % 2];
        if (target != NO_INDEX && source->is_reachable) {
            walk->next_edge_in[edge] = walk->first_edge_in[target];
            walk->first_edge_in[target] = edge;
        }
    }
    return retry_terms_start(&walk->terms, mem);
}

#define EACH_EDGE_IN(edge, walk, block)                                                            \
    for (uint32_t edge = (walk)->first_edge_in[block]; (edge) != NO_INDEX;                         \
         (edge) = (walk)->next_edge_in[edge])

/* The one block outside the loop that leads to this one, or NO_INDEX. */
static uint32_t only_source(const retry_walk *walk, uint32_t block)
{
    bool is_header = block == walk->graph->loops.items[walk->loop].header;
    uint32_t found = NO_INDEX;
    EACH_EDGE_IN (edge, walk, block) {
        bool is_inside = flow_loop_contains(walk->graph, walk->loop, edge / 2);
        if (is_inside && is_header)
            continue;
        if (is_inside || found != NO_INDEX)
            return NO_INDEX;
        found = edge / 2;
    }
    return block == 0 ? NO_INDEX : found;
}

uint32_t retry_walk_approach(const retry_walk *walk)
{
    uint32_t block = walk->graph->loops.items[walk->loop].header;
    uint32_t around = walk->graph->loops.items[walk->loop].parent;
    for (int i = 0; i < MOST_APPROACH_BLOCKS; i++) {
        uint32_t source = only_source(walk, block);
        if (source == NO_INDEX || walk->graph->blocks[source].loop != around)
            break;
        block = source;
    }
    return block;
}

static uint32_t last_write(const retry_walk *walk, uint32_t first, uint32_t end, uint32_t reg)
{
    for (uint32_t at = end; at-- > first;)
        if (register_range_has(instruction_writes(&walk->function->code[at]), reg))
            return at;
    return NO_INDEX;
}

/* The one instruction whose result the register can hold before instruction `at`, or NO_INDEX. */
static uint32_t only_definition(retry_walk *walk, uint32_t at, uint32_t reg)
{
    const flow_block *blocks = walk->graph->blocks;
    uint32_t found = last_write(walk, blocks[walk->graph->block_of[at]].first, at, reg);
    if (found != NO_INDEX)
        return found;
    size_t count = 0;
    walk->visit++;
    walk->pending[count++] = walk->graph->block_of[at];
    while (count > 0) {
        uint32_t block = walk->pending[--count];
        if (block == 0)
            return NO_INDEX;
        EACH_EDGE_IN (edge, walk, block) {
            uint32_t source = edge / 2;
            if (walk->visited_in[source] == walk->visit)
                continue;
            walk->visited_in[source] = walk->visit;
            uint32_t write = last_write(walk, blocks[source].first, blocks[source].end, reg);
            if (write == NO_INDEX)
                walk->pending[count++] = source;
            else if (found != NO_INDEX)
                return NO_INDEX;
            else
                found = write;
        }
    }
    return found;
}

static bool is_constant(retry_walk *walk, uint32_t at, uint32_t reg, int depth, int64_t *value)
{
    at = depth < MOST_DEFINITIONS ? only_definition(walk, at, reg) : NO_INDEX;
    if (at == NO_INDEX)
        return false;
    const instruction *step = &walk->function->code[at];
    if (opcode_has(step->op, OPCODE_CONSTANT)) {
        *value =
            step->op == OP_CONSTANT ? step->immediate : pointer_make((uint32_t)step->immediate, 0);
        return true;
    }
    if (step->op == OP_MOVE)
        return is_constant(walk, at, step->a, depth + 1, value);
    int64_t index;
    if (step->op != OP_OFFSET || !is_constant(walk, at, step->b, depth + 1, &index) ||
        !is_constant(walk, at, step->a, depth + 1, value))
        return false;
    *value = pointer_move(*value, index, step->immediate);
    return true;
}

uint32_t retry_walk_at_start(retry_walk *walk, uint32_t reg)
{
    int64_t value;
    if (walk->at_start[reg] == NO_INDEX)
        walk->at_start[reg] =
            is_constant(walk, walk->graph->blocks[walk->start].first, reg, 0, &value)
                ? retry_terms_constant(&walk->terms, value)
                : retry_terms_add(&walk->terms, (retry_term){reg, .kind = RETRY_AT_START});
    return walk->at_start[reg];
}
