/* Two litmus tests are compared on each term that either observes and both have. */
#include "common/deadline.h"
#include "common/time_share.h"
#include "worker/analysis/sample.h"
#include "worker/litmus_check.h"
#include "worker/refine/refine.h"
#include "worker/refine/ruling.h"

#include <string.h>

enum { MOST_OUTCOMES_SHOWN = 8 };

typedef struct {
    source_text source;
    const chosen_model *model;
    verdict_task task;
    litmus_test test;
    search_space space;
    check_result result;
} tested_side;

typedef struct {
    tested_side sides[SIDE_COUNT];
    ruling verdict;
    arena *work;
    LIST(uint32_t) shared[SIDE_COUNT]; /* the places of the terms that both have */
    bool has_moved_pointer;
} comparison;

static uint32_t find_term(const check_result *result, const char *name)
{
    for (uint32_t i = 0; i < result->term_count; i++)
        if (strcmp(result->terms[i].name, name) == 0)
            return i;
    return NO_INDEX;
}

static const char *pointee(const result_term *term)
{
    return term->address_of ? term->address_of : "";
}

static bool match_terms(comparison *self)
{
    const check_result *before = &self->sides[BEFORE].result;
    const check_result *after = &self->sides[AFTER].result;
    ruling *verdict = &self->verdict;
    for (uint32_t i = 0; i < before->term_count; i++) {
        const char *name = before->terms[i].name;
        uint32_t other = find_term(after, name);
        if (other == NO_INDEX) {
            ruling_doubt(verdict, "terms",
                         DESCRIBE(&verdict->out,
                                  "%s observes %s, which %s does not have; give both the same "
                                  "registers and locations",
                                  verdict->names[BEFORE], name, verdict->names[AFTER]));
            continue;
        }
        self->has_moved_pointer |=
            strcmp(pointee(&before->terms[i]), pointee(&after->terms[other])) != 0;
        if (!LIST_ADD(self->work, self->shared[BEFORE], i) ||
            !LIST_ADD(self->work, self->shared[AFTER], other))
            return false;
    }
    for (uint32_t i = 0; i < after->term_count; i++)
        if (find_term(before, after->terms[i].name) == NO_INDEX)
            ruling_warn(verdict, after->condition.at,
                        DESCRIBE(&verdict->out, "%s has no %s, so that is not compared",
                                 verdict->names[BEFORE], after->terms[i].name));
    return true;
}

static void project(const comparison *self, size_t side, size_t outcome, int64_t *values)
{
    for (size_t i = 0; i < self->shared[side].count; i++)
        values[i] = self->sides[side].result.outcomes[outcome].values[self->shared[side].items[i]];
}

static void report_outcome(comparison *self, const result_outcome *outcome)
{
    const tested_side *after = &self->sides[AFTER];
    ruling *verdict = &self->verdict;
    describer out = {&after->test.code, after->model->compiled, verdict->out.mem};
    sample found;
    if (!sample_find(
            &out, &(sample_request){&after->space, outcome->values, .limits = after->task.limits},
            &found))
        found.witness = (result_witness){0};
    const char *state = sample_describe_outcome(&out, after->result.terms, outcome->values,
                                                after->result.term_count);
    ruling_add(verdict,
               (result_finding){
                   FINDING_NEW_BEHAVIOUR,
                   .message = DESCRIBE(&out, "%s has the outcome %s, and %s does not",
                                       verdict->names[AFTER], state, verdict->names[BEFORE]),
                   .cause = "outcome", .count = outcome->executions, .witness = found.witness});
    verdict->out.failed |= out.failed;
}

/* Those that settle the condition are the ones that people ask about, and come first. */
static bool compare_outcomes(comparison *self)
{
    const check_result *after = &self->sides[AFTER].result;
    size_t size = self->shared[BEFORE].count * sizeof(int64_t);
    int64_t *values = arena_alloc(self->work, size + 1, 1);
    index_map known = {0};
    for (size_t i = 0;
         values && !self->has_moved_pointer && i < self->sides[BEFORE].result.outcome_count; i++) {
        project(self, BEFORE, i, values);
        if (index_map_add(&known, self->work, values, size) == NO_INDEX)
            return false;
    }
    bool settles = after->condition.quantifier != QUANTIFIER_FORALL;
    size_t count = 0;
    for (int pass = 0; values && pass < 2; pass++) {
        for (size_t i = 0; i < after->outcome_count; i++) {
            project(self, AFTER, i, values);
            if ((after->outcomes[i].satisfies == settles) == (pass == 0) &&
                index_map_find(&known, values, size) == NO_INDEX && count++ < MOST_OUTCOMES_SHOWN)
                report_outcome(self, &after->outcomes[i]);
        }
    }
    if (count > MOST_OUTCOMES_SHOWN)
        ruling_warn(&self->verdict, (source_pos){after->file, 0, 0},
                    DESCRIBE(&self->verdict.out, "%zu further outcomes are new",
                             count - MOST_OUTCOMES_SHOWN));
    return values != NULL;
}

