/* A forward data-flow analysis: what may have happened on some path to each instruction. */
#ifndef WORKER_IR_PATH_FACTS_H
#define WORKER_IR_PATH_FACTS_H

#include "worker/ir/shared_access.h"

typedef uint32_t path_facts; /* a set of bits, which the caller gives a meaning */

/* The facts after an instruction, from those before it. More facts must not give fewer. */
typedef path_facts path_step(const void *context, const instruction *step, path_facts before);

/* For each function, NULL if the kernel cannot call it; else the facts before each instruction.
 * The calls of one function are not told apart. NULL if memory is out. */
path_facts **path_facts_find(const program *code, const shared_accesses *accesses,
                             path_step *follow, const void *context, arena *mem);

#endif
