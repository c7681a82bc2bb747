/* A function such as std::min gives a reference to one of its arguments, whose addresses then meet
 * in a register. If that is only ever loaded from, it can hold the number of the variable instead,
 * and each load can select among loads of all of them. Those are private and in bounds, so nothing
 * can tell, and the variables can be promoted. */
#include "worker/ir/optimizer/parts.h"

enum { MOST_TARGETS = 6 };

/* Of the registers that moves connect. */
typedef struct {
    bool is_ruled_out;
    uint8_t count;
    operand targets[MOST_TARGETS];
} reference;

typedef struct {
    optimizer *owner;
    uint32_t *parents;
    reference *references; /* for each register that is its own parent */
} survey;

static reference *reference_in(const survey *self, uint32_t reg)
{
    return &self->references[body_find_root(self->parents, reg)];
}

/* MOST_TARGETS if there is no room for it. */
static uint32_t number_of(reference *each, operand target)
{
    uint32_t number = 0;
    while (number < each->count && each->targets[number] != target)
        number++;
    if (number == each->count && number < MOST_TARGETS)
        each->targets[each->count++] = target;
    return number;
}

static void note_node(const survey *self, const node *at)
{
    if (node_is(at, OP_MOVE)) {
        reference *to = reference_in(self, at->operands[1]);
        to->is_ruled_out |= operand_is_constant(at->operands[0]) &&
                            (!body_is_private(self->owner, at->operands[0]) ||
                             number_of(to, at->operands[0]) == MOST_TARGETS);
        return;
    }
    bool is_load = node_is(at, OP_LOAD) && at->step.order == ORDER_NONE;
    for (uint32_t k = is_load; k < at->reads + at->writes; k++)
        if (!operand_is_constant(at->operands[k]))
            reference_in(self, at->operands[k])->is_ruled_out = true;
}

/* The reference in a register, or NULL if it is none that can be numbered. */
static reference *usable(const survey *self, operand any)
{
    reference *each = operand_is_constant(any) ? NULL : reference_in(self, any);
    return each && !each->is_ruled_out && each->count > 0 ? each : NULL;
}

static void check_load(const survey *self, const node *at)
{
    reference *from = usable(self, at->operands[0]);
    for (uint32_t i = 0; from && i < from->count; i++)
        from->is_ruled_out |= !body_access_is_sound(
            body_pointee(self->owner, from->targets[i]), &at->step,
            pointer_offset(body_constant(self->owner, from->targets[i])->bits),
            program_type_size(at->step.type));
}

static void select_load(optimizer *self, const node *at, const reference *from)
{
    const instruction *step = &at->step;
    operand chosen = body_add_value(self, *step, from->targets, 1);
    for (uint32_t i = 1; i < from->count; i++) {
        operand test = body_add_value(self, body_step_at(step, OP_EQUAL, TYPE_I32),
                                      (operand[]){at->operands[0], body_number(self, i)}, 2);
        operand value = body_add_value(self, *step, &from->targets[i], 1);
        chosen = body_add_value(self, body_step_at(step, OP_SELECT, step->type),
                                (operand[]){test, value, chosen}, 3);
    }
    body_add_move(self, step, step->type, at->operands[1], chosen);
}

static void rewrite_node(const survey *self, const node *at)
{
    optimizer *owner = self->owner;
    reference *from = node_is(at, OP_LOAD) ? usable(self, at->operands[0]) : NULL;
    reference *to = node_is(at, OP_MOVE) ? usable(self, at->operands[1]) : NULL;
    operand source = to ? at->operands[0] : 0;
    if (from)
        select_load(owner, at, from);
    else if (to)
        body_add_move(owner, &at->step, TYPE_I32, at->operands[1],
                      operand_is_constant(source) ? body_number(owner, number_of(to, source))
                                                  : source);
    else
        OPTIMIZER_ADD(owner, function_mem, owner->body->nodes, *at);
}

void references_number(optimizer *owner)
{
    const function_body *body = owner->body;
    const node *first = body->nodes.items, *end = first + body->nodes.count, *at = first;
    while (at < end && !(node_is(at, OP_MOVE) && body_is_private(owner, at->operands[0])))
        at++;
    if (at == end)
        return;
    arena_reset(owner->scratch);
    survey self = {owner, body_new_sets(owner, body->register_count),
                   OPTIMIZER_NEW(owner, scratch, reference, body->register_count)};
    for (at = first; at < end; at++)
        if (node_is(at, OP_MOVE) && !operand_is_constant(at->operands[0]))
            body_join_sets(self.parents, at->operands[0], at->operands[1]);
    for (uint32_t reg = 0; reg < body->parameter_count; reg++)
        reference_in(&self, reg)->is_ruled_out = true;
    for (at = first; at < end; at++)
        note_node(&self, at);
    for (at = first; at < end; at++)
        if (node_is(at, OP_LOAD))
            check_load(&self, at);
    body_take(owner);
    for (at = first; at < end; at++)
        rewrite_node(&self, at);
}
