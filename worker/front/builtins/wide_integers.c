/* Integers of 65 to 128 bits, in which LLVM computes the closed form of a sum of 64-bit values. */
#include "worker/front/builtins/integers.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

typedef builtin_integer wide;

static uint32_t native(ir_builder *self, opcode op, uint32_t a, uint32_t b)
{
    return ir_binary(self, op, TYPE_I64, a, b);
}

static uint32_t apply(ir_builder *self, int64_t function, uint32_t a, uint32_t b)
{
    return ir_function(self, function, TYPE_I64, a, b);
}

static uint32_t sign_of(ir_builder *self, uint32_t value)
{
    return apply(self, SpvOpShiftRightArithmetic, value,
                 ir_constant(self, BUILTIN_REGISTER_BITS - 1));
}

static wide choose(ir_builder *self, uint32_t test, wide yes, wide no)
{
    return (wide){ir_select(self, TYPE_I64, test, yes.low, no.low),
                  ir_select(self, TYPE_I64, test, yes.high, no.high)};
}

wide builtin_wide_extend(ir_builder *self, wide a, bool is_signed)
{
    if (a.width > BUILTIN_REGISTER_BITS)
        return (wide){a.low, is_signed ? a.high
                                       : builtin_low_bits(self, TYPE_I64, a.high,
                                                          a.width - BUILTIN_REGISTER_BITS)};
    if (is_signed)
        return (wide){a.low, sign_of(self, a.low)};
    return (wide){builtin_low_bits(self, TYPE_I64, a.low, a.width), ir_constant(self, 0)};
}

static wide add(ir_builder *self, wide a, wide b)
{
    uint32_t low = native(self, OP_ADD, a.low, b.low);
    uint32_t carry = apply(self, SpvOpULessThan, low, a.low);
    return (wide){low, native(self, OP_ADD, native(self, OP_ADD, a.high, b.high), carry)};
}

static wide subtract(ir_builder *self, wide a, wide b)
{
    uint32_t borrow = apply(self, SpvOpULessThan, a.low, b.low);
    uint32_t high = native(self, OP_SUBTRACT, native(self, OP_SUBTRACT, a.high, b.high), borrow);
    return (wide){native(self, OP_SUBTRACT, a.low, b.low), high};
}

static wide multiply(ir_builder *self, wide a, wide b)
{
    uint32_t high = apply(self, SCALAR_OPENCL + OpenCLstd_UMul_hi, a.low, b.low);
    high = native(self, OP_ADD, high, native(self, OP_MULTIPLY, a.low, b.high));
    high = native(self, OP_ADD, high, native(self, OP_MULTIPLY, a.high, b.low));
    return (wide){native(self, OP_MULTIPLY, a.low, b.low), high};
}

/* The bits that a shift by `count` moves from one half into the other. A register's shift takes
 * its count modulo 64, so this one goes in two steps, and gives 0 for a count of 0. */
static uint32_t carried(ir_builder *self, SpvOp back, uint32_t half, uint32_t count)
{
    uint32_t rest = native(self, OP_XOR, count, ir_constant(self, BUILTIN_REGISTER_BITS - 1));
    return apply(self, back, apply(self, back, half, ir_constant(self, 1)), rest);
}

static wide shift(ir_builder *self, SpvOp how, wide a, uint32_t count)
{
    uint32_t is_far = native(self, OP_AND, count, ir_constant(self, BUILTIN_REGISTER_BITS));
    uint32_t zero = ir_constant(self, 0);
    count = native(self, OP_AND, count, ir_constant(self, BUILTIN_REGISTER_BITS - 1));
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

bool builtin_wide_apply(ir_builder *self, int64_t function, wide a, wide b, wide *result)
{
    if (function == SpvOpIAdd || function == SpvOpISub || function == SpvOpIMul)
        *result = (function == SpvOpIAdd   ? add
                   : function == SpvOpISub ? subtract
                                           : multiply)(self, a, b);
    else if (function >= SpvOpShiftRightLogical && function <= SpvOpShiftLeftLogical)
        *result = shift(self, function,
                        builtin_wide_extend(self, a, function != SpvOpShiftRightLogical), b.low);
    else
        return false;
    result->high =
        builtin_signed_bits(self, TYPE_I64, result->high, a.width - BUILTIN_REGISTER_BITS);
    result->width = a.width;
    return true;
}

/* The high halves decide, unless they are equal. The low halves have no sign. */
uint32_t builtin_integer_compare(ir_builder *self, int64_t function, wide a, wide b)
{
    if (a.width <= BUILTIN_REGISTER_BITS)
        return ir_apply(self, function, TYPE_I8, TYPE_I64, a.low, b.low);
    bool is_signed = function > SpvOpINotEqual && (function - SpvOpUGreaterThan) % 2 == 1;
    uint32_t by_low = apply(self, function - is_signed, a.low, b.low);
    uint32_t by_high = apply(self, function, a.high, b.high);
    return ir_select(self, TYPE_I8, native(self, OP_EQUAL, a.high, b.high), by_low, by_high);
}
