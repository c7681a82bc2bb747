/* To name the axioms, the side that has an outcome is searched again, and each of its executions
 * with that outcome is put before the other model. */
#include "worker/search/axiomatic/diff.h"

#include "worker/search/axiomatic/explain.h"
#include "worker/search/axiomatic/outcomes.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { MOST_DRAWN_EVENTS = 256 };

typedef struct {
    const search_space *space;
    const cat_model *other;
    index_map outcomes; /* numbered as in the side's `only` */
    uint32_t *drawn; /* for each of those, its number from 1 among those that get a cycle, or 0 */
    uint32_t drawn_count;
} blame_plan;

typedef struct {
    const blame_plan *plan;

    int64_t *terms;
    bool *broken;        /* for each outcome, for each axiom */
    execution_key *keys; /* by `drawn`, the least of each outcome; the first stays empty */
    arena *mem;
} blame;

static void *create(void *context, arena *mem)
{
    const blame_plan *plan = context;
    blame *self = ARENA_NEW(mem, blame, 1);
    if (!self)
        return NULL;
    *self = (blame){plan,

                    ARENA_NEW(mem, int64_t, plan->space->asked->term_count),
                    arena_alloc(mem, plan->outcomes.keys.count, plan->other->axioms.count),
                    ARENA_NEW(mem, execution_key, plan->drawn_count + 1), mem};
    return self->terms && self->broken && self->keys ? self : NULL;
}

static bool visit(void *state, const execution *found, error_info *err)
{
    blame *self = state;
    const final_condition *asked = self->plan->space->asked;
    if (!found->shape->finishes)
        return true;
    execution_observe(found, self->terms);
    uint32_t index = index_map_find(&self->plan->outcomes, self->terms,
                                    asked->shown_count * sizeof *self->terms);
    if (index == NO_INDEX ||
        (asked->filter && !final_condition_satisfied(asked->filter, self->terms)))
        return true;
    const cat_model *other = self->plan->other;
    bool *broken = self->broken + index * other->axioms.count;
    for (size_t i = 0; i < other->axioms.count; i++)
        broken[i] =
            broken[i] || consistency_objects(found->second_verdicts, &other->axioms.items[i]);
    uint32_t drawn = self->plan->drawn[index];
    execution_key *kept = &self->keys[drawn];
    if (!drawn || (kept->choices && execution_compare_keys(*kept, found->key) <= 0))
        return true;
    *kept = execution_copy_key(found, self->mem);
    return kept->choices || error_no_memory(err);
}

static bool name_axioms(const search *done, const cat_model *other, size_t index,
                        diff_outcome *outcome, arena *mem)
{
    const char **names = ARENA_NEW(mem, const char *, other->axioms.count);
    outcome->forbidden_by = names;
    for (size_t i = 0; names && i < other->axioms.count; i++) {
        bool is_new = false;
        const blame *each = NULL;
        for (size_t thread = 0; (each = search_visitor_state(done, thread)); thread++)
            is_new |= each->broken[index * other->axioms.count + i];
        for (size_t named = 0; named < outcome->axiom_count; named++)
            is_new &= strcmp(names[named], other->axioms.items[i].name) != 0;
        if (is_new)
            names[outcome->axiom_count++] = other->axioms.items[i].name;
    }
    return names != NULL;
}

/* Outcomes that settle the condition are the ones that people ask about. */
static void choose_drawn(blame_plan *plan, const diff_side *side, uint32_t most)
{
    bool settles = side->result->condition.quantifier != QUANTIFIER_FORALL;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < side->only_count && plan->drawn_count < most; i++)
            if ((side->only[i].outcome->satisfies == settles) == (pass == 0))
                plan->drawn[i] = ++plan->drawn_count;
}

static bool draw_cycle(const verdict_task *task, search *done, const cat_model *model,
                       const cat_model *other, execution_key key, diff_cycle *cycle)
{

    const execution *found = search_replay(done, key);
    const candidate *graph = &found->shape->graph;
    if (graph->shape.events > MOST_DRAWN_EVENTS)
        return false;
    explainer out = {task->space->code, model, task->report};
    cycle->witness = axiomatic_explain_witness(&out, found, NULL);

    return !out.failed &&
           cycle_explain(cycle, other, found->second_verdicts, graph->shape, task->report);
}

bool diff_blame_axioms(const verdict_task *task, const cat_model *model, const cat_model *other,
                       check_diff *diff, uint32_t side)
{
    diff_outcome *only = (diff_outcome *)diff->sides[side].only;
    size_t count = diff->sides[side].only_count;
    blame_plan plan = {task->space, other, .drawn = ARENA_NEW(task->work, uint32_t, count)};
    size_t size = task->space->asked->shown_count * sizeof(int64_t);
    for (size_t i = 0; i < count; i++)
        if (!plan.drawn ||
            index_map_add(&plan.outcomes, task->work, only[i].outcome->values, size) == NO_INDEX)
            return true;
    choose_drawn(&plan, &diff->sides[side], task->options->cycles);
    execution_visitor visitor = {&plan, create, visit, other};
    search *run = search_create(task->space, model, &visitor, &task->limits);
    error_info cut;
    bool is_whole = run && search_run(run, &cut);
    bool ok = true;
    for (uint32_t i = 0; run && ok && i < count; i++) {
        ok = name_axioms(run, other, i, &only[i], task->report);
        example least = {0};
        const blame *each = NULL;
        for (size_t t = 0; is_whole && (each = search_visitor_state(run, t)); t++)
            example_merge(&least, &(example){each->keys[plan.drawn[i]]});
        diff_cycle cycle = {side, i};
        if (ok && least.key.choices && draw_cycle(task, run, model, other, least.key, &cycle))
            ok = LIST_ADD(task->report, diff->cycles, cycle);
    }
    search_destroy(run);
    return ok;
}

