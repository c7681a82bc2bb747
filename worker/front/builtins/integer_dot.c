/* Dot products of integers, in vectors or packed into one. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

enum { PACKED_LANES = 4, PACKED_BITS = 8 };

static unsigned lane_bits(const builtin_dot_product *dot)
{
    return dot->a.count == 1 ? PACKED_BITS : number_width(dot->a.type);
}

static uint32_t in_library(ir_builder *self, const builtin_dot_product *dot, uint32_t for_signed,
                           uint32_t for_unsigned, uint32_t a, uint32_t b)
{
    uint32_t function = dot->signs == SpvOpUDot ? for_unsigned : for_signed;
    return ir_function(self, SCALAR_OPENCL + function, dot->type, a, b);
}

static uint32_t saturating_sum(ir_builder *self, const builtin_dot_product *dot, uint32_t a,
                               uint32_t b)
{
    return in_library(self, dot, OpenCLstd_SAdd_sat, OpenCLstd_UAdd_sat, a, b);
}

static uint32_t extended_lane(ir_builder *self, const builtin_dot_product *dot, builtin_vector from,
                              uint32_t lane, bool is_signed)
{
    value_type own = number_integer_type(lane_bits(dot) / 8);
    uint32_t bits = builtin_spread(from, lane);
    if (from.count == 1)
        bits =
            ir_convert(self, SpvOpUConvert, own, TYPE_I32,
                       ir_shift(self, SpvOpShiftRightLogical, TYPE_I32, bits, PACKED_BITS * lane));
    return ir_convert(self, is_signed ? SpvOpSConvert : SpvOpUConvert, dot->type, own, bits);
}

/* Whether the high half of the whole product only extends the low one. */
static uint32_t product_fits(ir_builder *self, const builtin_dot_product *dot, uint32_t a,
                             uint32_t b, uint32_t product)
{
    unsigned sign = number_width(dot->type) - 1;
    uint32_t high = in_library(self, dot, OpenCLstd_SMul_hi, OpenCLstd_UMul_hi, a, b);
    /* The signed product takes an unsigned factor with its top bit set for a negative one. */
    if (dot->signs == SpvOpSUDot)
        high = ir_binary(self, OP_ADD, dot->type, high,
                         ir_binary(self, OP_AND, dot->type, a,
                                   ir_shift(self, SpvOpShiftRightArithmetic, dot->type, b, sign)));
    return ir_binary(self, OP_EQUAL, dot->type, high,
                     dot->signs == SpvOpUDot
                         ? ir_constant(self, 0)
                         : ir_shift(self, SpvOpShiftRightArithmetic, dot->type, product, sign));
}

/* A plain dot product wraps. One that is accumulated is undefined if it overflows before that. */
static uint32_t sum_of_products(ir_builder *self, const builtin_dot_product *dot)
{
    if (dot->a.count == 1 && number_width(dot->type) >= PACKED_LANES * PACKED_BITS)
        return ir_function(self, dot->signs, dot->type, dot->a.registers[0], dot->b.registers[0]);
    bool may_overflow =
        dot->accumulator != NO_INDEX && 2 * lane_bits(dot) >= number_width(dot->type);
    uint32_t sum = ir_constant(self, 0), fits = ir_constant(self, 1);
    for (uint32_t i = 0; i < (dot->a.count == 1 ? PACKED_LANES : dot->a.count); i++) {
        uint32_t a = extended_lane(self, dot, dot->a, i, dot->signs != SpvOpUDot);
        uint32_t b = extended_lane(self, dot, dot->b, i, dot->signs == SpvOpSDot);
        uint32_t product = ir_binary(self, OP_MULTIPLY, dot->type, a, b);
        uint32_t next = ir_binary(self, OP_ADD, dot->type, sum, product);
        if (may_overflow) {
            uint32_t is_exact =
                ir_binary(self, OP_EQUAL, dot->type, next, saturating_sum(self, dot, sum, product));
            fits = ir_binary(self, OP_AND, TYPE_I8, fits, is_exact);
            fits = ir_binary(self, OP_AND, TYPE_I8, fits, product_fits(self, dot, a, b, product));
        }
        sum = next;
    }
    return may_overflow ? ir_defined_if(self, dot->type, sum, fits, CAUSE_UNDEFINED_EXPRESSION)
                        : sum;
}

uint32_t builtin_integer_dot(ir_builder *self, const builtin_dot_product *dot)
{
    uint32_t sum = sum_of_products(self, dot);
    return dot->accumulator == NO_INDEX ? sum : saturating_sum(self, dot, sum, dot->accumulator);
}

bool builtin_find_packed_dot(const char *name, size_t length, builtin_dot_form *form)
{
    static const struct {
        const char *name;
        builtin_dot_form form;
    } functions[] = {
        {"dot_4x8packed_uu_uint", {SpvOpUDot}},
        {"dot_4x8packed_ss_int", {SpvOpSDot}},
        {"dot_4x8packed_su_int", {SpvOpSUDot}},
        {"dot_4x8packed_us_int", {SpvOpSUDot, .is_swapped = true}},
        {"dot_acc_sat_4x8packed_uu_uint", {SpvOpUDot, .accumulates = true}},
        {"dot_acc_sat_4x8packed_ss_int", {SpvOpSDot, .accumulates = true}},
        {"dot_acc_sat_4x8packed_su_int", {SpvOpSUDot, .accumulates = true}},
        {"dot_acc_sat_4x8packed_us_int", {SpvOpSUDot, .accumulates = true, .is_swapped = true}},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strlen(functions[i].name) == length && memcmp(name, functions[i].name, length) == 0) {
            *form = functions[i].form;
            return true;
        }
    }
    return false;
}
