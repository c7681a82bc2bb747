/* The trials of one kernel, and which of their findings are the kernel's fault and not a guess's.
 */
#ifndef WORKER_KERNEL_SURVEY_H
#define WORKER_KERNEL_SURVEY_H

#include "worker/kernel/trial.h"

typedef struct {
    const trial *trials[FILLING_COUNT]; /* NULL for one that was not run */
    /* It surely takes the kernel out of its arrays or into cells that nobody wrote, as the wrong
     * size of group does. */
    bool is_misfit;
    bool is_dismissed; /* a misfit, where the size of the kernel's own arrays works */
} shape_trials;

typedef struct {
    const kernel_case *job;
    shape_list shapes;
    shape_trials tried[MOST_SHAPES];
    size_t tried_count;
    bool has_open_inputs, has_open_sizes;
    double slice; /* the seconds that the next trial gets */
    unsigned timeouts;
    bool is_cut_short; /* a usual shape was left out, for lack of time */
} survey;

/* False only if the machine's memory is out. */
bool survey_run(survey *self, const kernel_case *job);

typedef enum { BLAME_KERNEL, BLAME_INPUTS, BLAME_SIZES } finding_blame;

finding_blame survey_blame(const survey *self, size_t shape, const result_finding *finding);

/* These leave out the shapes that were dismissed. */
void survey_add_reached(const survey *self, bool *const *reached);
bool survey_ran_through(const survey *self);

#endif
