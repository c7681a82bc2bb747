/* Decides which search runs a launch. Under `vulkan`, the fast search runs the shader restated in
 * OpenCL's terms, and under a PTX model it runs with PTX's rules. The general search decides
 * wherever that may have changed the answer. */
#include "worker/check/trial.h"

#include "worker/search/ptx/rules.h"

#include <assert.h>
#include <string.h>

/* The general search is quick on launches of these sizes. */
enum { TINY_LAUNCH = 4, SMALL_LAUNCH = 16 };

/* For a second opinion on a kernel that has failed. */
enum { STEPS_TO_CONFIRM = 20000000 };

static bool has_race_in(const check_result *result, unsigned regions)
{
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *each = &result->findings[i];
        if (each->kind != FINDING_DATA_RACE)
            continue;
        bool is_local = each->accesses[0].region_bits == REGION_LOCAL;
        if (regions & (is_local ? REGION_LOCAL : REGION_GLOBAL))
            return true;
    }
    return false;
}

/* Vulkan and PTX let a plain read that races take more values than the fast search tries. */
static bool has_racing_read(const check_result *result)
{
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *each = &result->findings[i];
        for (size_t side = 0; each->kind == FINDING_DATA_RACE && side < each->access_count; side++)
            if (each->accesses[side].atomic || each->accesses[side].operation != EVENT_WRITE)
                return true;
    }
    return false;
}

/* Whether further executions could not turn the result into a pass. */
static bool has_failed(const check_result *result)
{
    return result_first_fault(result) ||
           (result->condition.quantifier != QUANTIFIER_EXISTS && result_has_false_claim(result));
}

/* Whether the result may show something that is only possible because restating lost some order.
 * Without a race, only atomics make executions differ. If all executions of the restated shader end
 * alike, so do the real ones, which are among them. */
static bool may_be_spurious(const restated_shader *restated, const launch *kernel,
                            const check_result *found)
{
    bool ends_alike =
        found->finding_count == 0 && !kernel->asked.filter &&
        (kernel->asked.term_count == 0 || (result_is_complete(found) && found->outcome_count == 1));
    return has_race_in(found, restated->lossy_regions) ||
           (restated->atomic_regions & restated->lossy_regions && !ends_alike);
}

/* Makes the result incomplete if it may lack executions that the model allows, and returns whether
 * the general search could supply them. */
static bool admit_gaps(check_result *found)
{
    /* The lock-step search lets a read that races take any value. */
    if (!result_is_complete(found) || !has_racing_read(found) ||
        found->shortcut == SHORTCUT_LOCKSTEP)
        return found->limit == LIMIT_LOAD_BUFFERING;
    result_set_limit(found, LIMIT_RACE,
                     "the fast search does not try every value that the model allows an access "
                     "that races, so there may be further findings");
    if (!result_has_false_claim(found) || found->condition.quantifier == QUANTIFIER_EXISTS)
        found->condition.holds = ANSWER_UNKNOWN;
    return true;
}

static bool search_restated(const kernel_task *task, const restated_shader *restated,
                            check_result *found)
{
    launch *simpler = arena_copy(task->work, task->kernel, 1, sizeof *simpler);
    if (!simpler)
        return false;
    assert(restated->functions);
    simpler->code.functions.items = restated->functions;
    simpler->may_buffer_loads = restated->may_buffer_loads;
    /* The stateful search does not model private accesses. */
    check_options options = *task->options;
    if (restated->mixes_privacy)
        options.caches_states = WHEN_NEVER;
    kernel_task fast = *task;
    fast.kernel = simpler;
    fast.options = &options;
    return explore_kernel(&fast, found);
}

static bool search_in_general(const kernel_task *task, check_result *result)
{
    result->engine = ENGINE_ENUMERATE;
    return enumerate_kernel(task, result);
}

/* A launch that is too large to confirm a finding still says where to look. */
static bool confirm_in_general(const kernel_task *task, const check_result *found,
                               check_result *result)
{
    if (!search_in_general(task, result))
        return false;
    if (result->limit != LIMIT_SIZE || has_failed(result))
        return true;
    result->limit_detail = arena_format(
        task->report,
        "only the general search follows this shader's memory barriers and scopes, and the launch "
        "is too large for it; use a smaller one%s%s",
        found->finding_count ? " to confirm or rule out this: " : "",
        found->finding_count ? found->findings[0].message : "");
    return result->limit_detail != NULL;
}

static bool search_merging_stores(const kernel_task *task, check_result *result)
{
    launch *merging = arena_copy(task->work, task->kernel, 1, sizeof *merging);
    if (!merging)
        return false;
    merging->prunes_store_orders = true;
    kernel_task simpler = *task;
    simpler.kernel = merging;
    result->shortcut = SHORTCUT_MERGED_STORES;
    return search_in_general(&simpler, result);
}

static bool search_fast_first(const kernel_task *task, const restated_shader *restated,
                              check_result *result)
{
    check_result found = {.file = result->file, .engine = ENGINE_EXPLORE};
    if (!search_restated(task, restated, &found))
        return false;
    if (may_be_spurious(restated, task->kernel, &found))
        return confirm_in_general(task, &found, result);
    bool is_small = launch_item_count(&task->kernel->sizes) <= SMALL_LAUNCH;
    bool has_gaps = admit_gaps(&found);
    if (is_small ? has_gaps || has_race_in(&found, REGION_GLOBAL | REGION_LOCAL)
                 : has_gaps && !has_failed(&found)) {
        if (!search_in_general(task, result))
            return false;
        /* Where the general search gets no further, the fast one's reason is the one to act on. */
        if (result_is_complete(result) || result->status == STATUS_ERROR || has_failed(result))
            return true;
    }
    *result = found;
    return true;
}

