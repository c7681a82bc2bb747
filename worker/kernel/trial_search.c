/* Decides which search runs a launch. */
#include "worker/kernel/trial.h"

/* A shader with atomics goes to the general search while it is tiny, since only that one has load
 * buffering. It also has the last word on a race that the reduction may have made. */
bool trial_search(const kernel_case *job, const kernel_task *task, check_result *result)
{
    enum { TINY_LAUNCH = 4, SMALL_LAUNCH = 16 };
    /* In a refinement, the task's code may be another version than the case's. */
    kernel_reach reach;
    reduced_shader *reduced = &(reduced_shader){0};
    if (job->reduces && (!reach_find(&reach, task->kernel, task->work) ||
                         !reduction_make(reduced, &task->kernel->code, &reach, task->work)))
        return false;
    if (!reduced->functions)
        return job->is_general || job->reduces ? enumerate_kernel(task, result)
                                               : explore_kernel(task, result);
    const uint32_t *global = task->kernel->sizes.global;
    uint64_t items = job->options->engine == ENGINE_EXPLORE
                         ? UINT64_MAX
                         : (uint64_t)global[0] * global[1] * global[2];
    launch *simpler = arena_copy(task->work, task->kernel, 1, sizeof *simpler);
    if (!simpler)
        return false;
    kernel_task fast = *task;
    fast.kernel = simpler;
    if (reduced->only_stores && items > TINY_LAUNCH && items <= SMALL_LAUNCH) {
        simpler->merges_stores = true;
        result->engine = "enumerate";
        result->shortcut = "merged_stores";
        return enumerate_kernel(&fast, result);
    }
    if (!reduced->has_atomics || items > TINY_LAUNCH) {
        simpler->code.functions.items = reduced->functions;
        check_result found = {.file = result->file, .engine = "explore"};
        if (!explore_kernel(&fast, &found) ||
            !reduction_note_assumption(reduced, &found, task->report))
            return false;
        bool races = result_finding_kinds(&found) >> FINDING_DATA_RACE & 1;
        if (!races || (reduced->is_exact && items > SMALL_LAUNCH)) {
            *result = found;
            return true;
        }
    }
    result->engine = "enumerate";
    return enumerate_kernel(task, result);
}
