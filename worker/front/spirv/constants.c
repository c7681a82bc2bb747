/* The values of constants. A specialisation constant has its default, unless it was given one. */
#include "worker/front/spirv/private.h"
#include "worker/ir/image.h"

#include <string.h>

enum { SPEC_OPERANDS = 4 };

bool spirv_is_chain(SpvOp code)
{
    return code == SpvOpAccessChain || code == SpvOpInBoundsAccessChain || spirv_chain_steps(code);
}

bool spirv_chain_steps(SpvOp code)
{
    return code == SpvOpPtrAccessChain || code == SpvOpInBoundsPtrAccessChain;
}

bool spirv_derives_pointer(SpvOp code)
{
    return spirv_is_chain(code) || spirv_is_pointer_cast(code);
}

bool spirv_is_pointer_cast(SpvOp code)
{
    return code == SpvOpBitcast || code == SpvOpPtrCastToGeneric || code == SpvOpGenericCastToPtr ||
           code == SpvOpCopyObject;
}

bool spirv_is_constant(lowering *self, uint32_t id)
{
    SpvOp code = spirv_definition(self, id)->code;
    return code >= SpvOpConstantTrue && code <= SpvOpSpecConstantOp;
}

bool spirv_is_defined_constant(lowering *self, uint32_t id)
{
    if (!spirv_is_constant(self, id))
        return false;
    spirv_constant_bits(self, id);
    return !spirv_entry(self, id)->undefined;
}

bool spirv_chain_offset(lowering *self, const spirv_op *op, uint32_t base, int64_t *offset)
{
    const spirv_type *type =
        spirv_pointee(self, spirv_type_of_value(self, spirv_word(self, op, base)));
    SpvOp code = op->words[0] & SpvOpCodeMask;
    if (code == SpvOpSpecConstantOp)
        code = op->words[base - 1];
    bool steps_first = spirv_chain_steps(code);
    uint64_t bytes = 0;
    for (uint32_t i = base + 1; i < op->count; i++) {
        if (!spirv_is_defined_constant(self, op->words[i]))
            return false;
        int64_t index = spirv_constant_bits(self, op->words[i]);
        spirv_part part =
            steps_first && i == base + 1
                ? (spirv_part){type, (uint64_t)index *
                                         spirv_pointer_stride(
                                             self, spirv_type_of_value(self, op->words[base]))}
                : spirv_part_of(self, type, index);
        bytes += part.offset;
        type = part.type;
    }
    *offset = (int64_t)bytes;
    return true;
}

/* What is computed from an undefined constant is undefined too. */
static int64_t depend_on(lowering *self, const spirv_op *op, uint32_t operand)
{
    int64_t bits = spirv_constant_bits(self, operand);
    spirv_id *result = spirv_entry(self, op->result);
    if (!result->undefined)
        result->undefined = spirv_entry(self, operand)->undefined;
    return bits;
}

static int64_t spec_operand(lowering *self, const spirv_op *op, uint32_t index)
{
    return depend_on(self, op, spirv_word(self, op, SPEC_OPERANDS + index));
}

static int64_t spec_extract(lowering *self, const spirv_op *op)
{
    const spirv_op *part = spirv_source_of(self, op, SPEC_OPERANDS);
    if (part == self->launch_group_size)
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "a constant that depends on a work-group size with no SpecId is not supported");
    for (uint32_t i = SPEC_OPERANDS + 1; i < op->count; i++) {
        if (part->code == SpvOpConstantNull)
            return 0;
        if (part->code != SpvOpConstantComposite && part->code != SpvOpSpecConstantComposite)
            spirv_unsupported(self, op);
        part = spirv_source_of(self, part, op->words[i] < part->count ? 3 + op->words[i] : ~0U);
    }
    return depend_on(self, op, part->result);
}

static int64_t spec_arithmetic(lowering *self, const spirv_op *op, SpvOp code, value_type type)
{
    int64_t a = spec_operand(self, op, 0);
    /* On constants, `&&` and `||` come with both sides evaluated. */
    if ((code == SpvOpLogicalAnd && !a) || (code == SpvOpLogicalOr && a))
        return a;
    int64_t b = op->count > SPEC_OPERANDS + 1 ? spec_operand(self, op, 1) : a;
    const spirv_native *native = spirv_find_native(spirv_natives, code);
    int64_t result = 0;
    if (native && program_compute(native->op, spirv_integer_like(type), native->is_swapped ? b : a,
                                  native->is_swapped ? a : b, &result))
        return result;
    if (!scalar_supports(code))
        spirv_unsupported(self, &(spirv_op){.code = code});
    instruction step = {.op = OP_FUNCTION,
                        .type = type,
                        .operand_type = spirv_type_of_value(self, op->words[SPEC_OPERANDS])->scalar,
                        .immediate = code};
    finding_cause cause = builtin_domain_fault(
        self->is_shader ? DOMAINS_OF_SHADERS : DOMAINS_OF_KERNELS, &step, a, b);
    if (cause)
        spirv_entry(self, op->result)->undefined = cause;
    return scalar_apply(&step, a, b, a);
}

