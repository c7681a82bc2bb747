/* Arithmetic on floats, halves and bfloats, alone or packed in pairs. The approximate instructions
 * are computed as exactly as the others. */
#include "worker/front/ptx/private.h"

#include <math.h>

typedef struct {
    ptx_reader *reader;
    value_type type;
    number_rounding rounding;
    uint32_t a, b, c;
} real_operation;

value_type ptx_working_type(const ptx_type *type)
{
    unsigned bits = type->bits / type->lanes;
    return type->kind == KIND_BFLOAT || bits == 32 ? TYPE_F32 : bits == 16 ? TYPE_F16 : TYPE_F64;
}

uint32_t ptx_real_lane(ptx_reader *self, const ptx_type *type, uint32_t value, uint32_t lane)
{
    unsigned bits = type->bits / type->lanes;
    value = ptx_extract(self, type->held, value, ptx_bits_type(bits)->held, bits * lane);
    if (type->kind != KIND_BFLOAT)
        return value;
    return ptx_pack(self, TYPE_I32, (uint32_t[]){ir_constant(self->ir, 0), value}, 2);
}

uint32_t ptx_real(ptx_reader *self, value_type type, double number)
{
    return ir_constant(self->ir, number_bits(number, type));
}

static uint32_t is_nan(ptx_reader *self, value_type type, uint32_t a)
{
    return ir_test(self->ir, SpvOpIsNan, type, a, a);
}

/* PTX's canonical NaN has all bits but the sign. */
static uint32_t canonical_nan(ptx_reader *self, value_type type)
{
    return ir_constant(self->ir, (int64_t)(number_unsigned(-1, type) >> 1));
}

/* Rounds a float so that its low `bits` can be dropped. They are left with any value. */
uint32_t ptx_round_low_bits(ptx_reader *self, uint32_t single, unsigned bits, number_rounding mode)
{
    int64_t all = (1LL << bits) - 1;
    uint32_t added = ir_constant(self->ir, 0);
    if (mode == ROUND_TO_EVEN) {
        uint32_t kept = ptx_apply_with(self, SpvOpShiftRightLogical, TYPE_I32, single, bits);
        added = ptx_binary_with(self, OP_ADD, TYPE_I32,
                                ptx_binary_with(self, OP_AND, TYPE_I32, kept, 1), all / 2);
    } else if (mode != ROUND_TO_ZERO) {
        uint32_t is_negative = ptx_binary_with(self, OP_LESS, TYPE_I32, single, 0);
        uint32_t grows = mode == ROUND_DOWN ? is_negative : ptx_not(self, is_negative);
        added = ptx_binary_with(self, OP_MULTIPLY, TYPE_I32, grows, all);
    }
    return ptx_select(self, TYPE_I32, is_nan(self, TYPE_F32, single), canonical_nan(self, TYPE_F32),
                      ptx_binary(self, OP_ADD, TYPE_I32, single, added));
}

uint32_t ptx_to_bfloat(ptx_reader *self, uint32_t single, number_rounding mode)
{
    return ptx_extract(self, TYPE_I32, ptx_round_low_bits(self, single, 16, mode), TYPE_I16, 16);
}

uint32_t ptx_flush(ptx_reader *self, value_type type, uint32_t value)
{
    double least = type == TYPE_F16 ? 0x1p-14 : type == TYPE_F32 ? 0x1p-126 : 0x1p-1022;
    uint32_t size = ptx_apply(self, OPENCL(Fabs), type, value, value);
    uint32_t is_tiny =
        ir_test(self->ir, SpvOpFOrdLessThan, type, size, ptx_real(self, type, least));
    uint32_t zero = ptx_apply(self, SpvOpFMul, type, value, ir_constant(self->ir, 0));
    return ptx_select(self, type, is_tiny, zero, value);
}

/* `.sat` turns a NaN into 0, and `.relu` keeps it. */
uint32_t ptx_clamp_real(ptx_reader *self, value_type type, uint32_t value, bool saturates,
                        bool is_relu)
{
    uint32_t zero = ir_constant(self->ir, 0);
    if (saturates || is_relu) {
        SpvOp keeps = saturates ? SpvOpFOrdGreaterThan : SpvOpFUnordGreaterThan;
        value = ptx_select(self, type, ir_test(self->ir, keeps, type, value, zero), value, zero);
    }
    return saturates ? ptx_apply(self, OPENCL(Fmin), type, value, ptx_real(self, type, 1)) : value;
}

