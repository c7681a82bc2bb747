/* Integers such as i2, i33 and i65, and vectors of them. See builtins/integers.h. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

uint8_t spirv_odd_width(lowering *self, const spirv_op *type)
{
    if (type->code == SpvOpTypeVector)
        type = spirv_source_of(self, type, 2);
    uint32_t width = type->code == SpvOpTypeInt ? spirv_word(self, type, 2) : 0;
    bool is_usual = width == 8 || width == 16 || width == 32 || width == 64;
    return width < 2 || width > 2 * BUILTIN_REGISTER_BITS || is_usual ? 0 : (uint8_t)width;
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

static _Noreturn void refuse_operation(lowering *self)
{
    spirv_fail(self, ERROR_UNSUPPORTED,
               "this operation is supported only on integers of 8, 16, 32 or 64 bits");
}

int64_t spirv_literal(const spirv_type *type, uint64_t bits)
{
    if (!type->odd_width)
        return number_wrap(bits, type->scalar);
    unsigned spare = (2 * BUILTIN_REGISTER_BITS - type->odd_width) % BUILTIN_REGISTER_BITS;
    return (int64_t)(bits << spare) >> spare;
}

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

static bool holds_tests(const spirv_type *type)
{
    return (type->element ? type->element : type)->kind == SpvOpTypeBool;
}

static unsigned width_of(const spirv_type *type)
{
    return type->odd_width ? type->odd_width : number_width(type->scalar);
}

static builtin_integer operand(lowering *self, uint32_t index, uint32_t component)
{
    spirv_value value = spirv_operand(self, index);
    uint64_t step = 1 + spirv_is_wide(value.type);
    return (builtin_integer){spirv_at(self, value, step * component),
                             spirv_at(self, value, step * component + step - 1),
                             width_of(value.type)};
}

static bool is_conversion(SpvOp code)
{
    return code >= SpvOpConvertFToU && code <= SpvOpSConvert;
}

static bool is_comparison(SpvOp code)
{
    return code >= SpvOpIEqual && code <= SpvOpSLessThanEqual;
}

static builtin_integer convert(lowering *self, const spirv_type *to, uint32_t component)
{
    SpvOp code = self->op->code;
    const spirv_type *from = spirv_operand_type(self, 3);
    builtin_integer a = operand(self, 3, component);
    if (spirv_entry(self, self->op->result)->decorated.conversion)
        refuse_operation(self);
    if (code == SpvOpUConvert || code == SpvOpSConvert)
        return builtin_integer_resize(self->ir, a, width_of(to), code == SpvOpSConvert);
    if (spirv_is_wide(to) || spirv_is_wide(from))
        refuse_operation(self);
    if (code == SpvOpConvertUToF)
        a.low = builtin_low_bits(self->ir, from->scalar, a.low, a.width);
    a.low = ir_convert(self->ir, code, to->scalar, from->scalar, a.low);
    return (builtin_integer){builtin_signed_bits(self->ir, to->scalar, a.low, width_of(to))};
}

static builtin_integer shuffled(lowering *self, uint32_t component)
{
    uint32_t index = spirv_word(self, self->op, 5 + component);
    uint64_t count = spirv_operand_type(self, 3)->count;
    if (index == UINT32_MAX)
        return (builtin_integer){self->body.undefined, self->body.undefined};
    return index < count ? operand(self, 3, index) : operand(self, 4, index - count);
}

static builtin_integer selected(lowering *self, uint32_t component)
{
    uint32_t test = spirv_spread(self, spirv_operand(self, 3), component);
    builtin_integer yes = operand(self, 4, component), no = operand(self, 5, component);
    return (builtin_integer){ir_select(self->ir, TYPE_I64, test, yes.low, no.low),
                             ir_select(self->ir, TYPE_I64, test, yes.high, no.high)};
}

static builtin_integer compute(lowering *self, const spirv_type *to, uint32_t component)
{
    SpvOp code = self->op->code;
    if (is_conversion(code))
        return convert(self, to, component);
    if (code == SpvOpVectorShuffle || code == SpvOpSelect)
        return (code == SpvOpSelect ? selected : shuffled)(self, component);
    bool calls = code == SpvOpExtInst;
    if (!calls && !scalar_supports(code) && !spirv_find_native(spirv_natives, code) &&
        code != SpvOpSNegate)
        refuse_operation(self);
    builtin_integer a = operand(self, calls ? 5 : 3, component), result = {0};
    builtin_integer b = !calls && self->op->count > 4 ? operand(self, 4, component) : a;
    int64_t function = calls ? (int64_t)SCALAR_OPENCL + self->op->words[4] : code;
    if (is_comparison(code))
        result.low = builtin_integer_compare(self->ir, code, a, b);
    else if (a.width != width_of(to) || !builtin_integer_apply(self->ir, function, a, b, &result))
        refuse_operation(self);
    return result;
}

static void lower_components(lowering *self)
{
    spirv_value result = spirv_result(self);
    uint32_t step = 1 + spirv_is_wide(result.type);
    for (uint32_t i = 0; i < result.count; i += step) {
        builtin_integer value = compute(self, result.type, i / step);
        result.registers[i] = value.low;
        if (step == 2)
            result.registers[i + 1] = value.high;
    }
}

static builtin_packing packing_of(spirv_value value)
{
    return (builtin_packing){value.registers, value.count,
                             holds_tests(value.type) ? 1 : width_of(value.type)};
}

static void lower_packed_bitcast(lowering *self)
{
    spirv_value from = spirv_operand(self, 3);
    if (!builtin_repack(self->ir, packing_of(from), packing_of(spirv_result(self))))
        spirv_malformed(self, "an operand has too few components");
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
    bool compares = is_comparison(op->code);
    bool converts =
        is_conversion(op->code) || op->code == SpvOpBitcast || op->code == SpvOpConvertUToPtr;
    if (!compares && !converts && !spirv_odd_width(self, spirv_definition(self, op->type)))
        return false;
    const spirv_type *to = spirv_type_of(self, op->type);
    const spirv_type *from = compares || converts ? spirv_operand_type(self, 3) : to;
    bool is_odd = to->odd_width || from->odd_width;
    if (op->code == SpvOpBitcast && (is_odd || holds_tests(to) || holds_tests(from)))
        lower_packed_bitcast(self);
    else if (spirv_is_wide(to) || spirv_is_wide(from) ||
             (is_odd && !compares && !only_picks_lanes(op->code)))
        lower_components(self);
    else
        return false;
    return true;
}
