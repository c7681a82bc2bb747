/* Follows each atomic read through the inlined kernel, to the atomic writes that may come after it.
 *
 * PTX forbids a cycle of reads-from and dependencies, and one whose every thread acquires and then
 * releases. So load buffering needs a write that lacks the first tie, and one that lacks the
 * second.
 */
#include "worker/search/ptx/rules.h"

#include "worker/interp/parts.h"
#include "worker/ir/builder/inline.h"

enum { MOST_INSTRUCTIONS = 1 << 16, MOST_STEPS = 1 << 24, MOST_DEPENDENTS = 8 };

typedef enum { NEVER_ORDERED, UNORDERED, ACQUIRED, RELEASED } fence_stage;

/* What holds on every path from the read to an instruction. */
typedef struct {
    uint32_t read;                        /* 1 plus the index of the read that these are about */
    uint32_t dependents[MOST_DEPENDENTS]; /* registers */
    uint8_t count, stage;
    bool is_controlled; /* a branch has tested one of them */
    bool is_pending;
} ties;

typedef struct {
    ptx_rules *rules;
    const program_function *body;
    uint32_t *site_of; /* for each atomic instruction */
    ties *before;
    uint32_t *pending;
    size_t pending_count;
    uint64_t steps;
    uint64_t precede_all; /* the reads after which another item may go on at any instruction */
    memory_scope scope;   /* that reaches every item that shares an atomic */
} analysis;

static bool is_atomic(const instruction *step)
{
    return opcode_has(step->op, OPCODE_ACCESS) && step->order != ORDER_NONE;
}

static bool depends(const ties *known, uint32_t reg)
{
    for (uint32_t i = 0; i < known->count; i++)
        if (known->dependents[i] == reg)
            return true;
    return false;
}

static bool has_dependent_operand(const ties *known, const instruction *step)
{
    EACH_READ (reg, step)
        if (depends(known, reg))
            return true;
    return false;
}

static void set_results(ties *known, const instruction *step, bool are_dependent)
{
    register_range results = live_sets_results(step);
    for (uint32_t i = known->count; i-- > 0;)
        if (register_range_has(results, known->dependents[i]))
            known->dependents[i] = known->dependents[--known->count];
    EACH_REGISTER (reg, results)
        if (are_dependent && known->count < MOST_DEPENDENTS)
            known->dependents[known->count++] = reg;
}

static void reach(analysis *self, uint32_t at, const ties *arriving)
{
    ties *known = &self->before[at];
    bool has_changed = known->read != arriving->read;
    if (has_changed) {
        *known = *arriving;
        known->is_pending = false;
    }
    for (uint32_t i = known->count; i-- > 0;) {
        if (!depends(arriving, known->dependents[i])) {
            known->dependents[i] = known->dependents[--known->count];
            has_changed = true;
        }
    }
    has_changed |= arriving->stage < known->stage || arriving->is_controlled < known->is_controlled;
    known->stage = arriving->stage < known->stage ? arriving->stage : known->stage;
    known->is_controlled &= arriving->is_controlled;
    if (has_changed && !known->is_pending) {
        known->is_pending = true;
        self->pending[self->pending_count++] = at;
    }
}

static void pass_fence(const analysis *self, const instruction *fence, ties *known)
{
    if (fence->scope < self->scope)
        return;
    if (known->stage == UNORDERED && program_order_acquires(fence->order))
        known->stage = ACQUIRED;
    if (known->stage == ACQUIRED && fence->order >= ORDER_RELEASE)
        known->stage = RELEASED;
}

/* From a barrier on, the path may be that of another item, which has no dependency on the read. */
static void pass_meeting(analysis *self, const instruction *step, ptx_site *read, ties *known)
{
    bool is_anywhere = step->op == OP_SYNCHRONIZE || step->meeting == MEETING_UNALIGNED ||
                       step->meeting == MEETING_MASKED;
    if (is_anywhere) {
        self->precede_all |= read->bit;
        read->is_unfenced = true;
        read->may_be_overtaken |= step->op != OP_COLLECTIVE;
    }
    if (step->op == OP_BARRIER)
        *known = (ties){known->read, .stage = known->stage >= ACQUIRED ? ACQUIRED : NEVER_ORDERED};
    read->is_unfenced |= step->op == OP_COLLECTIVE;
}

