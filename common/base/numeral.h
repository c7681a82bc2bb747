/* How a register's bits read as a number. */
#ifndef COMMON_BASE_NUMERAL_H
#define COMMON_BASE_NUMERAL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NUMERAL_SIGNED,
    NUMERAL_U8,
    NUMERAL_U16,
    NUMERAL_U32,
    NUMERAL_U64,
    NUMERAL_F16,
    NUMERAL_F32,
    NUMERAL_F64,
    NUMERAL_BF16,
} numeral_format;

static inline bool numeral_is_float(numeral_format format)
{
    return format >= NUMERAL_F16;
}

/* Exact in every format. */
long double numeral_value(numeral_format format, int64_t bits);

typedef struct {
    char text[32];
} numeral_text;

/* A float gets the fewest digits that read back as the same value. */
numeral_text numeral_spell(numeral_format format, int64_t bits);

#endif
