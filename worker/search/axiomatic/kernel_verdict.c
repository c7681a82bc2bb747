/* The general search on a kernel: searches again and again as more is known, and writes up the
 * last search. kernel_space.h has the reasoning. */
#include "common/base/deadline.h"
#include "common/result/wording.h"
#include "worker/search/axiomatic/diff.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"
#include "worker/search/axiomatic/outcomes.h"
#include "worker/search/axiomatic/resident.h"
#include "worker/search/axiomatic/sample.h"
#include "worker/search/search.h"

#include <string.h>

enum { FUEL_GROWTH = 8 };

typedef struct {
    arena *mem;
    kernel_space space;
    accumulator_plan plan;
    execution_visitor visitor;
    search *run; /* NULL until it has started */
} search_round;

typedef struct {
    const kernel_task *task;
    const cat_model *model;
    arena *mem;
    kernel_knowledge known;
    /* The one before is kept, since a round that a limit cuts may have found less. */
    search_round rounds[2];
    search_round *latest, *previous;
} kernel_search;

static void destroy_rounds(kernel_search *self)
{
    for (size_t i = 0; i < 2; i++) {
        search_destroy(self->rounds[i].run);
        arena_destroy(self->rounds[i].mem);
    }
    arena_destroy(self->mem);
}

static bool run_round(kernel_search *self, error_info *err)
{
    const kernel_task *task = self->task;
    search_round *round = self->previous;
    self->previous = self->latest;
    self->latest = round;
    search_destroy(round->run);
    round->run = NULL;
    path_rules rules = {.max_events = task->options->max_events,
                        .deadline = task->limits.deadline,
                        .steps = task->limits.steps};
    if (!deadline_check(rules.deadline, err) ||
        !kernel_space_build(&round->space, &self->known, &rules, round->mem, task->limits.budget,
                            err))
        return false;
    round->visitor = accumulator_visitor(&round->plan);
    if (accumulator_plan_create(&round->plan, self->model, &round->space.base, task->limits.budget,
                                round->mem))
        round->run = search_create(&round->space.base, self->model, &round->visitor, &task->limits);
    return round->run ? search_run(round->run, err) : error_no_memory(err);
}

static bool learn_choices(kernel_search *self)
{
    const accumulator *each = NULL;
    for (size_t i = 0; (each = search_visitor_state(self->latest->run, i)); i++) {
        for (size_t c = 0; c < each->choices.keys.count; c++) {
            const choice_made *made = each->choices.keys.items[c].bytes;
            if (!kernel_knowledge_add_option(&self->known, made->fork, made->value))
                return false;
        }
    }
    return true;
}

/* True once `latest` has searched every execution. The caller destroys `self` either way. */
static bool run_rounds(kernel_search *self, const kernel_task *task, const cat_model *model,
                       error_info *err)
{
    memory_budget *budget = task->limits.budget;
    *self =
        (kernel_search){task,
                        model,
                        arena_create(budget),
                        .rounds = {{.mem = arena_create(budget)}, {.mem = arena_create(budget)}},
                        .latest = &self->rounds[0],
                        .previous = &self->rounds[1]};
    if (!self->mem || !self->rounds[0].mem || !self->rounds[1].mem)
        return error_no_memory(err);
    if (!kernel_knowledge_create(&self->known, task->kernel, self->mem, err))
        return false;
    while (run_round(self, err)) {
        accumulator total = accumulator_add_up(self->latest->run);
        if (total.failed.key.count > 0) {
            const execution *found = search_replay(self->latest->run, total.failed.key);
            const thread_path *path = found->shape->paths[total.failed.events[0]];
            return error_set(err, program_stop_code(path->stop),
                             program_position(&self->known.code, path->stop), "%s",
                             WORDED(self->known.code.language, path->extra->obstacle));
        }
        if (!total.has_unexplored && !total.is_out_of_fuel)
            return true;
        if (total.is_out_of_fuel)
            self->known.fuel *= FUEL_GROWTH;
        if (!learn_choices(self))
            return error_no_memory(err);
    }
    return false;
}

/* After a limit, the round that found more. Its `run` is NULL if no search started. */
static const search_round *best_round(const kernel_search *self)
{
    const search_round *latest = self->latest;
    const search_round *previous = self->previous;
    if (!latest->run || !previous->run)
        return latest->run ? latest : previous;
    size_t found = accumulator_add_up(latest->run).most_findings;
    return found > accumulator_add_up(previous->run).most_findings ? latest : previous;
}

