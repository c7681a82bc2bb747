/* The families of scalar functions. Each gives false for a function that is not its own. */
#ifndef WORKER_IR_SCALAR_PARTS_H
#define WORKER_IR_SCALAR_PARTS_H

#include "worker/ir/number.h"

typedef struct {
    uint32_t function; /* an opcode, or a number in OpenCL.std */
    value_type type, operand_type;
    uint8_t conversion;
    int64_t a, b, c;
} scalar_call;

static inline bool give(uint64_t *result, uint64_t value)
{
    *result = value;
    return true;
}

/* The caller wraps the result to its type. */
bool scalar_integer(const scalar_call *call, uint64_t *result);
bool scalar_math(const scalar_call *call, uint64_t *result);
bool scalar_math_second(const scalar_call *call, uint64_t *result);

/* The value, or the nearest that an integer of `type` can hold. */
uint64_t scalar_saturate(__int128 value, value_type type, bool is_signed);

#endif
