#include "worker/search/axiomatic/outcomes.h"

#include "worker/search/axiomatic/accumulator.h"

#include <stdlib.h>

void outcomes_report_final_condition(explainer *out, const final_condition *asked,
                                     check_result *result)
{
    result->condition = (result_condition){asked->quantifier,
                                           asked->text ? explain_text(out, asked->text) : NULL,
                                           asked->at,
                                           ANSWER_UNKNOWN,
                                           0,
                                           0};
    result_term *terms = explain_array(out, asked->shown_count, sizeof *terms);
    result->terms = terms;
    for (size_t i = 0; terms && i < asked->shown_count; i++) {
        result_term term = asked->terms[i].shown_as;
        term.name = explain_text(out, term.name);
        if (term.address_of)
            term.address_of = explain_text(out, term.address_of);
        terms[result->term_count++] = term;
    }
}

int outcomes_compare(const int64_t *a, const int64_t *b, size_t term_count)
{
    for (size_t i = 0; i < term_count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_outcomes(const void *left, const void *right, void *term_count)
{
    return outcomes_compare(((const result_outcome *)left)->values,
                            ((const result_outcome *)right)->values, *(size_t *)term_count);
}

void outcomes_unite(check_result *result, result_outcome *outcomes, size_t count, size_t width)
{
    if (count > 0)
        qsort_r(outcomes, count, sizeof *outcomes, compare_outcomes, &width);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct > 0 && compare_outcomes(&outcomes[distinct - 1], &outcomes[i], &width) == 0)
            outcomes[distinct - 1].executions += outcomes[i].executions;
        else
            outcomes[distinct++] = outcomes[i];
    }
    result->outcomes = outcomes;
    result->outcome_count = distinct;
}

static void settle_condition(result_condition *condition, bool has_all)
{
    uint64_t decisive =
        condition->quantifier == QUANTIFIER_FORALL ? condition->negative : condition->positive;
    bool holds = (decisive > 0) == (condition->quantifier == QUANTIFIER_EXISTS);
    if (decisive > 0 || has_all)
        condition->holds = holds ? ANSWER_YES : ANSWER_NO;
}

void outcomes_report(explainer *out, const search *done, bool has_all, check_result *result)
{
    const accumulator *each = search_visitor_state(done, 0);
    const final_condition *asked = each->plan->space->asked;
    size_t count = 0;
    for (size_t i = 0; (each = search_visitor_state(done, i)); i++)
        count += each->outcomes.keys.count;
    result_outcome *outcomes = explain_array(out, count, sizeof *outcomes);
    if (!outcomes)
        return;
    result_outcome *next = outcomes;
    for (size_t i = 0; (each = search_visitor_state(done, i)); i++)
        for (size_t o = 0; o < each->outcomes.keys.count; o++)
            *next++ = (result_outcome){each->outcomes.keys.items[o].bytes,
                                       each->outcome_counts.items[o], false};
    outcomes_settle(out, asked, outcomes, count, has_all, result);
}

void outcomes_settle(explainer *out, const final_condition *asked, result_outcome *outcomes,
                     size_t count, bool has_all, check_result *result)
{
    size_t width = asked->shown_count;
    outcomes_unite(result, outcomes, count, width);
    for (result_outcome *outcome = outcomes; outcome < outcomes + result->outcome_count;
         outcome++) {
        outcome->satisfies = final_condition_satisfied(asked->claim, outcome->values);
        *(outcome->satisfies ? &result->condition.positive : &result->condition.negative) +=
            outcome->executions;
        outcome->values = arena_copy(out->mem, outcome->values, width, sizeof *outcome->values);
        out->failed |= !outcome->values;
    }
    settle_condition(&result->condition, has_all);
}
