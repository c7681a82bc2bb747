/* Finds out whether a launch overflows a signed integer, or converts a float that is out of range.
 *
 * The searches give both some value, and `check` does not report them. But a compiler may assume
 * that neither happens, so a difference between two versions shows nothing where one does. */
#ifndef WORKER_REFINE_OVERFLOW_H
#define WORKER_REFINE_OVERFLOW_H

#include "worker/ir/program.h"

/* Gives `code` a copy of its functions, in which each such operation first tests its operands and
 * reaches an OP_UNREACHABLE if it would overflow. False if memory is out. */
bool overflow_add_traps(program *code, arena *mem);

#endif
