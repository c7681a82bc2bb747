/* Makes a kernel one function, for analyses that follow a value across calls. */
#ifndef WORKER_IR_BUILDER_INLINE_H
#define WORKER_IR_BUILDER_INLINE_H

#include "worker/ir/program.h"

typedef struct {
    uint32_t function, index;
} inline_origin;

/* Gives function `kernel` of `code` a body with no call, in which each short copy of a fixed size
 * is loads and stores. Programs that share the functions are unchanged. Returns the instruction
 * that each new one was made from, or NULL if there would be more than `most`, or memory is out. */
const inline_origin *inline_kernel(program *code, uint32_t kernel, uint32_t most, arena *mem);

#endif
