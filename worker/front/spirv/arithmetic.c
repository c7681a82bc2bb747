/* Arithmetic, comparisons and conversions, lane by lane. */
#include "worker/front/spirv/private.h"

#include <string.h>

const spirv_native spirv_natives[] = {
    {SpvOpIAdd, OP_ADD},
    {SpvOpISub, OP_SUBTRACT},
    {SpvOpIMul, OP_MULTIPLY},
    {SpvOpBitwiseAnd, OP_AND},
    {SpvOpBitwiseOr, OP_OR},
    {SpvOpBitwiseXor, OP_XOR},
    {SpvOpLogicalAnd, OP_AND},
    {SpvOpLogicalOr, OP_OR},
    {SpvOpLogicalEqual, OP_EQUAL},
    {SpvOpLogicalNotEqual, OP_NOT_EQUAL},
    {SpvOpIEqual, OP_EQUAL},
    {SpvOpINotEqual, OP_NOT_EQUAL},
    {SpvOpSLessThan, OP_LESS},
    {SpvOpSLessThanEqual, OP_LESS_EQUAL},
    {SpvOpSGreaterThan, OP_LESS, true},
    {SpvOpSGreaterThanEqual, OP_LESS_EQUAL, true},
    {SpvOpNop},
};

const spirv_native *spirv_find_native(const spirv_native *table, SpvOp code)
{
    while (table->code != SpvOpNop && table->code != code)
        table++;
    return table->code == SpvOpNop ? NULL : table;
}

value_type spirv_integer_like(value_type type)
{
    return number_integer_type(program_type_size(type));
}

static void lower_native(lowering *self, const spirv_native *native)
{
    spirv_value a = spirv_operand(self, native->is_swapped ? 4 : 3);
    spirv_value b = spirv_operand_like(self, native->is_swapped ? 3 : 4, a.type);
    spirv_value result = spirv_result(self);
    bool must_not_wrap = spirv_entry(self, self->op->result)->decorated.must_not_wrap;
    instruction step = {.op = native->op,
                        .update = must_not_wrap ? SCALAR_MUST_NOT_WRAP : 0,
                        .type = spirv_integer_like(a.type->scalar)};
    for (uint32_t i = 0; i < result.count; i++) {
        step.a = spirv_at(self, a, i);
        step.b = spirv_at(self, b, i);
        result.registers[i] = ir_compute(self->ir, step);
    }
}

static void lower_negation(lowering *self)
{
    opcode op = self->op->code == SpvOpSNegate ? OP_SUBTRACT : OP_XOR;
    int64_t left = op == OP_SUBTRACT ? 0 : self->op->code == SpvOpNot ? -1 : 1;
    spirv_value a = spirv_operand(self, 3), result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = ir_binary(self->ir, op, spirv_integer_like(result.type->scalar),
                                        ir_constant(self->ir, left), spirv_at(self, a, i));
}

/* llvm-spirv writes a funnel shift as a function with two shifts, of which one may be by the whole
 * width. */
static builtin_domains domains_here(const lowering *self)
{
    static const char prefix[] = "spirv.llvm_";
    const char *name = self->module->code.functions.items[self->body.function].name;
    if (self->is_shader)
        return DOMAINS_OF_SHADERS;
    return name && strncmp(name, prefix, sizeof prefix - 1) == 0 ? DOMAINS_WITH_ANY_SHIFT
                                                                 : DOMAINS_OF_KERNELS;
}

void spirv_map(lowering *self, int64_t function, uint32_t first, uint32_t count, spirv_value result)
{
    if (count < 1 || count > 3)
        spirv_malformed(self, "it has the wrong number of operands");
    builtin_vector operands[3];
    for (uint32_t i = 0; i < count; i++)
        operands[i] = spirv_spreadable(self, spirv_operand(self, first + i), result.count);
    builtin_map(self->ir, domains_here(self), function,
                spirv_entry(self, self->op->result)->decorated.conversion, operands, count,
                spirv_vector(self, result, 1));
}

static void lower_select(lowering *self)
{
    const spirv_type *type = spirv_type_of(self, self->op->type);
    spirv_value test = spirv_operand(self, 3), yes = spirv_operand_like(self, 4, type);
    spirv_value no = spirv_operand_like(self, 5, type), result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] =
            ir_select(self->ir, type->lanes[i].scalar, spirv_spread(self, test, i),
                      yes.registers[i], no.registers[i]);
}

static void lower_vote(lowering *self)
{
    opcode op = self->op->code == SpvOpAny ? OP_OR : OP_AND;
    spirv_give(self, builtin_join(self->ir, op, spirv_vector(self, spirv_operand(self, 3), 1)));
}

static void lower_dot(lowering *self)
{
    spirv_value a = spirv_operand(self, 3), b = spirv_operand_like(self, 4, a.type);
    spirv_give(self, builtin_dot(self->ir, spirv_vector(self, a, 1), spirv_vector(self, b, 1)));
}

static void lower_bitcast(lowering *self)
{
    spirv_value from = spirv_operand(self, 3), result = spirv_result(self);
    builtin_cast cast = {from.registers, spirv_integer_like(from.type->scalar),
                         spirv_integer_like(result.type->scalar), self->body.undefined,
                         spirv_is_as_written(self)};
    if (from.count * program_type_size(cast.from) < result.count * program_type_size(cast.to))
        spirv_malformed(self, "an operand has too few components");
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = builtin_cast_lane(self->ir, cast, i);
}

/* A register holds its value sign-extended already. */
static bool only_extends_sign(lowering *self)
{
    return self->op->code == SpvOpSConvert &&
           spirv_type_of(self, self->op->type)->size >= spirv_operand_type(self, 3)->size;
}

/* A weak compare-exchange may fail with the value that it expected. */
static bool lower_success_test(lowering *self)
{
    const spirv_op *exchange = spirv_tested_exchange(self, self->op);
    if (!exchange)
        return false;
    spirv_value_of(self, exchange->result);
    uint32_t wrote = spirv_local(self, exchange->result)->wrote;
    spirv_give(self, self->op->code == SpvOpIEqual
                         ? wrote
                         : ir_binary_with(self->ir, OP_XOR, TYPE_I8, wrote, 1));
    return true;
}

static void lower_scaling(lowering *self)
{
    spirv_map(self, SpvOpFMul, 3, 2, spirv_result(self));
}

static const spirv_rule rules[] = {
    {SpvOpSNegate, lower_negation},
    {SpvOpNot, lower_negation},
    {SpvOpLogicalNot, lower_negation},
    {SpvOpSelect, lower_select},
    {SpvOpAny, lower_vote},
    {SpvOpAll, lower_vote},
    {SpvOpBitcast, lower_bitcast},
    {SpvOpVectorTimesScalar, lower_scaling},
    {SpvOpDot, lower_dot},
    {SpvOpNop},
};

bool spirv_lower_arithmetic(lowering *self)
{
    const spirv_op *op = self->op;
    if (spirv_lower_by(self, rules) || lower_success_test(self) || spirv_lower_integer_dot(self))
        return true;
    const spirv_native *native = spirv_find_native(spirv_natives, op->code);
    if (native) {
        lower_native(self, native);
        return true;
    }
    if (!op->type || !scalar_supports(op->code))
        return false;
    if (only_extends_sign(self))
        spirv_give_all(self, spirv_operand(self, 3));
    else
        spirv_map(self, op->code, 3, op->count - 3, spirv_result(self));
    return true;
}
