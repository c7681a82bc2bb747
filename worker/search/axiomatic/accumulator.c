#include "worker/search/axiomatic/accumulator.h"

#include <assert.h>
#include <string.h>

/* What each will take in the report and as a JSON tree, which the budget must cover too. */
enum { BYTES_PER_OUTCOME = 640, BYTES_PER_TERM = 128, BYTES_PER_FINDING = 8192 };

bool accumulator_plan_create(accumulator_plan *plan, const cat_model *model,
                             const search_space *space, memory_budget *budget, arena *mem)
{
    enum { PLAIN = 1, ATOMIC = 2 };
    *plan = (accumulator_plan){model, space, budget, {0}};
    uint8_t *kinds = ARENA_NEW(mem, uint8_t, space->code->location_count);
    if (!kinds)
        return false;
    for (size_t t = 0; t < space->code->threads.count; t++) {
        for (size_t p = 0; p < space->threads[t].paths.count; p++) {
            const thread_path *path = &space->threads[t].paths.items[p];
            for (size_t e = 0; e < path->events.count; e++) {
                const event *what = &path->events.items[e].what;
                if (event_is_access(what))
                    kinds[what->location] |= what->order == ORDER_NONE ? PLAIN : ATOMIC;
            }
        }
    }
    for (uint32_t location = 0; location < space->code->location_count; location++)
        if (kinds[location] == (PLAIN | ATOMIC) && !LIST_ADD(mem, plan->mixed_locations, location))
            return false;
    return true;
}

static void *create(void *context, arena *mem)
{
    const accumulator_plan *plan = context;
    accumulator *self = ARENA_NEW(mem, accumulator, 1);
    if (!self)
        return NULL;
    self->plan = plan;
    self->mem = mem;
    self->phases = ARENA_NEW(mem, phase_accumulator, plan->mixed_locations.count);
    self->terms = ARENA_NEW(mem, int64_t, plan->space->asked->term_count);
    self->taint = ARENA_NEW(mem, uint32_t, plan->space->kernel ? plan->space->max_formulas : 0);
    return self->phases && self->terms && self->taint ? self : NULL;
}

void example_merge(example *best, const example *other)
{
    if (other->key.count > 0 &&
        (best->key.count == 0 || execution_compare_keys(other->key, best->key) < 0))
        *best = *other;
}

/* Whether this execution has a lesser key than the example. Keys rise within a stretch, so only its
 * first execution is compared. */
static bool improves(example *best, const execution *found)
{
    if (best->key.count == 0)
        return true;
    return best->stretch != found->stretch && execution_compare_keys(found->key, best->key) < 0;
}

static bool show(accumulator *self, example *best, const execution *found, uint32_t first,
                 uint32_t second)
{
    if (!self->kept_key.choices)
        self->kept_key = execution_copy_key(found, self->mem);
    if (self->kept_key.choices)
        *best = (example){self->kept_key, found->stretch, {first, second}};
    return self->kept_key.choices != NULL;
}

bool accumulator_offer(accumulator *self, example *best, const execution *found, uint32_t first,
                       uint32_t second)
{
    bool ok = !improves(best, found) || show(self, best, found, first, second);
    best->stretch = found->stretch;
    return ok;
}

bool accumulator_add_finding(accumulator *self, const execution *found, finding_identity identity,
                             uint32_t first, uint32_t second)
{
    uint32_t index = index_map_find(&self->finding_indices, &identity, sizeof identity);
    if (index == NO_INDEX) {
        finding_accumulator fresh = {.identity = identity};
        if (!memory_budget_charge(self->plan->budget, BYTES_PER_FINDING) ||
            !show(self, &fresh.shown, found, first, second) ||
            !LIST_ADD(self->mem, self->findings, fresh))
            return false;
        index = index_map_add(&self->finding_indices, self->mem, &identity, sizeof identity);
        if (index == NO_INDEX)
            return false;
    }
    assert(index < self->findings.count);
    finding_accumulator *finding = &self->findings.items[index];
    if (self->last_races.flag == NULL && finding->last_visit != self->visits &&
        identity.kind == FINDING_DATA_RACE &&
        !LIST_ADD(self->mem, self->last_races.findings, index))
        return false;
    finding->count += finding->last_visit != self->visits;
    finding->last_visit = self->visits;
    return accumulator_offer(self, &finding->shown, found, first, second);
}

