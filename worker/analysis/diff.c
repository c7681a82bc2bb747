/* To name the axioms, the side that has an outcome is searched again, and each of its executions
 * with that outcome is put before the other model. */
#include "worker/analysis/diff.h"

#include "worker/analysis/outcomes.h"

#include <math.h>
#include <string.h>

typedef struct {
    const search_space *space;
    const cat_model *other;
    index_map outcomes; /* numbered as in the side's `only` */
} blame_plan;

typedef struct {
    const blame_plan *plan;
    judge *verdicts;
    int64_t *terms;
    bool *broken; /* for each outcome, for each axiom */
} blame;

static void *create(void *context, arena *mem)
{
    const blame_plan *plan = context;
    blame *self = ARENA_NEW(mem, blame, 1);
    if (!self)
        return NULL;
    *self = (blame){plan, judge_create(plan->other, plan->space->max_events, mem),
                    ARENA_NEW(mem, int64_t, plan->space->asked->term_count),
                    arena_alloc(mem, plan->outcomes.keys.count, plan->other->axioms.count)};
    return self->verdicts && self->terms && self->broken ? self : NULL;
}

static void begin(void *state, const candidate *graph)
{
    judge_begin(((blame *)state)->verdicts, graph, INFINITY);
}

static bool visit(void *state, const execution *found, error_info *err)
{
    (void)err;
    blame *self = state;
    const question *asked = self->plan->space->asked;
    if (!found->shape->finishes)
        return true;
    execution_observe(found, self->terms);
    uint32_t index = index_map_find(&self->plan->outcomes, self->terms,
                                    asked->shown_count * sizeof *self->terms);
    if (index == NO_INDEX || (asked->filter && !question_satisfied(asked->filter, self->terms)))
        return true;
    const cat_model *other = self->plan->other;
    bool *broken = self->broken + index * other->axioms.count;
    for (size_t i = 0; i < other->axioms.count; i++)
        broken[i] = broken[i] || judge_objects(self->verdicts, &other->axioms.items[i]);
    return true;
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

bool diff_blame_axioms(const verdict_task *task, const cat_model *model, const cat_model *other,
                       diff_side *side)
{
    diff_outcome *only = (diff_outcome *)side->only;
    size_t count = side->only_count;
    blame_plan plan = {.space = task->space, .other = other};
    size_t size = task->space->asked->shown_count * sizeof(int64_t);
    for (size_t i = 0; i < count; i++)
        if (index_map_add(&plan.outcomes, task->work, only[i].outcome->values, size) == NO_INDEX)
            return true;
    execution_visitor visitor = {&plan, create, begin, visit, other};
    search *run = search_create(task->space, model, &visitor, &task->limits);
    error_info cut;
    if (run)
        search_run(run, &cut);
    bool ok = true;
    for (size_t i = 0; run && ok && i < count; i++)
        ok = name_axioms(run, other, i, &only[i], task->report);
    search_destroy(run);
    return ok;
}

static bool find_only(check_diff *diff, size_t side, arena *report)
{
    const check_result *mine = diff->sides[side].result;
    const check_result *theirs = diff->sides[!side].result;
    LIST(diff_outcome) only = {0};
    size_t next = 0;
    for (size_t i = 0; i < mine->outcome_count; i++) {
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
    return true;
}

bool diff_find(check_diff *diff, arena *report)
{
    const diff_side *sides = diff->sides;
    if (!sides[0].result->complete || !sides[1].result->complete)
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
    for (size_t side = 0; ok && side < 2; side++)
        if (diff->sides[side].only_count > 0)
            ok = diff_blame_axioms(task, models[side], models[!side], &diff->sides[side]);
    return ok;
}
