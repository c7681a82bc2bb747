/* Finds an outcome that only the second version has, and words it. */
#include "worker/interp/machine.h"
#include "worker/refine/kernel_pair_parts.h"

#include <assert.h>

enum { MOST_ELEMENTS_SHOWN = 4 };

static void normalize(const pair_run *self, size_t side, size_t outcome, int64_t *values)
{
    const check_result *result = &self->results[side];
    assert(result->term_count == self->launches[BEFORE].asked.shown_count);
    for (size_t i = 0; i < result->term_count; i++)
        values[i] = paired_launch_value(&self->launches[side], self->bounds[side], i,
                                        result->outcomes[outcome].values[i]);
}

const result_outcome *pair_run_find_new_outcome(pair_run *self)
{
    /* An outcome is new only if the first version's list is whole. */
    assert(result_is_complete(&self->results[BEFORE]));
    const check_result *after = &self->results[AFTER];
    size_t size = self->launches[BEFORE].asked.shown_count * sizeof(int64_t);
    int64_t *values = arena_alloc(self->mem, size + 1, 1);
    index_map known = {0};
    for (size_t i = 0; pair_run_has_memory(self, values) && i < self->results[BEFORE].outcome_count;
         i++) {
        normalize(self, BEFORE, i, values);
        pair_run_has_memory(self, index_map_add(&known, self->mem, values, size) != NO_INDEX);
    }
    for (size_t i = 0; values && !self->has_failed && i < after->outcome_count; i++) {
        normalize(self, AFTER, i, values);
        if (index_map_find(&known, values, size) == NO_INDEX)
            return &after->outcomes[i];
    }
    return NULL;
}

static bool term_differs(const pair_run *self, const int64_t *before, const int64_t *after,
                         size_t term)
{
    return paired_launch_value(&self->launches[BEFORE], self->bounds[BEFORE], term, before[term]) !=
           paired_launch_value(&self->launches[AFTER], self->bounds[AFTER], term, after[term]);
}

/* The first version's outcome that differs in the fewest terms, and their number; or NULL. */
static const int64_t *nearest_outcome(const pair_run *self, const int64_t *values, size_t *fewest)
{
    const check_result *before = &self->results[BEFORE];
    const int64_t *nearest = NULL;
    for (size_t i = 0; i < before->outcome_count; i++) {
        size_t count = 0;
        for (size_t term = 0; term < before->term_count; term++)
            count += term_differs(self, before->outcomes[i].values, values, term);
        if (!nearest || count < *fewest) {
            nearest = before->outcomes[i].values;
            *fewest = count;
        }
    }
    return nearest;
}

static bool is_near(const pair_run *self, const int64_t *before, const int64_t *after,
                    term_tolerance *tolerates)
{
    const launch *whole = &self->launches[BEFORE];
    for (size_t i = 0; i < whole->asked.shown_count; i++)
        if (term_differs(self, before, after, i) &&
            !tolerates(whole, &whole->asked.terms[i], before[i], after[i]))
            return false;
    return true;
}

bool pair_run_differs_only_by(const pair_run *self, term_tolerance *tolerates)
{
    const check_result *before = &self->results[BEFORE];
    const check_result *after = &self->results[AFTER];
    for (size_t i = 0; i < after->outcome_count; i++) {
        size_t k = 0;
        while (k < before->outcome_count &&
               !is_near(self, before->outcomes[k].values, after->outcomes[i].values, tolerates))
            k++;
        if (k == before->outcome_count)
            return false;
    }
    return true;
}

static void add_witness(pair_run *self, const int64_t *values, size_t term, result_finding *finding)
{
    const kernel_case *job = &self->rules->cases[AFTER];
    /* The fast search may need long to find a witness, and the finding is valid without one. */
    pair_run limited = *self;
    if (!job->is_general && !limited.steps.left)
        limited.steps = trial_steps_per_guess(self->bounds[BEFORE]);
    launch shown = self->launches[AFTER];
    shown.exhibited = values;
    shown.exhibited_term = term;
    check_result result;
    const result_finding *found = pair_run_search(&limited, job, &shown, &result)
                                      ? result_find_kind(&result, FINDING_NEW_BEHAVIOUR)
                                      : NULL;
    self->has_failed = limited.has_failed;
    if (!found)
        return;
    finding->witness = found->witness;
    finding->accesses[0] = found->accesses[0];
    finding->access_count = found->access_count;
}

void pair_run_report_outcome(pair_run *self, const result_outcome *outcome)
{
    explainer *out = &self->verdict->out;
    const char *const *names = self->verdict->names;
    const launch *whole = &self->launches[BEFORE];
    result_finding finding = {FINDING_NEW_BEHAVIOUR, .cause = CAUSE_OUTCOME,
                              .count = outcome->executions};
    size_t count = 0;
    const int64_t *nearest = nearest_outcome(self, outcome->values, &count);
    const char *states[SIDE_COUNT] = {"", ""};
    for (size_t i = 0, shown = 0; nearest && shown < count && shown < MOST_ELEMENTS_SHOWN; i++) {
        if (!term_differs(self, nearest, outcome->values, i))
            continue;
        const condition_term *term = &whole->asked.terms[i];
        const program_object *object = &whole->code.objects.items[term->index];
        const char *element =
            explain_checked(out, launch_element_name(object, (int64_t)term->offset,
                                                     program_type_size(term->type), out->mem));
        for (size_t side = 0; side < SIDE_COUNT; side++)
            states[side] = EXPLAIN(out, "%s%s%s = %s", states[side], shown ? ", " : "", element,
                                   numeral_spell(term->shown_as.format,
                                                 side == AFTER ? outcome->values[i] : nearest[i])
                                       .text);
        if (shown++ > 0)
            continue;
        finding.location = explain_text(out, object->name);
        finding.element = explain_text(out, element);
        if (self->rules->wants_witness)
            add_witness(self, outcome->values, i, &finding);
    }
    if (count > MOST_ELEMENTS_SHOWN)
        states[AFTER] = EXPLAIN(out, "%s and %zu other changed elements", states[AFTER],
                                count - MOST_ELEMENTS_SHOWN);
    if (!nearest)
        finding.message = EXPLAIN(out, "%s can finish, and %s cannot", names[AFTER], names[BEFORE]);
    else
        finding.message = EXPLAIN(
            out, "%s can end with %s, where %s %s %s", names[AFTER], states[AFTER], names[BEFORE],
            self->results[BEFORE].outcome_count == 1 ? "ends with" : "comes nearest with",
            states[BEFORE]);
    refinement_add(self->verdict, finding);
}
