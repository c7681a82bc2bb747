/* The operations before DO_OFFSET, for one item. The result still has to be cut to its type. */
#ifndef WORKER_INTERP_EVALUATE_H
#define WORKER_INTERP_EVALUATE_H

#include "worker/interp/parts.h"

#define HOT static inline __attribute__((always_inline))

typedef union {
    uint32_t bits;
    float value;
} single_view;

HOT float single(uint64_t bits)
{
    return (single_view){.bits = (uint32_t)bits}.value;
}

HOT uint64_t single_bits(float value)
{
    return (single_view){.value = value}.bits;
}

/* Extending the sign keeps the unsigned order, so comparisons need not know the width. */
HOT uint64_t machine_evaluate(operation_kind kind, const operation *op, uint64_t a, uint64_t b)
{
    switch (kind) {
    case DO_ADD:
        return a + b;
    case DO_SUBTRACT:
        return a - b;
    case DO_MULTIPLY:
        return a * b;
    case DO_AND:
        return a & b;
    case DO_OR:
        return a | b;
    case DO_XOR:
        return a ^ b;
    case DO_EQUAL:
        return a == b;
    case DO_NOT_EQUAL:
        return a != b;
    case DO_LESS:
        return (int64_t)a < (int64_t)b;
    case DO_LESS_EQUAL:
        return (int64_t)a <= (int64_t)b;
    case DO_GREATER:
        return (int64_t)a > (int64_t)b;
    case DO_GREATER_EQUAL:
        return (int64_t)a >= (int64_t)b;
    case DO_BELOW:
        return a < b;
    case DO_BELOW_EQUAL:
        return a <= b;
    case DO_ABOVE:
        return a > b;
    case DO_ABOVE_EQUAL:
        return a >= b;
    case DO_SHIFT_LEFT:
        return a << (b & (63 - op->unused));
    case DO_SHIFT_RIGHT:
        return (a & UINT64_MAX >> op->unused) >> (b & (63 - op->unused));
    case DO_SHIFT_SIGNED:
        return (int64_t)a >> (b & (63 - op->unused));
    case DO_DIVIDE:
        b &= UINT64_MAX >> op->unused;
        return b ? (a & UINT64_MAX >> op->unused) / b : 0;
    case DO_MODULO:
        b &= UINT64_MAX >> op->unused;
        return b ? (a & UINT64_MAX >> op->unused) % b : 0;
    case DO_EXTEND:
        return a & UINT64_MAX >> op->operand_unused;
    case DO_EXTEND_SIGNED:
        return a;
    case DO_FLOAT_ADD:
        return single_bits(single(a) + single(b));
    case DO_FLOAT_SUBTRACT:
        return single_bits(single(a) - single(b));
    case DO_FLOAT_MULTIPLY:
        return single_bits(single(a) * single(b));
    default:
        return single_bits(single(a) / single(b));
    }
}

#endif
