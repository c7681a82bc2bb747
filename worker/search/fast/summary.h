/* Turns the fast search's accumulator into a result. */
#ifndef WORKER_SEARCH_FAST_SUMMARY_H
#define WORKER_SEARCH_FAST_SUMMARY_H

#include "worker/search/stateless/accumulator.h"

/* The result's `complete` must be set. `has_all` says that no outcome can be missing, but for
 * those beyond a litmus test's bound. */
void summary_write(run_accumulator *gathered, const explore_setting *setting, bool has_all,
                   check_result *result);

#endif
