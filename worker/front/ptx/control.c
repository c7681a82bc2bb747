/* Guards, branches and returns. */
#include "worker/front/ptx/private.h"

uint32_t ptx_label_number(ptx_reader *self, ptx_label *label)
{
    if (label->number == NO_INDEX)
        label->number = ir_label(self->ir);
    return label->number;
}

static uint32_t target_of(ptx_reader *self, const ptx_argument *name)
{
    ptx_label *label = ptx_find_label(self, name);
    if (label->targets)
        ptx_malformed(self, "its label names a list");
    return ptx_label_number(self, label);
}

static uint32_t read_guard(ptx_reader *self, bool is_inverted)
{
    ptx_argument guard = *self->statement->guard;
    if (guard.kind == ARGUMENT_INTEGER)
        return ir_constant(self->ir, (guard.number != 0) != is_inverted);
    guard.is_negated ^= is_inverted;
    return ptx_read(self, &guard, ptx_type_named("pred"));
}

static void lower_branch(ptx_reader *self)
{
    ptx_take(self, "uni");
    ptx_expect_operands(self, 1, 1);
    uint32_t target = target_of(self, ptx_operand_at(self, 0));
    if (self->statement->guard)
        ir_jump_if_zero(self->ir, read_guard(self, true), target);
    else
        ir_jump(self->ir, target);
}

static void lower_indexed_branch(ptx_reader *self)
{
    ptx_require_one(self, "idx");
    ptx_take(self, "uni");
    ptx_expect_operands(self, 2, 2);
    const ptx_argument *targets = ptx_find_label(self, ptx_operand_at(self, 1))->targets;
    uint32_t index = ptx_get_word(self, 0);
    if (!targets)
        ptx_malformed(self, "it needs the label of a `.branchtargets`");
    for (uint32_t i = 0; i < targets->index; i++)
        ir_jump_if_zero(self->ir, ptx_binary_with(self, OP_NOT_EQUAL, TYPE_I32, index, i),
                        target_of(self, &targets->parts[i]));
    cuda_fail_assertion(self->ir, NULL);
}

void ptx_return(ptx_reader *self, bool exits)
{
    const ptx_function *function = &self->functions.items[self->function];
    uint32_t *values = PTX_NEW(self, uint32_t, function->results.count + 1), count = 0;
    for (size_t i = 0; i < function->results.count; i++) {
        uint32_t index = function->results.items[i];
        const ptx_variable *result = &self->variables.items[index];
        if (result->reg != NO_INDEX)
            values[count++] =
                result->is_address_taken
                    ? ptx_load(self, result->type->held,
                               ptx_variable_pointer(self, (ptx_place){index, 0}), 1, 0)
                    : ptx_register_number(self, result->reg);
    }
    if (function->may_exit && !function->is_kernel)
        values[count++] = ir_constant(self->ir, exits);
    ir_emit(self->ir,
            (instruction){.op = OP_RETURN, .a = ir_gather(self->ir, values, count), .b = count});
}

static void lower_return(ptx_reader *self)
{
    ptx_take(self, "uni");
    ptx_expect_operands(self, 0, 0);
    if (!self->module)
        ptx_unsupported(self);
    ptx_return(self, ptx_is(self->statement, "exit"));
}

static void lower_trap(ptx_reader *self)
{
    ptx_expect_operands(self, 0, 0);
    cuda_fail_assertion(self->ir, NULL);
}

/* These affect only timing, a profiler or a debugger, or other grids. */
static void lower_nothing(ptx_reader *self)
{
    ptx_take_one(self, "mask inc dec launch_dependents wait");
    ptx_take(self, "sync");
    ptx_take(self, "aligned");
}

const ptx_rule ptx_control_rules[] = {
    {"bra", lower_branch},
    {"brx", lower_indexed_branch},
    {"call", ptx_lower_call},
    {"ret", lower_return},
    {"exit", lower_return},
    {"trap", lower_trap},
    {"nanosleep", lower_nothing},
    {"pmevent", lower_nothing},
    {"brkpt", lower_nothing},
    {"setmaxnreg", lower_nothing},
    {"griddepcontrol", lower_nothing},
    {NULL},
};

/* A pure instruction under a guard becomes a selection. So, as on the device, it takes no branch,
 * and an undefined guard only makes its result undefined. */
void ptx_lower_statement(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_mnemonic *mnemonic = statement->mnemonic;
    self->statement = statement;
    self->at = statement->at;
    self->taken = 0;
    self->selector = NO_INDEX;
    if (!mnemonic) {
        ir_place_label(self->ir, ptx_label_number(self, &self->labels.items[statement->label]));
        return;
    }
    const ptx_rule *rule = mnemonic->rule;
    if (!rule || ptx_has(mnemonic, "shared::cluster"))
        ptx_unsupported(self);
    uint32_t skipped = NO_INDEX;
    if (statement->guard && rule->is_pure) {
        self->selector = ir_binary(self->ir, OP_MOVE, TYPE_I8, read_guard(self, false), 0);
    } else if (statement->guard && rule->lower != lower_branch) {
        skipped = ir_label(self->ir);
        ir_jump_if_zero(self->ir, read_guard(self, false), skipped);
    }
    rule->lower(self);
    if (self->taken + 1 != 1U << mnemonic->modifier_count)
        ptx_unsupported(self);
    if (skipped != NO_INDEX)
        ir_place_label(self->ir, skipped);
}
