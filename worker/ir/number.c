#include "worker/ir/number.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every 64-bit integer");

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_UNIT = 0x400 };

double number_from_half(int64_t bits)
{
    int exponent = (int)(bits & HALF_INFINITY) / HALF_UNIT;
    int fraction = (int)(bits & (HALF_UNIT - 1));
    double size = ldexp(fraction, -24);
    if (exponent == HALF_INFINITY / HALF_UNIT)
        size = fraction ? NAN : INFINITY;
    else if (exponent > 0)
        size = ldexp(HALF_UNIT + fraction, exponent - 25);
    return bits & HALF_SIGN ? -size : size;
}

int64_t number_to_half(long double value)
{
    long double size = fabsl(value);
    uint64_t bits = isnan(value) ? HALF_NAN : HALF_INFINITY;
    if (size < 0x1p16L) {
        /* A fraction that rounds up to the next power of two carries into the exponent. */
        int exponent = size < 0x1p-14L ? -14 : ilogbl(size);
        bits = (uint64_t)(exponent + 14) * HALF_UNIT + (uint64_t)rintl(ldexpl(size, 10 - exponent));
    }
    return number_wrap(bits | (signbit(value) ? HALF_SIGN : 0), TYPE_F16);
}

static int64_t nearest(long double value, value_type type)
{
    if (type == TYPE_F16)
        return number_to_half(value);
    return number_bits(type == TYPE_F32 ? (double)(float)value : (double)value, type);
}

int64_t number_round(long double value, value_type type, number_rounding mode)
{
    int64_t bits = nearest(value, type);
    if (mode == ROUND_TO_EVEN)
        return bits;
    /* The bits of floats of one sign are in the order of their magnitudes. */
    long double size = fabs(number_real(bits, type));
    bool away_from_zero = mode == (signbit(value) ? ROUND_DOWN : ROUND_UP);
    if (away_from_zero)
        return size < fabsl(value) ? bits + 1 : bits;
    return size > fabsl(value) ? bits - 1 : bits;
}
