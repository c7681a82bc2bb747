#include "worker/check/trial.h"

#include "worker/check/allowances.h"
#include "worker/check/coverage.h"
#include "worker/check/guess/open_groups.h"
#include "worker/check/stated_proof.h"
#include "worker/ir/convergence/convergence.h"
#include "worker/search/axiomatic/verdict.h"

#include <string.h>

/* Guessed launches are small, and so need fewer steps. */
enum { STEPS_FOR_GUESSED_LAUNCH = 50000000, STEPS_FOR_STATED_LAUNCH = 800000000 };

step_budget trial_steps_per_guess(const binding *bound)
{
    return (step_budget){bound->global.dimensions ? STEPS_FOR_STATED_LAUNCH
                                                  : STEPS_FOR_GUESSED_LAUNCH};
}

bool trial_abandon(const check_options *options, const error_info *cause, arena *report,
                   check_result *result)
{
    return verdict_abandon(&(verdict_task){.options = options, .report = report}, cause, result);
}

static bool admits_lock_step(const kernel_case *job, const chosen_model *model, error_info *err)
{
    const program *code = &job->bound->base.code;
    source_pos at = job->bound->base.kernel->at;
    if (job->options->engine == ENGINE_ENUMERATE)
        return error_set(err, ERROR_UNSUPPORTED, at,
                         "lock-step is not supported with --engine enumerate");
    if (!model->suits_explore && !model->is_vulkan && !model->for_fast_search)
        return error_set(err, ERROR_UNSUPPORTED, at,
                         "lock-step is not supported under the model %s, but only under "
                         "opencl-phased, vulkan and the PTX models",
                         model->name);
    if (model->is_vulkan && !job->restates)
        return error_set(err, ERROR_UNSUPPORTED, at, TRIAL_NO_LOCK_STEP);
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        flow_graph flow = {0};
        if (!job->shared->is_shared[f])
            continue;
        if (!flow_build(&flow, body, job->work))
            return error_no_memory(err);
        uint32_t loop = convergence_find_irreducible(&flow);
        if (loop != NO_INDEX)
            return error_set(
                err, ERROR_UNSUPPORTED,
                program_position(code,
                                 &body->code[flow.blocks[flow.loops.items[loop].header].first]),
                "lock-step is not supported with a jump into the middle of a loop");
    }
    return true;
}

bool trial_choose_model(kernel_case *job, const chosen_model *model, error_info *err)
{
    check_engine engine = job->options->engine;
    if (!model->compiled) {
        *err = model->mistake;
        return false;
    }
    if (!models_suit(model, job->bound->base.code.family, NULL, err))
        return false;
    restated_shader restated = {0};
    if (model->is_vulkan && engine != ENGINE_ENUMERATE &&
        !vulkan_to_opencl(&restated, &job->bound->base.code, job->shared, job->work))
        return error_no_memory(err);
    job->restates = restated.functions != NULL;
    if (job->bound->base.lanes_converge && !admits_lock_step(job, model, err))
        return false;
    bool may_explore = model->suits_explore || job->restates || model->for_fast_search;
    if (engine == ENGINE_EXPLORE && !may_explore)
        return error_set(
            err, ERROR_USAGE, NO_POS,
            "the engine explore has the rules of opencl-phased and PTX built in, and of "
            "vulkan for barriers and relaxed atomics, and cannot "
            "check this kernel under %s; use --engine enumerate",
            model->name);
    job->chosen = model;
    job->model = models_for_kernels(model);
    job->is_general = engine == ENGINE_ENUMERATE || !may_explore;
    return true;
}

static bool prepare_buffers(launch_coverage *coverage, const program *code, arena *mem)
{
    coverage->buffers = ARENA_NEW(mem, uint8_t *, code->objects.count);
    for (size_t i = 0; coverage->buffers && i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (object->space != SPACE_GLOBAL || !object->name || object->size == 0)
            continue;
        coverage->buffers[i] = ARENA_NEW(mem, uint8_t, object->size);
        if (!coverage->buffers[i])
            return false;
    }
    return coverage->buffers != NULL;
}

static bool keep_buffers(trial *run, const program *code, arena *report)
{
    result_buffer *buffers = ARENA_NEW(report, result_buffer, code->objects.count);
    run->result.buffers = buffers;
    for (size_t i = 0; buffers && i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        if (!run->coverage.buffers[i])
            continue;
        result_buffer kept = {arena_string(report, object->name, strlen(object->name)),
                              arena_copy(report, run->coverage.buffers[i], object->size, 1),
                              object->size};
        if (!kept.name || !kept.bytes)
            return false;
        buffers[run->result.buffer_count++] = kept;
    }
    return buffers != NULL;
}

