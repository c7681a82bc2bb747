/* The functions of OpenCL.std on floats. All are computed on doubles, and the half_ and native_
 * ones as exactly as the others. */
#include "worker/ir/scalar.h"
#include "worker/ir/scalar_parts.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>

static double reciprocal(double x)
{
    return 1 / x;
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static double acos_pi(double x)
{
    return acos(x) / M_PI;
}

static double asin_pi(double x)
{
    return asin(x) / M_PI;
}

static double atan_pi(double x)
{
    return atan(x) / M_PI;
}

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

static double tan_pi(double x)
{
    return sin_pi(x) / cos_pi(x);
}

static double log_gamma(double x)
{
    int ignored;
    return lgamma_r(x, &ignored);
}

static double fraction(double x)
{
    double whole;
    return modf(x, &whole);
}

static double mantissa(double x)
{
    int exponent;
    return frexp(x, &exponent);
}

static double degrees(double x)
{
    return x * (180 / M_PI);
}

static double radians(double x)
{
    return x * (M_PI / 180);
}

static double sign(double x)
{
    return isnan(x) ? 0 : x == 0 ? x : copysign(1, x);
}

static double atan2_pi(double x, double y)
{
    return atan2(x, y) / M_PI;
}

static double greater_magnitude(double x, double y)
{
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

static double lesser_magnitude(double x, double y)
{
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

static double real_power(double x, double y)
{
    bool is_undefined =
        x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_undefined ? NAN : pow(fabs(x), y);
}

static double divide(double x, double y)
{
    return x / y;
}

static double step(double edge, double x)
{
    return x < edge ? 0 : 1;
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
    WITH_FAST_FORMS(Rsqrt, rsqrt, reciprocal_root),
    [OpenCLstd_Half_recip] = reciprocal,
    [OpenCLstd_Native_recip] = reciprocal,
    [OpenCLstd_Acospi] = acos_pi,
    [OpenCLstd_Asinpi] = asin_pi,
    [OpenCLstd_Atanpi] = atan_pi,
    [OpenCLstd_Cospi] = cos_pi,
    [OpenCLstd_Sinpi] = sin_pi,
    [OpenCLstd_Tanpi] = tan_pi,
    [OpenCLstd_Lgamma] = log_gamma,
    [OpenCLstd_Lgamma_r] = log_gamma,
    [OpenCLstd_Sincos] = sin,
    [OpenCLstd_Modf] = fraction,
    [OpenCLstd_Frexp] = mantissa,
    [OpenCLstd_Degrees] = degrees,
    [OpenCLstd_Radians] = radians,
    [OpenCLstd_Sign] = sign,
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
    [OpenCLstd_Atan2pi] = atan2_pi,
    [OpenCLstd_Maxmag] = greater_magnitude,
    [OpenCLstd_Minmag] = lesser_magnitude,
    WITH_FAST_FORMS(Powr, powr, real_power),
    [OpenCLstd_Half_divide] = divide,
    [OpenCLstd_Native_divide] = divide,
    [OpenCLstd_Step] = step,
};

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

static double fused(double a, double b, double c, value_type type)
{
    return type == TYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static double rounded_product(double a, double b, value_type type)
{
    return number_real(number_bits(a * b, type), type);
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

static int32_t exponent_of(double x)
{
    return x == 0 ? INT32_MIN : isfinite(x) ? ilogb(x) : INT32_MAX;
}

static bool irregular(const scalar_call *call, uint64_t *result)
{
    double a = number_real(call->a, call->operand_type);
    double b = number_real(call->b, call->operand_type);
    double c = number_real(call->c, call->operand_type);
    switch (call->function) {
    case OpenCLstd_Fma:
    case OpenCLstd_Mad:
        if (call->conversion == SCALAR_ROUNDS_PRODUCT)
            return give(result, number_bits(rounded_product(a, b, call->type) + c, call->type));
        return give(result, number_bits(fused(a, b, c, call->type), call->type));
    case OpenCLstd_FClamp:
        return give(result, number_bits(fmin(fmax(a, b), c), call->type));
    case OpenCLstd_Mix:
        return give(result, number_bits(a + (b - a) * c, call->type));
    case OpenCLstd_Smoothstep:
        return give(result, number_bits(smooth_step(a, b, c), call->type));
    case OpenCLstd_Ldexp:
        return give(result, number_bits(ldexp(a, (int32_t)call->b), call->type));
    case OpenCLstd_Pown:
        return give(result, number_bits(pow(a, (int32_t)call->b), call->type));
    case OpenCLstd_Rootn:
        return give(result, number_bits(root(a, (int32_t)call->b), call->type));
    case OpenCLstd_Nan:
        return give(result, number_bits(NAN, call->type));
    case OpenCLstd_Fract:
        return give(result, above_floor(a, call->type));
    case OpenCLstd_Nextafter:
        return give(result, next_after(call, a, b));
    case OpenCLstd_Ilogb:
        return give(result, exponent_of(a));
    default:
        return false;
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
    return irregular(call, result);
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
