/* Integers of 65 to 128 bits, in which LLVM computes the closed form of a sum of 64-bit values.
 * Each takes two registers: the low 64 bits, and then the rest, sign-extended. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

typedef struct {
    uint32_t low, high;
} wide;

void spirv_wide_literal(lowering *self, const spirv_op *constant, uint8_t *bytes)
{
    if (constant->code != SpvOpConstant)
        spirv_unsupported(self, constant);
    const spirv_type *type = spirv_type_of(self, constant->type);
    uint64_t halves[2] = {0};
    for (uint32_t i = 0; 32 * i < type->odd_width; i++)
        halves[i / 2] |= (uint64_t)spirv_word(self, constant, 3 + i) << 32 * (i % 2);
    halves[1] = (uint64_t)spirv_literal(type, halves[1]);
    memcpy(bytes, halves, sizeof halves);
}

static uint32_t native(lowering *self, opcode op, uint32_t a, uint32_t b)
{
    return ir_binary(self->ir, op, TYPE_I64, a, b);
}

static uint32_t apply(lowering *self, int64_t function, uint32_t a, uint32_t b)
{
    return ir_function(self->ir, function, TYPE_I64, a, b);
}

static uint32_t sign_of(lowering *self, uint32_t value)
{
    return apply(self, SpvOpShiftRightArithmetic, value,
                 ir_constant(self->ir, SPIRV_REGISTER_BITS - 1));
}

static wide choose(lowering *self, uint32_t test, wide yes, wide no)
{
    return (wide){ir_select(self->ir, TYPE_I64, test, yes.low, no.low),
                  ir_select(self->ir, TYPE_I64, test, yes.high, no.high)};
}

/* A component of an integer operand of any width, extended to 128 bits. */
static wide operand(lowering *self, uint32_t index, uint32_t component, bool is_signed)
{
    spirv_value value = spirv_operand(self, index);
    unsigned width = value.type->odd_width;
    if (spirv_is_wide(value.type)) {
        uint32_t high = spirv_at(self, value, 2ULL * component + 1);
        return (wide){
            spirv_at(self, value, 2ULL * component),
            is_signed ? high : spirv_low_bits(self, TYPE_I64, high, width - SPIRV_REGISTER_BITS)};
    }
    uint32_t low = spirv_at(self, value, component);
    if (is_signed)
        return (wide){low, sign_of(self, low)};
    width = width ? width : number_width(value.type->scalar);
    return (wide){spirv_low_bits(self, TYPE_I64, low, width), ir_constant(self->ir, 0)};
}

static wide add(lowering *self, wide a, wide b)
{
    uint32_t low = native(self, OP_ADD, a.low, b.low);
    uint32_t carry = apply(self, SpvOpULessThan, low, a.low);
    return (wide){low, native(self, OP_ADD, native(self, OP_ADD, a.high, b.high), carry)};
}

static wide subtract(lowering *self, wide a, wide b)
{
    uint32_t borrow = apply(self, SpvOpULessThan, a.low, b.low);
    uint32_t high = native(self, OP_SUBTRACT, native(self, OP_SUBTRACT, a.high, b.high), borrow);
    return (wide){native(self, OP_SUBTRACT, a.low, b.low), high};
}

static wide multiply(lowering *self, wide a, wide b)
{
    uint32_t high = apply(self, SCALAR_OPENCL + OpenCLstd_UMul_hi, a.low, b.low);
    high = native(self, OP_ADD, high, native(self, OP_MULTIPLY, a.low, b.high));
    high = native(self, OP_ADD, high, native(self, OP_MULTIPLY, a.high, b.low));
    return (wide){native(self, OP_MULTIPLY, a.low, b.low), high};
}

/* The bits that a shift by `count` moves from one half into the other. A register's shift takes
 * its count modulo 64, so this one goes in two steps, and gives 0 for a count of 0. */
static uint32_t carried(lowering *self, SpvOp back, uint32_t half, uint32_t count)
{
    uint32_t rest = native(self, OP_XOR, count, ir_constant(self->ir, SPIRV_REGISTER_BITS - 1));
    return apply(self, back, apply(self, back, half, ir_constant(self->ir, 1)), rest);
}

