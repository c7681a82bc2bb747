#include "worker/laws/laws.h"

#include "common/base/deadline.h"
#include "common/base/time_share.h"
#include "worker/laws/counterexample_search.h"
#include "worker/search/axiomatic/verdict.h"

#include <string.h>

enum { USUAL_SIZE = 3, USUAL_COUNT = 50000 };

typedef struct {
    const laws_request *request;
    explainer out;
    law_models references;
    search_limits limits;
} laws_run;

static bool knows_gpus(const cat_model *model)
{
    static const base_id signs[] = {BASE_SAME_BARRIER, BASE_SAME_WORK_GROUP, BASE_SAME_DEVICE,
                                    BASE_WORK_GROUP,   BASE_GLOBAL,          BASE_LOCAL};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (model->uses[signs[i]])
            return true;
    return false;
}

static counterexample_search_plan plan_round(const laws_run *self, const chosen_model *tried,
                                             const chosen_model *other)
{
    const check_options *options = self->request->options;
    counterexample_search_plan plan = {
        self->request->laws,
        self->references,
        {!knows_gpus(tried->compiled) && !knows_gpus(other->compiled),
         !tried->compiled->uses[BASE_DECLARED_PLAIN] &&
             !other->compiled->uses[BASE_DECLARED_PLAIN]},
        (unsigned)option_or(options->size, USUAL_SIZE),
        suite_start(options),
        option_or(options->count, USUAL_COUNT),
        options,
        self->limits};
    plan.models.compiled[ROLE_TRIED] = tried->compiled;
    plan.models.names[ROLE_TRIED] = tried->name;
    plan.models.compiled[ROLE_OTHER] = other->compiled;
    plan.models.names[ROLE_OTHER] = other->name;
    for (model_role role = ROLE_SC; role <= ROLE_OPENCL; role++)
        if (strcmp(plan.models.compiled[role]->hash, tried->compiled->hash) == 0)
            plan.models.compiled[role] = tried->compiled;
    return plan;
}

static void fill_result(laws_run *self, const counterexample_search_plan *plan, law_id law,
                        const law_record *record, const error_info *cut, check_result *result,
                        result_law *summary)
{
    static const char *const no_gpu[] = {"the model knows no work-groups, scopes or barriers, so "
                                         "no program had any"};
    *summary = (result_law){summary->statement,   summary->against, ANSWER_YES,
                            record->tested,       record->size,     record->small_count,
                            record->random_count, plan->first.seed};
    result->assumes = no_gpu;
    result->assume_count = plan->words.no_gpu;
    result_set_limit(result, LIMIT_NONE, NULL);
    if (record->counterexamples > 0) {
        summary->holds = ANSWER_NO;
        counterexample_write(&self->out, plan, law, &record->smallest, result, summary);
    } else if (cut) {
        summary->holds = ANSWER_UNKNOWN;
        verdict_task task = {.options = plan->options, .report = self->out.mem};
        self->out.failed |= !verdict_abandon(&task, cut, result);
        result->error.at = (source_pos){result->file, 0, 0};
    }
    result_settle(result, MODE_LAWS);
}

/* Tries every law on one model, or on one ordered pair, and gives a result for each. */
static bool run_round(void *context, size_t round, double deadline, void *results)
{
    laws_run *self = context;
    bool compares = self->request->laws & LAWS_OF_TWO_MODELS;
    const chosen_model *pair[] = {&self->request->models[compares ? 0 : round],
                                  &self->request->models[compares ? round / 2 + 1 : round]};
    const chosen_model *tried = pair[round % 2];
    const chosen_model *other = pair[1 - round % 2];
    const chosen_model *broken = !tried->compiled ? tried : !other->compiled ? other : NULL;
    law_record *records = explain_array(&self->out, LAW_COUNT, sizeof *records);
    counterexample_search_plan plan = {0};
    error_info cut;
    bool is_whole = false;
    double start = deadline_now();
    if (!broken && records) {
        plan = plan_round(self, tried, other);
        plan.limits.deadline = deadline;
        is_whole = counterexample_search_run(&plan, records, &cut);
    }
    check_result *result = results;
    for (law_id law = 0; records && law < LAW_COUNT; law++) {
        result_law *summary =
            self->request->laws >> law & 1 ? explain_array(&self->out, 1, sizeof *summary) : NULL;
        if (!summary)
            continue;
        *summary = (result_law){law_statement(law), other == tried ? NULL : other->name};
        *result = (check_result){law_name(law),  law_name(law),
                                 tried->name,    broken ? NULL : tried->compiled->hash,
                                 .law = summary, .seconds = deadline_now() - start};
        if (broken) {
            result_set_error(result, &broken->mistake);
        } else {
            fill_result(self, &plan, law, &records[law], is_whole ? NULL : &cut, result, summary);
        }
        result++;
    }
    return !self->out.failed;
}

static bool compile_references(laws_run *self)
{
    law_models *models = &self->references;
    models->names[ROLE_SC] = "sc";
    models->names[ROLE_OPENCL] = "opencl";
    error_info no_memory;
    for (model_role role = ROLE_SC; role <= ROLE_OPENCL; role++)
        models->compiled[role] = models_compile(
            models->names[role], NULL, options_default().max_nesting, self->out.mem, &no_memory);
    return models->compiled[ROLE_SC] && models->compiled[ROLE_OPENCL];
}

file_report *laws_check(const laws_request *request)
{
    arena *mem = arena_create(NULL);
    if (!mem)
        return NULL;
    memory_budget budget = {.limit = (size_t)request->options->memory_mib << 20};
    bool compares = request->laws & LAWS_OF_TWO_MODELS;
    laws_run self = {
        request,
        {.mem = mem},
        .limits = {deadline_now() + request->options->timeout, &budget, request->spare_cores}};
    size_t rounds = compares ? 2 * (request->model_count - 1) : request->model_count;
    size_t laws = (size_t)__builtin_popcount(request->laws);
    size_t count = rounds * laws;
    check_result *by_round = explain_array(&self.out, count, sizeof *by_round);
    check_result *by_law = explain_array(&self.out, count, sizeof *by_law);
    file_report *report = explain_array(&self.out, 1, sizeof *report);
    time_share turns = {
        rounds, run_round, &self, by_round, laws * sizeof *by_round, self.limits.deadline, &budget};
    self.out.failed = self.out.failed || !compile_references(&self) || !time_share_run(&turns);
    if (self.out.failed) {
        arena_destroy(mem);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        by_law[i] = by_round[i % rounds * laws + i / rounds];
    *report = (file_report){mem, by_law, .result_count = count};
    return report;
}
