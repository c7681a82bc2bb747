/* Operations on rows of 32-bit values, as loops that the compiler turns into vector code.
 *
 * They run on whole blocks, so they must be defined for whatever the inactive lanes hold. Each
 * gives the same bits as scalar_apply, or leaves the operation to it. */
#include "worker/ir/scalar.h"
#include "worker/search/lockstep/parts.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

#define STD(name) (SCALAR_OPENCL + OpenCLstd_##name)

#define ROW_PARAMETERS                                                                             \
    const operation *op, int32_t *restrict out, const int32_t *restrict first,                     \
        const int32_t *restrict second, const int32_t *restrict third, size_t count

/* Sets each lane to an expression of its operands: as signed a, b and c, as unsigned ua, ub and uc,
 * and as floats x, y and z. */
#define ROW(...)                                                                                   \
    EACH_IN_BLOCKS (i, count) {                                                                    \
        __attribute__((unused)) int32_t a = first[i], b = second[i], c = third[i];                 \
        __attribute__((unused)) uint32_t ua = (uint32_t)a, ub = (uint32_t)b, uc = (uint32_t)c;     \
        __attribute__((unused)) float x = single(ua), y = single(ub), z = single(uc);              \
        out[i] = (int32_t)(__VA_ARGS__);                                                           \
    }

#define CASE(label, ...)                                                                           \
    case label:                                                                                    \
        ROW(__VA_ARGS__)                                                                           \
        return true

HOT uint32_t bits_of(float value)
{
    return (single_view){.value = value}.bits;
}

/* There is no vector division of integers, but that of doubles is exact enough for 32 bits. */
HOT uint32_t unsigned_quotient(uint32_t a, uint32_t b)
{
    uint32_t quotient = (uint32_t)(int32_t)((double)a / (double)(b < 2 ? 2 : b));
    return b < 2 ? a * b : quotient;
}

HOT uint32_t signed_quotient(int32_t a, int32_t b)
{
    bool is_trivial = (uint32_t)b + 1 <= 2;
    uint32_t quotient = (uint32_t)(int32_t)((double)a / (double)(is_trivial ? 2 : b));
    return is_trivial ? (uint32_t)a * (uint32_t)b : quotient;
}

VECTORISED static bool compute_common(ROW_PARAMETERS)
{
    uint32_t mask = op->unused >= 32 ? UINT32_MAX >> (op->unused - 32) : UINT32_MAX;
    uint32_t kept = op->operand_unused >= 32 ? UINT32_MAX >> (op->operand_unused - 32) : UINT32_MAX;
    uint32_t most_shift = (63U - op->unused) & 31;
    switch (op->kind) {
        CASE(DO_ADD, ua + ub);
        CASE(DO_SUBTRACT, ua - ub);
        CASE(DO_MULTIPLY, ua * ub);
        CASE(DO_AND, a & b);
        CASE(DO_OR, a | b);
        CASE(DO_XOR, a ^ b);
        CASE(DO_EQUAL, a == b);
        CASE(DO_NOT_EQUAL, a != b);
        CASE(DO_LESS, a < b);
        CASE(DO_LESS_EQUAL, a <= b);
        CASE(DO_GREATER, a > b);
        CASE(DO_GREATER_EQUAL, a >= b);
        CASE(DO_BELOW, ua < ub);
        CASE(DO_BELOW_EQUAL, ua <= ub);
        CASE(DO_ABOVE, ua > ub);
        CASE(DO_ABOVE_EQUAL, ua >= ub);
        CASE(DO_SHIFT_LEFT, ua << (ub & most_shift));
        CASE(DO_SHIFT_RIGHT, (ua & mask) >> (ub & most_shift));
        CASE(DO_SHIFT_SIGNED, a >> (ub & most_shift));
        CASE(DO_DIVIDE, unsigned_quotient(ua & mask, ub & mask));
        CASE(DO_MODULO, (ua - unsigned_quotient(ua & mask, ub & mask) * ub) * ((ub & mask) != 0));
        CASE(DO_EXTEND, ua & kept);
        CASE(DO_EXTEND_SIGNED, a);
        CASE(DO_FLOAT_ADD, bits_of(x + y));
        CASE(DO_FLOAT_SUBTRACT, bits_of(x - y));
        CASE(DO_FLOAT_MULTIPLY, bits_of(x * y));
        CASE(DO_FLOAT_DIVIDE, bits_of(x / y));
        CASE(DO_SELECT, a ? b : c);
    default:
        return false;
    }
}

