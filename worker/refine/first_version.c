#include "worker/refine/first_version.h"

#include "worker/check/concrete.h"

static bool search_launch(concrete_search *found, const kernel_case *job, const launch_sizes *sizes)
{
    binding bound = *job->bound;
    bound.global.dimensions = bound.local.dimensions = sizes->dimensions;
    memcpy(bound.global.sizes, sizes->global, sizeof sizes->global);
    memcpy(bound.local.sizes, sizes->local, sizeof sizes->local);
    kernel_case sized = *job;
    sized.bound = &bound;
    return concrete_run(found, &sized, trial_steps_per_guess(job->bound).left);
}

static bool search_stated_launch(first_version *found, const kernel_case *job)
{
    concrete_search search = {.needs_steps = true};
    if (!concrete_is_stated(job->bound) &&
        !concrete_run(&search, job, trial_steps_per_guess(job->bound).left))
        return false;
    if ((search.needs_steps && !concrete_run(&search, job, UNLIMITED_STEPS)) ||
        !concrete_warn_of_missed(&search, job))
        return false;
    found->result = search.result;
    return true;
}

/* Another size of group may suit the kernel's arrays, but seldom mends a race on a buffer. */
static bool has_global_race(const check_result *result)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].kind == FINDING_DATA_RACE &&
            result->findings[i].accesses[0].region_bits == REGION_GLOBAL)
            return true;
    return false;
}

bool first_version_search(first_version *found, const kernel_case *job)
{
    shape_list shapes = shapes_choose(job->bound, job->shared, job->is_general);
    size_t likeliest = shapes_likeliest(&shapes);
    *found = (first_version){.suitable = {shapes.sizes[likeliest]}, .suitable_count = 1};
    if (!shapes_are_open(job->bound))
        return search_stated_launch(found, job);
    size_t clean = 0;
    for (size_t turn = 0; turn < shapes.count; turn++) {
        if (turn >= shapes.usual_count && (clean > 0 || has_global_race(&found->result)))
            break;
        const launch_sizes *sizes =
            &shapes.sizes[turn == 0 ? likeliest : turn - (turn <= likeliest)];
        concrete_search search;
        if (!search_launch(&search, job, sizes))
            return false;
        bool is_clean = search.result.status != STATUS_ERROR &&
                        !result_first_fault(&search.result) && search.doubts.count == 0;
        if (turn == 0 || (is_clean && clean == 0))
            found->result = search.result;
        if (found->result.status == STATUS_ERROR)
            break;
        if (is_clean)
            found->suitable[clean++] = *sizes;
    }
    found->suitable_count = clean ? clean : 1;
    return true;
}
