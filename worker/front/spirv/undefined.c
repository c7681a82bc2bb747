/* Results that are undefined for some operands. Each becomes its usual value, and a test. */
#include "worker/front/spirv/checks.h"
#include "worker/ir/fault.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

uint32_t spirv_origin(lowering *self, undefined_cause cause)
{
    program *code = &self->module->code;
    spirv_place place = self->op->place.line ? self->op->place : self->body.place;
    /* The lanes of a vector, and the operations of one line, share a source. */
    size_t index = code->undefined_sources.count;
    for (size_t i = index; i-- > 0 && index - i <= UNDEFINED_CAUSE_COUNT;) {
        undefined_source known = code->undefined_sources.items[i];
        if (known.cause == cause && known.line == place.line && known.file == place.file)
            return ORIGIN_FIRST_SOURCE + (uint32_t)i;
    }
    if (ORIGIN_FIRST_SOURCE + index >= ORIGIN_END)
        spirv_fail(self, ERROR_LIMIT, "the module has too many operations that may be undefined");
    SPIRV_ADD(self, code->undefined_sources, (undefined_source){cause, place.line, place.file});
    return ORIGIN_FIRST_SOURCE + (uint32_t)index;
}

uint32_t spirv_undefined_by(lowering *self, value_type type, undefined_cause cause)
{
    return spirv_compute(self, (instruction){.op = OP_UNDEFINED,
                                             .type = type,
                                             .immediate = spirv_origin(self, cause) + 1});
}

