/* Private to the fast search. */
#ifndef WORKER_SEARCH_FAST_PARTS_H
#define WORKER_SEARCH_FAST_PARTS_H

#include "worker/search/stateless/accumulator.h"

/* True if the accumulator now holds the complete answer. Otherwise it is empty, and `*suspect` is a
 * group that the search should look at first. */
bool single_run_settle(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *gathered, atomic_int *spare_cores, uint32_t *suspect);

/* The result's limit must be set. `has_all` says that no outcome can be missing, but for those
 * beyond a litmus test's bound. */
void summary_write(run_accumulator *gathered, const explore_setting *setting, bool has_all,
                   check_result *result);

#endif
