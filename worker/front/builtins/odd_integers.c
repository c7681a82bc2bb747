/* Integers of widths that no register has, and casts between vectors of them. */
#include "worker/front/builtins/integers.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

uint32_t builtin_low_bits(ir_builder *self, value_type type, uint32_t value, unsigned count)
{
    if (count >= BUILTIN_REGISTER_BITS)
        return value;
    return ir_binary_with(self, OP_AND, type, value, (int64_t)((UINT64_C(1) << count) - 1));
}

uint32_t builtin_signed_bits(ir_builder *self, value_type type, uint32_t value, unsigned count)
{
    unsigned spare = number_width(type) - count;
    value = ir_shift(self, SpvOpShiftLeftLogical, type, value, spare);
    return ir_shift(self, SpvOpShiftRightArithmetic, type, value, spare);
}

static value_type type_of(unsigned width)
{
    return number_integer_type((width + 7) / 8);
}

static uint32_t without_sign(ir_builder *self, builtin_integer a)
{
    value_type type = type_of(a.width);
    return a.width == number_width(type) ? a.low : builtin_low_bits(self, type, a.low, a.width);
}

static uint32_t unary(ir_builder *self, int64_t function, value_type type, uint32_t value)
{
    return ir_function(self, function, type, value, value);
}

/* In the next usual width. NO_INDEX if the function is not supported. */
static uint32_t compute(ir_builder *self, int64_t function, builtin_integer a, builtin_integer b)
{
    value_type type = type_of(a.width);
    unsigned spare = number_width(type) - a.width;
    switch (function) {
    case SpvOpIAdd:
        return ir_binary(self, OP_ADD, type, a.low, b.low);
    case SpvOpISub:
        return ir_binary(self, OP_SUBTRACT, type, a.low, b.low);
    case SpvOpIMul:
        return ir_binary(self, OP_MULTIPLY, type, a.low, b.low);
    case SpvOpSNegate:
        return ir_binary(self, OP_SUBTRACT, type, ir_constant(self, 0), a.low);
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpShiftRightLogical:
        return ir_function(self, function, type, without_sign(self, a), without_sign(self, b));
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpShiftRightArithmetic:
    case SpvOpShiftLeftLogical:
        return ir_function(self, function, type, a.low, b.low);
    case SpvOpBitCount:
        return unary(self, function, type, without_sign(self, a));
    case SpvOpBitReverse:
        return ir_shift(self, SpvOpShiftRightLogical, type, unary(self, function, type, a.low),
                        spare);
    case SCALAR_OPENCL + OpenCLstd_Clz:
        return ir_binary_with(self, OP_SUBTRACT, type,
                              unary(self, function, type, without_sign(self, a)), spare);
    case SCALAR_OPENCL + OpenCLstd_Ctz:
        return unary(
            self, function, type,
            spare ? ir_binary_with(self, OP_OR, type, a.low, (int64_t)(UINT64_MAX << a.width))
                  : a.low);
    case SCALAR_OPENCL + OpenCLstd_SAbs:
        return unary(self, function, type, a.low);
    default:
        return NO_INDEX;
    }
}

bool builtin_integer_apply(ir_builder *self, int64_t function, builtin_integer a, builtin_integer b,
                           builtin_integer *result)
{
    if (a.width > BUILTIN_REGISTER_BITS)
        return builtin_wide_apply(self, function, a, b, result);
    uint32_t value = compute(self, function, a, b);
    if (value == NO_INDEX)
        return false;
    *result = (builtin_integer){builtin_signed_bits(self, type_of(a.width), value, a.width),
                                .width = a.width};
    return true;
}

builtin_integer builtin_integer_resize(ir_builder *self, builtin_integer a, unsigned width,
                                       bool is_signed)
{
    if (width > BUILTIN_REGISTER_BITS) {
        a = builtin_wide_extend(self, a, is_signed);
        a.high = builtin_signed_bits(self, TYPE_I64, a.high, width - BUILTIN_REGISTER_BITS);
    } else if (a.width > BUILTIN_REGISTER_BITS) {
        a.low = builtin_signed_bits(self, TYPE_I64, a.low, width);
    } else {
        a.low = ir_convert(self, is_signed ? SpvOpSConvert : SpvOpUConvert, type_of(width),
                           type_of(a.width), is_signed ? a.low : without_sign(self, a));
        a.low = builtin_signed_bits(self, type_of(width), a.low, width);
    }
    a.width = width;
    return a;
}

/* How many of a value's bits this register has. */
static unsigned lane_bits(builtin_packing value, uint32_t lane)
{
    if (value.width <= BUILTIN_REGISTER_BITS)
        return value.width;
    return lane % 2 ? value.width - BUILTIN_REGISTER_BITS : BUILTIN_REGISTER_BITS;
}

/* The `count` bits of a value from bit `first`, with the bits above them left as they come.
 * NO_INDEX if it ends before them. */
static uint32_t gather_bits(ir_builder *self, builtin_packing from, uint64_t first, unsigned count)
{
    uint32_t whole = ir_constant(self, 0);
    uint64_t start = 0;
    for (uint32_t i = 0; start < first + count; i++) {
        if (i == from.count)
            return NO_INDEX;
        unsigned length = lane_bits(from, i);
        if (start + length > first) {
            uint32_t piece = builtin_low_bits(self, TYPE_I64, from.registers[i], length);
            piece = start < first
                        ? ir_shift(self, SpvOpShiftRightLogical, TYPE_I64, piece, first - start)
                        : ir_shift(self, SpvOpShiftLeftLogical, TYPE_I64, piece, start - first);
            whole = ir_binary(self, OP_OR, TYPE_I64, whole, piece);
        }
        start += length;
    }
    return whole;
}

bool builtin_repack(ir_builder *self, builtin_packing from, builtin_packing to)
{
    uint64_t first = 0;
    for (uint32_t i = 0; i < to.count; i++) {
        unsigned count = lane_bits(to, i);
        uint32_t bits = gather_bits(self, from, first, count);
        if (bits == NO_INDEX)
            return false;
        to.registers[i] =
            (to.width == 1 ? builtin_low_bits : builtin_signed_bits)(self, TYPE_I64, bits, count);
        first += count;
    }
    return true;
}
