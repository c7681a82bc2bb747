/* The functions of OpenCL.std on floats. All are computed on doubles, and the half_ and native_
 * ones as exactly as the others. */
#include "worker/ir/scalar.h"
#include "worker/ir/scalar_parts.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>

/* The argument is reduced before it is multiplied by pi, which keeps the zeros exact. */
static double sin_pi(double x)
{
    double turn = remainder(x, 2);
    if (fabs(turn) > 0.5)
        turn = copysign(1, turn) - turn;
    return turn == 0 ? copysign(0, x) : (double)sinl(M_PIl * turn);
}

static double cos_pi(double x)
{
    return (double)sinl(M_PIl * (0.5L - fabs(remainder(x, 2))));
}

static double real_power(double x, double y)
{
    bool is_undefined =
        x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_undefined ? NAN : pow(fabs(x), y);
}

#define WITH_FAST_FORMS(Name, name, f)                                                             \
    [OpenCLstd_##Name] = (f), [OpenCLstd_Half_##name] = (f), [OpenCLstd_Native_##name] = (f)

static double (*const UNARY[])(double) = {
    [OpenCLstd_Acos] = acos,
    [OpenCLstd_Acosh] = acosh,
    [OpenCLstd_Asin] = asin,
    [OpenCLstd_Asinh] = asinh,
    [OpenCLstd_Atan] = atan,
    [OpenCLstd_Atanh] = atanh,
    [OpenCLstd_Cbrt] = cbrt,
    [OpenCLstd_Ceil] = ceil,
    [OpenCLstd_Cosh] = cosh,
    [OpenCLstd_Erfc] = erfc,
    [OpenCLstd_Erf] = erf,
    [OpenCLstd_Expm1] = expm1,
    [OpenCLstd_Fabs] = fabs,
    [OpenCLstd_Floor] = floor,
    [OpenCLstd_Log1p] = log1p,
    [OpenCLstd_Logb] = logb,
    [OpenCLstd_Rint] = rint,
    [OpenCLstd_Round] = round,
    [OpenCLstd_Sinh] = sinh,
    [OpenCLstd_Tanh] = tanh,
    [OpenCLstd_Tgamma] = tgamma,
    [OpenCLstd_Trunc] = trunc,
    WITH_FAST_FORMS(Cos, cos, cos),
    WITH_FAST_FORMS(Exp, exp, exp),
    WITH_FAST_FORMS(Exp2, exp2, exp2),
    WITH_FAST_FORMS(Exp10, exp10, exp10),
    WITH_FAST_FORMS(Log, log, log),
    WITH_FAST_FORMS(Log2, log2, log2),
    WITH_FAST_FORMS(Log10, log10, log10),
    WITH_FAST_FORMS(Sin, sin, sin),
    WITH_FAST_FORMS(Sqrt, sqrt, sqrt),
    WITH_FAST_FORMS(Tan, tan, tan),
    [OpenCLstd_Cospi] = cos_pi,
    [OpenCLstd_Sinpi] = sin_pi,
    [OpenCLstd_Sincos] = sin,
};

static double (*const BINARY[])(double, double) = {
    [OpenCLstd_Atan2] = atan2,
    [OpenCLstd_Copysign] = copysign,
    [OpenCLstd_Fdim] = fdim,
    [OpenCLstd_Fmod] = fmod,
    [OpenCLstd_Hypot] = hypot,
    [OpenCLstd_Pow] = pow,
    [OpenCLstd_Remainder] = remainder,
    [OpenCLstd_Remquo] = remainder,
    [OpenCLstd_Fmax] = fmax,
    [OpenCLstd_FMax_common] = fmax,
    [OpenCLstd_Fmin] = fmin,
    [OpenCLstd_FMin_common] = fmin,
    WITH_FAST_FORMS(Powr, powr, real_power),
};

scalar_unary_function scalar_unary(int64_t function)
{
    uint64_t index = (uint64_t)function - SCALAR_OPENCL;
    return index < sizeof UNARY / sizeof *UNARY ? UNARY[index] : NULL;
}

scalar_binary_function scalar_binary(int64_t function)
{
    uint64_t index = (uint64_t)function - SCALAR_OPENCL;
    return index < sizeof BINARY / sizeof *BINARY ? BINARY[index] : NULL;
}

static double root(double x, int32_t n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    double size = (double)powl(fabs(x), 1.0L / n);
    return n % 2 ? copysign(size, x) : size;
}

static double smooth_step(double low, double high, double x)
{
    double t = fmin(fmax((x - low) / (high - low), 0), 1);
    return t * t * (3 - 2 * t);
}

static double multiply_add(const scalar_call *call, double a, double b, double c)
{
    if (call->conversion == SCALAR_ROUNDS_PRODUCT)
        return number_real(number_bits(a * b, call->type), call->type) + c;
    return call->type == TYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static uint64_t above_floor(double x, value_type type)
{
    if (isinf(x) || x == 0)
        return number_bits(copysign(0, x), type);
    int64_t bits = number_bits(x - floor(x), type);
    return bits == number_bits(1, type) ? bits - 1 : bits;
}

static uint64_t next_after(const scalar_call *call, double from, double to)
{
    if (isunordered(from, to))
        return number_bits(NAN, call->type);
    if (from == to)
        return call->b;
    if (from == 0)
        return number_bits(copysign(0, to), call->type) + 1;
    return (from < to) == (from > 0) ? (uint64_t)call->a + 1 : (uint64_t)call->a - 1;
}

/* The functions that the C library lacks. It clears `is_known` for any other. */
static double by_formula(const scalar_call *call, double a, double b, bool *is_known)
{
    double c = number_real(call->c, call->operand_type);
    switch (call->function) {
    case OpenCLstd_Fma:
    case OpenCLstd_Mad:
        return multiply_add(call, a, b, c);
    case OpenCLstd_Half_recip:
    case OpenCLstd_Native_recip:
        return 1 / a;
    case OpenCLstd_Half_divide:
    case OpenCLstd_Native_divide:
        return a / b;
    case OpenCLstd_Rsqrt:
    case OpenCLstd_Half_rsqrt:
    case OpenCLstd_Native_rsqrt:
        return 1 / sqrt(a);
    case OpenCLstd_Acospi:
        return acos(a) / M_PI;
    case OpenCLstd_Asinpi:
        return asin(a) / M_PI;
    case OpenCLstd_Atanpi:
        return atan(a) / M_PI;
    case OpenCLstd_Atan2pi:
        return atan2(a, b) / M_PI;
    case OpenCLstd_Tanpi:
        return sin_pi(a) / cos_pi(a);
    case OpenCLstd_Degrees:
        return a * (180 / M_PI);
    case OpenCLstd_Radians:
        return a * (M_PI / 180);
    case OpenCLstd_Lgamma:
    case OpenCLstd_Lgamma_r:
        return lgamma_r(a, &(int){0});
    case OpenCLstd_Modf:
        return modf(a, &(double){0});
    case OpenCLstd_Frexp:
        return frexp(a, &(int){0});
    case OpenCLstd_Sign:
        return isnan(a) ? 0 : a == 0 ? a : copysign(1, a);
    case OpenCLstd_Maxmag:
        return fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b);
    case OpenCLstd_Minmag:
        return fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b);
    case OpenCLstd_Step:
        return b < a ? 0 : 1;
    case OpenCLstd_Smoothstep:
        return smooth_step(a, b, c);
    case OpenCLstd_FClamp:
        return fmin(fmax(a, b), c);
    case OpenCLstd_Mix:
        return a + (b - a) * c;
    case OpenCLstd_Ldexp:
        return ldexp(a, (int32_t)call->b);
    case OpenCLstd_Pown:
        return pow(a, (int32_t)call->b);
    case OpenCLstd_Rootn:
        return root(a, (int32_t)call->b);
    case OpenCLstd_Nan:
        return NAN;
    default:
        *is_known = false;
        return 0;
    }
}