HOT int32_t least(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

HOT int32_t greatest(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* Extending the sign keeps the unsigned order, so only conversions need to know the width. */
VECTORISED static bool compute_integers(ROW_PARAMETERS)
{
    uint32_t kept = UINT32_MAX >> (op->operand_unused - 32);
    bool gives_float = op->step->type == TYPE_F32;
    switch (op->immediate) {
        CASE(SpvOpSNegate, -ua);
        CASE(SpvOpNot, ~a);
        CASE(SpvOpLogicalNot, !a);
        CASE(SpvOpSDiv, signed_quotient(a, b));
        CASE(SpvOpSRem, (ua - signed_quotient(a, b) * ub) * (b != 0));
        CASE(STD(SAbs), a < 0 ? -ua : ua);
        CASE(STD(SMin), least(a, b));
        CASE(STD(SMax), greatest(a, b));
        CASE(STD(SClamp), least(greatest(a, b), c));
        CASE(STD(UMin), ua < ub ? ua : ub);
        CASE(STD(UMax), ua > ub ? ua : ub);
    case STD(SMul24):
        CASE(STD(UMul24), ua * ub);
    case STD(SMad24):
        CASE(STD(UMad24), ua * ub + uc);
    case STD(Rotate):
        ROW(ua << (ub & 31) | ua >> (-ub & 31))
        return kept == UINT32_MAX;
    case SpvOpConvertSToF:
        ROW(bits_of((float)a))
        return gives_float;
    case SpvOpConvertUToF:
        ROW(bits_of((float)(ua & kept)))
        return gives_float;
    default:
        return false;
    }
}

HOT int32_t to_signed(float x)
{
    int32_t whole = (int32_t)(fabsf(x) < 0x1p31F ? x : 0);
    return x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? INT32_MIN : whole;
}

HOT uint32_t to_unsigned(float x)
{
    uint32_t whole = (uint32_t)(x > 0 && x < 0x1p32F ? x : 0);
    return x >= 0x1p32F ? UINT32_MAX : whole;
}

/* The C library decides which NaN or which zero a minimum or maximum gives. */
HOT int32_t is_ambiguous(float x, float y)
{
    return isunordered(x, y) | ((x == y) & (bits_of(x) != bits_of(y)));
}

VECTORISED static bool choose_floats(ROW_PARAMETERS)
{
    int32_t is_special = 0;
    switch (op->immediate) {
    case STD(Fmin):
    case STD(FMin_common):
        ROW(is_special |= is_ambiguous(x, y), x < y ? a : b)
        return !is_special;
    case STD(Fmax):
    case STD(FMax_common):
        ROW(is_special |= is_ambiguous(x, y), x > y ? a : b)
        return !is_special;
    case STD(FClamp):
        ROW(is_special |= is_ambiguous(x, y) | is_ambiguous(x > y ? x : y, z),
            (x > y ? x : y) < z ? (x > y ? a : b) : c)
        return !is_special;
    case STD(Fabs):
        ROW(is_special |= isunordered(x, x), a & INT32_MAX)
        return !is_special;
    case STD(Mix): /* the compiler's order of operands decides which of two NaNs goes on */
        ROW(is_special |= isunordered(x, y) | isunordered(z, z),
            bits_of((float)((double)x + ((double)y - x) * z)))
        return !is_special;
    default:
        return false;
    }
}

VECTORISED static bool compute_floats(ROW_PARAMETERS)
{
    switch (op->immediate) {
    case STD(Fma):
        CASE(STD(Mad), bits_of(fmaf(x, y, z)));
    case STD(Half_sqrt):
    case STD(Native_sqrt):
        CASE(STD(Sqrt), bits_of(sqrtf(x)));
    case STD(Half_rsqrt):
    case STD(Native_rsqrt):
        CASE(STD(Rsqrt), bits_of((float)(1 / sqrt((double)x))));
    case STD(Half_recip):
        CASE(STD(Native_recip), bits_of(1 / x));
    case STD(Half_divide):
        CASE(STD(Native_divide), bits_of(x / y));
        CASE(STD(Floor), bits_of(floorf(x)));
        CASE(STD(Ceil), bits_of(ceilf(x)));
        CASE(SpvOpFNegate, a ^ INT32_MIN);
        CASE(SpvOpFOrdEqual, x == y);
        CASE(SpvOpFUnordNotEqual, x != y);
        CASE(SpvOpFOrdLessThan, x < y);
        CASE(SpvOpFOrdLessThanEqual, x <= y);
        CASE(SpvOpFOrdGreaterThan, x > y);
        CASE(SpvOpFOrdGreaterThanEqual, x >= y);
    case SpvOpConvertFToS:
        ROW(to_signed(x))
        return op->step->type == TYPE_I32;
    case SpvOpConvertFToU:
        ROW(to_unsigned(x))
        return op->step->type == TYPE_I32;
    default:
        return choose_floats(op, out, first, second, third, count);
    }
}

HOT uint32_t from_half(uint32_t bits)
{
    uint32_t size = bits & 0x7fff;
    uint32_t normal = (size << 13) + (112U << 23);
    uint32_t finite = size < 0x400 ? bits_of((float)(int32_t)size * 0x1p-24F) : normal;
    uint32_t infinite = size == 0x7c00 ? bits_of(INFINITY) : bits_of(NAN);
    return (size < 0x7c00 ? finite : infinite) | (bits & 0x8000) << 16;
}

VECTORISED static bool compute_function(ROW_PARAMETERS)
{
    const instruction *step = op->step;
    bool is_single = step->operand_type == TYPE_F32;
    if (step->update == SCALAR_ROUNDS_PRODUCT && is_single &&
        (op->immediate == STD(Fma) || op->immediate == STD(Mad))) {
        ROW(bits_of(x * y + z))
        return true;
    }
    if (step->update != 0)
        return false;
    if (op->immediate == SpvOpFConvert && step->operand_type == TYPE_F16 &&
        step->type == TYPE_F32) {
        ROW(from_half(ua))
        return true;
    }
    if (is_single)
        return compute_floats(op, out, first, second, third, count);
    return step->operand_type <= TYPE_I32 && compute_integers(op, out, first, second, third, count);
}

VECTORISED static void extend_signs(int32_t *row, size_t count, unsigned unused)
{
    EACH_IN_BLOCKS (i, count)
        row[i] = (int32_t)((uint32_t)row[i] << unused) >> unused;
}

static bool compares(const operation *op)
{
    return op->kind >= DO_EQUAL && op->kind <= DO_ABOVE_EQUAL;
}

/* Whether the result fits in 32 bits, and follows from the low 32 bits of the operands. */
static bool is_narrow(const lockstep_machine *self, const operation *op, const uint32_t *operands)
{
    if (op->kind == DO_FUNCTION)
        return op->unused >= 32 && op->operand_unused >= 32;
    if (op->unused >= 32 && !compares(op) && op->kind != DO_SELECT)
        return true;
    for (int i = 0; i < 3; i++)
        if (!lockstep_is_narrow(self, operands[i]))
            return false;
    if (op->kind == DO_EXTEND)
        return op->operand_unused > 32 ||
               lockstep_bounds_of(self, lockstep_narrow(self, op->a)).least >= 0;
    return (op->kind >= DO_AND && op->kind <= DO_ABOVE_EQUAL) || op->kind == DO_EXTEND_SIGNED ||
           op->kind == DO_SELECT;
}

bool lockstep_compute_narrow(lockstep_machine *self, const operation *op, const uint32_t *operands)
{
    if (op->kind == DO_COMPUTE || !is_narrow(self, op, operands))
        return false;
    size_t start = self->active.block_start;
    size_t count = self->active.block_lanes;
    int32_t *out = self->scratch + start;
    const int32_t *a = lockstep_narrow(self, operands[0]) + start;
    const int32_t *b = lockstep_narrow(self, operands[1]) + start;
    const int32_t *c = lockstep_narrow(self, operands[2]) + start;
    if (!(op->kind == DO_FUNCTION ? compute_function(op, out, a, b, c, count)
                                  : compute_common(op, out, a, b, c, count)))
        return false;
    if (op->unused > 32 && !compares(op) && op->kind != DO_SELECT)
        extend_signs(out, count, op->unused - 32U);
    lockstep_give_scratch(self, op->result, 0);
    return true;
}

VECTORISED static void add_scaled(ROW_PARAMETERS)
{
    uint32_t stride = (uint32_t)op->immediate;
    ROW(ua + ub * stride)
}

bool lockstep_offset_narrow(lockstep_machine *self, const operation *op)
{
    const int32_t *offsets = lockstep_row(self, op->a);
    int64_t base = self->registers[op->a].value.base;
    if (!offsets || !patterned_is_moderate((patterned){NULL, base}) ||
        !lockstep_is_narrow(self, op->b) || op->immediate < 0 || op->immediate > INT32_MAX)
        return false;
    const int32_t *indices = lockstep_narrow(self, op->b);
    row_bounds before = lockstep_active_bounds(self, op->a);
    row_bounds moves = lockstep_bounds_of(self, indices);
    int64_t least = before.least + moves.least * op->immediate;
    int64_t greatest = before.greatest + moves.greatest * op->immediate;
    const int64_t ends[] = {least, greatest, before.least, before.greatest};
    for (int i = 0; i < 4; i++)
        if (ends[i] != (int32_t)ends[i] || pointer_object(base + ends[i]) != pointer_object(base))
            return false;
    size_t start = self->active.block_start;
    add_scaled(op, self->scratch + start, offsets + start, indices + start, indices + start,
               self->active.block_lanes);
    lockstep_give_scratch(self, op->result, base);
    return true;
}

HOT double real(int64_t bits)
{
    return number_real(bits, TYPE_F64);
}

HOT int64_t real_bits(double value)
{
    return number_bits(value, TYPE_F64);
}

/* Each form of the instruction passes on another of its operands' NaNs. */
HOT bool has_nan(const lockstep_machine *self, const int64_t *a, const int64_t *b)
{
    int64_t found = 0;
    EACH_LANE(self, found |= isunordered(real(a[lane]), real(b[lane])));
    return found;
}

#define WIDE_CASE(label, ...)                                                                      \
    case label:                                                                                    \
        EACH_LANE(self, out[lane] = (__VA_ARGS__));                                                \
        return true

VECTORISED bool lockstep_compute_doubles(const lockstep_machine *self, const operation *op,
                                         int64_t *out, const int64_t *a, const int64_t *b,
                                         const int64_t *c)
{
    const instruction *step = op->step;
    bool widens =
        op->immediate == SpvOpFConvert && step->operand_type == TYPE_F32 && step->type == TYPE_F64;
    if (widens)
        EACH_LANE(self, out[lane] = real_bits(single((uint64_t)a[lane])));
    if (widens || step->operand_type != TYPE_F64 || step->type == TYPE_F16 || step->update != 0)
        return widens;
    switch (op->immediate) {
        WIDE_CASE(SpvOpFAdd, real_bits(real(a[lane]) + real(b[lane])));
        WIDE_CASE(SpvOpFSub, real_bits(real(a[lane]) - real(b[lane])));
        WIDE_CASE(SpvOpFMul, real_bits(real(a[lane]) * real(b[lane])));
        WIDE_CASE(SpvOpFDiv, real_bits(real(a[lane]) / real(b[lane])));
        WIDE_CASE(SpvOpFNegate, a[lane] ^ INT64_MIN);
        WIDE_CASE(SpvOpFOrdLessThan, real(a[lane]) < real(b[lane]));
        WIDE_CASE(SpvOpFOrdGreaterThan, real(a[lane]) > real(b[lane]));
        WIDE_CASE(STD(Sqrt), real_bits(sqrt(real(a[lane]))));
    case STD(Fma):
    case STD(Mad):
        if (has_nan(self, a, b))
            return false;
        EACH_LANE(self, out[lane] = real_bits(fma(real(a[lane]), real(b[lane]), real(c[lane]))));
        return true;
    case SpvOpFConvert:
        if (step->type == TYPE_F32)
            EACH_LANE(self, out[lane] = number_bits(real(a[lane]), TYPE_F32));
        return step->type == TYPE_F32;
    default:
        return false;
    }
}