static bool rule(comparison *self, check_result *result)
{
    const check_result *before = &self->sides[BEFORE].result;
    const check_result *after = &self->sides[AFTER].result;
    ruling *verdict = &self->verdict;
    *result = *after;
    ruling_take_notes(verdict, before);
    ruling_take_notes(verdict, after);
    if (ruling_admits(verdict, before)) {
        ruling_heed_limit(verdict, BEFORE, before);
        ruling_heed_limit(verdict, AFTER, after);
        if (before->complete) {
            ruling_compare_faults(verdict, before, after);
            if (!match_terms(self) || !compare_outcomes(self))
                ruling_doubt(verdict, "memory",
                             "the outcomes do not fit in memory; raise --memory");
        }
    }
    return ruling_close(verdict, result);
}

/* The first test is read twice, since only the second tells what else to observe in it. */
static bool read_sides(comparison *self, const refine_request *request, error_info *err)
{
    static const size_t order[] = {BEFORE, AFTER, BEFORE};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        tested_side *side = &self->sides[order[i]];
        const question *other = i ? &self->sides[!order[i]].test.asked : NULL;
        bool is_read = litmus_check_read(&side->task, &side->source, other, &side->test, err);
        if (request->dialect_models)
            side->model = &request->dialect_models[side->test.dialect];
        if (!is_read)
            return false;
        if (!side->model->compiled) {
            *err = side->model->mistake;
            return false;
        }
    }
    return true;
}

static bool search_side(void *context, size_t index, double deadline, void *found)
{
    const tested_side *side = &((const comparison *)context)->sides[index];
    check_result *result = found;
    result->file = side->source.name;
    return litmus_check_under(side->task, side->model, deadline, result);
}

static bool compare_tests(comparison *self, const refine_request *request, check_result *result)
{
    tested_side *sides = self->sides;
    error_info obstacle;
    if (!read_sides(self, request, &obstacle) ||
        !litmus_check_prepare(&sides[BEFORE].task, &sides[BEFORE].space, &obstacle) ||
        !litmus_check_prepare(&sides[AFTER].task, &sides[AFTER].space, &obstacle))
        return verdict_abandon(&sides[AFTER].task, &obstacle, result);
    check_result found[SIDE_COUNT] = {0};
    const search_limits *limits = &sides[BEFORE].task.limits;
    if (!time_share_run(&(time_share){SIDE_COUNT, search_side, self, found, sizeof *found,
                                      limits->deadline, limits->budget}))
        return false;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        sides[i].result = found[i];
        if (sides[i].result.status == STATUS_ERROR) {
            *result = sides[i].result;
            return true;
        }
    }
    return rule(self, result);
}

static void label(comparison *self, check_result *result, result_refinement *held)
{
    const tested_side *after = &self->sides[AFTER];
    *held = (result_refinement){self->sides[BEFORE].source.name, self->sides[BEFORE].model->name};
    result->refinement = held;
    result->file = after->source.name;
    result->name = after->test.title ? describe_text(&self->verdict.out, after->test.title) : NULL;
    result->model = after->model->name;
    result->model_hash = after->model->compiled ? after->model->compiled->hash : NULL;
}

file_report *refine_litmus(const refine_request *request)
{
    arena *mem = arena_create(NULL);
    if (!mem)
        return NULL;
    memory_budget budget = {.limit = (size_t)request->options->memory_mib << 20};
    search_limits limits = {deadline_now() + request->options->timeout, &budget,
                            request->spare_cores};
    comparison self = {.verdict.out.mem = mem, .work = arena_create(&budget)};
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        tested_side *side = &self.sides[i];
        *side = (tested_side){
            *request->sides[i].source,
            request->sides[i].model,
            {.options = request->options, .limits = limits, .work = self.work, .report = mem}};
        side->source.name = describe_text(&self.verdict.out, side->source.name);
    }
    ruling_name_sides(&self.verdict, request);
    file_report *report = ARENA_NEW(mem, file_report, 1);
    check_result *result = ARENA_NEW(mem, check_result, 1);
    result_refinement *held = ARENA_NEW(mem, result_refinement, 1);
    bool ok = report && result && held && compare_tests(&self, request, result);
    if (ok) {
        label(&self, result, held);
        *report = (file_report){mem, result, .result_count = 1};
    }
    arena_destroy(self.work);
    if (ok && !self.verdict.out.failed)
        return report;
    arena_destroy(mem);
    return NULL;
}
