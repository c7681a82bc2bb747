/* Which bytes of a result are unwritten: those that an operand's unwritten bytes could change. */
#include "worker/interp/parts.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

typedef struct {
    uint64_t bits, unknown;
} partial;

static partial partial_of(cell value, value_type type)
{
    uint64_t unknown = 0;
    for (uint32_t i = 0; i < sizeof unknown; i++)
        unknown |= (value.taint >> i & 1) * 0xffULL << 8 * i;
    return (partial){value.bits, number_wrap(unknown & ~(uint64_t)value.written_bits, type)};
}

static uint64_t lowest(partial value)
{
    return value.bits & ~value.unknown;
}

static uint64_t highest(partial value)
{
    return value.bits | value.unknown;
}

static bool is_power_of_two(partial value)
{
    return !value.unknown && __builtin_popcountll(value.bits) == 1;
}

static uint64_t product(partial a, partial b)
{
    if (a.unknown && b.unknown)
        return UINT64_MAX;
    if (b.unknown)
        return product(b, a);
    uint64_t shifted = a.unknown * (b.bits & -b.bits);
    return is_power_of_two(b) ? shifted : shifted | -shifted;
}

static int64_t function_of(const instruction *step)
{
    static const uint16_t same[OPCODE_COUNT] = {
        [OP_ADD] = SpvOpIAdd,        [OP_SUBTRACT] = SpvOpISub,
        [OP_MULTIPLY] = SpvOpIMul,   [OP_AND] = SpvOpBitwiseAnd,
        [OP_OR] = SpvOpBitwiseOr,    [OP_XOR] = SpvOpBitwiseXor,
        [OP_EQUAL] = SpvOpIEqual,    [OP_NOT_EQUAL] = SpvOpINotEqual,
        [OP_LESS] = SpvOpSLessThan,  [OP_LESS_EQUAL] = SpvOpSLessThanEqual,
        [OP_BOTH] = SpvOpLogicalAnd, [OP_EITHER] = SpvOpLogicalOr,
    };
    if (opcode_has(step->op, OPCODE_BINARY))
        return same[step->op];
    return step->op == OP_FUNCTION && !(step->update & SCALAR_SATURATES) ? step->immediate
                                                                         : SpvOpNop;
}

/* A function that only moves bits about moves the unknown ones in the same way. */
static uint64_t moved(const instruction *step, partial a, uint64_t b)
{
    return (uint64_t)scalar_apply(step, (int64_t)a.unknown, (int64_t)b, 0);
}

static bool is_comparison(int64_t function)
{
    return function >= SpvOpIEqual && function <= SpvOpFUnordGreaterThanEqual;
}

static uint64_t unknown_bits(const instruction *step, partial a, partial b)
{
    uint64_t either = a.unknown | b.unknown;
    switch (function_of(step)) {
    case SpvOpIAdd:
        return either | ((lowest(a) + lowest(b)) ^ (highest(a) + highest(b)));
    case SpvOpISub:
        return either | ((lowest(a) - highest(b)) ^ (highest(a) - lowest(b)));
    case SpvOpIMul:
        return product(a, b);
    case SpvOpBitwiseAnd:
        return either & highest(a) & highest(b);
    case SpvOpBitwiseOr:
        return either & ~lowest(a) & ~lowest(b);
    case SpvOpBitwiseXor:
    case SpvOpNot:
        return either;
    case SpvOpIEqual:
    case SpvOpINotEqual:
        return either && !((a.bits ^ b.bits) & ~either);
    case SpvOpLogicalAnd:
        return highest(a) && highest(b);
    case SpvOpLogicalOr:
        return !lowest(a) && !lowest(b);
    case SpvOpUConvert:
    case SpvOpSConvert:
    case SpvOpBitcast:
    case SpvOpBitReverse:
        return moved(step, a, 0);
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SCALAR_OPENCL + OpenCLstd_Rotate:
        return b.unknown ? UINT64_MAX : moved(step, a, b.bits);
    case SpvOpUDiv:
    case SpvOpUMod:
        return is_power_of_two(b) ? moved(step, a, b.bits) : UINT64_MAX;
    case SCALAR_OPENCL + OpenCLstd_U_Upsample:
    case SCALAR_OPENCL + OpenCLstd_S_Upsample:
        return moved(step, a, b.unknown);
    default:
        return is_comparison(function_of(step)) ? 1 : UINT64_MAX;
    }
}

cell machine_propagate(const instruction *step, cell a, cell b, cell c)
{
    /* A test's `type` need not be that of what it compares. */
    bool is_test = opcode_has(step->op, OPCODE_BOOLEAN);
    value_type type = step->op == OP_FUNCTION ? step->operand_type
                      : is_test               ? TYPE_I64
                                              : step->type;
    uint64_t unknown = unknown_bits(step, partial_of(a, type), partial_of(b, type));
    uint32_t unwritten = 0;
    for (uint32_t i = 0; i < program_type_size(step->type); i++)
        unwritten |= (uint32_t)((unknown >> 8 * i & 0xff) != 0) << i;
    uint32_t taint = taint_with(taint_join(taint_join(a.taint, b.taint), c.taint), unwritten);
    return (cell){.taint = taint, .written_bits = unwritten ? ~(uint32_t)unknown : 0};
}

bool machine_may_mask(const instruction *step)
{
    switch (function_of(step)) {
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpIMul:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SCALAR_OPENCL + OpenCLstd_Rotate:
    case SpvOpUDiv:
    case SpvOpUMod:
        return true;
    default:
        return false;
    }
}

static bool masks(const instruction *step, cell mask, cell value)
{
    if (!(mask.taint & TAINT_OPEN) || !(value.taint & TAINT_UNWRITTEN))
        return false;
    uint64_t unknown = partial_of(value, step->type).unknown;
    partial known = partial_of(mask, step->type);
    if (function_of(step) == SpvOpBitwiseAnd)
        return unknown & ~highest(known);
    return function_of(step) != SpvOpBitwiseOr || unknown & lowest(known);
}

bool machine_guess_masks(const instruction *step, cell a, cell b)
{
    uint32_t whole = size_mask(program_type_size(step->type));
    return machine_may_mask(step) && (masks(step, a, b) || masks(step, b, a)) &&
           (machine_propagate(step, a, b, a).taint & whole) != whole;
}

/* Only OP_AND and OP_OR can make a byte known whatever the order of the updates. A guessed operand
 * must not do so, since other inputs might leave the byte unwritten. */
uint8_t machine_updated_unwritten(const instruction *step, machine_value old, machine_value operand)
{
    if ((step->update != OP_AND && step->update != OP_OR) || old.is_open || operand.is_open)
        return UINT8_MAX;
    cell a = cell_import(old), b = cell_import(operand);
    return (uint8_t)machine_propagate(&(instruction){.op = step->update, .type = step->type}, a, b,
                                      a)
        .taint;
}
