/* The outcomes of a launch, as the product of those of its groups.
 *
 * Groups that share nothing act on the final state independently: each writes some bytes of a term,
 * or contributes to a commuting update, so the order of these effects does not matter. */
#ifndef WORKER_SEARCH_STATELESS_PRODUCT_H
#define WORKER_SEARCH_STATELESS_PRODUCT_H

#include "worker/search/stateless/run.h"

/* Counts multiply over groups, and stop at the largest integer that any JSON reader keeps exact. */
#define MOST_EXECUTIONS (UINT64_C(1) << 53)

static inline uint64_t product_sum(uint64_t count, uint64_t more)
{
    assert(count <= MOST_EXECUTIONS);
    return more > MOST_EXECUTIONS - count ? MOST_EXECUTIONS : count + more;
}

/* All of these are false if memory is out. A set is zeroed before it starts. */
bool product_start(outcome_set *set, const explore_setting *setting);
bool product_add(outcome_set *set, const explore_setting *setting, const int64_t *values,
                 uint64_t count);
bool product_multiply(outcome_set *set, const run_state *unit_done);
bool product_unite(outcome_set *set, const outcome_set *other, const explore_setting *setting);
void product_destroy(outcome_set *set);

/* Whether the final state of a run passes the filter, if there is one. */
bool product_passes_filter(run_state *run);

/* Makes a sighting of a finished run that has the launch's exhibited outcome. */
void product_sight_exhibit(run_state *run);

/* Makes a sighting of each term that a finished run leaves unwritten or undefined. */
void product_sight_unknown_terms(run_state *run);
void product_note_outcome(run_state *run);    /* counts a finished run among its unit's outcomes */
void product_note_open_terms(run_state *run); /* of a kernel */

#endif