static bool restate(const kernel_task *task, restated_shader *restated)
{
    /* In a refinement, the task's code may be another version than the case's. */
    shared_accesses shared;
    return shared_access_find(&shared, task->kernel, task->work) &&
           vulkan_to_opencl(restated, &task->kernel->code, &shared, task->work);
}

/* The general search has no lock-step, so what only it could confirm has no answer. */
static bool search_in_lock_step(const kernel_task *task, const restated_shader *restated,
                                check_result *result)
{
    check_result found = {.file = result->file, .engine = ENGINE_EXPLORE};
    if (restated->functions && !search_restated(task, restated, &found))
        return false;
    if (!restated->functions || may_be_spurious(restated, task->kernel, &found)) {
        error_info refusal;
        error_set(&refusal, ERROR_UNSUPPORTED, task->kernel->kernel->at, TRIAL_NO_LOCK_STEP);
        return trial_abandon(task->options, &refusal, task->report, result);
    }
    admit_gaps(&found);
    *result = found;
    return true;
}

static bool search_ptx_fast(const kernel_case *job, const kernel_task *task, check_result *found)
{
    launch *unified = arena_copy(task->work, task->kernel, 1, sizeof *unified);
    if (!unified || !ptx_rules_unify_scopes(&unified->code, task->work))
        return false;
    unified->observes_updates = true;
    kernel_task fast = *task;
    fast.kernel = unified;
    fast.model = job->chosen->for_fast_search;
    return explore_kernel(&fast, found);
}

/* The fast search takes no order from the order of fence.sc itself, but only rules out the
 * executions that have none. So it may see a race that every such order prevents, and with fences
 * of several scopes an outcome. */
static bool may_rest_on_fence_order(const kernel_case *job, const kernel_task *task,
                                    const check_result *found)
{
    const program *code = &task->kernel->code;
    bool is_same_code = code->functions.items == job->bound->base.code.functions.items;
    unsigned scopes = 0;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; (!is_same_code || job->shared->is_shared[f]) && i < body->length; i++)
            scopes |= body->code[i].order == ORDER_SEQ_CST ? 1U << body->code[i].scope : 0;
    }
    return (scopes && has_race_in(found, REGION_GLOBAL | REGION_LOCAL)) ||
           (scopes & (scopes - 1) && (found->finding_count > 0 || found->outcome_count > 1));
}

/* The general search knows only that a race is unordered, but the fast one knows what is missing.
 * False if memory is out. */
static bool prefer_fast_findings(check_result *result, const check_result *found, arena *mem)
{
    if (result->finding_count == 0)
        return true;
    result_finding *all = arena_copy(mem, result->findings, result->finding_count, sizeof *all);
    for (size_t i = 0; all && i < result->finding_count; i++) {
        const result_finding *like =
            trial_find_like(found->findings, found->finding_count, &all[i]);
        if (like && like->kind == FINDING_DATA_RACE) {
            all[i].cause = like->cause;
            all[i].why = like->why;
            all[i].fix = like->fix;
        }
    }
    result->findings = all ? all : result->findings;
    return all != NULL;
}

static bool search_ptx(const kernel_case *job, const kernel_task *task, check_result *result)
{
    check_result found = {.file = result->file, .engine = ENGINE_EXPLORE};
    if (!search_ptx_fast(job, task, &found))
        return false;
    bool has_gaps = admit_gaps(&found);
    bool is_small = launch_item_count(&task->kernel->sizes) <= SMALL_LAUNCH;
    bool wants_general = (has_gaps && !has_failed(&found)) ||
                         (is_small && job->options->engine != ENGINE_EXPLORE &&
                          (has_gaps || may_rest_on_fence_order(job, task, &found)));
    if (wants_general && found.status != STATUS_ERROR && !task->kernel->lanes_converge) {
        kernel_task general = *task;
        step_budget steps = {STEPS_TO_CONFIRM};
        if (has_failed(&found) && steps_left(task->limits.steps) > STEPS_TO_CONFIRM)
            general.limits.steps = &steps;
        if (!search_in_general(&general, result))
            return false;
        if (result->status != STATUS_ERROR &&
            (result_is_complete(result) || (has_failed(result) && !has_failed(&found))))
            return prefer_fast_findings(result, &found, task->report);
    }
    *result = found;
    return true;
}

bool trial_search_fast(const kernel_case *job, const kernel_task *task, check_result *result)
{
    assert(!job->is_general);
    if (job->chosen->for_fast_search)
        return search_ptx_fast(job, task, result);
    restated_shader restated;
    return job->restates ? restate(task, &restated) && search_restated(task, &restated, result)
                         : explore_kernel(task, result);
}

bool trial_search(const kernel_case *job, const kernel_task *task, check_result *result)
{
    if (!job->is_general && job->chosen->for_fast_search)
        return search_ptx(job, task, result);
    if (!job->restates)
        return job->is_general ? enumerate_kernel(task, result) : explore_kernel(task, result);
    restated_shader restated;
    if (!restate(task, &restated))
        return false;
    if (task->kernel->lanes_converge)
        return search_in_lock_step(task, &restated, result);
    uint64_t items = job->options->engine == ENGINE_EXPLORE
                         ? UINT64_MAX
                         : launch_item_count(&task->kernel->sizes);
    if (!restated.functions || (restated.atomic_regions && items <= TINY_LAUNCH))
        return search_in_general(task, result);
    if (restated.only_stores && items <= SMALL_LAUNCH)
        return search_merging_stores(task, result);
    return search_fast_first(task, &restated, result);
}
