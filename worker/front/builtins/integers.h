/* Integers such as i2, i33 and i65, which LLVM's passes make of switches, of sums over a loop and
 * of vectors of tests.
 *
 * A register holds one of up to 64 bits sign-extended, so comparisons of either sign, logic and
 * choices need nothing more. Other operations work in the next usual width, and their result is cut
 * back. One of 65 to 128 bits takes two registers: the low 64 bits, and then the rest,
 * sign-extended. */
#ifndef WORKER_FRONT_BUILTINS_INTEGERS_H
#define WORKER_FRONT_BUILTINS_INTEGERS_H

#include "worker/ir/builder/builder.h"

enum { BUILTIN_REGISTER_BITS = 64 };

typedef struct {
    uint32_t low, high; /* registers; `high` only for a width above 64 */
    unsigned width;     /* from 2 to 128, a usual one too */
} builtin_integer;

/* The lowest `count` bits of a register, extended with zeros, or with the highest of them. */
uint32_t builtin_low_bits(ir_builder *self, value_type type, uint32_t value, unsigned count);
uint32_t builtin_signed_bits(ir_builder *self, value_type type, uint32_t value, unsigned count);

/* `function` is SpvOpIAdd, SpvOpISub, SpvOpIMul or a shift; or, up to 64 bits, also SpvOpSNegate, a
 * division or remainder, SpvOpBitCount, SpvOpBitReverse, or OpenCL's clz, ctz or abs as scalar.h
 * numbers them. False for any other. One with a single operand ignores `b`. */
bool builtin_integer_apply(ir_builder *self, int64_t function, builtin_integer a, builtin_integer b,
                           builtin_integer *result);
/* `function` is from SpvOpIEqual to SpvOpSLessThanEqual. */
uint32_t builtin_integer_compare(ir_builder *self, int64_t function, builtin_integer a,
                                 builtin_integer b);
builtin_integer builtin_integer_resize(ir_builder *self, builtin_integer a, unsigned width,
                                       bool is_signed);

/* A value as a cast sees it: components of `width` bits with no gaps. A test, which is 0 or 1, has
 * a width of 1. `count` is that of the registers. */
typedef struct {
    uint32_t *registers;
    uint32_t count;
    unsigned width;
} builtin_packing;

/* Fills `to` with the bits of `from`. False if that has too few. */
bool builtin_repack(ir_builder *self, builtin_packing from, builtin_packing to);

/* wide_integers.c, for odd_integers.c. */
builtin_integer builtin_wide_extend(ir_builder *self, builtin_integer a, bool is_signed);
bool builtin_wide_apply(ir_builder *self, int64_t function, builtin_integer a, builtin_integer b,
                        builtin_integer *result);

#endif
