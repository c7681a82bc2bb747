#include "worker/refine/kernel_diff.h"

/* Axioms are named on the first guess. */
bool kernel_diff_compare(const kernel_case *job, const chosen_model *const models[2],
                         check_diff *diff)
{
    if (!diff->sides[0].result->complete || !diff->sides[1].result->complete)
        return true;
    guess choice = {shapes_choose(job->bound, job->reach, true).sizes[0], FILL_MATCHING, NO_INDEX,
                    FILL_MATCHING};
    launch whole;
    if (!filling_apply(&whole, job->bound, &choice, job->work))
        return true;
    whole.wants_buffers = false;
    kernel_task task = {&whole,    NULL,        job->options,         job->limits,
                        job->work, job->report, &(launch_coverage){0}};
    return enumerate_kernel_diff(
        &task, (const cat_model *const[]){models[0]->compiled, models[1]->compiled}, diff);
}
