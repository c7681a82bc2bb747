/* Marks the registers that may differ between items, and the blocks that a branch on one controls,
 * until nothing changes. A function has one set of marks for all its callers. */
#include "worker/findings/uniformity.h"

#include "common/base/matrix.h"

#include <string.h>

enum { MOST_BLOCKS = 2048, MOST_WORDS = 1 << 18 };

typedef struct {
    size_t register_words, block_words;
    word *varying;         /* for each block, the registers that may differ as it starts */
    word *now;             /* the same, at the instruction in hand */
    word *postdominators;  /* for each block */
    bool *branch_diverges; /* for each block, whether its branch has been found to diverge */
    const instruction *call_parted_by;

    bool result_varies;
} function_state;

typedef struct {
    const program *code;
    function_uniformity *found;
    function_state *state;
    arena *mem;
    bool has_changed;
} analysis;

/* The way to an OP_UNREACHABLE is never taken, so it keeps no block from postdominating another. */
static void find_postdominators(const program_function *function, const flow_graph *graph,
                                word *sets, size_t words)
{
    memset(sets, 0xff, graph->block_count * words * sizeof *sets);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t block = graph->block_count; block-- > 0;) {
            const flow_block *each = &graph->blocks[block];
            for (size_t w = 0; w < words; w++) {
                word common = function->code[each->end - 1].op == OP_RETURN ? 0 : ~(word)0;
                for (int side = 0; side < 2; side++)
                    if (each->successors[side] != NO_INDEX)
                        common &= sets[each->successors[side] * words + w];
                common |= (word)(w == block / WORD_BITS) << block % WORD_BITS;
                has_changed |= common != sets[block * words + w];
                sets[block * words + w] = common;
            }
        }
    }
}

static bool enter(analysis *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    function_uniformity *found = &self->found[index];
    function_state *state = &self->state[index];
    if (state->varying)
        return true;
    if (!flow_build(&found->graph, function, self->mem))
        return false;
    size_t blocks = found->graph.block_count;
    state->register_words = matrix_shape_for(function->register_count).words;
    state->block_words = matrix_shape_for(blocks).words;
    if (blocks > MOST_BLOCKS || blocks * state->register_words > MOST_WORDS)
        return false;
    found->parted_by = ARENA_NEW(self->mem, const instruction *, blocks);
    found->entry_parted_by = ARENA_NEW(self->mem, const instruction *, blocks);
    state->varying = ARENA_NEW(self->mem, word, blocks * state->register_words);
    state->now = ARENA_NEW(self->mem, word, state->register_words);
    state->postdominators = ARENA_NEW(self->mem, word, blocks * state->block_words);
    state->branch_diverges = ARENA_NEW(self->mem, bool, blocks);
    if (!found->parted_by || !found->entry_parted_by || !state->varying || !state->now ||
        !state->postdominators || !state->branch_diverges)
        return false;
    find_postdominators(function, &found->graph, state->postdominators, state->block_words);
    self->has_changed = true;
    return true;
}

static bool any_operand_varies(const word *now, const instruction *step)
{
    EACH_READ (reg, step)
        if (set_has(now, reg))
            return true;
    return false;
}

static bool result_varies(const word *now, const instruction *step)
{
    switch (step->op) {
    case OP_QUERY:
        return step->immediate == QUERY_GLOBAL_ID || step->immediate == QUERY_LOCAL_ID ||
               step->immediate == QUERY_GLOBAL_LINEAR_ID ||
               step->immediate == QUERY_LOCAL_LINEAR_ID ||
               step->immediate == QUERY_SUB_GROUP_SIZE || step->immediate == QUERY_SUB_GROUP_ID ||
               step->immediate == QUERY_SUB_GROUP_LOCAL_ID || any_operand_varies(now, step);
    case OP_COLLECTIVE:
        return step->group != SCOPE_WORK_GROUP || step->immediate == COLLECTIVE_INCLUSIVE_SCAN ||
               step->immediate == COLLECTIVE_EXCLUSIVE_SCAN;
    case OP_LOAD:
        return step->order != ORDER_NONE || any_operand_varies(now, step);
    case OP_UPDATE:
    case OP_COMPARE_EXCHANGE:
    case OP_PRIVATE:
        return true;
    default:
        return any_operand_varies(now, step);
    }
}

static void set_registers(word *now, register_range range, bool varies)
{
    for (uint32_t reg = range.first; reg < range.first + range.count; reg++)
        if (set_has(now, reg) != varies)
            set_flip(now, reg);
}