bool scalar_math(const scalar_call *call, uint64_t *result)
{
    double a = number_real(call->a, call->operand_type);
    double b = number_real(call->b, call->operand_type);
    if (call->function < sizeof UNARY / sizeof *UNARY && UNARY[call->function])
        return give(result, number_bits(UNARY[call->function](a), call->type));
    if (call->function < sizeof BINARY / sizeof *BINARY && BINARY[call->function])
        return give(result, number_bits(BINARY[call->function](a, b), call->type));
    if (call->function == OpenCLstd_Fract)
        return give(result, above_floor(a, call->type));
    if (call->function == OpenCLstd_Nextafter)
        return give(result, next_after(call, a, b));
    if (call->function == OpenCLstd_Ilogb)
        return give(result, a == 0 ? INT32_MIN : isfinite(a) ? ilogb(a) : INT32_MAX);
    bool is_known = true;
    *result = number_bits(by_formula(call, a, b, &is_known), call->type);
    return is_known;
}

static int gamma_sign(double x)
{
    int found;
    lgamma_r(x, &found);
    return x <= 0 && x == floor(x) ? 0 : found;
}

/* OpenCL asks for seven bits of the quotient, where the C library gives three. */
static int quotient_bits(double x, double y)
{
    if (!isfinite(x) || !isfinite(y) || y == 0)
        return 0;
    long double size = fabs(y);
    long double part = fmodl(fabs(x), 128 * size);
    int bits = (int)rintl((part - remainderl(part, size)) / size) & 127;
    return (x < 0) != (y < 0) ? -bits : bits;
}

bool scalar_math_second(const scalar_call *call, uint64_t *result)
{
    double a = number_real(call->a, call->operand_type);
    double b = number_real(call->b, call->operand_type);
    switch (call->function) {
    case OpenCLstd_Fract:
        return give(result, number_bits(floor(a), call->operand_type));
    case OpenCLstd_Modf:
        return give(result, number_bits(trunc(a), call->operand_type));
    case OpenCLstd_Sincos:
        return give(result, number_bits(cos(a), call->operand_type));
    case OpenCLstd_Frexp:
        return give(result, isfinite(a) && a != 0 ? ilogb(a) + 1 : 0);
    case OpenCLstd_Remquo:
        return give(result, quotient_bits(a, b));
    case OpenCLstd_Lgamma_r:
        return give(result, gamma_sign(a));
    default:
        return false;
    }
}