static void pass(analysis *self, uint32_t at, ptx_site *read)
{
    const instruction *step = &self->body->code[at];
    self->before[at].is_pending = false;
    ties known = self->before[at];
    bool is_dependent = has_dependent_operand(&known, step);
    if (is_atomic(step) && step->op != OP_LOAD) {
        bool releases = step->order >= ORDER_RELEASE && step->scope >= self->scope;
        self->rules->sites.items[self->site_of[at]].follows |= read->bit;
        read->may_be_overtaken |= !is_dependent && !known.is_controlled;
        read->is_unfenced |= known.stage < (releases ? ACQUIRED : RELEASED);
    }
    if (step->op == OP_FENCE)
        pass_fence(self, step, &known);
    else if (opcode_has(step->op, OPCODE_RENDEZVOUS) || step->op == OP_SYNCHRONIZE)
        pass_meeting(self, step, read, &known);
    known.is_controlled |= step->op == OP_JUMP_IF_ZERO && is_dependent && !step->is_in_assumption;
    set_results(&known, step, is_dependent && opcode_has(step->op, OPCODE_PURE));
    if (opcode_jumps(step->op))
        reach(self, (uint32_t)step->immediate, &known);
    if (!opcode_has(step->op, OPCODE_NO_FALL_THROUGH))
        reach(self, at + 1, &known);
}

static void follow_read(analysis *self, uint32_t at)
{
    const instruction *step = &self->body->code[at];
    ptx_site *read = &self->rules->sites.items[self->site_of[at]];
    bool acquires = program_order_acquires(step->order) && step->scope >= self->scope;
    ties first = {at + 1, .stage = acquires ? ACQUIRED : UNORDERED};
    if (step->tags & TAG_REDUCTION)
        first.stage = NEVER_ORDERED;
    set_results(&first, step, true);
    reach(self, at + 1, &first);
    for (; self->pending_count > 0; self->steps++)
        pass(self, self->pending[--self->pending_count], read);
    self->rules->may_buffer_loads |= read->may_be_overtaken;
}

static bool number_sites(analysis *self, const program *code, const inline_origin *origins,
                         arena *mem)
{
    ptx_rules *rules = self->rules;
    for (uint32_t at = 0; at < self->body->length; at++) {
        if (!is_atomic(&self->body->code[at]))
            continue;
        const instruction *step =
            &code->functions.items[origins[at].function].code[origins[at].index];
        uint32_t site = self->site_of[at] =
            index_map_add(&rules->site_numbers, mem, &step, sizeof step);
        ptx_site fresh = {step->op == OP_STORE ? 0 : UINT64_C(1) << site % 64};
        if (site == NO_INDEX || (site == rules->sites.count && !LIST_ADD(mem, rules->sites, fresh)))
            return false;
    }
    return true;
}

static bool assume_worst(ptx_rules *rules)
{
    rules->sites.count = 0;
    rules->may_buffer_loads = true;
    return true;
}

bool ptx_sites_find(ptx_rules *rules, const machine_plan *plan, arena *mem)
{
    program inlined = *plan->code;
    uint32_t kernel = plan->kernel->kernel->function;
    const inline_origin *origins = inline_kernel(&inlined, kernel, MOST_INSTRUCTIONS, mem);
    if (!origins)
        return assume_worst(rules);
    const program_function *body = &inlined.functions.items[kernel];
    analysis self = {rules,
                     body,
                     ARENA_NEW(mem, uint32_t, body->length),
                     ARENA_NEW(mem, ties, body->length),
                     ARENA_NEW(mem, uint32_t, body->length),
                     .scope = plan->widest_scope};
    if (!self.site_of || !self.before || !self.pending ||
        !number_sites(&self, plan->code, origins, mem))
        return false;
    for (uint32_t at = 0; at < body->length; at++) {
        if (self.steps > MOST_STEPS)
            return assume_worst(rules);
        if (is_atomic(&body->code[at]) && body->code[at].op != OP_STORE)
            follow_read(&self, at);
    }
    for (uint32_t at = 0; at < body->length; at++)
        if (is_atomic(&body->code[at]) && body->code[at].op != OP_LOAD)
            rules->sites.items[self.site_of[at]].follows |= self.precede_all;
    return true;
}

ptx_site ptx_site_of(const ptx_rules *rules, const instruction *step)
{
    uint32_t site = index_map_find(&rules->site_numbers, &step, sizeof step);
    return site < rules->sites.count ? rules->sites.items[site]
                                     : (ptx_site){UINT64_MAX, UINT64_MAX, true, true};
}