static void set_divergent(analysis *self, const instruction **mark, const instruction *branch)
{
    self->has_changed |= branch && !*mark;
    *mark = *mark ? *mark : branch;
}

static bool follow_call(analysis *self, word *now, const instruction *step,
                        const instruction *parted_by)
{
    if (!enter(self, (uint32_t)step->immediate))
        return false;
    function_state *callee = &self->state[step->immediate];
    for (uint32_t i = 0; i < step->b; i++) {
        if (set_has(now, step->a + i) && !set_has(callee->varying, i)) {
            set_add(callee->varying, i);
            self->has_changed = true;
        }
    }
    set_divergent(self, &callee->call_parted_by, parted_by);
    set_registers(now, instruction_writes(step), callee->result_varies || parted_by);
    return true;
}

/* Marks what lies between a divergent branch and the blocks that postdominate it. */
static bool diverge_at_branch(analysis *self, uint32_t index, uint32_t source,
                              const instruction *branch)
{
    function_uniformity *found = &self->found[index];
    const function_state *state = &self->state[index];
    const flow_block *blocks = found->graph.blocks;
    const word *postdominators = state->postdominators + source * state->block_words;
    uint32_t *pending = ARENA_NEW(self->mem, uint32_t, found->graph.block_count + 1);
    word *seen = ARENA_NEW(self->mem, word, state->block_words);
    if (!pending || !seen)
        return false;
    pending[0] = source;
    for (size_t count = 1; count > 0;) {
        const flow_block *from = &blocks[pending[--count]];
        for (int side = 0; side < 2; side++) {
            uint32_t next = from->successors[side];
            if (next == NO_INDEX || (next != source && set_has(postdominators, next)))
                continue;
            set_divergent(self, &found->parted_by[next], branch);
            if (blocks[next].rank > from->rank)
                set_divergent(self, &found->entry_parted_by[next], branch);
            if (!set_has(seen, next)) {
                set_add(seen, next);
                pending[count++] = next;
            }
        }
    }
    return true;
}

static void pass_on(analysis *self, const function_state *state, const flow_block *block)
{
    for (int side = 0; side < 2; side++) {
        if (block->successors[side] == NO_INDEX)
            continue;
        word *next = state->varying + block->successors[side] * state->register_words;
        for (size_t w = 0; w < state->register_words; w++) {
            self->has_changed |= (state->now[w] & ~next[w]) != 0;
            next[w] |= state->now[w];
        }
    }
}

static bool follow_block(analysis *self, uint32_t index, uint32_t number)
{
    function_uniformity *found = &self->found[index];
    function_state *state = &self->state[index];
    const flow_block *block = &found->graph.blocks[number];
    const instruction *code = self->code->functions.items[index].code;
    set_divergent(self, &found->parted_by[number], state->call_parted_by);
    set_divergent(self, &found->entry_parted_by[number], state->call_parted_by);
    const instruction *parted_by = found->parted_by[number];
    memcpy(state->now, state->varying + number * state->register_words,
           state->register_words * sizeof(word));
    for (const instruction *step = code + block->first; step < code + block->end; step++) {
        if (step->op != OP_CALL)
            set_registers(state->now, instruction_writes(step),
                          parted_by || result_varies(state->now, step));
        else if (!follow_call(self, state->now, step, parted_by))
            return false;
    }
    pass_on(self, state, block);
    const instruction *last = &code[block->end - 1];
    bool varies = any_operand_varies(state->now, last);
    if (last->op == OP_RETURN && (varies || parted_by) && !state->result_varies)
        state->result_varies = self->has_changed = true;
    if (last->op != OP_JUMP_IF_ZERO || !varies || state->branch_diverges[number])
        return true;
    state->branch_diverges[number] = true;
    return diverge_at_branch(self, index, number, last);
}

const function_uniformity *uniformity_find(const program *code, uint32_t kernel, arena *mem)
{
    analysis self = {code, ARENA_NEW(mem, function_uniformity, code->functions.count),
                     ARENA_NEW(mem, function_state, code->functions.count), mem};
    if (!self.found || !self.state || !enter(&self, kernel))
        return NULL;
    while (self.has_changed) {
        self.has_changed = false;
        for (uint32_t index = 0; index < code->functions.count; index++)
            for (uint32_t block = 0; block < self.found[index].graph.block_count; block++)
                if (self.found[index].graph.blocks[block].is_reachable &&
                    !follow_block(&self, index, block))
                    return NULL;
    }
    return self.found;
}
