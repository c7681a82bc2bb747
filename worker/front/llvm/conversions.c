/* Casts between numbers, and between vectors of them. */
#include "worker/front/llvm/parts.h"

static void lower_resize(lowering *self, bool is_signed)
{
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    bool is_test = from.type->width == 1;
    for (uint32_t i = 0; i < llvm_component_count(result.type); i++) {
        builtin_integer number = llvm_integer_at(self, from, i, is_signed);
        if (result.type->width > 1)
            number = llvm_resize(self, number, result.type->width, is_signed || is_test);
        llvm_set_integer(self, result, i, number);
    }
}

static _Noreturn void refuse_wide(lowering *self)
{
    llvm_fail(self, ERROR_UNSUPPORTED,
              "a conversion between a float and an integer of more than 64 bits is not supported");
}

static void lower_from_real(lowering *self, SpvOp function)
{
    llvm_value result = llvm_result(self);
    if (llvm_is_wide(result.type))
        refuse_wide(self);
    llvm_map(self, function, 0, 0, 1, result);
    for (uint32_t i = 0; llvm_is_odd(result.type) && i < result.count; i++)
        llvm_set_integer(self, result, i,
                         (builtin_integer){result.registers[i], 0, READER_REGISTER_BITS});
}

static void lower_to_real(lowering *self, SpvOp function)
{
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    bool is_signed = function == SpvOpConvertSToF, is_bfloat = result.type->is_bfloat;
    if (llvm_is_wide(from.type))
        refuse_wide(self);
    for (uint32_t i = 0; i < result.count; i++) {
        builtin_integer number = llvm_integer_at(self, from, i, is_signed);
        number = llvm_resize(self, number, number_width(from.type->scalar),
                             is_signed || from.type->width == 1);
        uint32_t real = ir_convert(self->ir, function, is_bfloat ? TYPE_F32 : result.type->scalar,
                                   from.type->scalar, number.low);
        result.registers[i] = is_bfloat ? llvm_to_bfloat(self, real) : real;
    }
}

static void lower_between_reals(lowering *self)
{
    builtin_vector from = llvm_reals(self, llvm_operand(self, 0));
    llvm_value result = llvm_result(self);
    bool is_bfloat = result.type->is_bfloat;
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t real =
            ir_convert(self->ir, SpvOpFConvert, is_bfloat ? TYPE_F32 : result.type->scalar,
                       from.type, from.registers[i]);
        result.registers[i] = is_bfloat ? llvm_to_bfloat(self, real) : real;
    }
}

/* An i128 is two lanes that are as full as any other. */
static bool fills_lanes(const llvm_type *type)
{
    return !llvm_is_odd(type) || type->width == 2 * READER_REGISTER_BITS;
}

static void lower_bitcast(lowering *self)
{
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    if (!fills_lanes(from.type) || !fills_lanes(result.type)) {
        builtin_repack(self->ir, (builtin_packing){from.registers, from.count, from.type->width},
                       (builtin_packing){result.registers, result.count, result.type->width});
        return;
    }
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] =
            builtin_cast_lane(self->ir,
                              (builtin_cast){from.registers, llvm_integer_like(from.type->scalar),
                                             llvm_integer_like(result.type->scalar),
                                             self->body.undefined, self->body.is_as_written},
                              i);
}

bool llvm_lower_conversion(lowering *self, LLVMOpcode code)
{
    switch (code) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        lower_resize(self, code == LLVMSExt);
        return true;
    case LLVMFPToUI:
    case LLVMFPToSI:
        lower_from_real(self, code == LLVMFPToUI ? SpvOpConvertFToU : SpvOpConvertFToS);
        return true;
    case LLVMUIToFP:
    case LLVMSIToFP:
        lower_to_real(self, code == LLVMUIToFP ? SpvOpConvertUToF : SpvOpConvertSToF);
        return true;
    case LLVMFPTrunc:
    case LLVMFPExt:
        lower_between_reals(self);
        return true;
    case LLVMPtrToInt:
        llvm_lower_to_integer(self);
        return true;
    case LLVMIntToPtr:
        llvm_lower_from_integer(self);
        return true;
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
        lower_bitcast(self);
        return true;
    default:
        return false;
    }
}