static wide shift(lowering *self, SpvOp how, wide a, uint32_t count)
{
    uint32_t is_far = native(self, OP_AND, count, ir_constant(self->ir, SPIRV_REGISTER_BITS));
    uint32_t zero = ir_constant(self->ir, 0);
    count = native(self, OP_AND, count, ir_constant(self->ir, SPIRV_REGISTER_BITS - 1));
    if (how == SpvOpShiftLeftLogical) {
        uint32_t low = apply(self, how, a.low, count);
        uint32_t high = apply(self, how, a.high, count);
        high = native(self, OP_OR, high, carried(self, SpvOpShiftRightLogical, a.low, count));
        return choose(self, is_far, (wide){zero, low}, (wide){low, high});
    }
    uint32_t high = apply(self, how, a.high, count);
    uint32_t low = apply(self, SpvOpShiftRightLogical, a.low, count);
    low = native(self, OP_OR, low, carried(self, SpvOpShiftLeftLogical, a.high, count));
    uint32_t fill = how == SpvOpShiftRightArithmetic ? sign_of(self, a.high) : zero;
    return choose(self, is_far, (wide){high, fill}, (wide){low, high});
}

static wide shuffled(lowering *self, uint32_t component)
{
    uint32_t index = spirv_word(self, self->op, 5 + component);
    uint64_t count = spirv_operand_type(self, 3)->count;
    if (index == UINT32_MAX)
        return (wide){self->body.undefined, self->body.undefined};
    return index < count ? operand(self, 3, index, true) : operand(self, 4, index - count, true);
}

static wide compute(lowering *self, uint32_t component)
{
    SpvOp code = self->op->code;
    switch (code) {
    case SpvOpUConvert:
    case SpvOpSConvert:
        return operand(self, 3, component, code == SpvOpSConvert);
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul: {
        wide a = operand(self, 3, component, true), b = operand(self, 4, component, true);
        return (code == SpvOpIAdd ? add : code == SpvOpISub ? subtract : multiply)(self, a, b);
    }
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic: {
        wide a = operand(self, 3, component, code != SpvOpShiftRightLogical);
        return shift(self, code, a, operand(self, 4, component, true).low);
    }
    case SpvOpSelect:
        return choose(self, spirv_spread(self, spirv_operand(self, 3), component),
                      operand(self, 4, component, true), operand(self, 5, component, true));
    case SpvOpVectorShuffle:
        return shuffled(self, component);
    default:
        spirv_refuse_odd_operation(self);
    }
}

/* The high halves decide, unless they are equal. The low halves have no sign. */
static uint32_t compare(lowering *self, uint32_t component)
{
    SpvOp code = self->op->code;
    bool is_signed = code > SpvOpINotEqual && (code - SpvOpUGreaterThan) % 2 == 1;
    wide a = operand(self, 3, component, true), b = operand(self, 4, component, true);
    uint32_t by_low = apply(self, code - is_signed, a.low, b.low);
    uint32_t by_high = apply(self, code, a.high, b.high);
    return ir_select(self->ir, TYPE_I8, native(self, OP_EQUAL, a.high, b.high), by_low, by_high);
}

static uint32_t narrowed(lowering *self, const spirv_type *to, uint32_t component)
{
    if (self->op->code >= SpvOpIEqual && self->op->code <= SpvOpSLessThanEqual)
        return compare(self, component);
    unsigned width = to->odd_width ? to->odd_width : number_width(to->scalar);
    return spirv_signed_bits(self, TYPE_I64, compute(self, component).low, width);
}

void spirv_lower_wide(lowering *self)
{
    spirv_value result = spirv_result(self);
    if (!spirv_is_wide(result.type)) {
        for (uint32_t i = 0; i < result.count; i++)
            result.registers[i] = narrowed(self, result.type, i);
        return;
    }
    for (uint32_t i = 0; i < result.count; i += 2) {
        wide value = compute(self, i / 2);
        result.registers[i] = value.low;
        result.registers[i + 1] = spirv_signed_bits(self, TYPE_I64, value.high,
                                                    result.type->odd_width - SPIRV_REGISTER_BITS);
    }
}
