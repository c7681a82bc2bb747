/* LLVM's intrinsics on floats, and its reductions of vectors of them. */
#include "worker/front/llvm/parts.h"

#include <math.h>

typedef struct intrinsic {
    const char *name;
    void (*lower)(lowering *self, const struct intrinsic *how);
    int64_t function;
    bool keeps_nan; /* a minimum or maximum that is NaN if either operand is */
} intrinsic;

static void lower_plain(lowering *self, const intrinsic *how)
{
    llvm_map(self, how->function, 0, 0, llvm_operand_count(self), llvm_result(self));
}

static void set_real(lowering *self, const llvm_type *type, uint32_t *lane, uint32_t real)
{
    *lane = type->is_bfloat ? llvm_to_bfloat(self, real) : real;
}

/* Of two zeros, the maximum has a sign if both have, and the minimum if either has. */
static uint32_t combine(lowering *self, const intrinsic *how, value_type type, uint32_t a,
                        uint32_t b)
{
    ir_builder *ir = self->ir;
    uint32_t value = ir_function(ir, how->function, type, a, b);
    if (!how->keeps_nan)
        return value;
    opcode join = how->function == SCALAR_OPENCL + OpenCLstd_Fmax ? OP_AND : OP_OR;
    uint32_t joined = ir_binary(ir, join, llvm_integer_like(type), a, b);
    value = ir_select(ir, type, ir_test(ir, SpvOpFOrdEqual, type, a, b), joined, value);
    uint32_t nan = ir_constant(ir, number_bits(NAN, type));
    return ir_select(ir, type, ir_test(ir, SpvOpUnordered, type, a, b), nan, value);
}

static void lower_extreme(lowering *self, const intrinsic *how)
{
    builtin_vector a = llvm_reals(self, llvm_operand(self, 0));
    builtin_vector b = llvm_reals(self, llvm_operand(self, 1));
    llvm_value result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        set_real(self, result.type, &result.registers[i],
                 combine(self, how, a.type, a.registers[i], b.registers[i]));
}

/* A sum or a product has a first operand to start from. */
static void lower_reduction(lowering *self, const intrinsic *how)
{
    uint32_t last = llvm_operand_count(self) - 1;
    builtin_vector vector = llvm_reals(self, llvm_operand(self, last));
    uint32_t total = llvm_reals(self, llvm_operand(self, 0)).registers[0];
    for (uint32_t i = last == 0; i < vector.count; i++)
        total = combine(self, how, vector.type, total, vector.registers[i]);
    llvm_value result = llvm_result(self);
    set_real(self, result.type, &result.registers[0], total);
}

static void lower_to_integer(lowering *self, const intrinsic *how)
{
    builtin_vector from = llvm_reals(self, llvm_operand(self, 0));
    llvm_value result = llvm_result(self);
    if (llvm_is_odd(result.type))
        llvm_mistyped(self);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t real = from.registers[i];
        result.registers[i] =
            ir_convert(self->ir, SpvOpConvertFToS, result.type->scalar, from.type,
                       ir_function(self->ir, how->function, from.type, real, real));
    }
}

static void lower_saturating(lowering *self, const intrinsic *how)
{
    if (llvm_is_odd(llvm_result_type(self)))
        llvm_mistyped(self);
    llvm_map(self, how->function, SCALAR_SATURATES, 0, 1, llvm_result(self));
}

/* Both results of frexp, modf or sincos, as the members of a struct. */
static void lower_pair(lowering *self, const intrinsic *how)
{
    llvm_value result = llvm_result(self);
    for (int i = 0; i < 2; i++) {
        llvm_part part = result.type->members[i];
        llvm_map(self, how->function + (i ? SCALAR_SECOND : 0), 0, 0, 1,
                 (llvm_value){part.type, result.registers + part.first_lane,
                              (uint32_t)part.type->lane_count});
    }
}

/* The mask has a bit for each class: two for NaNs, and then from minus infinity to infinity. As
 * integers, the magnitudes of a class are a range. */