static uint32_t fused(ptx_reader *self, value_type type, uint32_t a, uint32_t b, uint32_t c)
{
    return ptx_compute(
        self,
        (instruction){
            .type = type, .operand_type = type, .a = a, .b = b, .c = c, .immediate = OPENCL(Fma)});
}

static uint32_t in_double(ptx_reader *self, SpvOp function, uint32_t a, uint32_t b)
{
    return ptx_apply(self, function, TYPE_F64, a, b);
}

static uint32_t minus(ptx_reader *self, uint32_t a)
{
    return in_double(self, SpvOpFNegate, a, a);
}

/* What `a * b + c` exceeds `result` by, in doubles, of which only the sign matters. The errors of
 * the product and of the sum are exact: a fused operation gives the first, and Knuth's two-sum the
 * second. */
static uint32_t excess(real_operation of, uint32_t result)
{
    ptx_reader *self = of.reader;
    uint32_t *all[] = {&of.a, &of.b, &of.c, &result};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        *all[i] = ir_convert(self->ir, SpvOpFConvert, TYPE_F64, of.type, *all[i]);
    uint32_t product = in_double(self, SpvOpFMul, of.a, of.b);
    uint32_t lost = fused(self, TYPE_F64, of.a, of.b, minus(self, product));
    uint32_t sum = in_double(self, SpvOpFAdd, product, of.c);
    uint32_t of_c = in_double(self, SpvOpFSub, sum, product);
    uint32_t of_product = in_double(self, SpvOpFSub, sum, of_c);
    lost = in_double(self, SpvOpFAdd, lost, in_double(self, SpvOpFSub, product, of_product));
    lost = in_double(self, SpvOpFAdd, lost, in_double(self, SpvOpFSub, of.c, of_c));
    return in_double(self, SpvOpFAdd, in_double(self, SpvOpFSub, sum, result), lost);
}

/* Turns the nearest float into the one in the direction of rounding. `beyond` has the sign of the
 * exact result less the nearest. */
static uint32_t redirect(const real_operation *of, uint32_t nearest, uint32_t beyond)
{
    ptx_reader *self = of->reader;
    uint32_t zero = ir_constant(self->ir, 0), goal = zero;
    if (of->rounding != ROUND_TO_ZERO)
        goal = ptx_real(self, of->type, of->rounding == ROUND_UP ? INFINITY : -INFINITY);
    uint32_t is_above = ir_test(self->ir, SpvOpFOrdGreaterThan, TYPE_F64, beyond, zero);
    uint32_t is_below = ir_test(self->ir, SpvOpFOrdLessThan, TYPE_F64, beyond, zero);
    uint32_t goes_up = ir_test(self->ir, SpvOpFOrdLessThan, of->type, nearest, goal);
    return ptx_select(self, of->type, ptx_select(self, TYPE_I8, goes_up, is_above, is_below),
                      ptx_apply(self, OPENCL(Nextafter), of->type, nearest, goal), nearest);
}

/* `of` has been restated as `a * b + c`. */
static uint32_t round_affine(real_operation of, uint32_t nearest)
{
    return of.rounding == ROUND_TO_EVEN ? nearest : redirect(&of, nearest, excess(of, nearest));
}

static uint32_t add(real_operation of)
{
    uint32_t nearest = ptx_apply(of.reader, SpvOpFAdd, of.type, of.a, of.b);
    of.c = of.b;
    of.b = ptx_real(of.reader, of.type, 1);
    return round_affine(of, nearest);
}

static uint32_t subtract(real_operation of)
{
    uint32_t nearest = ptx_apply(of.reader, SpvOpFSub, of.type, of.a, of.b);
    of.c = of.a;
    of.a = ptx_real(of.reader, of.type, -1);
    return round_affine(of, nearest);
}

static uint32_t multiply(real_operation of)
{
    of.c = ir_constant(of.reader->ir, 0);
    return round_affine(of, ptx_apply(of.reader, SpvOpFMul, of.type, of.a, of.b));
}

static uint32_t multiply_add(real_operation of)
{
    return round_affine(of, fused(of.reader, of.type, of.a, of.b, of.c));
}