static bool add_race(accumulator *self, const execution *found, uint32_t first, uint32_t second)
{
    const event *events[] = {&found->shape->events[first], &found->shape->events[second]};
    if (found->shape->space->kernel)
        return accumulator_add_finding(
            self, found, kernel_race_identity(self, found, first, second), first, second);
    finding_identity identity = {.kind = FINDING_DATA_RACE};
    for (size_t i = 0; i < 2; i++) {
        identity.lines_and_columns[2 * i] = events[i]->origin ? events[i]->origin->line : 0;
        identity.lines_and_columns[2 * i + 1] = events[i]->origin ? events[i]->origin->column : 0;
    }
    if (event_is_access(events[0]))
        identity.object =
            program_object_at(self->plan->space->code, events[0]->location)->first_location;
    return accumulator_add_finding(self, found, identity, first, second);
}

/* Neighbouring executions mostly have the same races, and the first of them is the witness. */
static bool repeats_races(accumulator *self, const execution *found, const cat_check *flag,
                          const word *pairs)
{
    size_t size = matrix_size(found->shape->graph.shape) * sizeof *pairs;
    if (self->last_races.rests_on_values || self->last_races.flag != flag ||
        self->last_races.loads != found->shape->loads ||
        self->last_races.stretch != found->stretch ||
        memcmp(self->last_races.pairs, pairs, size) != 0)
        return false;
    for (size_t i = 0; i < self->last_races.findings.count; i++) {
        finding_accumulator *finding = &self->findings.items[self->last_races.findings.items[i]];
        finding->count += finding->last_visit != self->visits;
        finding->last_visit = self->visits;
    }
    return true;
}

static bool add_races(accumulator *self, const execution *found, const cat_check *flag,
                      const word *pairs)
{
    if (repeats_races(self, found, flag, pairs))
        return true;
    matrix_shape shape = found->shape->graph.shape;
    self->last_races.flag = NULL;
    self->last_races.findings.count = 0;
    self->last_races.rests_on_values = false;
    for (uint32_t a = 0; a < shape.events; a++) {
        EACH_IN (shape, b, pairs + matrix_row(shape, a)) {
            bool is_repeat = b < a && matrix_has(shape, pairs, b, a);
            if (!is_repeat && !add_race(self, found, a < b ? a : b, a < b ? b : a))
                return false;
        }
    }
    if (!self->last_races.pairs)
        self->last_races.pairs = ARENA_NEW(
            self->mem, word, matrix_size(matrix_shape_for(self->plan->space->max_events)));
    if (!self->last_races.pairs)
        return false;
    memcpy(self->last_races.pairs, pairs, matrix_size(shape) * sizeof *pairs);
    self->last_races.flag = flag;
    self->last_races.loads = found->shape->loads;
    self->last_races.stretch = found->stretch;
    return true;
}

/* A race is a finding for each pair. Any other flag is one finding, which shows its first pair. */
static bool add_flag(accumulator *self, const execution *found, const cat_check *flag)
{
    const cat_model *model = self->plan->model;
    matrix_shape shape = found->shape->graph.shape;
    const word *raised = consistency_value(found->verdicts, flag->node);
    finding_identity identity = {.kind = flag->is_race ? FINDING_DATA_RACE : FINDING_FLAG,
                                 .flag = (uint32_t)(flag - model->flags.items)};
    if (!raised || model->nodes.items[flag->node].is_set)
        return accumulator_add_finding(self, found, identity,
                                       raised ? set_next(shape, raised, 0) : NO_INDEX, NO_INDEX);
    if (flag->is_race)
        return add_races(self, found, flag, raised);
    for (uint32_t a = 0; a < shape.events; a++)
        EACH_IN (shape, b, raised + matrix_row(shape, a))
            return accumulator_add_finding(self, found, identity, a, a == b ? NO_INDEX : b);
    return true;
}

static bool breaks_phases(const event *a, const event *b)
{
    return a->thread != b->thread && (a->order == ORDER_NONE) != (b->order == ORDER_NONE) &&
           (a->kind == EVENT_WRITE || b->kind == EVENT_WRITE);
}

static bool add_phases(accumulator *self, const execution *found, uint32_t location,
                       phase_accumulator *phases)
{
    if (!improves(&phases->unordered, found))
        return true;
    const pre_execution *events = found->shape;
    matrix_shape shape = events->graph.shape;
    const word *accesses = events->accesses + matrix_row(shape, location);
    const word *hb = consistency_value(found->verdicts, self->plan->model->hb);
    uint32_t count = 0;
    EACH_IN (shape, a, accesses) {
        count++;
        phases->has_kind[events->events[a].order != ORDER_NONE] = true;
        for (uint32_t b = a; (b = set_next(shape, accesses, b + 1)) < shape.events;)
            if (breaks_phases(&events->events[a], &events->events[b]) &&
                !matrix_has(shape, hb, a, b) && !matrix_has(shape, hb, b, a))
                return show(self, &phases->unordered, found, a, b);
    }
    if (count < phases->access_count)
        return true;
    if (count > phases->access_count)
        phases->fullest.key.count = 0;
    phases->access_count = count;
    return accumulator_offer(self, &phases->fullest, found, NO_INDEX, NO_INDEX);
}

