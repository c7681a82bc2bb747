/* Joins the trials' outcomes. The condition is settled only if they agree on it. */
#include "worker/check/combine.h"

#include "worker/search/axiomatic/outcomes.h"

static bool same_outcomes(const check_result *a, const check_result *b)
{
    for (size_t i = 0; i < a->outcome_count && i < b->outcome_count; i++)
        if (outcomes_compare(a->outcomes[i].values, b->outcomes[i].values, a->term_count) != 0)
            return false;
    return a->outcome_count == b->outcome_count;
}

void combine_outcomes(combiner *self)
{
    check_result *result = self->result;
    if (self->done->tried_count == 1 && self->trials.count == 1)
        return;
    LIST(result_outcome) all = {0};
    const check_result *likeliest = &self->trials.items[0]->result;
    result->executions = result->unfinished = 0;
    result->condition = likeliest->condition;
    result->condition.positive = result->condition.negative = 0;
    result->terms = likeliest->terms;
    result->term_count = likeliest->term_count;
    for (size_t t = 0; t < self->trials.count; t++) {
        const check_result *each = &self->trials.items[t]->result;
        if (self->trials.items[t]->choice.inputs == FILL_MATCHING)
            likeliest = each;
        result->executions += each->executions;
        result->unfinished += each->unfinished;
        if (each->executions == 0 || each->term_count != result->term_count)
            continue;
        result->condition.positive += each->condition.positive;
        result->condition.negative += each->condition.negative;
        if (each->condition.holds != result->condition.holds) {
            result->condition.holds = ANSWER_UNKNOWN;
            self->outcomes_vary = true;
        }
        self->outcomes_vary |= !same_outcomes(likeliest, each);
        for (size_t i = 0; i < each->outcome_count; i++)
            self->out.failed |= !LIST_ADD(self->out.mem, all, each->outcomes[i]);
    }
    const result_condition *asked = &result->condition;
    if (self->done->job->bound->allows_any_input &&
        (asked->quantifier == QUANTIFIER_FORALL ? asked->negative : asked->positive) > 0)
        result->condition.holds = asked->quantifier == QUANTIFIER_EXISTS ? ANSWER_YES : ANSWER_NO;
    self->outcomes_vary &= result->condition.text != NULL;
    outcomes_unite(result, all.items, all.count, result->term_count);
}