/* Rounds the `nearest` solution of `x * factor = a`. */
static uint32_t round_solution(real_operation of, uint32_t nearest, uint32_t factor)
{
    ptx_reader *self = of.reader;
    if (of.rounding == ROUND_TO_EVEN)
        return nearest;
    uint32_t whole = of.a;
    of.a = nearest;
    of.b = factor;
    of.c = ir_constant(self->ir, 0);
    uint32_t sign =
        ir_convert(self->ir, SpvOpFConvert, TYPE_F64, of.type,
                   ptx_apply(self, OPENCL(Copysign), of.type, ptx_real(self, of.type, 1), factor));
    return redirect(&of, nearest, in_double(self, SpvOpFMul, excess(of, whole), minus(self, sign)));
}

static uint32_t divide(real_operation of)
{
    return round_solution(of, ptx_apply(of.reader, SpvOpFDiv, of.type, of.a, of.b), of.b);
}

static uint32_t reciprocal(real_operation of)
{
    of.b = of.a;
    of.a = ptx_real(of.reader, of.type, 1);
    return divide(of);
}

static uint32_t root(real_operation of)
{
    uint32_t nearest = ptx_apply(of.reader, OPENCL(Sqrt), of.type, of.a, of.a);
    return round_solution(of, nearest, nearest);
}

static uint32_t copy_sign(real_operation of)
{
    return ptx_apply(of.reader, OPENCL(Copysign), of.type, of.b, of.a);
}

static uint32_t extreme_of(const real_operation *of, uint32_t a, uint32_t b)
{
    ptx_reader *self = of->reader;
    value_type type = of->type, bits = ptx_bits_type(number_width(type))->held;
    bool is_least = ptx_is(self->statement, "min");
    uint32_t result = ptx_apply(self, is_least ? OPENCL(Fmin) : OPENCL(Fmax), type, a, b);
    /* -0 is below +0, which the C library does not promise. */
    result = ptx_select(self, type, ir_test(self->ir, SpvOpFOrdEqual, type, a, b),
                        ptx_binary(self, is_least ? OP_OR : OP_AND, bits, a, b), result);
    if (!ptx_has(self->statement->mnemonic, "NaN"))
        return result;
    return ptx_select(self, type, ir_test(self->ir, SpvOpUnordered, type, a, b),
                      canonical_nan(self, type), result);
}

static uint32_t extreme(real_operation of)
{
    ptx_reader *self = of.reader;
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    uint32_t inputs[] = {of.a, of.b, of.c};
    for (int i = 0; ptx_has(mnemonic, "abs") && i < 3; i++)
        inputs[i] = ptx_apply(self, OPENCL(Fabs), of.type, inputs[i], inputs[i]);
    uint32_t result = extreme_of(&of, inputs[0], inputs[1]);
    if (self->statement->count == 4)
        result = extreme_of(&of, result, inputs[2]);
    if (!ptx_has(mnemonic, "xorsign"))
        return result;
    uint32_t sign =
        ptx_binary(self, OP_XOR, ptx_bits_type(number_width(of.type))->held, of.a, of.b);
    return ptx_apply(self, OPENCL(Copysign), of.type, result, sign);
}

static uint32_t apply_unary(real_operation of)
{
    static const struct {
        const char *name;
        int64_t function;
    } functions[] = {{"abs", OPENCL(Fabs)},  {"neg", SpvOpFNegate}, {"rsqrt", OPENCL(Rsqrt)},
                     {"sin", OPENCL(Sin)},   {"cos", OPENCL(Cos)},  {"lg2", OPENCL(Log2)},
                     {"tanh", OPENCL(Tanh)}, {"ex2", OPENCL(Exp2)}};
    size_t i = 0;
    while (!ptx_is(of.reader->statement, functions[i].name))
        i++;
    return ptx_apply(of.reader, functions[i].function, of.type, of.a, of.a);
}

