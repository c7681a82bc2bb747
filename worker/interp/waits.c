/* Recognises a test of an mbarrier that the item only repeats until it succeeds.
 *
 * The test's block must end in a branch on its result. Every way from the side of failure must lead
 * back to that block and only compute, and nothing that it changes may reach the test's operands or
 * the side of success. So a loop that counts its turns, to back off, is a wait too. */
#include "worker/interp/parts.h"
#include "worker/ir/scalar.h"

typedef struct {
    const program_function *source;
    const flow_graph *graph;
    bool *is_known, *has_changed; /* each register */
    int64_t *values;
} wait_analysis;

static void find_constants(wait_analysis *self, const bool *is_constant)
{
    memset(self->is_known, 0, self->source->register_count);
    for (const instruction *step = self->source->code;
         step < self->source->code + self->source->length; step++) {
        if (step->op == OP_CONSTANT && is_constant[step->result]) {
            self->is_known[step->result] = true;
            self->values[step->result] = step->immediate;
        }
    }
}

static void evaluate(wait_analysis *self, const instruction *step)
{
    int64_t *values = self->values, result = 0;
    bool is_known = true;
    EACH_READ (reg, step)
        is_known &= self->is_known[reg];
    if (step->op == OP_CONSTANT || step->op == OP_MOVE)
        result = step->op == OP_MOVE ? values[step->a] : step->immediate;
    else if (is_known && step->op == OP_SELECT)
        result = values[values[step->a] ? step->b : step->c];
    else if (is_known && step->op == OP_FUNCTION)
        result = scalar_apply(step, values[step->a], values[step->b], values[step->c]);
    else
        is_known = is_known && opcode_has(step->op, OPCODE_BINARY) &&
                   program_compute(step->op, step->type, values[step->a], values[step->b], &result);
    EACH_REGISTER (reg, instruction_writes(step)) {
        self->is_known[reg] = is_known;
        values[reg] = result;
    }
}

/* The block to which a result leads, or NO_INDEX. */
static uint32_t follow_result(wait_analysis *self, uint32_t at, bool result,
                              const bool *is_constant)
{
    const flow_block *block = &self->graph->blocks[self->graph->block_of[at]];
    const instruction *code = self->source->code, *branch = &code[block->end - 1];
    find_constants(self, is_constant);
    self->is_known[code[at].result] = true;
    self->values[code[at].result] = result;
    for (const instruction *step = code + at + 1; step < branch; step++)
        evaluate(self, step);
    if (branch->op != OP_JUMP_IF_ZERO || !self->is_known[branch->a])
        return NO_INDEX;
    return block->successors[self->values[branch->a] == 0];
}

/* Marks what the blocks from `first` until `home` write. False if one does more than compute. */
static bool walk_failure(wait_analysis *self, uint32_t first, uint32_t home, uint32_t test,
                         arena *mem)
{
    const flow_graph *graph = self->graph;
    bool *is_seen = ARENA_NEW(mem, bool, graph->block_count);
    uint32_t *pending = ARENA_NEW(mem, uint32_t, graph->block_count + 1), count = 0;
    if (!is_seen || !pending)
        return false;
    pending[count++] = home;
    is_seen[home] = true;
    while (count > 0) {
        uint32_t index = pending[--count];
        const flow_block *block = &graph->blocks[index];
        for (uint32_t at = block->first; at < block->end; at++) {
            const instruction *step = &self->source->code[at];
            if (at != test && !opcode_has(step->op, OPCODE_PURE) && !opcode_jumps(step->op))
                return false;
            EACH_REGISTER (reg, instruction_writes(step))
                self->has_changed[reg] = true;
        }
        for (int side = 0; side < 2; side++) {
            uint32_t next = index == home ? first : block->successors[side];
            if (next != NO_INDEX && !is_seen[next]) {
                is_seen[next] = true;
                pending[count++] = next;
            }
        }
    }
    return true;
}

/* Runs the test's block once more. False if its operands may then be others. */
static bool pass_home(wait_analysis *self, const flow_block *home, uint32_t test)
{
    for (uint32_t at = home->first; at < home->end; at++) {
        const instruction *step = &self->source->code[at];
        bool has_changed = false;
        EACH_READ (reg, step)
            has_changed |= self->has_changed[reg];
        if (at == test && has_changed)
            return false;
        EACH_REGISTER (reg, instruction_writes(step))
            self->has_changed[reg] = has_changed;
    }
    return true;
}

bool machine_only_waits(const live_sets *sets, const bool *is_constant, uint32_t at, arena *mem)
{
    size_t count = sets->function->register_count;
    wait_analysis self = {sets->function, sets->graph, ARENA_NEW(mem, bool, count),
                          ARENA_NEW(mem, bool, count), ARENA_NEW(mem, int64_t, count)};
    if (!self.is_known || !self.has_changed || !self.values)
        return false;
    uint32_t home = self.graph->block_of[at];
    uint32_t failure = follow_result(&self, at, false, is_constant);
    uint32_t success = follow_result(&self, at, true, is_constant);
    if (failure == NO_INDEX || success == NO_INDEX || failure == success ||
        !walk_failure(&self, failure, home, at, mem) ||
        !pass_home(&self, &self.graph->blocks[home], at))
        return false;
    const uint64_t *live = sets->at_entry + success * sets->block_words;
    for (size_t w = 0; w < sets->block_words; w++)
        for (uint64_t rest = live[w]; rest; rest &= rest - 1)
            if (self.has_changed[sets->register_of[64 * w + (size_t)__builtin_ctzll(rest)]])
                return false;
    return true;
}