static int64_t spec_operation(lowering *self, const spirv_op *op, value_type type)
{
    SpvOp code = spirv_word(self, op, 3);
    int64_t offset;
    if (spirv_is_pointer_cast(code))
        return spec_operand(self, op, 0);
    if (spirv_is_chain(code)) {
        if (!spirv_chain_offset(self, op, SPEC_OPERANDS, &offset))
            spirv_malformed(self, "an index is not a constant");
        return (int64_t)((uint64_t)spec_operand(self, op, 0) + (uint64_t)offset);
    }
    if (code == SpvOpConvertPtrToU || code == SpvOpConvertUToPtr) {
        if (self->has_short_addresses && spec_operand(self, op, 0))
            spirv_fail(self, ERROR_UNSUPPORTED,
                       "a constant that casts between a pointer and an integer is not supported "
                       "with 32-bit addresses");
        return spec_operand(self, op, 0);
    }
    if (code == SpvOpSelect)
        return spec_operand(self, op, spec_operand(self, op, 0) ? 1 : 2);
    if (code == SpvOpCompositeExtract)
        return spec_extract(self, op);
    return spec_arithmetic(self, op, code, type);
}

static int64_t variable_address(lowering *self, const spirv_op *op)
{
    uint32_t number = spirv_entry(self, op->result)->number;
    if (!number)
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "the variable %s has no definition, or a type or storage that is not supported",
                   spirv_source_name(self, op->result));
    return pointer_make(program_holder(&self->module->code, number - 1), 0);
}

static int64_t sampler_flags(lowering *self, const spirv_op *op)
{
    bool is_linear = spirv_word(self, op, 5) == SpvSamplerFilterModeLinear;
    return (op->words[3] & 7) << 1 | (op->words[4] & 1) |
           (is_linear ? SAMPLER_FILTER_LINEAR : SAMPLER_FILTER_NEAREST);
}

static uint64_t evaluate(lowering *self, const spirv_op *op, const spirv_type *type)
{
    switch (op->code) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        return 1;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
    case SpvOpConstantNull:
    case SpvOpUndef:
        return 0;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        return spirv_word(self, op, 3) |
               (type->size > 4 ? (uint64_t)spirv_word(self, op, 4) << 32 : 0);
    case SpvOpConstantSampler:
        return (uint64_t)sampler_flags(self, op);
    case SpvOpSpecConstantOp:
        return (uint64_t)spec_operation(self, op, type->scalar);
    case SpvOpVariable:
        return (uint64_t)variable_address(self, op);
    default:
        spirv_fail(self, ERROR_UNSUPPORTED, "%s must be a constant here",
                   spirv_assembly_name(self, op->result));
    }
}

int64_t spirv_constant_bits(lowering *self, uint32_t id)
{
    spirv_id *entry = spirv_entry(self, id);
    if (entry->has_bits)
        return entry->bits;
    spirv_descend(self);
    const spirv_type *type = spirv_type_of_value(self, id);
    if (type->lane_count != 1 || type->count) {
        if (entry->op->code == SpvOpSpecConstantOp)
            spirv_fail(self, ERROR_UNSUPPORTED, "OpSpecConstantOp is supported only on scalars");
        spirv_malformed(self, "a scalar constant is needed");
    }
    entry->bits = spirv_literal(type, evaluate(self, entry->op, type));
    entry->has_bits = true;
    self->depth--;
    return entry->bits;
}

static void write_constant(lowering *self, uint32_t id, const spirv_type *type, uint8_t *bytes)
{
    const spirv_op *op = spirv_definition(self, id);
    const spirv_type *actual = spirv_type_of_value(self, id);
    if (actual->size != type->size)
        spirv_malformed(self, "a constant has the wrong type");
    if (!type->size || op->code == SpvOpConstantNull || op->code == SpvOpUndef)
        return;
    if (spirv_is_wide(actual) && !actual->count) {
        spirv_wide_literal(self, op, bytes);
        return;
    }
    if (op->code != SpvOpConstantComposite && op->code != SpvOpSpecConstantComposite) {
        int64_t bits = spirv_constant_bits(self, id);
        memcpy(bytes, &bits, type->size);
        return;
    }
    if (op->count - 3 != actual->count)
        spirv_malformed(self, "a constant has the wrong number of parts");
    spirv_descend(self);
    for (uint32_t i = 0; i < actual->count; i++) {
        spirv_part part = spirv_part_of(self, actual, i);
        write_constant(self, op->words[3 + i], part.type, bytes + part.offset);
    }
    self->depth--;
}

uint8_t *spirv_constant_bytes(lowering *self, uint32_t id, const spirv_type *type)
{
    uint8_t *bytes = ir_allocated(self->ir, ARENA_NEW(self->mem, uint8_t, type->size + 1));
    write_constant(self, id, type, bytes);
    return bytes;
}
