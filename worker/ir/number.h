/* Between the bits in a register and the number that they stand for. */
#ifndef WORKER_IR_NUMBER_H
#define WORKER_IR_NUMBER_H

#include "worker/ir/program.h"

#include <string.h>

/* In the order of SpvFPRoundingMode. */
typedef enum { ROUND_TO_EVEN, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN } number_rounding;

static inline unsigned number_width(value_type type)
{
    static const uint8_t widths[] = {8, 16, 32, 64, 64, 64, 16, 32, 64};
    return widths[type];
}

static inline bool number_is_float(value_type type)
{
    return type >= TYPE_F16;
}

/* The narrowest integer type that has as many bytes. */
static inline value_type number_integer_type(uint32_t size)
{
    return (value_type)(TYPE_I8 + (size > 1) + (size > 2) + (size > 4));
}

/* The low bits, sign-extended: how a register holds a value of `type`. */
static inline int64_t number_wrap(uint64_t bits, value_type type)
{
    unsigned unused = 64 - number_width(type);
    return (int64_t)(bits << unused) >> unused;
}

static inline int64_t sign_extend(int64_t bits, size_t bytes)
{
    size_t unused = (64 - 8 * bytes) % 64;
    return (int64_t)((uint64_t)bits << unused) >> unused;
}

static inline uint64_t number_unsigned(int64_t bits, value_type type)
{
    return (uint64_t)bits & (UINT64_MAX >> (64 - number_width(type)));
}

double number_from_half(int64_t bits);
int64_t number_to_half(long double value);

/* A double holds every float exactly. */
static inline double number_real(int64_t bits, value_type type)
{
    if (type == TYPE_F16)
        return number_from_half(bits);
    if (type == TYPE_F32) {
        int32_t low = (int32_t)bits;
        float single;
        memcpy(&single, &low, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The nearest float of `type`. */
static inline int64_t number_bits(double value, value_type type)
{
    if (type == TYPE_F16)
        return number_to_half(value);
    if (type == TYPE_F32) {
        float single = (float)value;
        int32_t low;
        memcpy(&low, &single, sizeof low);
        return low;
    }
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A long double holds every 64-bit integer too, so this rounds only once. */
int64_t number_round(long double value, value_type type, number_rounding mode);

#endif
