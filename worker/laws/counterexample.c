#include "worker/laws/counterexample.h"

#include "worker/search/axiomatic/sample.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    explainer *out;
    const counterexample_search_plan *plan;
    allowed_outcomes tool;
    const char *title;
    breach found;
} dossier;

/* Of a model, as much of its name as any file system and any litmus tool takes. */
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
static source_text write_test(dossier *self, const small_test *form, size_t number)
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

static const char *describe_breach(dossier *self, const specimen *subject, const sample *shown)
{
    explainer *out = self->out;
    const breach *found = &self->found;
    const char *const *models = self->plan->models.names;
    const final_condition *asked = &subject->test.asked;
    result_term terms[OUTCOME_TERMS];
    for (size_t i = 0; i < asked->shown_count; i++)
        terms[i] = asked->terms[i].shown_as;
    const char *what =
        found->kind == SHOWS_RACE ? "a data race"
        : found->kind == SHOWS_FLAG
            ? EXPLAIN(out, "the flag %s", shown->flag->name)
            : EXPLAIN(out, "the outcome %s",
                      sample_describe_outcome(out, terms, shown->outcome, asked->shown_count));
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

static bool take_sample(dossier *self, const small_test *form, const source_text *text,
                        result_finding *finding)
{
    breach *found = &self->found;
    const cat_model *const *models = self->plan->models.compiled;
    const specimen *subject = allowed_outcomes_read(&self->tool, form, text);
    if (!subject)
        return false;
    int64_t values[OUTCOME_TERMS];
    specimen_unpack(subject, found->outcome, values);
    sample_request request = {&subject->space, found->kind == SHOWS_OUTCOME ? values : NULL,
                              found->kind == SHOWS_RACE, models[found->lacks], self->tool.limits};
    self->out->code = &subject->test.code;
    self->out->model = models[found->has];
    sample shown;
    if (!sample_find(self->out, &request, &shown) || !shown.outcome)
        return false;
    found->outcome = specimen_pack(subject, shown.outcome);
    *finding = (result_finding){FINDING_BROKEN_LAW,
                                .message = describe_breach(self, subject, &shown),
                                .count = 1,
                                .accesses = {shown.accesses[0], shown.accesses[1]},
                                .access_count = shown.access_count,
                                .witness = shown.witness};
    return true;
}

/* The condition is on a test's last line, so it can be filled in once the witness is known. */
static bool gather(dossier *self, law_id law, small_test form, result_finding *finding,
                   result_law *told)
{
    breach *found = &self->found;
    if (law_try(law, &(hearing){&self->tool, &self->plan->models, &form}, found) != LAW_BROKEN)
        return false;
    const small_test *shown = found->is_in_related ? &found->related[0] : &form;
    source_text text = write_test(self, shown, found->is_in_related);
    const char **related = explain_array(self->out, found->related_count, sizeof *related);
    if (!related || !take_sample(self, shown, &text, finding))
        return false;
    small_test_ask_for(&form, found->outcome);
    told->counterexample = write_test(self, &form, 0).text;
    told->related = related;
    for (size_t i = 0; i < found->related_count; i++) {
        small_test_ask_for(&found->related[i], found->outcome);
        related[told->related_count++] = write_test(self, &found->related[i], i + 1).text;
    }
    return true;
}

void counterexample_write(explainer *out, const counterexample_search_plan *plan, law_id law,
                          const small_test *form, check_result *result, result_law *told)
{
    /* This is one small program, and what was found must be told even once a limit is spent. */
    memory_budget unlimited = {.limit = SIZE_MAX};
    dossier self = {out, plan, {plan->options, {INFINITY, &unlimited, NULL}, arena_create(NULL)}};
    self.title = EXPLAIN(out, "%s.%s", short_name(out, result->model), law_name(law));
    if (told->against)
        self.title = EXPLAIN(out, "%s.%s", self.title, short_name(out, told->against));
    result_finding *finding = explain_array(out, 1, sizeof *finding);
    out->failed |= !self.tool.mem || !finding || !gather(&self, law, *form, finding, told);
    result->findings = finding;
    result->finding_count = 1;
    arena_destroy(self.tool.mem);
    bytes_free(&self.tool.text);
}
