#include "worker/search/axiomatic/sample.h"

#include "worker/search/axiomatic/explain.h"

#include <math.h>
#include <string.h>

typedef struct {
    explainer *out;
    const sample_request *request;
    sample *found;
    bool is_found;

    int64_t *terms;
} sampler;

static void *create(void *context, arena *mem)
{
    sampler *self = context;
    self->terms = ARENA_NEW(mem, int64_t, self->request->space->asked->term_count);
    return self->terms ? self : NULL;
}

static bool is_wanted(sampler *self, const execution *found)
{
    const sample_request *request = self->request;
    const final_condition *asked = request->space->asked;
    if (found->shape->finishes)
        execution_observe(found, self->terms);
    if (request->outcome)
        return found->shape->finishes &&
               memcmp(self->terms, request->outcome, asked->shown_count * sizeof(int64_t)) == 0 &&
               (!asked->filter || final_condition_satisfied(asked->filter, self->terms));
    const cat_model *model = self->out->model;
    for (size_t i = 0; i < model->flags.count; i++) {
        const cat_check *flag = &model->flags.items[i];
        if (flag->is_race == request->needs_race && consistency_objects(found->verdicts, flag)) {
            self->found->flag = flag;
            return true;
        }
    }
    return false;
}

static bool find_race(const sampler *self, const execution *found, uint32_t *pair)
{
    const cat_check *flag = self->found->flag;
    if (!flag || !flag->is_race || self->out->model->nodes.items[flag->node].is_set)
        return false;
    matrix_shape shape = found->shape->graph.shape;
    const word *races = consistency_value(found->verdicts, flag->node);
    for (pair[0] = 0; races && pair[0] < shape.events; pair[0]++)
        if ((pair[1] = set_next(shape, races + matrix_row(shape, pair[0]), 0)) < shape.events)
            return true;
    return false;
}

static bool visit(void *state, const execution *found, error_info *err)
{
    sampler *self = state;
    if (!is_wanted(self, found))
        return true;
    sample *kept = self->found;
    uint32_t pair[2];
    bool has_race = find_race(self, found, pair);
    kept->witness = axiomatic_explain_witness(self->out, found, has_race ? pair : NULL);
    for (; has_race && kept->access_count < 2; kept->access_count++)
        kept->accesses[kept->access_count] =
            axiomatic_explain_event(self->out, found, pair[kept->access_count]);
    if (found->shape->finishes)
        kept->outcome = arena_copy(self->out->mem, self->terms,
                                   self->request->space->asked->shown_count, sizeof(int64_t));
    const cat_model *other = self->request->other;
    for (size_t i = 0; other && i < other->axioms.count; i++)
        if (consistency_objects(found->second_verdicts, &other->axioms.items[i]))
            kept->broken_axioms =
                explain_list(self->out, kept->broken_axioms, " and ", other->axioms.items[i].name);
    self->is_found = true;
    return error_set(err, ERROR_SYSTEM, NO_POS, "one execution is enough");
}

/* One thread searches, so the first execution is always the same one. */
bool sample_find(explainer *out, const sample_request *request, sample *found)
{
    *found = (sample){0};
    sampler self = {out, request, found};
    execution_visitor visitor = {&self, create, visit, request->other};
    search_limits alone = {request->limits.deadline, request->limits.budget, NULL};
    search *run = search_create(request->space, out->model, &visitor, &alone);
    error_info stopped;
    if (run)
        search_run(run, &stopped);
    search_destroy(run);
    return self.is_found && !out->failed;
}

const char *sample_explain_outcome(explainer *out, const result_term *terms, const int64_t *values,
                                   size_t count)
{
    const char *text = count ? "" : "with nothing to observe";
    for (size_t i = 0; i < count; i++)
        text = EXPLAIN(out, "%s%s%s = %s", text, i ? ", " : "", terms[i].name,
                       terms[i].address_of ? terms[i].address_of
                                           : numeral_spell(terms[i].format, values[i]).text);
    return text;
}
