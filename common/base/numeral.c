#include "common/base/numeral.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_ONE_UNIT = 0x400 };

static double from_half(uint16_t bits)
{
    int exponent = (bits & HALF_INFINITY) / HALF_ONE_UNIT;
    int fraction = bits % HALF_ONE_UNIT;
    double size = exponent ? ldexp(fraction + HALF_ONE_UNIT, exponent - 25) : ldexp(fraction, -24);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        size = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -size : size;
}

long double numeral_value(numeral_format format, int64_t bits)
{
    uint32_t low = (uint32_t)bits << (format == NUMERAL_BF16 ? 16 : 0);
    float single = 0;
    double wide = 0;
    switch (format) {
    case NUMERAL_U8:
        return (uint8_t)bits;
    case NUMERAL_U16:
        return (uint16_t)bits;
    case NUMERAL_U32:
        return low;
    case NUMERAL_U64:
        return (uint64_t)bits;
    case NUMERAL_F16:
        return from_half((uint16_t)bits);
    case NUMERAL_BF16:
    case NUMERAL_F32:
        memcpy(&single, &low, sizeof single);
        return single;
    case NUMERAL_F64:
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    default:
        return bits;
    }
}

static bool reads_back(numeral_format format, const char *text, long double value)
{
    return format == NUMERAL_F64 ? strtod(text, NULL) == value : strtof(text, NULL) == value;
}

numeral_text numeral_spell(numeral_format format, int64_t bits)
{
    numeral_text out;
    long double value = numeral_value(format, bits);
    if (format == NUMERAL_SIGNED) {
        snprintf(out.text, sizeof out.text, "%" PRId64, bits);
    } else if (!numeral_is_float(format)) {
        snprintf(out.text, sizeof out.text, "%" PRIu64, (uint64_t)value);
    } else if (isnan(value)) {
        snprintf(out.text, sizeof out.text, "nan");
    } else if (fabsl(value) < 1e15L && value == truncl(value)) {
        snprintf(out.text, sizeof out.text, "%.1f", (double)value);
    } else {
        for (int digits = 1; digits <= 17; digits++) {
            snprintf(out.text, sizeof out.text, "%.*g", digits, (double)value);
            if (reads_back(format, out.text, value))
                break;
        }
    }
    return out;
}
