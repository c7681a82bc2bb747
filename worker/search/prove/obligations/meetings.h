/* CUDA's barriers and warp operations, which an item may leave out by exiting. */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_MEETINGS_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_MEETINGS_H

#include "worker/search/prove/obligations/obligations.h"

/* Adds those of barrier divergence. */
void meetings_add_obligations(obligation_list *list, summary *kernel);

/* Holds whenever the item exits in its interval `own`, and so misses the barrier that begins the
 * interval `other` of SECOND_ITEM. Nothing then orders accesses in the two. */
term meetings_exits_before(summary *kernel, const interval_start *own, const interval_start *other,
                           term_level shared);

/* Holds whenever SECOND_ITEM makes the other access after the item has started a copy, and before
 * it can know that to be done. `start` begins the other's interval, or is NULL if the two items are
 * one. */
term meetings_copy_is_pending(summary *kernel, const summary_access *copy,
                              const summary_access *other, const interval_start *start,
                              term_level shared);

/* Puts each item's lane in place of the other's `partner`. */
term meetings_name_partners(summary *kernel, term both, term_level shared);

/* For the mark of a shuffle. The first holds whenever its lane is missing there. The second is
 * weaker, and holds whenever any lane is. */
term meetings_lacks_source(summary *kernel, term mark);
term meetings_lacks_any(summary *kernel, term mark);

#endif