/* A search may run a copy of the code, which is gone once it returns. */
static bool keep_step(const instruction **step, arena *mem)
{
    return !*step || (*step = arena_copy(mem, *step, 1, sizeof **step));
}

/* A shader that is specialised for a guess has other instructions, so its coverage is mapped back
 * to the code that all trials share. */
static bool map_coverage(const kernel_case *job, trial *run, const program *variant)
{
    bool **own = run->coverage.reached;
    run->coverage.reached = coverage_create(&job->bound->base.code, job->work);
    if (!run->coverage.reached)
        return false;
    open_groups_map_coverage(run->coverage.reached, &job->bound->base.code, own, variant);
    return true;
}

static bool search_once(const kernel_case *job, trial *run, arena *work, step_budget *steps,
                        bool keeps_buffers)
{
    launch whole;
    error_info cause;
    error_no_memory(&cause);
    keeps_buffers &= job->bound->base.wants_buffers;
    const binding *bound = work ? open_groups_specialize(job->bound, &run->choice.sizes,
                                                         job->limits.deadline, work, &cause)
                                : NULL;
    if (!bound || !filling_apply(&whole, bound, &run->choice, work) ||
        !allowances_add_unchecked(&whole, job, work) ||
        !(run->coverage.reached = coverage_create(&whole.code, job->work)) ||
        (keeps_buffers && !prepare_buffers(&run->coverage, &whole.code, work))) {
        run->coverage.reached = NULL;
        return trial_abandon(job->options, &cause, job->report, &run->result);
    }
    whole.wants_buffers = keeps_buffers;
    whole.overruns = job->overruns;
    whole.watches_terms = whole.asked.term_count > 0 && filling_has_open(job->bound);
    kernel_task task = {&whole, job->model,  job->options,  job->limits,
                        work,   job->report, &run->coverage};
    task.limits.steps = steps;
    return (job->may_prove ? stated_proof_search : trial_search)(job, &task, &run->result) &&
           allowances_recheck(job, &task, &run->result) &&
           (bound == job->bound || map_coverage(job, run, &whole.code)) &&
           keep_step(&run->coverage.open_branch, job->report) &&
           keep_step(&run->coverage.open_address, job->report) &&
           (!keeps_buffers || run->result.executions == 0 ||
            keep_buffers(run, &whole.code, job->report));
}

trial *trial_run(const kernel_case *job, const guess *choice, uint64_t steps, bool keeps_buffers)
{
    trial *run = ARENA_NEW(job->report, trial, 1);
    if (!run)
        return NULL;
    run->choice = *choice;
    run->result.file = job->bound->base.code.file;
    arena *work = arena_create(job->limits.budget);
    uint64_t most = steps < steps_left(job->limits.steps) ? steps : steps_left(job->limits.steps);
    step_budget own = {most};
    bool ok = search_once(job, run, work, most == UNLIMITED_STEPS ? NULL : &own, keeps_buffers);
    steps_take(job->limits.steps, most - own.left);
    arena_destroy(work);
    run->coverage.buffers = NULL;
    return ok ? run : NULL;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool trial_same_finding(const result_finding *a, const result_finding *b)
{
    if (a->kind != b->kind || !same_text(a->name, b->name) || !same_text(a->location, b->location))
        return false;
    /* Where only equal stores may race, two lines can have a race that is allowed and one that is
     * not. */
    if (a->kind == FINDING_DATA_RACE && a->allowed != b->allowed)
        return false;
    if (a->access_count == 0 || b->access_count == 0)
        return a->access_count == b->access_count;
    source_pos a_last = a->accesses[a->access_count - 1].at;
    source_pos b_last = b->accesses[b->access_count - 1].at;
    return (source_same_position(a->accesses[0].at, b->accesses[0].at) &&
            source_same_position(a_last, b_last)) ||
           (source_same_position(a->accesses[0].at, b_last) &&
            source_same_position(a_last, b->accesses[0].at));
}

const result_finding *trial_find_like(const result_finding *findings, size_t count,
                                      const result_finding *finding)
{
    for (size_t i = 0; i < count; i++)
        if (trial_same_finding(&findings[i], finding))
            return &findings[i];
    return NULL;
}
