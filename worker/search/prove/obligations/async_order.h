/* How asynchronous copies are ordered with their group's other accesses.
 *
 * A copy comes after the group's last barrier, and before only what follows a wait for its event.
 * All items pass the same copies and waits in the same order, unless they diverge, so the order of
 * the code and of the iterations tells what has started and what has been awaited.
 *
 * In each condition here the copy has the first item's counters, and the other access those of
 * SECOND_ITEM, which shares the group and may be the same item. */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_ASYNC_ORDER_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_ASYNC_ORDER_H

#include "worker/search/prove/obligations/obligations.h"

static inline bool async_order_is_copy(const summary_access *access)
{
    return access->step->op == OP_ASYNC_COPY;
}

/* Holds whenever the copy has started and has not been awaited as the other access is made, or as
 * the other copy starts. */
term async_order_pending(summary *kernel, const summary_access *copy, const summary_access *other);

/* Holds whenever an item's access comes before the copy, and only a barrier could order them. */
term async_order_earlier(summary *kernel, const summary_access *copy, const summary_access *other);

/* A closed condition that holds whenever the group ends without a wait for this one of `asyncs`. */
term async_order_unawaited(summary *kernel, uint32_t copy);

#endif
