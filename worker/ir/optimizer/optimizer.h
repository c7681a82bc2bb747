/* Turns unoptimised C++ and PTX into code such as a plain C kernel gives: it inlines calls, moves
 * private objects into registers, and folds constants. Unlike a compiler, it keeps every access to
 * shared memory and every fault. See docs/internals/optimizer.md. */
#ifndef WORKER_IR_OPTIMIZER_OPTIMIZER_H
#define WORKER_IR_OPTIMIZER_OPTIMIZER_H

#include "worker/ir/module.h"

/* The module must be verified. It gets new functions in `mem`, with new numbers, and keeps its
 * objects. Each kernel gets the `dimensions` that it still asks about, and the `problem` of any
 * function that it can still reach. On failure the module must not be used. */
bool optimizer_run(kernel_module *module, double deadline, arena *mem, error_info *err);

#endif