/* The prologue sets its registers in rising order. */
static bool is_constant(const lowering *self, uint32_t reg, int64_t *bits)
{
    const spirv_body *body = &self->body;
    size_t low = 0;
    for (size_t high = body->prologue.count; low < high;) {
        size_t middle = (low + high) / 2;
        const instruction *step = &body->prologue.items[middle].step;
        if (step->result == reg) {
            *bits = step->immediate;
            return step->op == OP_CONSTANT;
        }
        if (step->result < reg)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

uint32_t spirv_defined_if(lowering *self, value_type type, uint32_t value, uint32_t test,
                          undefined_cause cause)
{
    int64_t holds = 0;
    if (is_constant(self, test, &holds) && holds)
        return value;
    return spirv_compute(self, (instruction){.op = OP_DEFINED_IF,
                                             .type = type,
                                             .a = value,
                                             .b = test,
                                             .origin = spirv_origin(self, cause)});
}

/* Tests on constants are decided here, so that most operations cost nothing more. */
static uint32_t test(lowering *self, SpvOp function, value_type type, uint32_t a, uint32_t b)
{
    instruction step = {.op = OP_FUNCTION,
                        .type = TYPE_I8,
                        .operand_type = type,
                        .a = a,
                        .b = b,
                        .c = a,
                        .immediate = function};
    int64_t left = 0;
    int64_t right = 0;
    if (is_constant(self, a, &left) && is_constant(self, b, &right))
        return spirv_constant(self, scalar_apply(&step, left, right, 0));
    return spirv_compute(self, step);
}

static uint32_t connect(lowering *self, opcode op, uint32_t a, uint32_t b)
{
    int64_t known = 0;
    if (is_constant(self, a, &known))
        return (known != 0) == (op == OP_AND) ? b : a;
    if (is_constant(self, b, &known))
        return (known != 0) == (op == OP_AND) ? a : b;
    return spirv_native(self, op, TYPE_I8, a, b);
}

uint32_t spirv_is_below(lowering *self, uint32_t a, uint32_t b)
{
    return test(self, SpvOpULessThan, TYPE_I64, a, b);
}

static uint32_t against(lowering *self, SpvOp function, uint32_t a, int64_t number)
{
    return test(self, function, TYPE_I64, a, spirv_constant(self, number));
}

static uint32_t restrict_division(lowering *self, const instruction *step, uint32_t result)
{
    result = spirv_defined_if(self, step->type, result, step->b, UNDEFINED_DIVISION_BY_ZERO);
    if (step->immediate == SpvOpUDiv || step->immediate == SpvOpUMod)
        return result;
    if (step->immediate != SpvOpSDiv && self->is_shader)
        return spirv_defined_if(self, step->type, result,
                                connect(self, OP_AND,
                                        against(self, SpvOpSGreaterThanEqual, step->a, 0),
                                        against(self, SpvOpSGreaterThanEqual, step->b, 0)),
                                UNDEFINED_NEGATIVE_REMAINDER);
    int64_t least = number_wrap(1ULL << (number_width(step->type) - 1), step->type);
    return spirv_defined_if(self, step->type, result,
                            connect(self, OP_OR, against(self, SpvOpINotEqual, step->a, least),
                                    against(self, SpvOpINotEqual, step->b, -1)),
                            UNDEFINED_DIVISION_OVERFLOW);
}

/* Whether the instruction that made the amount keeps it below the width, as clang's mask does for
 * every shift of OpenCL C. It stands just before the shift, but for a vector's other lanes. */
static bool is_reduced(const lowering *self, uint32_t amount, uint64_t width)
{
    enum { MOST_SEARCHED = 4 * SPIRV_MAX_COMPONENTS };
    const spirv_body *body = &self->body;
    for (size_t i = body->code.count; i-- > 0 && body->code.count - i <= MOST_SEARCHED;) {
        const instruction *maker = &body->code.items[i].step;
        int64_t bound = 0;
        if (!body->code.items[i].result_count || maker->result != amount)
            continue;
        return maker->op == OP_AND &&
               (is_constant(self, maker->b, &bound) || is_constant(self, maker->a, &bound)) &&
               (uint64_t)bound < width;
    }
    return false;
}

/* llvm-spirv writes a funnel shift as two shifts, of which one may be by the whole width. */
static bool is_translator_helper(const lowering *self)
{
    static const char prefix[] = "spirv.llvm_";
    const char *name = self->module->code.functions.items[self->body.function].name;
    return name && strncmp(name, prefix, sizeof prefix - 1) == 0;
}

static uint32_t restrict_shift(lowering *self, const instruction *step, uint32_t result)
{
    unsigned width = number_width(step->type);
    if (is_reduced(self, step->b, width) || is_translator_helper(self))
        return result;
    return spirv_defined_if(self, step->type, result, against(self, SpvOpULessThan, step->b, width),
                            UNDEFINED_SHIFT);
}

static uint32_t restrict_bit_field(lowering *self, const instruction *step, uint32_t result)
{
    int64_t width = number_width(step->type);
    int64_t count = 0;
    uint32_t room =
        is_constant(self, step->c, &count)
            ? spirv_constant(self, (int64_t)((uint64_t)width - (uint64_t)count))
            : spirv_native(self, OP_SUBTRACT, TYPE_I64, spirv_constant(self, width), step->c);
    uint32_t fits = connect(self, OP_AND, against(self, SpvOpULessThanEqual, step->c, width),
                            test(self, SpvOpULessThanEqual, TYPE_I64, step->b, room));
    return spirv_defined_if(self, step->type, result, fits, UNDEFINED_BIT_FIELD);
}

static uint32_t restrict_conversion(lowering *self, const instruction *step, uint32_t result)
{
    value_type from = step->operand_type;
    bool is_signed = step->immediate == SpvOpConvertFToS;
    double limit = ldexp(1, (int)number_width(step->type) - is_signed);
    uint32_t low = test(self, is_signed ? SpvOpFOrdGreaterThanEqual : SpvOpFOrdGreaterThan, from,
                        step->a, spirv_constant(self, number_bits(is_signed ? -limit : -1, from)));
    uint32_t high = test(self, SpvOpFOrdLessThan, from, step->a,
                         spirv_constant(self, number_bits(limit, from)));
    return spirv_defined_if(self, step->type, result, connect(self, OP_AND, low, high),
                            UNDEFINED_CONVERSION);
}

static uint32_t restrict_clamp(lowering *self, const instruction *step, SpvOp is_ordered,
                               uint32_t result)
{
    return spirv_defined_if(self, step->type, result,
                            test(self, is_ordered, step->operand_type, step->b, step->c),
                            UNDEFINED_CLAMP);
}

bool spirv_is_outside_domain(const lowering *self, const instruction *step, int64_t a, int64_t b,
                             undefined_cause *cause)
{
    int64_t code = step->immediate;
    unsigned width = number_width(step->type);
    if (code >= SpvOpShiftRightLogical && code <= SpvOpShiftLeftLogical) {
        *cause = UNDEFINED_SHIFT;
        return (uint64_t)b >= width;
    }
    bool is_unsigned = code == SpvOpUDiv || code == SpvOpUMod;
    if (!is_unsigned && code != SpvOpSDiv && code != SpvOpSRem && code != SpvOpSMod)
        return false;
    *cause = UNDEFINED_DIVISION_BY_ZERO;
    if (b == 0 || is_unsigned)
        return b == 0;
    if (code != SpvOpSDiv && self->is_shader) {
        *cause = UNDEFINED_NEGATIVE_REMAINDER;
        return a < 0 || b < 0;
    }
    *cause = UNDEFINED_DIVISION_OVERFLOW;
    return a == number_wrap(1ULL << (width - 1), step->type) && b == -1;
}

uint32_t spirv_restrict_to_domain(lowering *self, const instruction *step, uint32_t result)
{
    switch (step->immediate) {
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return restrict_division(self, step, result);
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return restrict_shift(self, step, result);
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return restrict_bit_field(self, step, result);
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        /* OpenCL leaves this to the device to define. */
        return self->is_shader ? restrict_conversion(self, step, result) : result;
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