static uint32_t is_in_classes(lowering *self, const llvm_type *type, uint32_t value, int64_t mask)
{
    ir_builder *ir = self->ir;
    unsigned fraction = type->is_bfloat ? 7 : type->width == 16 ? 10 : type->width == 32 ? 23 : 52;
    int64_t most = (int64_t)(UINT64_MAX >> (65 - type->width)), unit = INT64_C(1) << fraction;
    int64_t infinity = most - (unit - 1);
    const struct {
        int64_t first;
        unsigned positive, negative;
    } ranges[] = {{0, 6, 5},
                  {1, 7, 4},
                  {unit, 8, 3},
                  {infinity, 9, 2},
                  {infinity + 1, 0, 0},
                  {infinity + unit / 2, 1, 1}};
    uint32_t size = ir_binary_with(ir, OP_AND, TYPE_I64, value, most);
    uint32_t has_sign = ir_binary_with(ir, OP_LESS, TYPE_I64, value, 0);
    uint32_t result = ir_constant(ir, 0);
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        uint32_t if_negative = ir_constant(ir, mask >> ranges[i].negative & 1);
        uint32_t here = ir_select(ir, TYPE_I8, has_sign, if_negative,
                                  ir_constant(ir, mask >> ranges[i].positive & 1));
        result =
            ir_select(ir, TYPE_I8, ir_binary_with(ir, OP_LESS, TYPE_I64, size, ranges[i].first),
                      result, here);
    }
    return result;
}

static void lower_class_test(lowering *self, const intrinsic *how)
{
    (void)how;
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] =
            is_in_classes(self, from.type, from.registers[i], llvm_constant_operand(self, 1));
}

#define STD(name) (SCALAR_OPENCL + OpenCLstd_##name)

static const intrinsic intrinsics[] = {
    {"fmuladd", lower_plain, STD(Mad)},
    {"fma", lower_plain, STD(Fma)},
    {"fabs", lower_plain, STD(Fabs)},
    {"sqrt", lower_plain, STD(Sqrt)},
    {"copysign", lower_plain, STD(Copysign)},
    {"floor", lower_plain, STD(Floor)},
    {"ceil", lower_plain, STD(Ceil)},
    {"trunc", lower_plain, STD(Trunc)},
    {"rint", lower_plain, STD(Rint)},
    {"nearbyint", lower_plain, STD(Rint)},
    {"roundeven", lower_plain, STD(Rint)},
    {"round", lower_plain, STD(Round)},
    {"sin", lower_plain, STD(Sin)},
    {"cos", lower_plain, STD(Cos)},
    {"tan", lower_plain, STD(Tan)},
    {"asin", lower_plain, STD(Asin)},
    {"acos", lower_plain, STD(Acos)},
    {"atan", lower_plain, STD(Atan)},
    {"atan2", lower_plain, STD(Atan2)},
    {"sinh", lower_plain, STD(Sinh)},
    {"cosh", lower_plain, STD(Cosh)},
    {"tanh", lower_plain, STD(Tanh)},
    {"exp", lower_plain, STD(Exp)},
    {"exp2", lower_plain, STD(Exp2)},
    {"exp10", lower_plain, STD(Exp10)},
    {"log", lower_plain, STD(Log)},
    {"log2", lower_plain, STD(Log2)},
    {"log10", lower_plain, STD(Log10)},
    {"pow", lower_plain, STD(Pow)},
    {"powi", lower_plain, STD(Pown)},
    {"ldexp", lower_plain, STD(Ldexp)},
    {"maxnum", lower_plain, STD(Fmax)},
    {"minnum", lower_plain, STD(Fmin)},
    {"maximumnum", lower_plain, STD(Fmax)},
    {"minimumnum", lower_plain, STD(Fmin)},
    {"maximum", lower_extreme, STD(Fmax), true},
    {"minimum", lower_extreme, STD(Fmin), true},
    {"lround", lower_to_integer, STD(Round)},
    {"llround", lower_to_integer, STD(Round)},
    {"lrint", lower_to_integer, STD(Rint)},
    {"llrint", lower_to_integer, STD(Rint)},
    {"fptosi.sat", lower_saturating, SpvOpConvertFToS},
    {"fptoui.sat", lower_saturating, SpvOpConvertFToU},
    {"frexp", lower_pair, STD(Frexp)},
    {"modf", lower_pair, STD(Modf)},
    {"sincos", lower_pair, STD(Sincos)},
    {"is.fpclass", lower_class_test},
    {"vector.reduce.fadd", lower_reduction, SpvOpFAdd},
    {"vector.reduce.fmul", lower_reduction, SpvOpFMul},
    {"vector.reduce.fmax", lower_reduction, STD(Fmax)},
    {"vector.reduce.fmin", lower_reduction, STD(Fmin)},
    {"vector.reduce.fmaximum", lower_reduction, STD(Fmax), true},
    {"vector.reduce.fminimum", lower_reduction, STD(Fmin), true},
};

bool llvm_lower_real_intrinsic(lowering *self, const char *name)
{
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (llvm_is_intrinsic(name + strlen("llvm."), intrinsics[i].name)) {
            intrinsics[i].lower(self, &intrinsics[i]);
            return true;
        }
    }
    return false;
}
