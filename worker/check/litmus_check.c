#include "worker/check/litmus_check.h"

#include "common/base/deadline.h"
#include "worker/search/fast/fast.h"

#include <string.h>

/* Lock-step changes nothing for threads that each have a sub-group of their own. */
static bool admits_lock_step(const program *code, error_info *err)
{
    const program_thread *threads = code->threads.items;
    for (size_t a = 0; a < code->threads.count; a++)
        for (size_t b = 0; b < a; b++)
            if (same_sub_group(&threads[a], &threads[b]))
                return error_set(err, ERROR_UNSUPPORTED, (source_pos){code->file, 0, 0},
                                 "lock-step is not supported for a litmus test whose threads share "
                                 "a sub-group, as %s and %s do",
                                 threads[b].name, threads[a].name);
    return true;
}

bool litmus_check_read(verdict_task *task, const source_text *source, const final_condition *other,
                       litmus_test *test, error_info *err)
{
    if (!task->work)
        return error_no_memory(err);
    if (!source_has_extension(source->name, ".litmus"))
        return error_set(err, ERROR_UNSUPPORTED, (source_pos){source->name, 0, 0},
                         "an input's name ends in " SOURCE_EXTENSIONS);
    if (!litmus_parse_observing(test, source, other, task->options, task->work, err) ||
        (task->options->lanes_converge && !admits_lock_step(&test->code, err)))
        return false;
    task->test = test;
    return true;
}

bool litmus_check_prepare(verdict_task *task, search_space *space, error_info *err)
{
    const litmus_test *test = task->test;
    path_rules rules = {
        &test->code,           &test->asked,      task->options->bound, task->options->max_events,
        task->limits.deadline, test->ranks.items, test->ranks.count};
    task->space = space;
    return space_build(space, &rules, test->literals.items, test->literals.count, task->work,
                       task->limits.budget, err);
}

static bool is_c11(const chosen_model *model)
{
    return model->name && strcmp(model->name, "rc11") == 0;
}

/* rc11 gives barriers no meaning, and the fast search knows them only as OpenCL's. */
static bool can_explore(const litmus_test *test, const chosen_model *model)
{
    return test->code.family == FAMILY_OPENCL &&
           (model->suits_explore || (is_c11(model) && test->code.barrier_labels.count == 0));
}

/* The general search takes far less time for each execution, but tries every combination of the
 * threads' paths, where the fast search follows only those that can happen. */
static bool prefers_explore(const verdict_task *task, const chosen_model *model)
{
    enum { MOST_COMBINATIONS = 65536 };
    /* The fast search's clocks need each thread's events in one order. */
    if (task->test->ranks.count > 0)
        return false;
    if (task->options->engine != ENGINE_AUTO)
        return task->options->engine == ENGINE_EXPLORE;
    return can_explore(task->test, model) && space_combinations(task->space) > MOST_COMBINATIONS;
}

static bool explore_under(const verdict_task *task, const chosen_model *model, check_result *result)
{
    if (can_explore(task->test, model))
        return explore_litmus(task, model->compiled, is_c11(model), result);
    error_info refusal;
    error_set(&refusal, ERROR_UNSUPPORTED, (source_pos){result->file, 0, 0},
              "the engine explore has built in the rules of opencl-phased, and of rc11 without "
              "barriers, and cannot check this test under %s; use --engine enumerate",
              model->name);
    return verdict_abandon(task, &refusal, result);
}

bool litmus_check_under(verdict_task task, const chosen_model *model, double deadline,
                        check_result *result)
{
    error_info refusal;
    if (!models_suit(model, task.test->code.family, result->file, &refusal))
        return verdict_abandon(&task, &refusal, result);
    double start = deadline_now();
    task.limits.deadline = deadline;
    bool explores = prefers_explore(&task, model);
    bool ok = explores ? explore_under(&task, model, result)
                       : verdict_search(&task, model->compiled, result);
    explainer out = {.mem = task.report, .failed = !ok};
    if (!explores && task.options->engine == ENGINE_EXPLORE)
        explain_add_warning(
            &out, result, (source_pos){result->file},
            "the engine explore cannot leave operands unsequenced, so enumerate checked this test");
    result->engine = explores ? ENGINE_EXPLORE : ENGINE_ENUMERATE;
    result->seconds = deadline_now() - start;
    return !out.failed;
}
