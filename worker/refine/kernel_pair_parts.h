/* The state of one call of kernel_pair_compare. */
#ifndef WORKER_REFINE_KERNEL_PAIR_PARTS_H
#define WORKER_REFINE_KERNEL_PAIR_PARTS_H

#include "worker/refine/kernel_pair.h"
#include "worker/refine/paired_launch.h"

typedef struct {
    const kernel_pair *rules;
    refinement_result *verdict;
    arena *mem;
    error_info *err;
    const binding *bounds[SIDE_COUNT]; /* specialised for the size of their groups */
    launch_sizes sizes[SIDE_COUNT];
    object_pairing pairing;
    launch launches[SIDE_COUNT];
    check_result results[SIDE_COUNT];
    step_budget steps; /* for each search but the first; none means no limit */
    bool has_failed;   /* and `err` says why */
} pair_run;

/* kernel_pair.c. Each is false once the run has failed. */
bool pair_run_has_memory(pair_run *self, bool ok);
/* Unlike pair_run_search, it leaves a search's error in `result` and does not fail the run. */
bool pair_run_try_search(pair_run *self, const kernel_case *job, const launch *whole,
                         check_result *result);
bool pair_run_search(pair_run *self, const kernel_case *job, const launch *whole,
                     check_result *result);

/* kernel_pair_outcomes.c */
/* The first outcome that only the second version has, or NULL. */
const result_outcome *pair_run_find_new_outcome(pair_run *self);
/* Whether the first version has each outcome of the second, but for differences of one kind. */
typedef bool term_tolerance(const launch *first, const condition_term *term, int64_t before,
                            int64_t after);
bool pair_run_differs_only_by(const pair_run *self, term_tolerance *tolerates);
void pair_run_report_outcome(pair_run *self, const result_outcome *outcome);

/* kernel_pair_freedoms.c */
/* Takes each race out of the second result, with a warning, if all are of loads that go unused. */
bool pair_run_excuse_hoisted_loads(pair_run *self);
bool pair_run_differs_by_contraction(pair_run *self);
bool pair_run_differs_by_rounding(const pair_run *self);
/* Whether all differences are in unions, and the first version stores bytes that it never wrote. */
bool pair_run_differs_in_unwritten_bytes(pair_run *self);
/* Whether the first version overflows, as overflow.h has it, and where. */
bool pair_run_overflows(pair_run *self, source_pos *at);

#endif
