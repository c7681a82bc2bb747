/* One round of propagating constants and copies, and of dropping what cannot run or is not used. */
#include "worker/ir/optimizer/ssa.h"

typedef struct {
    ssa_view *view;
    uint32_t *pending, count;
} marker;

static void mark(marker *self, uint32_t index, bool is_address)
{
    if (values_fact(self->view, index).constant)
        return;
    ssa_value *value = &self->view->values.items[index];
    if (!value->is_live || (is_address && !value->is_address))
        self->pending[self->count++] = index;
    value->is_live = true;
    value->is_address |= is_address;
}

/* Whether operand k is accessed, or is the pointer from which the node makes one that is. */
static bool leads_to_access(const ssa_view *view, const node *at, uint32_t k, bool result_does)
{
    opcode op = at->step.op;
    if (opcode_has(op, OPCODE_ACCESS) || op == OP_COPY)
        return k == 0 || (op == OP_COPY && k == 1);
    if (op == OP_ADD)
        return result_does && values_fact(view, at->values[!k]).kind == KIND_NUMBER;
    return result_does && (op == OP_SELECT ? k > 0 : k == 0 && (op == OP_MOVE || op == OP_OFFSET));
}

static void mark_operands(marker *self, const node *at, bool gives_address)
{
    for (uint32_t k = 0; k < at->reads; k++)
        mark(self, at->values[k], leads_to_access(self->view, at, k, gives_address));
}

/* A phi needs its inputs in their register, even those that are constants. */
static void mark_inputs(marker *self, const ssa_value *phi)
{
    const ssa_block *block = &self->view->blocks.items[phi->block];
    for (size_t k = 0; k < block->edges_in.count; k++) {
        ssa_value *input = &self->view->values.items[phi->inputs[k]];
        if (!ssa_can_take(self->view, block->edges_in.items[k]))
            continue;
        if (!input->is_live || (phi->is_address && !input->is_address))
            self->pending[self->count++] = phi->inputs[k];
        input->is_live = input->feeds_phi = true;
        input->is_address |= phi->is_address;
    }
}

static bool has_effect(const node *at)
{
    return at->is_label || !opcode_has(at->step.op, OPCODE_PURE);
}

static void mark_live(ssa_view *view)
{
    marker self = {view, OPTIMIZER_NEW(view->owner, scratch, uint32_t, 2 * view->values.count)};
    for (size_t i = 0; i < view->values.count; i++) {
        ssa_value *each = &view->values.items[i];
        each->is_live = each->is_address = each->feeds_phi = false;
    }
    for (const ssa_block *block = view->blocks.items;
         block < view->blocks.items + view->blocks.count; block++)
        for (uint32_t at = block->first; block->can_run && at < block->end; at++)
            if (has_effect(&view->nodes[at]) && !view->nodes[at].is_dropped)
                mark_operands(&self, &view->nodes[at], false);
    while (self.count > 0) {
        const ssa_value *value = &view->values.items[self.pending[--self.count]];
        if (value->inputs)
            mark_inputs(&self, value);
        else if (value->maker && !has_effect(value->maker))
            mark_operands(&self, value->maker, value->is_address);
    }
}

/* A move that a phi needs will stay, and to read past it would only keep two registers alive. */
static uint32_t original_of(const ssa_view *view, uint32_t index)
{
    operand constant = values_fact(view, index).constant;
    if (constant)
        return constant;
    const ssa_value *value = &view->values.items[index];
    bool is_copy = value->maker && node_is(value->maker, OP_MOVE) && !value->feeds_phi &&
                   ssa_is_available(view, value->maker->values[0]);
    return is_copy ? value->maker->values[0] : index;
}

