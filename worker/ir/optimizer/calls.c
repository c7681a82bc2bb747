/* Replaces calls by the callee's body, which is already optimized. Each copy has registers and
 * labels of its own, and shares the callee's private objects: nothing is recursive, so no two
 * copies run at once. */
#include "worker/ir/fault.h"
#include "worker/ir/optimizer/parts.h"

/* In nodes. */
enum {
    TINY_BODY = 24,   /* of a callee that is always worth copying */
    SMALL_BODY = 400, /* of one that is, if constants can settle its choices */
    /* Of a caller, and of all copies in a module. Past these, only library code is copied... */
    LARGE_BODY = 50000,
    MANY_COPIED = 1000000,
    /* ... and past these, that is an error. */
    MOST_BODY = 1000000,
    MOST_COPIED = 4000000,
};

enum { CHOICE_OF_LIBRARY = UINT16_MAX };

typedef struct {
    optimizer *owner;
    const node *call;
    const function_body *callee;
    bool is_library, branches;
    uint32_t site; /* of the callee's own instructions */
    uint32_t first_register, first_label;
} inlining;

/* Whether it has an order, a scope or a mask that is chosen at run time. */
static bool has_choices(const function_body *body)
{
    for (const node *at = body->nodes.items; at < body->nodes.items + body->nodes.count; at++)
        if (at->step.choice || (at->step.meeting == MEETING_MASKED &&
                                !operand_is_constant(at->operands[at->reads - 1])))
            return true;
    return false;
}

static bool is_worth_copying(const optimizer *self, const node *call, const function_body *callee)
{
    bool has_constant = false;
    for (uint32_t k = 0; k < call->reads; k++) {
        if (body_is_private(self, call->operands[k]))
            return true;
        has_constant |= operand_is_constant(call->operands[k]);
    }
    return callee->nodes.count <= TINY_BODY ||
           (has_constant && callee->nodes.count <= SMALL_BODY && has_choices(callee));
}

/* `size` is that of the caller. */
static bool should_inline(const optimizer *self, const node *at, size_t size)
{
    if (!node_is(at, OP_CALL) || self->bodies[at->step.immediate].problem)
        return false;
    const function_body *callee = &self->bodies[at->step.immediate];
    return self->code->functions.items[at->step.immediate].is_library ||
           (size + callee->nodes.count <= LARGE_BODY && self->copied_nodes <= MANY_COPIED &&
            is_worth_copying(self, at, callee));
}

static uint32_t add_site(optimizer *self, inlined_call call)
{
    IR_ADD(&self->ir, self->code->inlined_calls, call);
    OPTIMIZER_ADD(self, lasting, self->site_copies, (site_copy){0});
    return (uint32_t)self->code->inlined_calls.count;
}

/* A site of the callee, as seen from the caller: its chain of calls has one more at the far end.
 * The copies are made from the near end, so each is linked to its parent's afterwards. */
static uint32_t copy_site(const inlining *work, uint32_t site)
{
    optimizer *self = work->owner;
    const instruction *place = &work->call->step;
    uint32_t first = work->site, child = 0;
    for (bool is_new = true; site && is_new;) {
        site_copy known = self->site_copies.items[site - 1];
        inlined_call call = self->code->inlined_calls.items[site - 1];
        is_new = known.made_for != self->inlined_count;
        if (is_new) {
            inlined_call copy = call;
            if (work->is_library && call.line == 0)
                copy = (inlined_call){call.callee, 0, place->line, place->column, place->file};
            copy.site = work->site;
            known = (site_copy){add_site(self, copy), self->inlined_count};
            self->site_copies.items[site - 1] = known;
        }
        *(child ? &self->code->inlined_calls.items[child - 1].site : &first) = known.copy;
        child = known.copy;
        site = call.site;
    }
    return first;
}

static uint32_t origin_at_call(optimizer *self, uint32_t origin, const instruction *place)
{
    if (origin - ORIGIN_FIRST_SOURCE >= self->code->undefined_sources.count)
        return origin;
    self->ir.place = (ir_place){place->line, place->column, place->file};
    return ir_origin(&self->ir,
                     self->code->undefined_sources.items[origin - ORIGIN_FIRST_SOURCE].cause);
}

