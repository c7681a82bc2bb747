/* The dot products of SPV_KHR_integer_dot_product, and OpenCL C's functions for the packed ones. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

enum { PACKED_LANES = 4, PACKED_BITS = 8 };

typedef struct {
    SpvOp signs; /* SpvOpSDot, SpvOpUDot or SpvOpSUDot */
    bool accumulates;
    spirv_value a, b;
    value_type type;    /* of the result */
    uint32_t lanes;     /* of each operand */
    unsigned lane_bits; /* likewise */
} dot_product;

static uint32_t in_library(lowering *self, const dot_product *dot, uint32_t for_signed,
                           uint32_t for_unsigned, uint32_t a, uint32_t b)
{
    uint32_t function = dot->signs == SpvOpUDot ? for_unsigned : for_signed;
    return ir_function(self->ir, SCALAR_OPENCL + function, dot->type, a, b);
}

static uint32_t saturating_sum(lowering *self, const dot_product *dot, uint32_t a, uint32_t b)
{
    return in_library(self, dot, OpenCLstd_SAdd_sat, OpenCLstd_UAdd_sat, a, b);
}

static uint32_t extended_lane(lowering *self, const dot_product *dot, spirv_value from,
                              uint32_t lane, bool is_signed)
{
    value_type own = number_integer_type(dot->lane_bits / 8);
    uint32_t bits = spirv_spread(self, from, lane);
    if (from.count == 1)
        bits = ir_convert(
            self->ir, SpvOpUConvert, own, TYPE_I32,
            ir_shift(self->ir, SpvOpShiftRightLogical, TYPE_I32, bits, PACKED_BITS * lane));
    return ir_convert(self->ir, is_signed ? SpvOpSConvert : SpvOpUConvert, dot->type, own, bits);
}

/* Whether the high half of the whole product only extends the low one. */
static uint32_t product_fits(lowering *self, const dot_product *dot, uint32_t a, uint32_t b,
                             uint32_t product)
{
    ir_builder *ir = self->ir;
    unsigned sign = number_width(dot->type) - 1;
    uint32_t high = in_library(self, dot, OpenCLstd_SMul_hi, OpenCLstd_UMul_hi, a, b);
    /* The signed product takes an unsigned factor with its top bit set for a negative one. */
    if (dot->signs == SpvOpSUDot)
        high = ir_binary(ir, OP_ADD, dot->type, high,
                         ir_binary(ir, OP_AND, dot->type, a,
                                   ir_shift(ir, SpvOpShiftRightArithmetic, dot->type, b, sign)));
    return ir_binary(ir, OP_EQUAL, dot->type, high,
                     dot->signs == SpvOpUDot
                         ? ir_constant(ir, 0)
                         : ir_shift(ir, SpvOpShiftRightArithmetic, dot->type, product, sign));
}

/* A plain dot product wraps. One that is accumulated is undefined if it overflows before that. */
static uint32_t sum_of_products(lowering *self, const dot_product *dot)
{
    ir_builder *ir = self->ir;
    if (dot->a.count == 1 && number_width(dot->type) >= PACKED_LANES * PACKED_BITS)
        return ir_function(ir, dot->signs, dot->type, dot->a.registers[0], dot->b.registers[0]);
    bool may_overflow = dot->accumulates && 2 * dot->lane_bits >= number_width(dot->type);
    uint32_t sum = ir_constant(ir, 0), fits = ir_constant(ir, 1);
    for (uint32_t i = 0; i < dot->lanes; i++) {
        uint32_t a = extended_lane(self, dot, dot->a, i, dot->signs != SpvOpUDot);
        uint32_t b = extended_lane(self, dot, dot->b, i, dot->signs == SpvOpSDot);
        uint32_t product = ir_binary(ir, OP_MULTIPLY, dot->type, a, b);
        uint32_t next = ir_binary(ir, OP_ADD, dot->type, sum, product);
        if (may_overflow) {
            uint32_t is_exact =
                ir_binary(ir, OP_EQUAL, dot->type, next, saturating_sum(self, dot, sum, product));
            fits = ir_binary(ir, OP_AND, TYPE_I8, fits, is_exact);
            fits = ir_binary(ir, OP_AND, TYPE_I8, fits, product_fits(self, dot, a, b, product));
        }
        sum = next;
    }
    return may_overflow ? ir_defined_if(ir, dot->type, sum, fits, CAUSE_UNDEFINED_EXPRESSION) : sum;
}

static bool holds_integers(const spirv_type *type)
{
    const spirv_type *scalar = type->kind == SpvOpTypeVector ? type->element : type;
    return scalar->kind == SpvOpTypeInt && !scalar->odd_width;
}

/* The two factors are the operands from `first` on, and the accumulator follows them. */
static void lower_dot(lowering *self, dot_product dot, uint32_t first, bool is_swapped)
{
    const spirv_type *result = spirv_type_of(self, self->op->type);
    const spirv_type *factor = spirv_operand_type(self, first);
    dot.a = spirv_operand_like(self, first + is_swapped, factor);
    dot.b = spirv_operand_like(self, first + !is_swapped, factor);
    dot.type = result->scalar;
    bool is_packed = dot.a.count == 1;
    if (result->kind != SpvOpTypeInt || !holds_integers(result) || !holds_integers(factor) ||
        (is_packed ? factor->scalar != TYPE_I32
                   : number_width(factor->scalar) > number_width(dot.type)))
        spirv_malformed(self, "its operands or its result have the wrong type");
    dot.lanes = is_packed ? PACKED_LANES : dot.a.count;
    dot.lane_bits = is_packed ? PACKED_BITS : number_width(factor->scalar);
    uint32_t sum = sum_of_products(self, &dot);
    if (dot.accumulates)
        sum = saturating_sum(self, &dot, sum,
                             spirv_operand_like(self, first + 2, result).registers[0]);
    spirv_give(self, sum);
}

bool spirv_lower_integer_dot(lowering *self)
{
    SpvOp code = self->op->code;
    if (code < SpvOpSDot || code > SpvOpSUDotAccSat)
        return false;
    bool accumulates = code >= SpvOpSDotAccSat;
    SpvOp signs = accumulates ? code - SpvOpSDotAccSat + SpvOpSDot : code;
    lower_dot(self, (dot_product){signs, accumulates}, 3, false);
    return true;
}

/* The translator knows the functions on vectors, but leaves these as calls. */
bool spirv_lower_packed_dot(lowering *self, const char *name)
{
    static const struct {
        const char *names[2]; /* mangled; the second accumulates */
        SpvOp signs;
        bool is_swapped;
    } functions[] = {
        {{"_Z21dot_4x8packed_uu_uintjj", "_Z29dot_acc_sat_4x8packed_uu_uintjjj"}, SpvOpUDot},
        {{"_Z20dot_4x8packed_ss_intjj", "_Z28dot_acc_sat_4x8packed_ss_intjji"}, SpvOpSDot},
        {{"_Z20dot_4x8packed_su_intjj", "_Z28dot_acc_sat_4x8packed_su_intjji"}, SpvOpSUDot},
        {{"_Z20dot_4x8packed_us_intjj", "_Z28dot_acc_sat_4x8packed_us_intjji"}, SpvOpSUDot, true},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        for (int accumulates = 0; accumulates < 2; accumulates++) {
            if (strcmp(name, functions[i].names[accumulates]) != 0)
                continue;
            lower_dot(self, (dot_product){functions[i].signs, accumulates}, 4,
                      functions[i].is_swapped);
            return true;
        }
    }
    return false;
}
