#include "worker/check/assess.h"

#include "worker/check/combine.h"
#include "worker/check/coverage.h"
#include "worker/check/sub_groups.h"
#include "worker/findings/finding.h"

#include <string.h>

static void note_suitable(assessment *found, const survey *done, size_t shape)
{
    launch_sizes sizes = done->shapes.sizes[shape];
    sizes.sub_group = 0;
    for (size_t i = 0; i < found->suitable_count; i++)
        if (memcmp(&found->suitable[i], &sizes, sizeof sizes) == 0)
            return;
    if (!done->tried[shape].is_misfit && found->suitable_count < MOST_SHAPES)
        found->suitable[found->suitable_count++] = sizes;
}

static bool survey_case(void *context, const kernel_case *job, check_result *result)
{
    assessment *found = context;
    survey done;
    if (!survey_run(&done, job) || !combine_trials(&done, result))
        return false;
    survey_add_reached(&done, found->reached);
    found->is_cut |= !survey_ran_through(&done);
    found->rests_on_guess |=
        result->limit && (done.has_open_sizes || result->limit == LIMIT_GUESS ||
                          trial_is_steered(done.tried[0].trials[FILL_MATCHING]));
    if (done.shapes.fitted < done.tried_count)
        note_suitable(found, &done, done.shapes.fitted);
    for (size_t shape = 0; shape < done.tried_count; shape++)
        note_suitable(found, &done, shape);
    return true;
}

static bool survey_sub_groups(assessment *found, const kernel_case *job)
{
    const program *code = &job->bound->base.code;
    if (job->bound->sub_group)
        return survey_case(found, job, &found->result);
    if (!sub_groups_are_used(code, job->shared, found->reached)) {
        if (!survey_case(found, job, &found->result))
            return false;
        /* Only now is it known which scopes the kernel chooses at run time. */
        if (!sub_groups_are_used(code, job->shared, found->reached))
            return true;
    }
    sub_group_sweep sweep = {survey_case, found};
    if (!sub_groups_sweep(&sweep, job, &found->result))
        return false;
    found->clean_sub_group = sweep.clean_size;
    found->rests_on_guess |= sweep.clean_size != 0;
    return true;
}

static bool warn_of_missed(assessment *found, const kernel_case *job)
{
    const program *code = &job->bound->base.code;
    check_result *result = &found->result;
    source_pos first = NO_POS;
    /* Divergence or a deadlock already explains why the code after it is not reached. */
    if ((result->status == STATUS_FAIL && result_finding_kinds(result) & FINDINGS_STUCK) ||
        coverage_count_missed(code, job->shared, found->reached, &first) == 0)
        return true;
    explainer out = {.mem = job->report};
    explain_add_warning(
        &out, result, first,
        EXPLAIN(&out,
                "with this launch and these inputs, no work-item reaches the shared access or "
                "barrier at %s, so that code is not checked",
                coverage_missed_lines(&out, code, job->shared, found->reached)));
    return !out.failed;
}

bool assess_kernel(assessment *found, const kernel_case *job)
{
    *found = (assessment){.reached = coverage_create(&job->bound->base.code, job->work)};
    if (!found->reached)
        return trial_abandon(job->options, &(error_info){ERROR_MEMORY}, job->report,
                             &found->result);
    if (!survey_sub_groups(found, job))
        return false;
    /* With a guessed launch, the limit's message already names the lines that were not reached. */
    return found->is_cut || shapes_are_open(job->bound) || warn_of_missed(found, job);
}
