/* Atomics, fences and barriers. */
#include "worker/front/spirv/private.h"

/* One dispatch has one queue family. */
memory_scope spirv_scope_of(int64_t operand)
{
    return operand == SpvScopeQueueFamily || operand == SpvScopeCrossDevice
               ? SCOPE_DEVICE
               : builtin_meaning_of(builtin_spirv_scopes, operand);
}

memory_ordering spirv_order_of(int64_t semantics)
{
    return builtin_meaning_of(builtin_spirv_orders, semantics);
}

memory_scope spirv_group_operand(lowering *self, uint32_t index)
{
    memory_scope group =
        builtin_meaning_of(builtin_spirv_scopes, spirv_constant_operand(self, index));
    if (group != SCOPE_WORK_GROUP && group != SCOPE_SUB_GROUP)
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "only a work-group or a sub-group can meet at a barrier or collective");
    return group;
}

/* The settings come with the numbers of words as their operands. The first is the scope, and the
 * second comes from the semantics. */
static void emit_ordered(lowering *self, instruction step, builtin_setting *open)
{
    if (self->is_shader) {
        spirv_emit_in_shader(self, step, open[0].operand, open[1].operand);
        return;
    }
    for (builtin_setting *each = open; each->rows; each++)
        each->operand = spirv_scalar(self, each->operand);
    builtin_emit_ordered(self->ir, step, open, 0);
}

/* The scope and the semantics follow the pointer. */
static void emit_atomic(lowering *self, instruction step, uint32_t pointer)
{
    builtin_setting open[4] = {BUILTIN_SETTING(builtin_spirv_scopes, pointer + 1, scope),
                               BUILTIN_SETTING(builtin_spirv_orders, pointer + 2, order)};
    if (step.op == OP_COMPARE_EXCHANGE)
        open[2] = BUILTIN_SETTING(builtin_spirv_orders, pointer + 3, failure_order);
    step.a = spirv_pointer(self, pointer);
    step.scope = SCOPE_DEVICE;
    if (!self->is_shader)
        builtin_align(&step, program_type_size(step.type), 0);
    emit_ordered(self, step, open);
}

static value_type result_scalar(lowering *self)
{
    return spirv_type_of(self, self->op->type)->scalar;
}

static uint32_t access(lowering *self, opcode op, opcode update, value_type type, uint32_t operand)
{
    instruction step = {
        .op = op, .update = update, .type = type, .result = ir_register(self->ir), .b = operand};
    emit_atomic(self, step, 3);
    return step.result;
}

static void lower_load(lowering *self)
{
    spirv_give(self, access(self, OP_LOAD, 0, result_scalar(self), 0));
}

/* As an addition, a subtraction is seen to commute with other additions. */
static void lower_as_addition(lowering *self)
{
    SpvOp code = self->op->code;
    uint32_t operand =
        ir_constant(self->ir, (code == SpvOpAtomicIIncrement) - (code == SpvOpAtomicIDecrement));
    if (code == SpvOpAtomicISub)
        operand = ir_binary(self->ir, OP_SUBTRACT, spirv_integer_like(result_scalar(self)), operand,
                            spirv_scalar(self, 6));
    spirv_give(self, access(self, OP_UPDATE, OP_ADD, result_scalar(self), operand));
}

static void lower_store(lowering *self)
{
    bool clears = self->op->code == SpvOpAtomicFlagClear;
    value_type type = clears ? TYPE_I32 : spirv_operand_type(self, 4)->scalar;
    uint32_t value = clears ? ir_constant(self->ir, 0) : spirv_scalar(self, 4);
    emit_atomic(self, (instruction){.op = OP_STORE, .type = type, .b = value}, 1);
}

bool spirv_is_compare_exchange(const spirv_op *op)
{
    return op->code == SpvOpAtomicCompareExchange || op->code == SpvOpAtomicCompareExchangeWeak;
}

