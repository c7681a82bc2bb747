/* Reports a program that breaks a law. */
#include "worker/laws/counterexample_search.h"
#include "worker/search/axiomatic/sample.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    explainer *out;
    const counterexample_search_plan *plan;
    allowed_outcomes finder;
    const char *title;
    violation found;
} reporter;

/* A model's name, reduced to characters that any file system and any litmus tool accepts. */
static const char *short_name(explainer *out, const char *model)
{
    char *name = (char *)EXPLAIN(out, "%.60s", basename(model));
    if (source_has_extension(name, ".cat"))
        name[strlen(name) - strlen(".cat")] = '\0';
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    return name;
}

/* `number` is 0 for the counterexample itself. */
static source_text write_test(reporter *self, const small_test *form, size_t number)
{
    const char *title = number == 0 ? self->title
                        : self->found.related_count == 1
                            ? EXPLAIN(self->out, "%s.rewritten", self->title)
                            : EXPLAIN(self->out, "%s.rewritten-%zu", self->title, number);
    byte_buffer text = {0};
    small_test_write(&text, form, title, NULL);
    bytes_add(&text, "", 1);
    self->out->failed |= text.failed;
    const char *kept = explain_text(self->out, text.failed ? "" : text.data);
    bytes_free(&text);
    return (source_text){EXPLAIN(self->out, "%s.litmus", title), kept, strlen(kept)};
}

static const char *explain_violation(reporter *self, const parsed_test *parsed, const sample *shown)
{
    explainer *out = self->out;
    const violation *found = &self->found;
    const char *const *models = self->plan->models.names;
    const final_condition *asked = &parsed->test.asked;
    result_term terms[OUTCOME_TERMS];
    for (size_t i = 0; i < asked->shown_count; i++)
        terms[i] = asked->terms[i].shown_as;
    const char *what =
        found->kind == SHOWS_RACE ? "a data race"
        : found->kind == SHOWS_FLAG
            ? EXPLAIN(out, "the flag %s", shown->flag->name)
            : EXPLAIN(out, "the outcome %s",
                      sample_explain_outcome(out, terms, shown->outcome, asked->shown_count));
    if (found->has == found->lacks)
        return EXPLAIN(out,
                       found->is_in_related
                           ? "under %s the rewritten test has %s, and the original does not"
                           : "under %s the test has %s, and no rewriting of it does",
                       models[found->has], what);
    if (found->kind == SHOWS_OUTCOME && shown->broken_axioms)
        return EXPLAIN(out, "%s allows %s, and %s forbids it by %s", models[found->has], what,
                       models[found->lacks], shown->broken_axioms);
    return EXPLAIN(out, "the test has %s under %s, and not under %s", what, models[found->has],
                   models[found->lacks]);
}

static bool take_sample(reporter *self, const small_test *form, const source_text *text,
                        result_finding *finding)
{
    violation *found = &self->found;
    const cat_model *const *models = self->plan->models.compiled;
    const parsed_test *parsed = allowed_outcomes_read(&self->finder, form, text);
    if (!parsed)
        return false;
    int64_t values[OUTCOME_TERMS];
    parsed_test_unpack(parsed, found->outcome, values);
    sample_request request = {&parsed->space, found->kind == SHOWS_OUTCOME ? values : NULL,
                              found->kind == SHOWS_RACE, models[found->lacks], self->finder.limits};
    self->out->code = &parsed->test.code;
    self->out->model = models[found->has];
    sample shown;
    if (!sample_find(self->out, &request, &shown) || !shown.outcome)
        return false;
    found->outcome = parsed_test_pack(parsed, shown.outcome);
    *finding = (result_finding){FINDING_BROKEN_LAW,
                                .message = explain_violation(self, parsed, &shown),
                                .count = 1,
                                .accesses = {shown.accesses[0], shown.accesses[1]},
                                .access_count = shown.access_count,
                                .witness = shown.witness};
    return true;
}

/* The condition is on a test's last line, so it can be filled in once the witness is known. */
static bool gather(reporter *self, law_id law, small_test form, result_finding *finding,
                   result_law *summary)
{
    violation *found = &self->found;
    if (law_try(law, &(law_case){&self->finder, &self->plan->models, &form}, found) != LAW_BROKEN)
        return false;
    const small_test *shown = found->is_in_related ? &found->related[0] : &form;
    source_text text = write_test(self, shown, found->is_in_related);
    const char **related = explain_array(self->out, found->related_count, sizeof *related);
    if (!related || !take_sample(self, shown, &text, finding))
        return false;
    small_test_ask_for(&form, found->outcome);
    summary->counterexample = write_test(self, &form, 0).text;
    summary->related = related;
    for (size_t i = 0; i < found->related_count; i++) {
        small_test_ask_for(&found->related[i], found->outcome);
        related[summary->related_count++] = write_test(self, &found->related[i], i + 1).text;
    }
    return true;
}

void counterexample_write(explainer *out, const counterexample_search_plan *plan, law_id law,
                          const small_test *form, check_result *result, result_law *summary)
{
    /* No limit applies: the program is small, and must be reported even after a limit is
     * reached. */
    memory_budget unlimited = {.limit = SIZE_MAX};
    reporter self = {out, plan, {plan->options, {INFINITY, &unlimited, NULL}, arena_create(NULL)}};
    self.title = EXPLAIN(out, "%s.%s", short_name(out, result->model), law_name(law));
    if (summary->against)
        self.title = EXPLAIN(out, "%s.%s", self.title, short_name(out, summary->against));
    result_finding *finding = explain_array(out, 1, sizeof *finding);
    out->failed |= !self.finder.mem || !finding || !gather(&self, law, *form, finding, summary);
    result->findings = finding;
    result->finding_count = 1;
    out->code = NULL; /* it was in the finder's memory */
    arena_destroy(self.finder.mem);
    bytes_free(&self.finder.text);
}