static void report_coverage(const kernel_task *task, const search_round *round)
{
    const program *code = &task->kernel->code;
    launch_coverage *coverage = task->coverage;
    accumulator total = accumulator_add_up(round->run);
    total.covered.reached = round->space.reached;
    coverage_add(coverage, &total.covered, code);
    if (!task->kernel->wants_buffers || total.first_finished.key.count == 0)
        return;
    pre_execution *shape = search_replay(round->run, total.first_finished.key)->shape;
    for (uint32_t object = 0; object < code->objects.count; object++)
        for (uint64_t i = 0; coverage->buffers[object] && i < code->objects.items[object].size; i++)
            coverage->buffers[object][i] =
                (uint8_t)kernel_final_value(shape, object, (int64_t)i, 1);
}

static void exhibit_outcome(explainer *out, const kernel_task *task, const search_round *round,
                            check_result *result)
{
    const launch *kernel = task->kernel;
    const condition_term *term = &kernel->asked.terms[kernel->exhibited_term];
    const char *element =
        launch_element_name(&kernel->code.objects.items[term->index], (int64_t)term->offset,
                            program_type_size(term->type), task->work);
    result_finding *shown = explain_array(out, 1, sizeof *shown);
    sample found;
    if (!shown || !element ||
        !sample_find(
            out, &(sample_request){&round->space.base, kernel->exhibited, .limits = task->limits},
            &found))
        return;
    *shown = (result_finding){FINDING_NEW_BEHAVIOUR, .witness = found.witness};
    for (size_t i = 0; i < found.witness.event_count; i++) {
        const result_event *each = &found.witness.events[i];
        if (each->item && each->location && strcmp(each->location, element) == 0 &&
            each->operation == EVENT_WRITE &&
            (!shown->access_count || each->value == kernel->exhibited[kernel->exhibited_term])) {
            shown->accesses[0] = *each;
            shown->access_count = 1;
        }
    }
    result->findings = shown;
    result->finding_count = 1;
}

bool enumerate_kernel(const kernel_task *task, check_result *result)
{
    kernel_search whole;
    error_info cut;
    explainer out = {&whole.known.code, task->model, task->report, false};
    bool is_whole = run_rounds(&whole, task, task->model, &cut);
    if (is_whole || result_limit_of(cut.code) || cut.code == ERROR_LIMIT) {
        if (is_whole)
            result_set_limit(result, LIMIT_NONE, NULL);
        else if (result_limit_of(cut.code))
            verdict_report_limit(&out, task->options, &cut, result);
        else
            result_set_limit(result, LIMIT_SIZE,
                             EXPLAIN(&out,
                                     "the launch is too large for the general search: %s; use a "
                                     "smaller one, or the model opencl-phased with the fast search",
                                     cut.message));
        outcomes_report_final_condition(&out, &task->kernel->asked, result);
        const search_round *round = is_whole ? whole.latest : best_round(&whole);
        if (round && round->run) {
            verdict_report_search(&out, round->run, is_whole, result);
            if (task->coverage)
                report_coverage(task, round);
            if (task->kernel->exhibited)
                exhibit_outcome(&out, task, round, result);
            axiomatic_resident_restrict(&out, task->kernel, accumulator_add_up(round->run).wait,
                                        result);
        }
    } else {
        result_set_error(result, &cut);
    }
    destroy_rounds(&whole);
    return !out.failed;
}

bool enumerate_kernel_diff(const kernel_task *task, const cat_model *const models[2],
                           check_diff *diff)
{
    bool ok = diff_find(diff, task->report);
    for (uint32_t side = 0; ok && side < 2; side++) {
        if (diff->sides[side].only_count == 0)
            continue;
        kernel_search whole;
        error_info cut;
        if (run_rounds(&whole, task, models[side], &cut)) {
            verdict_task again = {NULL,          &whole.latest->space.base,
                                  task->options, task->limits,
                                  whole.mem,     task->report};
            ok = diff_blame_axioms(&again, models[side], models[!side], diff, side);
        }
        destroy_rounds(&whole);
    }
    return ok;
}