/* The atomics of a library function that branches are one operation to the user, who cannot make
 * a launch reach each of them. */
static void move_to_call(const inlining *work, instruction *step)
{
    const instruction *place = &work->call->step;
    step->line = place->line;
    step->column = place->column;
    step->file = place->file;
    if (work->branches && step->order != ORDER_NONE && !opcode_has(step->op, OPCODE_RENDEZVOUS))
        step->choice = CHOICE_OF_LIBRARY;
    if (place->line == 0)
        return;
    step->origin = origin_at_call(work->owner, step->origin, place);
    if (step->op == OP_UNDEFINED && step->immediate)
        step->immediate = origin_at_call(work->owner, (uint32_t)step->immediate - 1, place) + 1;
}

static operand in_caller(const inlining *work, operand any)
{
    return operand_is_constant(any) ? any : work->first_register + any;
}

static void copy_node(const inlining *work, const node *source)
{
    optimizer *self = work->owner;
    const node *call = work->call;
    instruction step = source->step;
    step.site = copy_site(work, step.site);
    if (work->is_library && step.line == 0)
        move_to_call(work, &step);
    if (source->is_label || node_jumps(source))
        step.immediate += work->first_label;
    if (node_is(source, OP_RETURN)) {
        for (uint32_t k = 0; k < call->writes; k++)
            body_add_move(self, &step, TYPE_I64, call->operands[call->reads + k],
                          in_caller(work, source->operands[k]));
        step = body_step_at(&step, OP_JUMP, TYPE_I8);
        step.immediate = work->first_label + work->callee->label_count;
        body_add(self, step, 0, 0);
        return;
    }
    node *copy = body_add(self, step, source->reads, source->writes);
    copy->is_label = source->is_label;
    for (uint32_t k = 0; k < source->reads + source->writes; k++)
        copy->operands[k] = in_caller(work, source->operands[k]);
}

static void inline_call(optimizer *self, const node *call)
{
    function_body *body = self->body;
    const instruction *step = &call->step;
    const program_function *function = &self->code->functions.items[step->immediate];
    const function_body *callee = &self->bodies[step->immediate];
    inlining work = {self,
                     call,
                     callee,
                     function->is_library,
                     .site = step->site,
                     .first_register = body->register_count,
                     .first_label = body->label_count};
    if (!work.is_library)
        work.site = add_site(
            self, (inlined_call){function->name, step->site, step->line, step->column, step->file});
    self->inlined_count++;
    self->copied_nodes += callee->nodes.count;
    body->register_count += callee->register_count;
    body->label_count += callee->label_count + 1;
    work.branches = callee->label_count > 0;
    body->is_in_source_order &= callee->is_in_source_order || !work.branches;
    for (uint32_t k = 0; k < callee->parameter_count; k++)
        body_add_move(self, step, TYPE_I64, work.first_register + k,
                      k < call->reads ? call->operands[k] : body_number(self, 0));
    for (size_t i = 0; i < callee->nodes.count; i++)
        copy_node(&work, &callee->nodes.items[i]);
    body_add_label(self, work.first_label + callee->label_count);
}

static void refuse_as_too_large(optimizer *self, const instruction *call)
{
    error_info *problem = IR_NEW(&self->ir, error_info, 0);
    error_set(problem, ERROR_LIMIT, program_position(self->code, call),
              "the code is too large once the library's functions are inlined");
    self->body->problem = problem;
}

void calls_inline(optimizer *self)
{
    function_body *body = self->body;
    size_t first = 0;
    while (first < body->nodes.count &&
           !should_inline(self, &body->nodes.items[first], body->nodes.count))
        first++;
    if (first == body->nodes.count)
        return;
    function_body old = body_take(self);
    for (size_t i = 0; i < old.nodes.count && !body->problem; i++) {
        const node *at = &old.nodes.items[i];
        size_t size = body->nodes.count + old.nodes.count - i;
        if (!should_inline(self, at, size))
            OPTIMIZER_ADD(self, function_mem, body->nodes, *at);
        else if (size > MOST_BODY || self->copied_nodes > MOST_COPIED)
            refuse_as_too_large(self, &at->step);
        else
            inline_call(self, at);
    }
}
