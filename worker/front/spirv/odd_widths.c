/* Integers such as i2, i33 and i65, and vectors of them, which LLVM's passes make of switches, of
 * sums over a loop and of vectors of tests.
 *
 * A register holds one of up to 64 bits sign-extended, so comparisons of either sign, logic and
 * choices need nothing more. Other operations work in the next usual width, and their result is cut
 * back. wide_integers.c has those that take two registers. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>

uint8_t spirv_odd_width(lowering *self, const spirv_op *type)
{
    if (type->code == SpvOpTypeVector)
        type = spirv_source_of(self, type, 2);
    uint32_t width = type->code == SpvOpTypeInt ? spirv_word(self, type, 2) : 0;
    bool is_usual = width == 8 || width == 16 || width == 32 || width == 64;
    return width < 2 || width > 2 * SPIRV_REGISTER_BITS || is_usual ? 0 : (uint8_t)width;
}

bool spirv_is_overflow_pair(lowering *self, const spirv_op *type)
{
    return type->code == SpvOpTypeStruct && type->count == 4 &&
           spirv_source_of(self, type, 3)->code == SpvOpTypeBool;
}

void spirv_refuse_odd_width(lowering *self, uint32_t type, const char *where)
{
    const spirv_op *op = spirv_definition(self, type);
    unsigned width =
        spirv_odd_width(self, spirv_is_overflow_pair(self, op) ? spirv_source_of(self, op, 2) : op);
    if (width)
        spirv_fail(self, ERROR_UNSUPPORTED, "OpTypeInt of %u bits is not supported %s", width,
                   where);
}

_Noreturn void spirv_refuse_odd_operation(lowering *self)
{
    spirv_fail(self, ERROR_UNSUPPORTED,
               "this operation is supported only on integers of 8, 16, 32 or 64 bits");
}

int64_t spirv_literal(const spirv_type *type, uint64_t bits)
{
    if (!type->odd_width)
        return number_wrap(bits, type->scalar);
    unsigned spare = (2 * SPIRV_REGISTER_BITS - type->odd_width) % SPIRV_REGISTER_BITS;
    return (int64_t)(bits << spare) >> spare;
}

uint32_t spirv_low_bits(lowering *self, value_type type, uint32_t value, unsigned count)
{
    if (count >= SPIRV_REGISTER_BITS)
        return value;
    return ir_binary_with(self->ir, OP_AND, type, value, (int64_t)((UINT64_C(1) << count) - 1));
}

uint32_t spirv_signed_bits(lowering *self, value_type type, uint32_t value, unsigned count)
{
    unsigned spare = number_width(type) - count;
    value = ir_shift(self->ir, SpvOpShiftLeftLogical, type, value, spare);
    return ir_shift(self->ir, SpvOpShiftRightArithmetic, type, value, spare);
}

static uint32_t signed_operand(lowering *self, uint32_t index, uint32_t lane)
{
    return spirv_at(self, spirv_operand(self, index), lane);
}

static uint32_t unsigned_operand(lowering *self, uint32_t index, uint32_t lane)
{
    const spirv_type *type = spirv_operand_type(self, index);
    uint32_t value = signed_operand(self, index, lane);
    return type->odd_width ? spirv_low_bits(self, type->scalar, value, type->odd_width) : value;
}

static bool is_conversion(SpvOp code)
{
    return code >= SpvOpConvertFToU && code <= SpvOpSConvert;
}

static uint32_t convert(lowering *self, value_type type, uint32_t lane)
{
    SpvOp code = self->op->code;
    if (!is_conversion(code) || spirv_entry(self, self->op->result)->decorated.conversion)
        spirv_refuse_odd_operation(self);
    bool is_unsigned = code == SpvOpUConvert || code == SpvOpConvertUToF;
    return ir_convert(self->ir, code, type, spirv_operand_type(self, 3)->scalar,
                      (is_unsigned ? unsigned_operand : signed_operand)(self, 3, lane));
}

static unsigned spare_bits(const spirv_type *type)
{
    return number_width(type->scalar) - type->odd_width;
}

static uint32_t unary(lowering *self, int64_t function, value_type type, uint32_t value)
{
    return ir_function(self->ir, function, type, value, value);
}

/* What LLVM's intrinsics become. */
static uint32_t call_library(lowering *self, const spirv_type *type, uint32_t lane)
{
    uint32_t function = spirv_word(self, self->op, 4);
    uint32_t value = signed_operand(self, 5, lane);
    value_type scalar = type->scalar;
    if (function == OpenCLstd_Clz) {
        value = unary(self, SCALAR_OPENCL + function, scalar, unsigned_operand(self, 5, lane));
        return ir_binary_with(self->ir, OP_SUBTRACT, scalar, value, spare_bits(type));
    }
    if (function == OpenCLstd_Ctz)
        value = ir_binary_with(self->ir, OP_OR, scalar, value,
                               (int64_t)(UINT64_MAX << type->odd_width));
    else if (function != OpenCLstd_SAbs)
        spirv_refuse_odd_operation(self);
    return unary(self, SCALAR_OPENCL + function, scalar, value);
}