static bool add_stop(accumulator *self, const execution *found, uint32_t thread)
{
    const thread_path *path = found->shape->paths[thread];
    switch (path->end) {
    case PATH_BLOCKS:
        return accumulator_offer(self, &self->blocked, found, thread, NO_INDEX);
    case PATH_REACHES_BOUND:
        return accumulator_offer(self,
                                 execution_lost_at_bound(found, self->plan->model, thread)
                                     ? &self->lost
                                     : &self->waiting,
                                 found, thread, NO_INDEX);
    case PATH_LEAVES_BOUNDS:
        return accumulator_add_finding(self, found,
                                       (finding_identity){FINDING_OUT_OF_BOUNDS,
                                                          0,
                                                          {path->stop->line, path->stop->column},
                                                          .object = path->stop_object},
                                       thread, NO_INDEX);
    default:
        return true;
    }
}

static bool add_outcome(accumulator *self)
{
    size_t shown = self->plan->space->asked->shown_count;
    uint32_t index = index_map_find(&self->outcomes, self->terms, shown * sizeof *self->terms);
    if (index == NO_INDEX) {
        if (!memory_budget_charge(self->plan->budget, BYTES_PER_OUTCOME + shown * BYTES_PER_TERM) ||
            !LIST_ADD(self->mem, self->outcome_counts, 0))
            return false;
        index = index_map_add(&self->outcomes, self->mem, self->terms, shown * sizeof *self->terms);
        if (index == NO_INDEX)
            return false;
    }
    self->outcome_counts.items[index]++;
    self->finished++;
    return true;
}

static bool count_execution(accumulator *self, const execution *found)
{
    const accumulator_plan *plan = self->plan;
    const pre_execution *shape = found->shape;
    const proposition *filter = plan->space->asked->filter;
    bool is_kernel = plan->space->kernel != NULL;
    bool ok = !is_kernel || kernel_accumulator_steer(self, found);
    if (shape->finishes)
        execution_observe(found, self->terms);
    bool is_filtered = shape->finishes && filter && !final_condition_satisfied(filter, self->terms);
    self->filtered += is_filtered;
    self->unfinished += !shape->finishes;
    if (is_kernel ? !kernel_accumulator_admits(self, found) : is_filtered)
        return ok;
    if (shape->finishes)
        ok = ok && add_outcome(self);
    if (is_kernel)
        ok = ok && kernel_accumulator_count(self, found);
    else if (!shape->finishes)
        for (uint32_t thread = 0; ok && thread < shape->graph.thread_count; thread++)
            ok = add_stop(self, found, thread);
    self->used_thin_air |= shape->values.guessed_count > 0;
    for (size_t i = 0; ok && i < plan->model->flags.count; i++)
        if (consistency_objects(found->verdicts, &plan->model->flags.items[i]))
            ok = add_flag(self, found, &plan->model->flags.items[i]);
    for (size_t i = 0; ok && plan->model->hb != NO_INDEX && i < plan->mixed_locations.count; i++)
        ok = add_phases(self, found, plan->mixed_locations.items[i], &self->phases[i]);
    return ok;
}

static bool visit(void *state, const execution *found, error_info *err)
{
    accumulator *self = state;
    self->visits++;
    self->kept_key.choices = NULL;
    return count_execution(self, found) || error_no_memory(err);
}

static void note_rejected_guess(void *state)
{
    accumulator *self = state;
    self->used_thin_air |= !self->plan->space->kernel;
}

execution_visitor accumulator_visitor(accumulator_plan *plan)
{
    return (execution_visitor){plan, create, visit, NULL, note_rejected_guess};
}

accumulator accumulator_add_up(const search *done)
{
    accumulator total = {0};
    const accumulator *each = NULL;
    for (size_t i = 0; (each = search_visitor_state(done, i)); i++) {
        total.plan = each->plan;
        total.finished += each->finished;
        total.unfinished += each->unfinished;
        total.filtered += each->filtered;
        total.used_thin_air |= each->used_thin_air;
        example_merge(&total.blocked, &each->blocked);
        example_merge(&total.waiting, &each->waiting);
        example_merge(&total.lost, &each->lost);
        example_merge(&total.failed, &each->failed);
        example_merge(&total.first_finished, &each->first_finished);
        coverage_keep_earlier(&total.wait, each->wait);
        total.has_unexplored |= each->has_unexplored;
        total.is_out_of_fuel |= each->is_out_of_fuel;
        if (each->findings.count > total.most_findings)
            total.most_findings = each->findings.count;
        coverage_add(&total.covered, &each->covered, each->plan->space->code);
    }
    return total;
}
