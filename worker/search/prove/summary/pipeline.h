/* The asynchronous copies of one thread, as cp.async makes them.
 *
 * A private object of the prover's own counts the groups of copies that the thread has committed,
 * and how many of the latest may be under way. So loops carry both as they do any variable. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_PIPELINE_H
#define WORKER_SEARCH_PROVE_SUMMARY_PIPELINE_H

#include "worker/ir/program.h"

/* Adds that object, if the kernel function reaches such copies. `*object` is 1 plus its index, or
 * 0. False if memory is out. */
bool pipeline_add_object(program *code, uint32_t function, uint32_t *object, arena *mem);

#endif
