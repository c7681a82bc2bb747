/* Integers such as i2 and i33, which LLVM's passes make of switches and of sums over a loop.
 *
 * A register holds one sign-extended, so comparisons of either sign, logic and choices need
 * nothing more. Other operations work in the next usual width, and their result is cut back. */
#include "worker/front/spirv_private.h"

uint8_t spirv_odd_width(lowering *self, const spirv_op *type)
{
    uint32_t width = type->code == SpvOpTypeInt ? spirv_word(self, type, 2) : 0;
    return width < 2 || width >= 64 || width == 8 || width == 16 || width == 32 ? 0
                                                                                : (uint8_t)width;
}

void spirv_refuse_odd_width(lowering *self, uint32_t type, const char *where)
{
    unsigned width = spirv_odd_width(self, spirv_definition(self, type));
    if (width)
        spirv_fail(self, ERROR_UNSUPPORTED, "OpTypeInt of %u bits is not supported %s", width,
                   where);
}

int64_t spirv_literal(const spirv_type *type, uint64_t bits)
{
    if (!type->odd_width)
        return spirv_sign_extend(bits, type->scalar);
    return (int64_t)(bits << (64 - type->odd_width)) >> (64 - type->odd_width);
}

static uint32_t unsigned_operand(lowering *self, uint32_t index)
{
    const spirv_type *type = spirv_operand_type(self, index);
    uint32_t value = spirv_scalar(self, index);
    if (!type->odd_width)
        return value;
    return spirv_native(self, OP_AND, type->scalar, value,
                        spirv_constant(self, (int64_t)((UINT64_C(1) << type->odd_width) - 1)));
}

static void give_cut_back(lowering *self, const spirv_type *type, uint32_t value)
{
    if (type->odd_width) {
        uint32_t spare = spirv_constant(self, 8 * (int64_t)type->size - type->odd_width);
        value = spirv_binary_function(self, SpvOpShiftLeftLogical, type->scalar, value, spare);
        value = spirv_binary_function(self, SpvOpShiftRightArithmetic, type->scalar, value, spare);
    }
    spirv_give(self, value);
}

static bool is_conversion(SpvOp code)
{
    return code >= SpvOpConvertFToU && code <= SpvOpSConvert;
}

static uint32_t compute(lowering *self, value_type type)
{
    SpvOp code = self->op->code;
    if (is_conversion(code)) {
        bool is_unsigned = code == SpvOpUConvert || code == SpvOpConvertUToF;
        return spirv_convert(self, code, type, spirv_operand_type(self, 3)->scalar,
                             is_unsigned ? unsigned_operand(self, 3) : spirv_scalar(self, 3));
    }
    if (code == SpvOpUDiv || code == SpvOpUMod || code == SpvOpShiftRightLogical)
        return spirv_binary_function(self, code, type, unsigned_operand(self, 3),
                                     unsigned_operand(self, 4));
    uint32_t a = spirv_scalar(self, 3);
    switch (code) {
    case SpvOpSNegate:
        return spirv_native(self, OP_SUBTRACT, type, spirv_constant(self, 0), a);
    case SpvOpIAdd:
        return spirv_native(self, OP_ADD, type, a, spirv_scalar(self, 4));
    case SpvOpISub:
        return spirv_native(self, OP_SUBTRACT, type, a, spirv_scalar(self, 4));
    case SpvOpIMul:
        return spirv_native(self, OP_MULTIPLY, type, a, spirv_scalar(self, 4));
    default:
        return spirv_binary_function(self, code, type, a, spirv_scalar(self, 4));
    }
}

bool spirv_lower_odd_width(lowering *self)
{
    const spirv_op *op = self->op;
    if (!op->type)
        return false;
    bool converts =
        is_conversion(op->code) || op->code == SpvOpBitcast || op->code == SpvOpConvertUToPtr;
    if (!spirv_odd_width(self, spirv_definition(self, op->type)) &&
        !(converts && spirv_operand_type(self, 3)->odd_width))
        return false;
    switch (op->code) {
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpNot:
    case SpvOpSelect:
    case SpvOpCopyObject:
    case SpvOpFunctionCall:
        return false;
    case SpvOpSNegate:
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SpvOpShiftLeftLogical:
        break;
    default:
        if (!is_conversion(op->code) || spirv_entry(self, op->result)->decorated.conversion)
            spirv_fail(self, ERROR_UNSUPPORTED,
                       "this operation is supported only on integers of 8, 16, 32 or 64 bits");
    }
    const spirv_type *type = spirv_type_of(self, op->type);
    give_cut_back(self, type, compute(self, type->scalar));
    return true;
}
