/* Which memory may end differently from run to run, and because of which instruction.
 *
 * It follows forward dependence, through data, addresses and control, from each atomic result that
 * is used, each update that does not commute with the others, and each allowed race. It errs
 * towards "varies", and holds only for a kernel that has no other race and no divergence. */
#ifndef WORKER_SEARCH_PROVE_VARIATION_VARIATION_H
#define WORKER_SEARCH_PROVE_VARIATION_VARIATION_H

#include "worker/ir/launch.h"

typedef struct {
    const instruction *step; /* NULL if nothing varies */
    variation_cause cause;
} variation_source;

typedef struct variation_map variation_map;

/* NULL if memory is out, or the kernel is too large to analyse quickly. */
const variation_map *variation_find(const launch *kernel, arena *mem);

/* Why these bytes of an object may end differently. */
variation_source variation_of(const variation_map *map, uint32_t object, uint64_t offset,
                              uint64_t size);

/* Whether an atomic addition whose result is used may reach the object. */
bool variation_is_added_to(const variation_map *map, uint32_t object);

#endif