static void lower_lanes(ptx_reader *self, uint32_t inputs, uint32_t (*compute)(real_operation))
{
    const ptx_type *type = ptx_type_at(self, 0);
    int rounding = ptx_take_one(self, "rn rz rp rm");
    bool flushes = ptx_take(self, "ftz"), saturates = ptx_take(self, "sat");
    bool is_relu = ptx_take(self, "relu");
    ptx_take_one(self, "approx full");
    ptx_expect_operands(self, inputs + 1, inputs + 1);
    if (self->statement->mnemonic->type_count > 1)
        ptx_unsupported(self);
    value_type working = ptx_working_type(type);
    uint32_t results[2];
    for (uint32_t lane = 0; lane < type->lanes; lane++) {
        uint32_t values[3] = {0};
        for (uint32_t i = 0; i < 3; i++) {
            values[i] = i < inputs ? ptx_real_lane(self, type, ptx_get(self, 1 + i, type), lane)
                                   : values[0];
            if (flushes && i < inputs)
                values[i] = ptx_flush(self, working, values[i]);
        }
        uint32_t result = compute((real_operation){self, working, rounding < 0 ? 0 : rounding,
                                                   values[0], values[1], values[2]});
        result = flushes ? ptx_flush(self, working, result) : result;
        result = ptx_clamp_real(self, working, result, saturates, is_relu);
        results[lane] =
            type->kind == KIND_BFLOAT ? ptx_to_bfloat(self, result, ROUND_TO_EVEN) : result;
    }
    ptx_give(self, type, ptx_pack(self, type->held, results, type->lanes));
}

static void lower_arithmetic(ptx_reader *self)
{
    static const struct {
        const char *name;
        uint32_t inputs;
        uint32_t (*compute)(real_operation);
    } operations[] = {
        {"add", 2, add},          {"sub", 2, subtract},     {"mul", 2, multiply},
        {"fma", 3, multiply_add}, {"mad", 3, multiply_add}, {"div", 2, divide},
        {"rcp", 1, reciprocal},   {"sqrt", 1, root},        {"copysign", 2, copy_sign}};
    size_t i = 0;
    while (!ptx_is(self->statement, operations[i].name))
        i++;
    lower_lanes(self, operations[i].inputs, operations[i].compute);
}

static void lower_unary(ptx_reader *self)
{
    lower_lanes(self, 1, apply_unary);
}

static void lower_extreme(ptx_reader *self)
{
    ptx_take(self, "NaN");
    ptx_take(self, "xorsign");
    ptx_take(self, "abs");
    lower_lanes(self, self->statement->count == 4 ? 3 : 2, extreme);
}

static void lower_test(ptx_reader *self)
{
    enum { FINITE, INFINITE, NUMBER, NOT_A_NUMBER, NORMAL, SUBNORMAL };
    const ptx_type *type = ptx_type_at(self, 0);
    int property = ptx_require_one(self, "finite infinite number notanumber normal subnormal");
    ptx_expect_operands(self, 2, 2);
    value_type working = ptx_working_type(type);
    uint32_t a = ptx_real_lane(self, type, ptx_get(self, 1, type), 0), holds;
    if (property < NORMAL) {
        static const SpvOp tests[] = {SpvOpIsFinite, SpvOpIsInf, SpvOpOrdered, SpvOpIsNan};
        holds = ir_test(self->ir, tests[property], working, a, a);
    } else {
        /* PTX counts the zeros as normal. */
        holds = ir_test(self->ir, SpvOpFOrdEqual, working, a, ir_constant(self->ir, 0));
        holds = ptx_binary(self, OP_OR, TYPE_I8, holds,
                           ir_test(self->ir, SpvOpIsNormal, working, a, a));
        if (property == SUBNORMAL)
            holds = ptx_binary(self, OP_XOR, TYPE_I8, holds,
                               ir_test(self->ir, SpvOpIsFinite, working, a, a));
    }
    ptx_give(self, ptx_type_named("pred"), holds);
}

const ptx_rule ptx_float_rules[] = {
    {"add", lower_arithmetic, true},
    {"sub", lower_arithmetic, true},
    {"mul", lower_arithmetic, true},
    {"fma", lower_arithmetic, true},
    {"mad", lower_arithmetic, true},
    {"div", lower_arithmetic, true},
    {"rcp", lower_arithmetic, true},
    {"sqrt", lower_arithmetic, true},
    {"copysign", lower_arithmetic, true},
    {"abs", lower_unary, true},
    {"neg", lower_unary, true},
    {"rsqrt", lower_unary, true},
    {"sin", lower_unary, true},
    {"cos", lower_unary, true},
    {"lg2", lower_unary, true},
    {"ex2", lower_unary, true},
    {"tanh", lower_unary, true},
    {"min", lower_extreme, true},
    {"max", lower_extreme, true},
    {"testp", lower_test, true},
    {NULL},
};
