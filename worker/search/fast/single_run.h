/* Lets one lock-step run stand for the whole search, where that run shows that the schedule cannot
 * matter. */
#ifndef WORKER_SEARCH_FAST_SINGLE_RUN_H
#define WORKER_SEARCH_FAST_SINGLE_RUN_H

#include "worker/search/stateless/accumulator.h"

/* True if the accumulator now holds the complete answer. Otherwise it is empty, and `*suspect` is a
 * group that the search should look at first. */
bool single_run_settle(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *gathered, atomic_int *spare_cores, uint32_t *suspect);

#endif
