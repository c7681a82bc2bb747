/* The pure functions of scalars that OP_FUNCTION applies. All interpreters use these. */
#ifndef WORKER_IR_SCALAR_H
#define WORKER_IR_SCALAR_H

#include "worker/ir/program.h"

/* A function is named by its SPIR-V opcode (SpvOpFAdd, SpvOpUDiv, SpvOpConvertFToS, SpvOpIsNan,
 * ...) or by SCALAR_OPENCL plus its number in OpenCL.std. `type` is the result's and `operand_type`
 * the first operand's; a test gives 0 or 1. Operands that it does not have repeat the first. One
 * with a second result, which the source stores through a pointer (fract, frexp, modf, remquo,
 * sincos, lgamma_r), gives that with SCALAR_SECOND added. What works across a vector's components,
 * or on memory, is spelt out by the front end. Integer addition, subtraction, multiplication and
 * logic, and selection, have opcodes of their own and are no functions. */
enum { SCALAR_OPENCL = 0x10000, SCALAR_SECOND = 0x20000 };

/* A conversion's `update`: 0 for the default rounding or 1 plus a SpvFPRoundingMode, and this. */
enum { SCALAR_SATURATES = 0x80 };

/* The `update` of an fma or a mad that is not fused. */
enum { SCALAR_ROUNDS_PRODUCT = 0x40 };

/* The `update` of an OP_ADD, OP_SUBTRACT or OP_MULTIPLY whose signed overflow is undefined. It
 * wraps all the same. */
enum { SCALAR_MUST_NOT_WRAP = 0x40 };

/* From SPIRV-Tools, whose header defines a variable, so that only one C file can include it. */
const char *spvOpcodeString(uint32_t opcode);

bool scalar_supports(int64_t function);
const char *scalar_name(int64_t function); /* of one that is supported, as in its specification */

/* The function of doubles whose result scalar_apply rounds, or NULL if it takes another way. */
typedef double (*scalar_unary_function)(double);
typedef double (*scalar_binary_function)(double, double);
scalar_unary_function scalar_unary(int64_t function);
scalar_binary_function scalar_binary(int64_t function);

/* Defined for every input: what OpenCL leaves open, such as a division by 0, gives some value. */
int64_t scalar_apply(const instruction *step, int64_t a, int64_t b, int64_t c);

#endif
