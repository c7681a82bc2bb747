/* The opcodes of SPIR-V itself, and the choice between them and OpenCL.std's functions. */
#include "worker/ir/scalar.h"
#include "worker/ir/scalar_parts.h"
#include "worker/ir/short_address.h"

#include <assert.h>
#include <math.h>
#include <spirv/unified1/spirv.h>

static uint64_t signed_quotient(int64_t a, int64_t b)
{
    if (b == -1)
        return -(uint64_t)a;
    return b ? (uint64_t)(a / b) : 0;
}

static int64_t signed_remainder(int64_t a, int64_t b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

static int64_t signed_modulus(int64_t a, int64_t b)
{
    int64_t rest = signed_remainder(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double real_modulus(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static uint64_t reverse_bits(uint64_t bits, unsigned width)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < width; i++)
        reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

static uint64_t bit_field(uint64_t bits, uint64_t offset, uint64_t count, bool is_signed)
{
    if (count == 0 || count > 64 || offset > 64 - count)
        return 0;
    uint64_t high = bits << (64 - count - offset);
    return is_signed ? (uint64_t)((int64_t)high >> (64 - count)) : high >> (64 - count);
}

/* Each operand holds four bytes. */
static int64_t packed_dot(uint64_t a, uint64_t b, bool a_is_signed, bool b_is_signed)
{
    int64_t sum = 0;
    for (unsigned at = 0; at < 32; at += 8)
        sum +=
            (int64_t)bit_field(a, at, 8, a_is_signed) * (int64_t)bit_field(b, at, 8, b_is_signed);
    return sum;
}

static bool integer_arithmetic(const scalar_call *call, uint64_t *result)
{
    uint64_t a = number_unsigned(call->a, call->operand_type);
    uint64_t b = number_unsigned(call->b, call->operand_type);
    unsigned width = number_width(call->operand_type);
    unsigned count = b & (width - 1);
    switch (call->function) {
    case SpvOpSNegate:
        return give(result, -a);
    case SpvOpUDiv:
        return give(result, b ? a / b : 0);
    case SpvOpUMod:
        return give(result, b ? a % b : 0);
    case SpvOpSDiv:
        return give(result, signed_quotient(call->a, call->b));
    case SpvOpSRem:
        return give(result, signed_remainder(call->a, call->b));
    case SpvOpSMod:
        return give(result, signed_modulus(call->a, call->b));
    case SpvOpShiftLeftLogical:
        return give(result, a << count);
    case SpvOpShiftRightLogical:
        return give(result, a >> count);
    case SpvOpShiftRightArithmetic:
        return give(result, call->a >> count);
    case SpvOpNot:
        return give(result, ~a);
    case SpvOpLogicalNot:
        return give(result, !a);
    case SpvOpBitCount:
        return give(result, __builtin_popcountll(a));
    case SpvOpBitReverse:
        return give(result, reverse_bits(a, width));
    case SpvOpBitFieldSExtract:
        return give(result, bit_field(a, call->b, call->c, true));
    case SpvOpBitFieldUExtract:
        return give(result, bit_field(a, call->b, call->c, false));
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:
        return give(result,
                    packed_dot(a, b, call->function != SpvOpUDot, call->function == SpvOpSDot));
    default:
        return false;
    }
}

/* For each comparison, how it reads its operands, and the relations for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, SIGNED = 16, REAL = 32 };
static const uint8_t comparisons[] = {
    [SpvOpIEqual] = EQUAL,
    [SpvOpINotEqual] = LESS | GREATER,
    [SpvOpPtrEqual] = EQUAL,
    [SpvOpPtrNotEqual] = LESS | GREATER,
    [SpvOpULessThan] = LESS,
    [SpvOpULessThanEqual] = LESS | EQUAL,
    [SpvOpUGreaterThan] = GREATER,
    [SpvOpUGreaterThanEqual] = GREATER | EQUAL,
    [SpvOpSLessThan] = SIGNED | LESS,
    [SpvOpSLessThanEqual] = SIGNED | LESS | EQUAL,
    [SpvOpSGreaterThan] = SIGNED | GREATER,
    [SpvOpSGreaterThanEqual] = SIGNED | GREATER | EQUAL,
    [SpvOpFOrdEqual] = REAL | EQUAL,
    [SpvOpFOrdNotEqual] = REAL | LESS | GREATER,
    [SpvOpFOrdLessThan] = REAL | LESS,
    [SpvOpFOrdLessThanEqual] = REAL | LESS | EQUAL,
    [SpvOpFOrdGreaterThan] = REAL | GREATER,
    [SpvOpFOrdGreaterThanEqual] = REAL | GREATER | EQUAL,
    [SpvOpFUnordEqual] = REAL | UNORDERED | EQUAL,
    [SpvOpFUnordNotEqual] = REAL | UNORDERED | LESS | GREATER,
    [SpvOpFUnordLessThan] = REAL | UNORDERED | LESS,
    [SpvOpFUnordLessThanEqual] = REAL | UNORDERED | LESS | EQUAL,
    [SpvOpFUnordGreaterThan] = REAL | UNORDERED | GREATER,
    [SpvOpFUnordGreaterThanEqual] = REAL | UNORDERED | GREATER | EQUAL,
    [SpvOpLessOrGreater] = REAL | LESS | GREATER,
    [SpvOpOrdered] = REAL | LESS | EQUAL | GREATER,
    [SpvOpUnordered] = REAL | UNORDERED,
};

static bool compare(const scalar_call *call, unsigned how)
{
    if (how & REAL) {
        double a = number_real(call->a, call->operand_type);
        double b = number_real(call->b, call->operand_type);
        return how & (a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED);
    }
    uint64_t a = number_unsigned(call->a, call->operand_type);
    uint64_t b = number_unsigned(call->b, call->operand_type);
    return how & (a == b ? EQUAL : (how & SIGNED ? call->a < call->b : a < b) ? LESS : GREATER);
}

static bool is_normal(double value, value_type type)
{
    double least = type == TYPE_F16 ? 0x1p-14 : type == TYPE_F32 ? 0x1p-126 : 0x1p-1022;
    return isfinite(value) && fabs(value) >= least;
}

/* A double is wide enough that rounding its result again gives the right half or float. */
static bool real_arithmetic(const scalar_call *call, uint64_t *result)
{
    double a = number_real(call->a, call->operand_type);
    double b = number_real(call->b, call->operand_type);
    switch (call->function) {
    case SpvOpFAdd:
        return give(result, number_bits(a + b, call->type));
    case SpvOpFSub:
        return give(result, number_bits(a - b, call->type));
    case SpvOpFMul:
        return give(result, number_bits(a * b, call->type));
    case SpvOpFDiv:
        return give(result, number_bits(a / b, call->type));
    case SpvOpFRem:
        return give(result, number_bits(fmod(a, b), call->type));
    case SpvOpFMod:
        return give(result, number_bits(real_modulus(a, b), call->type));
    case SpvOpFNegate:
        return give(result, (uint64_t)call->a ^ 1ULL << (number_width(call->type) - 1));
    case SpvOpIsNan:
        return give(result, isnan(a) != 0);
    case SpvOpIsInf:
        return give(result, isinf(a) != 0);
    case SpvOpIsFinite:
        return give(result, isfinite(a) != 0);
    case SpvOpIsNormal:
        return give(result, is_normal(a, call->operand_type));
    case SpvOpSignBitSet:
        return give(result, call->a < 0);
    default:
        return false;
    }
}

static number_rounding rounding(const scalar_call *call, number_rounding by_default)
{
    unsigned mode = call->conversion & ~SCALAR_SATURATES;
    return mode ? (number_rounding)(mode - 1) : by_default;
}

/* A conversion that does not saturate may give any result out of range, so all saturate here. */
static uint64_t to_integer(const scalar_call *call, bool is_signed)
{
    static double (*const whole[])(double) = {rint, trunc, ceil, floor};
    double value = number_real(call->a, call->operand_type);
    if (isnan(value))
        return 0;
    value = whole[rounding(call, ROUND_TO_ZERO) & ROUND_DOWN](value);
    if (fabs(value) < 0x1p62)
        return scalar_saturate((int64_t)value, call->type, is_signed);
    return scalar_saturate((__int128)fmax(-0x1p65, fmin(value, 0x1p65)), call->type, is_signed);
}

static uint64_t to_real(const scalar_call *call, long double value)
{
    return number_round(value, call->type, rounding(call, ROUND_TO_EVEN));
}

static uint64_t quantize(const scalar_call *call)
{
    double value = number_from_half(number_to_half(number_real(call->a, call->operand_type)));
    return number_bits(fabs(value) < 0x1p-14 ? copysign(0, value) : value, call->type);
}

static bool conversion(const scalar_call *call, uint64_t *result)
{
    uint64_t a = number_unsigned(call->a, call->operand_type);
    bool saturates = call->conversion & SCALAR_SATURATES;
    switch (call->function) {
    case SpvOpUConvert:
        return give(result, saturates ? scalar_saturate(a, call->type, false) : a);
    case SpvOpSConvert:
        return give(result,
                    saturates ? scalar_saturate(call->a, call->type, true) : (uint64_t)call->a);
    case SpvOpSatConvertSToU:
        return give(result, scalar_saturate(call->a, call->type, false));
    case SpvOpSatConvertUToS:
        return give(result, scalar_saturate(a, call->type, true));
    case SpvOpBitcast:
        return give(result, a);
    case SpvOpConvertPtrToU:
        return give(result, short_address_from_pointer(call->a));
    case SpvOpConvertUToPtr:
        return give(result, short_address_to_pointer(call->a));
    case SpvOpConvertFToU:
        return give(result, to_integer(call, false));
    case SpvOpConvertFToS:
        return give(result, to_integer(call, true));
    case SpvOpConvertUToF:
        return give(result, to_real(call, a));
    case SpvOpConvertSToF:
        return give(result, to_real(call, call->a));
    case SpvOpFConvert:
        return give(result, to_real(call, number_real(call->a, call->operand_type)));
    case SpvOpQuantizeToF16:
        return give(result, quantize(call));
    default:
        return false;
    }
}

static bool dispatch(int64_t function, scalar_call *call, uint64_t *result)
{
    call->function = (uint32_t)(function & (SCALAR_OPENCL - 1));
    switch (function - call->function) {
    case 0:
        if (call->function < sizeof comparisons && comparisons[call->function])
            return give(result, compare(call, comparisons[call->function]));
        return conversion(call, result) || integer_arithmetic(call, result) ||
               real_arithmetic(call, result);
    case SCALAR_OPENCL:
        return scalar_integer(call, result) || scalar_math(call, result);
    case SCALAR_OPENCL + SCALAR_SECOND:
        return scalar_math_second(call, result);
    default:
        return false;
    }
}

bool scalar_supports(int64_t function)
{
    scalar_call call = {.type = TYPE_F32, .operand_type = TYPE_F32};
    uint64_t result = 0;
    return dispatch(function, &call, &result);
}

const char *scalar_name(int64_t function)
{
    static const char *const in_opencl[] = {
#include "opencl_std_names.inc"
    };
    return function < SCALAR_OPENCL ? spvOpcodeString((uint32_t)function)
                                    : in_opencl[function & (SCALAR_OPENCL - 1)];
}

int64_t scalar_apply(const instruction *step, int64_t a, int64_t b, int64_t c)
{
    scalar_call call = {0, step->type, step->operand_type, step->update, a, b, c};
    uint64_t result = 0;
    bool is_supported = dispatch(step->immediate, &call, &result);
    assert(is_supported);
    return number_wrap(result, step->type);
}
