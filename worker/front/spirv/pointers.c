/* Addresses: access chains, casts and comparisons. */
#include "worker/front/spirv/private.h"

static void lower_chain(lowering *self)
{
    const spirv_op *op = self->op;
    uint32_t pointer = spirv_pointer(self, 3);
    const spirv_type *type = spirv_pointee(self, spirv_operand_type(self, 3));
    bool steps_first = spirv_chain_steps(op->code);
    uint64_t fixed = 0;
    for (uint32_t i = 4; i < op->count; i++) {
        bool is_step = steps_first && i == 4;
        if (!is_step && !type->element) {
            spirv_part member = spirv_part_of(self, type, spirv_constant_operand(self, i));
            fixed += member.offset;
            type = member.type;
            continue;
        }
        uint64_t stride =
            is_step ? spirv_pointer_stride(self, spirv_operand_type(self, 3)) : type->stride;
        type = is_step ? type : type->element;
        if (spirv_is_defined_constant(self, op->words[i]))
            fixed += (uint64_t)spirv_constant_operand(self, i) * stride;
        else
            pointer = ir_offset(self->ir, pointer, spirv_scalar(self, i), stride);
    }
    spirv_give(self, ir_advance(self->ir, pointer, (int64_t)fixed));
}

static void lower_to_integer(lowering *self)
{
    uint32_t address = spirv_pointer(self, 3);
    if (self->has_short_addresses)
        address = builtin_shorten_address(self->ir, address);
    value_type type = spirv_type_of(self, self->op->type)->scalar;
    spirv_give(self, ir_convert(self->ir, SpvOpUConvert, type, TYPE_I64, address));
}

static void lower_from_integer(lowering *self)
{
    uint32_t address = ir_convert(self->ir, SpvOpUConvert, TYPE_I64,
                                  spirv_operand_type(self, 3)->scalar, spirv_scalar(self, 3));
    spirv_give(self,
               self->has_short_addresses ? builtin_widen_address(self->ir, address) : address);
}

/* A pointer takes 8 bytes here and 4 for a 32-bit compiler, so memory that holds pointers cannot be
 * read as another type. */
static void check_reinterpretation(lowering *self, const spirv_type *to, const spirv_type *from)
{
    if (!self->has_short_addresses || !spirv_local(self, self->op->result)->is_used)
        return;
    to = spirv_pointee(self, to);
    from = spirv_pointee(self, from);
    if (to != from && (to->holds_pointer || from->holds_pointer) &&
        (to->kind != SpvOpTypePointer || from->kind != SpvOpTypePointer))
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "OpBitcast of memory that holds pointers is not supported with 32-bit "
                   "addresses; compile for spir64");
}

static bool lower_cast(lowering *self)
{
    const spirv_type *to = spirv_type_of(self, self->op->type), *from = spirv_operand_type(self, 3);
    bool to_pointer = to->kind == SpvOpTypePointer, from_pointer = from->kind == SpvOpTypePointer;
    if (to_pointer && from_pointer) {
        check_reinterpretation(self, to, from);
        spirv_give(self, spirv_pointer(self, 3));
    } else if (to_pointer) {
        lower_from_integer(self);
    } else if (from_pointer) {
        lower_to_integer(self);
    }
    return to_pointer || from_pointer;
}

/* The register that holds the address_space which a generic pointer reaches. */
static uint32_t space_of_operand(lowering *self)
{
    const spirv_op *source = spirv_source_of(self, self->op, 3);
    if (source->code != SpvOpPtrCastToGeneric)
        return ir_query(self->ir, QUERY_POINTER_SPACE, TYPE_I32, spirv_pointer(self, 3));
    const spirv_type *named = spirv_type_of_value(self, spirv_word(self, source, 3));
    return ir_constant(self->ir, spirv_space(spirv_storage(self, named)));
}

static void lower_checked_cast(lowering *self)
{
    address_space wanted = spirv_space(spirv_word(self, self->op, 4));
    uint32_t space = space_of_operand(self);
    spirv_give(self, builtin_pointer_into(self->ir, wanted, space, spirv_pointer(self, 3)));
}

static void lower_fence_flags(lowering *self)
{
    uint32_t is_local =
        ir_binary_with(self->ir, OP_EQUAL, TYPE_I64, space_of_operand(self), SPACE_LOCAL);
    spirv_give(self, ir_select(self->ir, TYPE_I32, is_local,
                               ir_constant(self->ir, SpvMemorySemanticsWorkgroupMemoryMask),
                               ir_constant(self->ir, SpvMemorySemanticsCrossWorkgroupMemoryMask)));
}

static uint32_t on_both(lowering *self, opcode op)
{
    return ir_binary(self->ir, op, TYPE_I64, spirv_pointer(self, 3), spirv_pointer(self, 4));
}

static void lower_difference(lowering *self)
{
    int64_t stride = (int64_t)spirv_pointee(self, spirv_operand_type(self, 3))->size;
    uint32_t count = ir_function(self->ir, SpvOpSDiv, TYPE_I64, on_both(self, OP_SUBTRACT),
                                 ir_constant(self->ir, stride));
    value_type type = spirv_type_of(self, self->op->type)->scalar;
    spirv_give(self, ir_convert(self->ir, SpvOpSConvert, type, TYPE_I64, count));
}

bool spirv_lower_pointer(lowering *self)
{
    SpvOp code = self->op->code;
    if (spirv_derives_pointer(code)) {
        if (spirv_is_in_registers(self, self->op->result))
            return true;
        if (!spirv_is_chain(code))
            return lower_cast(self);
        lower_chain(self);
    } else if (code == SpvOpConvertPtrToU) {
        lower_to_integer(self);
    } else if (code == SpvOpConvertUToPtr) {
        lower_from_integer(self);
    } else if (code == SpvOpGenericCastToPtrExplicit) {
        lower_checked_cast(self);
    } else if (code == SpvOpGenericPtrMemSemantics) {
        lower_fence_flags(self);
    } else if (code == SpvOpPtrEqual || code == SpvOpPtrNotEqual) {
        spirv_give(self, on_both(self, code == SpvOpPtrEqual ? OP_EQUAL : OP_NOT_EQUAL));
    } else if (code == SpvOpPtrDiff) {
        lower_difference(self);
    } else {
        return false;
    }
    return true;
}
