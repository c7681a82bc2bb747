/* Two litmus tests are compared on each term that either observes and both have, or on their final
 * memory if neither observes any. */
#include "common/base/deadline.h"
#include "common/base/time_share.h"
#include "worker/check/litmus_check.h"
#include "worker/refine/litmus_terms.h"
#include "worker/refine/refine.h"
#include "worker/refine/refinement_result.h"
#include "worker/search/axiomatic/sample.h"

#include <assert.h>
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
    refinement_result verdict;
    arena *work;
    LIST(uint32_t) shared[SIDE_COUNT]; /* the places of the terms that both have */
    bool has_moved_pointer;
    bool compares_memory;
} comparison;

static uint32_t find_term(const tested_side *side, const char *name)
{
    uint32_t index = litmus_term_named(&side->test.asked, name);
    return index < side->result.term_count ? index : NO_INDEX;
}

static const char *pointee(const result_term *term)
{
    return term->address_of ? term->address_of : "";
}

static bool keeps_initial_value(const tested_side *side, uint32_t term)
{
    const condition_term *own = &side->test.asked.terms[term];
    if (own->thread != NO_INDEX || own->index == NO_INDEX)
        return own->index == NO_INDEX;
    const program_object *object = program_object_at(&side->test.code, own->index);
    for (size_t i = 0; i < side->result.outcome_count; i++)
        if (side->result.outcomes[i].values[term] !=
            program_initial_value(object, own->index - object->first_location))
            return false;
    return true;
}

/* For a term that the other side lacks. */
static void note_unmatched(comparison *self, size_t side, uint32_t term)
{
    const tested_side *own = &self->sides[side];
    const char *name = own->result.terms[term].name;
    refinement_result *verdict = &self->verdict;
    if (self->compares_memory && keeps_initial_value(own, term))
        return;
    if (side == AFTER && !self->compares_memory)
        explain_warn(&verdict->out, own->result.condition.at,
                     EXPLAIN(&verdict->out, "%s has no %s, so that is not compared",
                             verdict->names[BEFORE], name));
    else
        refinement_doubt(verdict, LIMIT_TERMS,
                         EXPLAIN(&verdict->out,
                                 "%s %s %s, which %s does not have; give both the same "
                                 "registers and locations",
                                 verdict->names[side],
                                 self->compares_memory ? "changes" : "observes", name,
                                 verdict->names[!side]));
}

static bool match_terms(comparison *self)
{
    const check_result *before = &self->sides[BEFORE].result;
    const check_result *after = &self->sides[AFTER].result;
    self->shared[BEFORE].count = self->shared[AFTER].count = 0;
    for (uint32_t i = 0; i < before->term_count; i++) {
        uint32_t other = find_term(&self->sides[AFTER], before->terms[i].name);
        if (other == NO_INDEX) {
            note_unmatched(self, BEFORE, i);
            continue;
        }
        self->has_moved_pointer |=
            strcmp(pointee(&before->terms[i]), pointee(&after->terms[other])) != 0;
        if (!LIST_ADD(self->work, self->shared[BEFORE], i) ||
            !LIST_ADD(self->work, self->shared[AFTER], other))
            return false;
    }
    for (uint32_t i = 0; i < after->term_count; i++)
        if (find_term(&self->sides[BEFORE], after->terms[i].name) == NO_INDEX)
            note_unmatched(self, AFTER, i);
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
    refinement_result *verdict = &self->verdict;
    explainer out = {&after->test.code, after->model->compiled, verdict->out.mem};
    sample found;
    if (!sample_find(
            &out, &(sample_request){&after->space, outcome->values, .limits = after->task.limits},
            &found))
        found.witness = (result_witness){0};
    const char *state = sample_explain_outcome(&out, after->result.terms, outcome->values,
                                               after->result.term_count);
    refinement_add(
        verdict,
        (result_finding){FINDING_NEW_BEHAVIOUR,
                         .message = EXPLAIN(&out, "%s has the outcome %s, and %s does not",
                                            verdict->names[AFTER], state, verdict->names[BEFORE]),
                         .cause = CAUSE_OUTCOME, .count = outcome->executions,
                         .witness = found.witness});
    verdict->out.failed |= out.failed;
}

/* Outcomes that settle the condition are reported first, since they are what the test asks
 * about. */
static bool compare_outcomes(comparison *self)
{
    const check_result *after = &self->sides[AFTER].result;
    assert(result_is_complete(&self->sides[BEFORE].result));
    assert(self->shared[BEFORE].count == self->shared[AFTER].count);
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
        explain_warn(&self->verdict.out, (source_pos){after->file, 0, 0},
                     EXPLAIN(&self->verdict.out, "%zu further outcomes are new",
                             count - MOST_OUTCOMES_SHOWN));
    return values != NULL;
}

static void compare_results(comparison *self)
{
    const check_result *before = &self->sides[BEFORE].result;
    const check_result *after = &self->sides[AFTER].result;
    refinement_result *verdict = &self->verdict;
    refinement_heed_limit(verdict, AFTER, after);
    if (!result_is_complete(before))
        return;
    refinement_compare_faults(verdict, before, after);
    if (!refinement_first_fault(before) && (!match_terms(self) || !compare_outcomes(self)))
        refinement_doubt(verdict, LIMIT_MEMORY,
                         "the outcomes do not fit in memory; raise --memory");
}