const spirv_op *spirv_tested_exchange(lowering *self, const spirv_op *comparison)
{
    if (comparison->code != SpvOpIEqual && comparison->code != SpvOpINotEqual)
        return NULL;
    for (uint32_t side = 0; side < 2; side++) {
        const spirv_op *exchange = spirv_source_of(self, comparison, 3 + side);
        if (spirv_is_compare_exchange(exchange) &&
            spirv_word(self, exchange, 8) == spirv_word(self, comparison, 4 - side))
            return exchange;
    }
    return NULL;
}

/* SPIR-V gives back only the old value. Unless that is compared with the expected one at once, a
 * spurious failure could not be told from a success. */
static void lower_compare_exchange(lowering *self)
{
    spirv_id *entry = spirv_local(self, self->op->result);
    instruction step = {.op = OP_COMPARE_EXCHANGE,
                        .type = result_scalar(self),
                        .may_fail =
                            self->op->code == SpvOpAtomicCompareExchangeWeak && entry->is_tested};
    step.b = spirv_scalar(self, 8);
    step.c = spirv_scalar(self, 7);
    step.result = ir_neighbours(self->ir, 2);
    emit_atomic(self, step, 3);
    entry->wrote = step.result + 1;
    spirv_give(self, step.result);
}

static void lower_test_and_set(lowering *self)
{
    uint32_t old = access(self, OP_UPDATE, OP_MOVE, TYPE_I32, ir_constant(self->ir, 1));
    spirv_give(self, ir_binary_with(self->ir, OP_NOT_EQUAL, TYPE_I32, old, 0));
}

static void lower_fence(lowering *self)
{
    builtin_setting open[4] = {BUILTIN_SETTING(builtin_spirv_scopes, 1, scope),
                               BUILTIN_SETTING(builtin_spirv_orders, 2, order),
                               BUILTIN_SETTING(builtin_spirv_regions, 2, regions)};
    emit_ordered(self, (instruction){.op = OP_FENCE}, open);
}

static void lower_barrier(lowering *self)
{
    builtin_setting open[3] = {BUILTIN_SETTING(builtin_spirv_scopes, 2, scope),
                               BUILTIN_SETTING(builtin_spirv_regions, 3, regions)};
    instruction step = {
        .op = OP_BARRIER, .order = ORDER_ACQ_REL, .group = spirv_group_operand(self, 1)};
    emit_ordered(self, step, open);
}

static const spirv_rule rules[] = {
    {SpvOpAtomicLoad, lower_load},
    {SpvOpAtomicStore, lower_store},
    {SpvOpAtomicFlagClear, lower_store},
    {SpvOpAtomicFlagTestAndSet, lower_test_and_set},
    {SpvOpAtomicIIncrement, lower_as_addition},
    {SpvOpAtomicIDecrement, lower_as_addition},
    {SpvOpAtomicISub, lower_as_addition},
    {SpvOpAtomicCompareExchange, lower_compare_exchange},
    {SpvOpAtomicCompareExchangeWeak, lower_compare_exchange},
    {SpvOpMemoryBarrier, lower_fence},
    {SpvOpControlBarrier, lower_barrier},
    {SpvOpNop},
};

bool spirv_lower_atomic(lowering *self)
{
    static const spirv_native updates[] = {
        {SpvOpAtomicExchange, OP_MOVE},
        {SpvOpAtomicIAdd, OP_ADD},
        {SpvOpAtomicSMin, OP_MIN},
        {SpvOpAtomicSMax, OP_MAX},
        {SpvOpAtomicUMin, OP_UNSIGNED_MIN},
        {SpvOpAtomicUMax, OP_UNSIGNED_MAX},
        {SpvOpAtomicAnd, OP_AND},
        {SpvOpAtomicOr, OP_OR},
        {SpvOpAtomicXor, OP_XOR},
        {SpvOpAtomicFAddEXT, OP_ADD},
        {SpvOpAtomicFMinEXT, OP_MIN},
        {SpvOpAtomicFMaxEXT, OP_MAX},
        {SpvOpNop},
    };
    const spirv_native *found = spirv_find_native(updates, self->op->code);
    if (found)
        spirv_give(self,
                   access(self, OP_UPDATE, found->op, result_scalar(self), spirv_scalar(self, 6)));
    return found || spirv_lower_by(self, rules);
}
