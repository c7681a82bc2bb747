/* Results that are undefined for some operands. Each becomes its usual value, and a test. */
#include "worker/front/builtins/builtins.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

static uint32_t against(ir_builder *self, SpvOp function, uint32_t a, int64_t number)
{
    return ir_test(self, function, TYPE_I64, a, ir_constant(self, number));
}

static uint32_t restrict_division(ir_builder *self, builtin_domains domains,
                                  const instruction *step, uint32_t result)
{
    result = ir_defined_if(self, step->type, result, step->b, CAUSE_DIVISION_BY_ZERO);
    if (step->immediate == SpvOpUDiv || step->immediate == SpvOpUMod)
        return result;
    if (step->immediate != SpvOpSDiv && domains == DOMAINS_OF_SHADERS)
        return ir_defined_if(self, step->type, result,
                             ir_connect(self, OP_AND,
                                        against(self, SpvOpSGreaterThanEqual, step->a, 0),
                                        against(self, SpvOpSGreaterThanEqual, step->b, 0)),
                             CAUSE_NEGATIVE_REMAINDER);
    int64_t least = number_wrap(1ULL << (number_width(step->type) - 1), step->type);
    return ir_defined_if(self, step->type, result,
                         ir_connect(self, OP_OR, against(self, SpvOpINotEqual, step->a, least),
                                    against(self, SpvOpINotEqual, step->b, -1)),
                         CAUSE_DIVISION_OVERFLOW);
}

/* clang masks the amount of every shift of OpenCL C, which spares it the test. */
static uint32_t restrict_shift(ir_builder *self, const instruction *step, uint32_t result)
{
    unsigned width = number_width(step->type);
    if (ir_is_masked_below(self, step->b, width))
        return result;
    return ir_defined_if(self, step->type, result, against(self, SpvOpULessThan, step->b, width),
                         CAUSE_WIDE_SHIFT);
}

static uint32_t restrict_bit_field(ir_builder *self, const instruction *step, uint32_t result)
{
    int64_t width = number_width(step->type);
    int64_t count = 0;
    uint32_t room = ir_is_constant(self, step->c, &count)
                        ? ir_constant(self, (int64_t)((uint64_t)width - (uint64_t)count))
                        : ir_binary(self, OP_SUBTRACT, TYPE_I64, ir_constant(self, width), step->c);
    uint32_t fits = ir_connect(self, OP_AND, against(self, SpvOpULessThanEqual, step->c, width),
                               ir_test(self, SpvOpULessThanEqual, TYPE_I64, step->b, room));
    return ir_defined_if(self, step->type, result, fits, CAUSE_BIT_FIELD);
}

static uint32_t restrict_conversion(ir_builder *self, const instruction *step, uint32_t result)
{
    value_type from = step->operand_type;
    bool is_signed = step->immediate == SpvOpConvertFToS;
    double limit = ldexp(1, (int)number_width(step->type) - is_signed);
    uint32_t low = ir_test(self, is_signed ? SpvOpFOrdGreaterThanEqual : SpvOpFOrdGreaterThan, from,
                           step->a, ir_constant(self, number_bits(is_signed ? -limit : -1, from)));
    uint32_t high = ir_test(self, SpvOpFOrdLessThan, from, step->a,
                            ir_constant(self, number_bits(limit, from)));
    return ir_defined_if(self, step->type, result, ir_connect(self, OP_AND, low, high),
                         CAUSE_CONVERSION);
}

static uint32_t restrict_clamp(ir_builder *self, const instruction *step, SpvOp is_ordered,
                               uint32_t result)
{
    return ir_defined_if(self, step->type, result,
                         ir_test(self, is_ordered, step->operand_type, step->b, step->c),
                         CAUSE_CLAMP_BOUNDS);
}

finding_cause builtin_domain_fault(builtin_domains domains, const instruction *step, int64_t a,
                                   int64_t b)
{
    int64_t code = step->immediate;
    unsigned width = number_width(step->type);
    if (code >= SpvOpShiftRightLogical && code <= SpvOpShiftLeftLogical)
        return (uint64_t)b >= width ? CAUSE_WIDE_SHIFT : CAUSE_NONE;
    bool is_signed = code == SpvOpSDiv || code == SpvOpSRem || code == SpvOpSMod;
    if (b == 0 && (is_signed || code == SpvOpUDiv || code == SpvOpUMod))
        return CAUSE_DIVISION_BY_ZERO;
    if (is_signed && code != SpvOpSDiv && domains == DOMAINS_OF_SHADERS)
        return a < 0 || b < 0 ? CAUSE_NEGATIVE_REMAINDER : CAUSE_NONE;
    bool overflows = is_signed && a == number_wrap(1ULL << (width - 1), step->type) && b == -1;
    return overflows ? CAUSE_DIVISION_OVERFLOW : CAUSE_NONE;
}

static uint32_t restrict_to_domain(ir_builder *self, builtin_domains domains,
                                   const instruction *step, uint32_t result)
{
    switch (step->immediate) {
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return restrict_division(self, domains, step, result);
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return domains == DOMAINS_WITH_ANY_SHIFT ? result : restrict_shift(self, step, result);
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return restrict_bit_field(self, step, result);
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        /* OpenCL leaves this to the device to define. */
        return domains == DOMAINS_OF_SHADERS ? restrict_conversion(self, step, result) : result;
    case SCALAR_OPENCL + OpenCLstd_SClamp:
        return restrict_clamp(self, step, SpvOpSLessThanEqual, result);
    case SCALAR_OPENCL + OpenCLstd_UClamp:
        return restrict_clamp(self, step, SpvOpULessThanEqual, result);
    case SCALAR_OPENCL + OpenCLstd_FClamp:
        return restrict_clamp(self, step, SpvOpFUnordLessThanEqual, result);
    default:
        return result;
    }
}

uint32_t builtin_apply(ir_builder *self, builtin_domains domains, instruction step)
{
    return restrict_to_domain(self, domains, &step, ir_compute(self, step));
}