/* Whether each term of `wanted` is among the first `count` of `asked`. */
static bool has_terms(const final_condition *asked, size_t count, const final_condition *wanted)
{
    for (size_t i = 0; i < wanted->term_count; i++)
        if (litmus_term_named(asked, wanted->terms[i].shown_as.name) >= count)
            return false;
    return true;
}

/* The second test's own filter must hide nothing that the first one's lets through. */
static bool compare_under_first_filter(comparison *self)
{
    const final_condition *first = &self->sides[BEFORE].test.asked;
    tested_side *after = &self->sides[AFTER];
    final_condition *asked = &after->test.asked;
    if (!asked->filter)
        return true;
    if (first->filter && !has_terms(asked, asked->term_count, first)) {
        refinement_doubt(
            &self->verdict, LIMIT_TERMS,
            "the two filters cannot be compared; give both tests the same registers and "
            "locations");
        return true;
    }
    asked->filter = first->filter ? litmus_move_filter(first, asked, self->verdict.out.mem) : NULL;
    after->result = (check_result){.file = after->source.name};
    if ((first->filter && !asked->filter) ||
        !litmus_check_under(after->task, after->model, after->task.limits.deadline, &after->result))
        return false;
    if (after->result.status != STATUS_ERROR)
        compare_results(self);
    return true;
}

static void state_what_is_compared(comparison *self)
{
    const litmus_test *test = &self->sides[AFTER].test;
    refinement_result *verdict = &self->verdict;
    final_condition all;
    if (!litmus_observe_memory(&all, test, verdict->out.mem))
        verdict->out.failed = true;
    else if (self->compares_memory)
        explain_assume(&verdict->out,
                       "neither test observes anything, so final memory is compared");
    else if (all.term_count > test->asked.term_count)
        explain_assume(&verdict->out, EXPLAIN(&verdict->out,
                                              "the final value of a location that neither test "
                                              "observes, such as %s, does not matter",
                                              all.terms[test->asked.term_count].shown_as.name));
}

static bool decide(comparison *self, check_result *result)
{
    const check_result *before = &self->sides[BEFORE].result;
    const check_result *after = &self->sides[AFTER].result;
    refinement_result *verdict = &self->verdict;
    explain_take_notes(&verdict->out, before);
    explain_take_notes(&verdict->out, after);
    state_what_is_compared(self);
    if (refinement_admits(verdict, before)) {
        refinement_heed_limit(verdict, BEFORE, before);
        compare_results(self);
        if (!verdict->has_new_behaviour && result_is_complete(before) &&
            !compare_under_first_filter(self))
            return false;
    }
    *result = *after;
    return after->status == STATUS_ERROR || refinement_close(verdict, result);
}

static bool read_side(tested_side *side, const refine_request *request,
                      const final_condition *wanted, error_info *err)
{
    bool is_read = litmus_check_read(&side->task, &side->source, wanted, &side->test, err);
    if (request->dialect_models)
        side->model = &request->dialect_models[side->test.dialect];
    if (is_read && !side->model->compiled)
        *err = side->model->mistake;
    return is_read && side->model->compiled;
}

/* The terms of both outcomes, and those of the first filter, which the second test may need. */
static bool gather_terms(comparison *self, final_condition *wanted)
{
    LIST(condition_term) terms = {0};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        final_condition own = self->sides[side].test.asked;
        if (self->compares_memory &&
            !litmus_observe_memory(&own, &self->sides[side].test, self->work))
            return false;
        for (size_t i = 0; i < (side == BEFORE ? own.term_count : own.shown_count); i++)
            if (!LIST_ADD(self->work, terms, own.terms[i]))
                return false;
    }
    *wanted = (final_condition){terms.items, terms.count, terms.count};
    return true;
}

/* A test may be read twice, since only the other tells what else to observe in it. */
static bool read_sides(comparison *self, const refine_request *request, error_info *err)
{
    tested_side *sides = self->sides;
    final_condition wanted;
    if (!read_side(&sides[BEFORE], request, NULL, err) ||
        !read_side(&sides[AFTER], request, NULL, err))
        return false;
    self->compares_memory = !litmus_observes_something(&sides[BEFORE].test) &&
                            !litmus_observes_something(&sides[AFTER].test);
    if (!gather_terms(self, &wanted))
        return error_no_memory(err);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        if (!has_terms(&sides[i].test.asked, sides[i].test.asked.shown_count, &wanted) &&
            !read_side(&sides[i], request, &wanted, err))
            return false;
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
    return decide(self, result);
}

static void label(comparison *self, check_result *result, result_refinement *summary)
{
    const tested_side *after = &self->sides[AFTER];
    *summary =
        (result_refinement){self->sides[BEFORE].source.name, self->sides[BEFORE].model->name};
    result->refinement = summary;
    result->file = after->source.name;
    result->name = after->test.title ? explain_text(&self->verdict.out, after->test.title) : NULL;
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
        side->source.name = explain_text(&self.verdict.out, side->source.name);
    }
    refinement_name_sides(&self.verdict, request);
    file_report *report = file_report_create(mem, 1, 1);
    result_refinement *summary = ARENA_NEW(mem, result_refinement, 1);
    bool ok = report && summary && compare_tests(&self, request, report->results);
    if (ok)
        label(&self, report->results, summary);
    arena_destroy(self.work);
    if (ok && !self.verdict.out.failed)
        return report;
    arena_destroy(mem);
    return NULL;
}