static bool find_only(check_diff *diff, size_t side, arena *report)
{
    const check_result *mine = diff->sides[side].result;
    const check_result *theirs = diff->sides[!side].result;
    assert(mine->term_count == theirs->term_count);
    LIST(diff_outcome) only = {0};
    size_t next = 0;
    for (size_t i = 0; i < mine->outcome_count; i++) {
        assert(i == 0 || outcomes_compare(mine->outcomes[i - 1].values, mine->outcomes[i].values,
                                          mine->term_count) < 0);
        int order = 1;
        while (next < theirs->outcome_count &&
               (order = outcomes_compare(theirs->outcomes[next].values, mine->outcomes[i].values,
                                         mine->term_count)) < 0)
            next++;
        if (order != 0 && !LIST_ADD(report, only, (diff_outcome){.outcome = &mine->outcomes[i]}))
            return false;
    }
    diff->sides[side].only = only.items;
    diff->sides[side].only_count = only.count;
    diff->sides[side].terms = mine->terms;
    diff->sides[side].term_count = mine->term_count;
    return true;
}

bool diff_find(check_diff *diff, arena *report)
{
    const diff_side *sides = diff->sides;
    if (!result_is_complete(sides[0].result) || !result_is_complete(sides[1].result))
        return true;
    if (!find_only(diff, 0, report) || !find_only(diff, 1, report))
        return false;
    bool same = sides[0].only_count == 0 && sides[1].only_count == 0 &&
                result_finding_kinds(sides[0].result) == result_finding_kinds(sides[1].result);
    diff->same = same ? ANSWER_YES : ANSWER_NO;
    return true;
}

bool diff_compare(const verdict_task *task, const cat_model *const models[2], check_diff *diff)
{
    bool ok = diff_find(diff, task->report);
    for (uint32_t side = 0; ok && side < 2; side++)
        if (diff->sides[side].only_count > 0)
            ok = diff_blame_axioms(task, models[side], models[!side], diff, side);
    return ok;
}

static bool varies(const check_diff *diff, size_t term)
{
    const int64_t *first = NULL;
    for (size_t side = 0; side < 2; side++) {
        const check_result *result = diff->sides[side].result;
        for (size_t i = 0; i < result->outcome_count; i++) {
            first = first ? first : result->outcomes[i].values;
            if (result->outcomes[i].values[term] != first[term])
                return true;
        }
    }
    return false;
}

static bool keep_terms(diff_side *side, const size_t *kept, size_t count, arena *report)
{
    result_term *terms = ARENA_NEW(report, result_term, count);
    diff_outcome *only = arena_copy(report, side->only, side->only_count, sizeof *only);
    result_outcome *outcomes = ARENA_NEW(report, result_outcome, side->only_count);
    int64_t *values = ARENA_NEW(report, int64_t, side->only_count * count);
    if (!terms || !only || !outcomes || !values)
        return false;
    for (size_t k = 0; k < count; k++)
        terms[k] = side->terms[kept[k]];
    for (size_t i = 0; i < side->only_count; i++, values += count) {
        for (size_t k = 0; k < count; k++)
            values[k] = only[i].outcome->values[kept[k]];
        outcomes[i] = *only[i].outcome;
        outcomes[i].values = values;
        only[i].outcome = &outcomes[i];
    }
    *side = (diff_side){side->result, only, side->only_count, terms, count};
    return true;
}

bool diff_adopt(check_diff *diff, const check_diff *wider, arena *report)
{
    const check_result *results[] = {diff->sides[0].result, diff->sides[1].result};
    LIST(size_t) kept = {0};
    for (size_t i = 0; i < wider->sides[0].term_count; i++)
        if (varies(wider, i) && !LIST_ADD(report, kept, i))
            return false;
    *diff = *wider;
    for (size_t side = 0; side < 2; side++) {
        const check_result *wide = wider->sides[side].result;
        diff->sides[side].result = results[side];
        if (!keep_terms(&diff->sides[side], kept.items, kept.count, report))
            return false;
        if (result_is_complete(wide) || diff->limit)
            continue;
        diff->limit = wide->limit ? wide->limit : LIMIT_ERROR;
        diff->limit_detail =
            arena_format(report, "in comparing final memory under %s, %s", results[side]->model,
                         wide->limit ? wide->limit_detail : wide->error.message);
    }
    return !diff->limit || diff->limit_detail;
}
