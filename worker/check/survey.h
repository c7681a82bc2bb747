/* The trials of one kernel, and which of their findings are the kernel's fault and not a guess's.
 */
#ifndef WORKER_CHECK_SURVEY_H
#define WORKER_CHECK_SURVEY_H

#include "worker/check/trial.h"

typedef struct {
    const trial *trials[FILLING_COUNT]; /* NULL for one that was not run */
    /* With this launch the kernel leaves its arrays or reads unwritten cells whatever its inputs,
     * which is what the wrong size of group does. */
    bool is_misfit;
    bool is_dismissed; /* a misfit that is ignored, as a spare or since another launch fits */
} shape_trials;

typedef struct {
    const kernel_case *job;
    shape_list shapes;
    shape_trials tried[MOST_SHAPES];
    size_t tried_count;
    bool has_open_inputs, has_open_sizes;
    uint64_t steps_per_trial, steps_taken;
    unsigned cut_count; /* of trials that ran out of steps */
    bool is_cut_short;  /* a usual shape was left out, since too many did */
} survey;

/* False only if the machine's memory is out. */
bool survey_run(survey *self, const kernel_case *job);

/* A guess may loop for ever, so its search gets this many steps. */
step_budget survey_steps_per_guess(const binding *bound);

typedef enum { BLAME_KERNEL, BLAME_INPUTS, BLAME_SIZES } finding_blame;

finding_blame survey_blame(const survey *self, size_t shape, const result_finding *finding);

/* These leave out the shapes that were dismissed. */
void survey_add_reached(const survey *self, bool **reached);
bool survey_ran_through(const survey *self);

#endif