static uint32_t compute(lowering *self, const spirv_type *result, uint32_t lane)
{
    value_type type = result->scalar;
    SpvOp code = self->op->code;
    switch (code) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
        return ir_binary(self->ir, spirv_find_native(spirv_natives, code)->op, type,
                         signed_operand(self, 3, lane), signed_operand(self, 4, lane));
    case SpvOpSNegate:
        return ir_binary(self->ir, OP_SUBTRACT, type, ir_constant(self->ir, 0),
                         signed_operand(self, 3, lane));
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpShiftRightLogical:
        return ir_function(self->ir, code, type, unsigned_operand(self, 3, lane),
                           unsigned_operand(self, 4, lane));
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpShiftRightArithmetic:
    case SpvOpShiftLeftLogical:
        return ir_function(self->ir, code, type, signed_operand(self, 3, lane),
                           signed_operand(self, 4, lane));
    case SpvOpBitCount:
        return unary(self, code, type, unsigned_operand(self, 3, lane));
    case SpvOpBitReverse:
        return ir_shift(self->ir, SpvOpShiftRightLogical, type,
                        unary(self, code, type, signed_operand(self, 3, lane)), spare_bits(result));
    case SpvOpExtInst:
        return call_library(self, result, lane);
    default:
        return convert(self, type, lane);
    }
}

static void lower_lanes(lowering *self)
{
    spirv_value result = spirv_result(self);
    const spirv_type *type = result.type;
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t value = compute(self, type, i);
        result.registers[i] =
            type->odd_width ? spirv_signed_bits(self, type->scalar, value, type->odd_width) : value;
    }
}

static bool holds_tests(const spirv_type *type)
{
    return (type->element ? type->element : type)->kind == SpvOpTypeBool;
}

/* How many of a value's bits this register has. */
static unsigned lane_bits(const spirv_type *type, uint32_t lane)
{
    if (spirv_is_wide(type))
        return lane % 2 ? type->odd_width - SPIRV_REGISTER_BITS : SPIRV_REGISTER_BITS;
    if (holds_tests(type))
        return 1;
    return type->odd_width ? type->odd_width : number_width(type->scalar);
}

/* The `count` bits of a value from bit `first`, with the bits above them left as they come. */
static uint32_t gather_bits(lowering *self, spirv_value from, uint64_t first, unsigned count)
{
    uint32_t whole = ir_constant(self->ir, 0);
    uint64_t start = 0;
    for (uint32_t i = 0; start < first + count; i++) {
        uint32_t piece = spirv_at(self, from, i);
        unsigned length = lane_bits(from.type, i);
        if (start + length > first) {
            piece = spirv_low_bits(self, TYPE_I64, piece, length);
            piece = start < first
                        ? ir_shift(self->ir, SpvOpShiftRightLogical, TYPE_I64, piece, first - start)
                        : ir_shift(self->ir, SpvOpShiftLeftLogical, TYPE_I64, piece, start - first);
            whole = ir_binary(self->ir, OP_OR, TYPE_I64, whole, piece);
        }
        start += length;
    }
    return whole;
}

/* LLVM packs the components with no gaps, and counts a test as one bit. */
static void lower_packed_bitcast(lowering *self)
{
    spirv_value from = spirv_operand(self, 3), result = spirv_result(self);
    uint64_t first = 0;
    for (uint32_t i = 0; i < result.count; i++) {
        unsigned count = lane_bits(result.type, i);
        result.registers[i] = (holds_tests(result.type) ? spirv_low_bits : spirv_signed_bits)(
            self, TYPE_I64, gather_bits(self, from, first, count), count);
        first += count;
    }
}

/* These treat each register alike, whatever part of a number it holds. */
static bool ignores_width(SpvOp code)
{
    switch (code) {
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpNot:
    case SpvOpCopyObject:
    case SpvOpFunctionCall:
    case SpvOpCompositeConstruct:
    case SpvOpCompositeExtract:
    case SpvOpCompositeInsert:
        return true;
    default:
        return false;
    }
}

static bool only_picks_lanes(SpvOp code)
{
    return code == SpvOpSelect || code == SpvOpVectorShuffle || code == SpvOpVectorExtractDynamic ||
           code == SpvOpVectorInsertDynamic;
}

bool spirv_lower_odd_width(lowering *self)
{
    const spirv_op *op = self->op;
    if (!op->type || ignores_width(op->code))
        return false;
    bool compares = op->code >= SpvOpIEqual && op->code <= SpvOpSLessThanEqual;
    bool converts =
        is_conversion(op->code) || op->code == SpvOpBitcast || op->code == SpvOpConvertUToPtr;
    if (!compares && !converts && !spirv_odd_width(self, spirv_definition(self, op->type)))
        return false;
    const spirv_type *to = spirv_type_of(self, op->type);
    const spirv_type *from = compares || converts ? spirv_operand_type(self, 3) : to;
    bool is_odd = to->odd_width || from->odd_width;
    if (op->code == SpvOpBitcast && (is_odd || holds_tests(to) || holds_tests(from)))
        lower_packed_bitcast(self);
    else if (spirv_is_wide(to) || spirv_is_wide(from))
        spirv_lower_wide(self);
    else if (is_odd && !compares && !only_picks_lanes(op->code))
        lower_lanes(self);
    else
        return false;
    return true;
}