static void rewrite(ssa_view *view, node *at, void *context)
{
    bool *has_changed = context;
    if (at->is_label || !view->blocks.items[view->block].can_run)
        return;
    for (uint32_t k = 0; k < at->reads; k++) {
        uint32_t value = original_of(view, at->values[k]);
        *has_changed |= value != at->values[k];
        at->values[k] = value;
    }
    *has_changed |= rules_apply(view, at);
    const known_value *test =
        at->step.op == OP_JUMP_IF_ZERO ? body_constant(view->owner, at->values[0]) : NULL;
    if (!test)
        return;
    int64_t label = at->step.immediate;
    at->step = body_step_at(&at->step, OP_JUMP, at->step.type);
    at->step.immediate = label;
    at->reads = 0;
    at->is_dropped = test->bits != 0;
    *has_changed = true;
}

/* A web is the values that live phis join. */
static uint32_t *find_webs(const ssa_view *view)
{
    uint32_t *parents = body_new_sets(view->owner, view->values.count);
    for (uint32_t i = 0; i < view->values.count; i++) {
        const ssa_value *phi = &view->values.items[i];
        const ssa_block *block = &view->blocks.items[phi->block];
        for (size_t k = 0; phi->inputs && phi->is_live && k < block->edges_in.count; k++)
            if (ssa_can_take(view, block->edges_in.items[k]))
                body_join_sets(parents, phi->inputs[k], i);
    }
    return parents;
}

/* Drops what is dead, and gives each web a register of its own. */
static void rename_registers(const ssa_view *view)
{
    function_body *body = view->owner->body;
    uint32_t *parents = find_webs(view);
    uint32_t *names =
        OPTIMIZER_NEW(view->owner, scratch, uint32_t, view->values.count); /* plus 1 */
    for (uint32_t reg = 0; reg < body->parameter_count; reg++)
        names[reg] = reg + 1;
    body->register_count = body->parameter_count;
    for (const ssa_block *block = view->blocks.items;
         block < view->blocks.items + view->blocks.count; block++)
        for (node *at = view->nodes + block->first; at < view->nodes + block->end; at++) {
            at->is_dropped |=
                !block->can_run ||
                (!has_effect(at) && !view->values.items[at->values[at->reads]].is_live);
            for (uint32_t k = 0; !at->is_dropped && k < at->reads + at->writes; k++) {
                at->operands[k] = at->values[k];
                if (operand_is_constant(at->values[k]))
                    continue;
                uint32_t *name = &names[body_find_root(parents, at->values[k])];
                *name = *name ? *name : ++body->register_count;
                at->operands[k] = *name - 1;
            }
            at->is_dropped |= node_is(at, OP_MOVE) && at->operands[0] == at->operands[1];
        }
}

static bool falls_to_target(const node *jump, const node *end)
{
    for (const node *next = jump + 1; next < end && (next->is_label || next->is_dropped); next++)
        if (next->is_label && next->step.immediate == jump->step.immediate)
            return true;
    return false;
}

/* Also drops needless jumps and labels, and numbers the labels closely. Whether any node went. */
static bool close_gaps(optimizer *self)
{
    function_body *body = self->body;
    node *first = body->nodes.items, *end = first + body->nodes.count, *kept = first;
    uint32_t *names = OPTIMIZER_NEW(self, scratch, uint32_t, body->label_count); /* plus 1 */
    body->label_count = 0;
    for (node *at = end; at-- > first;) {
        at->is_dropped = at->is_dropped || (node_is(at, OP_JUMP) && falls_to_target(at, end));
        if (!at->is_dropped && node_jumps(at) && !names[at->step.immediate])
            names[at->step.immediate] = ++body->label_count;
    }
    for (node *at = first; at < end; at++) {
        if (at->is_dropped || (at->is_label && !names[at->step.immediate]))
            continue;
        if (at->is_label || node_jumps(at))
            at->step.immediate = names[at->step.immediate] - 1;
        *kept++ = *at;
    }
    body->nodes.count = (size_t)(kept - first);
    return kept != end;
}

bool simplify_body(optimizer *self)
{
    ssa_view view;
    bool has_changed = false;
    ssa_build(&view, self);
    values_find_facts(&view);
    mark_live(&view);
    ssa_walk(&view, rewrite, &has_changed);
    mark_live(&view);
    rename_registers(&view);
    return close_gaps(self) || has_changed;
}
