/* How --lock-step orders the accesses of two lanes of one sub-group. */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_LANE_ORDER_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_LANE_ORDER_H

#include "worker/search/prove/obligations/obligations.h"

/* Holds whenever lock-step does not order them: they are one instruction in the same turns, or on
 * different sides of a branch. `second` has the counters of SECOND_ITEM. Without --lock-step it is
 * TERM_TRUE. */
term lane_order_is_missing(summary *kernel, const summary_access *first,
                           const summary_access *second);

/* Whether lock-step orders both in the same way with any other access. */
bool lane_order_is_alike(const summary_access *a, const summary_access *b);

#endif
