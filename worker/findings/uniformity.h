/* Which parts of a kernel all the items of a work-group run together, as far as its code shows.
 *
 * It errs towards "divergent". It takes plain loads from one shared address to give one value,
 * which holds where they do not race, so it is for advice and decides no verdict. */
#ifndef WORKER_FINDINGS_UNIFORMITY_H
#define WORKER_FINDINGS_UNIFORMITY_H

#include "worker/ir/flow.h"

typedef struct {
    flow_graph graph;
    /* For each block, NULL if the items run it together. Otherwise, a branch at which they may
     * diverge. */
    const instruction **parted_by;
    /* The same, counting only the forward edges into the block. It differs at the head of a loop.
     */
    const instruction **entry_parted_by;
} function_uniformity;

/* One for each function, with no blocks if the kernel does not call it. NULL if memory is out, or
 * the kernel is too large to analyse quickly. */
const function_uniformity *uniformity_find(const program *code, uint32_t kernel, arena *mem);

#endif
