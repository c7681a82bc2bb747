#include "worker/search/axiomatic/verdict.h"

#include "worker/search/axiomatic/explain.h"
#include "worker/search/axiomatic/outcomes.h"

#include <assert.h>
#include <inttypes.h>

void verdict_report_limit(explainer *out, const check_options *options, const error_info *cause,
                          check_result *result)
{
    assert(result_limit_of(cause->code));
    result_set_limit(result, result_limit_of(cause->code), NULL);
    if (cause->code == ERROR_STEPS) {
        result->limit_detail = "it did not end within the steps that a guess is given";
        return;
    }
    result->limit_detail =
        cause->code == ERROR_TIMEOUT
            ? EXPLAIN(out, "the search ran out of time (%g s for the file); raise --timeout",
                      options->timeout)
            : EXPLAIN(out, "the search ran out of memory (%" PRIu64 " MiB); raise --memory",
                      options->memory_mib);
}

bool verdict_abandon(const verdict_task *task, const error_info *cause, check_result *result)
{
    if (!result_limit_of(cause->code)) {
        result_set_error(result, cause);
        return true;
    }
    explainer out = {.mem = task->report};
    verdict_report_limit(&out, task->options, cause, result);
    if (task->test)
        outcomes_report_final_condition(&out, &task->test->asked, result);
    result_settle(result, MODE_CHECK);
    return !out.failed;
}

static void report_assumptions(explainer *out, const accumulator *total, check_result *result)
{
    const search_space *space = total->plan->space;
    const cat_model *model = out->model;
    bool has_barriers = false, has_scopes = false;
    for (size_t f = 0; f < out->code->functions.count; f++) {
        const program_function *function = &out->code->functions.items[f];
        for (uint32_t i = 0; i < function->length; i++) {
            has_barriers |= function->code[i].op == OP_BARRIER;
            has_scopes |= out->code->has_placement && function->code[i].scope != SCOPE_NONE;
        }
    }
    explain_model_assumptions(out, model);
    if (model->axioms.count == 0)
        explain_assume(out, "the model has no axiom, so it allows every candidate execution");
    if (has_barriers && !model->uses[BASE_SAME_BARRIER])
        explain_assume(out, "the model does not mention `bar`, so a barrier is only a fence");
    if (!model->uses[BASE_SAME_WORK_GROUP] && !model->uses[BASE_WORK_GROUP] && has_scopes)
        explain_assume(out, "the model ignores work-groups and scopes");
    if (space->kernel)
        explain_assume(
            out, "no read takes a write whose value, address or presence depends on that read");
    if (total->used_thin_air)
        explain_assume(out, EXPLAIN(out,
                                    "a value out of thin air is 0, one of the test's integers, or "
                                    "%" PRId64 ", which stands for all others",
                                    space->thin_air.items[space->thin_air.count - 1]));
    if (total->waiting.key.count > 0 && space->kernel)
        explain_assume(
            out,
            "a loop that only waits goes on until it can end, and one failed turn stands for all");
    else if (total->waiting.key.count > 0)
        explain_assume(out, "a loop that only waits goes on until it can end; waiting longer "
                            "changes no outcome and hides no race");
    result->assumes = out->assumes.items;
    result->assume_count = out->assumes.count;
}

void verdict_report_search(explainer *out, search *done, bool has_all, check_result *result)
{
    accumulator total = accumulator_add_up(done);
    result->executions = total.finished;
    result->unfinished = total.unfinished;
    outcomes_report(out, done, has_all, result);
    findings_report(out, done, &total, result);
    phases_report(out, done, result);
    report_assumptions(out, &total, result);
}

static result_event replay_stop(explainer *out, search *done, const example *stop)
{
    return axiomatic_explain_stop(out, search_replay(done, stop->key), stop->events[0]);
}

void verdict_report_warnings(explainer *out, const litmus_test *test, check_result *result)
{
    result_warning *warnings = explain_array(out, test->warnings.count, sizeof *warnings);
    result->warnings = warnings;
    for (size_t i = 0; warnings && i < test->warnings.count; i++)
        warnings[result->warning_count++] = (result_warning){
            explain_text(out, test->warnings.items[i].message), test->warnings.items[i].at};
}

static void warn_of_blocking(explainer *out, search *done, const accumulator *total,
                             check_result *result)
{
    /* No warning is given if some thread waits in a loop, since that alone keeps others at their
     * barriers. */
    if (total->blocked.key.count > 0 && total->waiting.key.count == 0 &&
        total->lost.key.count == 0) {
        result_event barrier = replay_stop(out, done, &total->blocked);
        explain_add_warning(
            out, result, barrier.at,
            EXPLAIN(out,
                    "%s can wait here for a thread that never arrives; such an execution counts "
                    "for races, and has no outcome",
                    barrier.thread));
    }
}

/* `cut` is the limit that stopped the search, or NULL. */
static bool write_up(const verdict_task *task, const cat_model *model, search *done,
                     const error_info *cut, check_result *result)
{
    explainer out = {&task->test->code, model, task->report, false};
    accumulator total = accumulator_add_up(done);
    if (cut) {
        verdict_report_limit(&out, task->options, cut, result);
    } else if (total.lost.key.count > 0) {
        result_event loop = replay_stop(&out, done, &total.lost);
        result_set_limit(result, LIMIT_BOUND,
                         EXPLAIN(&out,
                                 "the bound of %u stops %s in the loop on line %u; raise --bound",
                                 task->options->bound, loop.thread, loop.at.line));
    } else {
        result_set_limit(result, LIMIT_NONE, NULL);
    }
    outcomes_report_final_condition(&out, &task->test->asked, result);
    verdict_report_search(&out, done, !cut, result);
    verdict_report_warnings(&out, task->test, result);
    warn_of_blocking(&out, done, &total, result);
    result_settle(result, MODE_CHECK);
    return !out.failed;
}

bool verdict_search(const verdict_task *task, const cat_model *model, check_result *result)
{
    accumulator_plan plan;
    execution_visitor visitor = accumulator_visitor(&plan);
    search *run =
        accumulator_plan_create(&plan, model, task->space, task->limits.budget, task->work)
            ? search_create(task->space, model, &visitor, &task->limits)
            : NULL;
    error_info cut;
    bool ran_through = run ? search_run(run, &cut) : error_no_memory(&cut);
    bool ok = run && (ran_through || result_limit_of(cut.code))
                  ? write_up(task, model, run, ran_through ? NULL : &cut, result)
                  : verdict_abandon(task, &cut, result);
    search_destroy(run);
    return ok;
}
