#include "worker/laws/allowed_outcomes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static unsigned registers_of(const small_test_thread *thread)
{
    unsigned count = 0;
    EACH_STEP (thread, step)
        count += step->target != 0;
    return count;
}

/* Terms are named "1:r0" or "x". */
static void place_terms(parsed_test *parsed)
{
    static const char names[] = "xyzw";
    unsigned starts[SMALL_TEST_THREADS + 1] = {0};
    for (size_t t = 0; t < SMALL_TEST_THREADS; t++)
        starts[t + 1] = starts[t] + registers_of(&parsed->form->threads[t]);
    for (size_t i = 0; i < parsed->test.asked.shown_count; i++) {
        const result_term *term = &parsed->test.asked.terms[i].shown_as;
        unsigned long slot = term->is_register
                                 ? starts[term->name[0] - '0'] + strtoul(term->name + 3, NULL, 10)
                                 : starts[SMALL_TEST_THREADS] + strcspn(names, term->name);
        assert(i < OUTCOME_TERMS && slot < OUTCOME_TERMS);
        parsed->shifts[i] = (uint8_t)(slot * TERM_BITS);
    }
}

const parsed_test *allowed_outcomes_read(allowed_outcomes *self, const small_test *form,
                                         const source_text *text)
{
    if (allowed_outcomes_has_failed(self))
        return NULL;
    parsed_test *parsed = ARENA_NEW(self->mem, parsed_test, 1);
    if (!parsed) {
        error_no_memory(&self->failure);
        return NULL;
    }
    parsed->form = form;
    litmus_test *test = &parsed->test;
    path_rules rules = {&test->code, &test->asked, 1, self->options->max_events,
                        self->limits.deadline};
    error_info problem;
    if (!litmus_parse(test, text, self->options, self->mem, &problem) ||
        !space_build(&parsed->space, &rules, test->literals.items, test->literals.count, self->mem,
                     self->limits.budget, &problem)) {
        self->failure = problem;
        return NULL;
    }
    place_terms(parsed);
    return parsed;
}

const parsed_test *allowed_outcomes_prepare(allowed_outcomes *self, const small_test *form)
{
    self->text.size = 0;
    small_test_write(&self->text, form, "generated", NULL);
    if (self->text.failed)
        error_no_memory(&self->failure);
    return allowed_outcomes_read(
        self, form, &(source_text){"a generated test", self->text.data, self->text.size});
}

packed_outcome parsed_test_pack(const parsed_test *parsed, const int64_t *values)
{
    packed_outcome outcome = 0;
    for (size_t i = 0; i < parsed->test.asked.shown_count; i++) {
        assert(values[i] >= 0 && values[i] <= TERM_MASK);
        outcome |= (packed_outcome)values[i] << parsed->shifts[i];
    }
    return outcome;
}

void parsed_test_unpack(const parsed_test *parsed, packed_outcome outcome, int64_t *values)
{
    for (size_t i = 0; i < parsed->test.asked.shown_count; i++)
        values[i] = (int64_t)(outcome >> parsed->shifts[i] & TERM_MASK);
}

void small_test_ask_for(small_test *form, packed_outcome outcome)
{
    unsigned slot = 0;
    EACH_THREAD (form, thread) {
        EACH_STEP (thread, step)
            if (step->target)
                step->wanted = 1 + (outcome >> (slot + step->target - 1) * TERM_BITS & TERM_MASK);
        slot += registers_of(thread);
    }
    for (size_t i = 0; i < form->location_count && !form->locations[i].phase; i++)
        form->locations[i].wanted = 1 + (outcome >> (slot + i) * TERM_BITS & TERM_MASK);
}

typedef struct {
    const parsed_test *parsed;
    const cat_model *model;
    access_order *order;
    arena *mem;
    behaviour seen;
} observer;

/* Returns the set of accesses that ran, and finds the last event of each. A branch skips all up to
 * the next barrier, so between two barriers a thread's events are those of its first steps. */
static unsigned match_accesses(const small_test *form, const candidate *graph, uint32_t *events)
{
    unsigned made = 0;
    unsigned number = 0;
    for (size_t t = 0; t < form->thread_count; t++) {
        uint32_t next = graph->thread_starts[t];
        EACH_STEP (&form->threads[t], step) {
            bool runs = next < graph->thread_starts[t + 1] &&
                        (graph->events[next].kind == EVENT_BARRIER) == (step->kind == STEP_BARRIER);
            if (runs && step->kind <= STEP_BARRIER)
                next += 1 + (step->kind == STEP_EXCHANGE);
            if (step_is_access(step)) {
                assert(number < SMALL_TEST_ACCESSES);
                made |= (unsigned)runs << number;
                events[number++] = next - 1;
            }
        }
    }
    return made;
}

static void note_order(observer *self, const execution *found)
{
    const candidate *graph = &found->shape->graph;
    const word *hb = consistency_value(found->verdicts, self->model->hb);
    uint32_t events[SMALL_TEST_ACCESSES] = {0};
    unsigned made = match_accesses(self->parsed->form, graph, events);
    for (unsigned a = 0; a < SMALL_TEST_ACCESSES; a++) {
        for (unsigned b = a + 1; made >> a & 1 && b < SMALL_TEST_ACCESSES; b++) {
            if (!(made >> b & 1))
                continue;
            if (graph->events[events[a]].thread == graph->events[events[b]].thread ||
                (hb && matrix_has(graph->shape, hb, events[a], events[b])))
                self->order->precedes[a] |= 1U << b;
            else if (hb && matrix_has(graph->shape, hb, events[b], events[a]))
                self->order->precedes[b] |= 1U << a;
            else
                self->order->unordered[a] |= 1U << b;
        }
    }
}

static void *create(void *context, arena *mem)
{
    (void)mem;
    return context;
}

static bool visit(void *state, const execution *found, error_info *err)
{
    observer *self = state;
    const final_condition *asked = &self->parsed->test.asked;
    self->seen.has_execution = true;
    for (size_t i = 0; i < self->model->flags.count; i++) {
        const cat_check *flag = &self->model->flags.items[i];
        bool *raised = flag->is_race ? &self->seen.races : &self->seen.raises_flag;
        *raised = *raised || consistency_objects(found->verdicts, flag);
    }
    if (self->order)
        note_order(self, found);
    if (!found->shape->finishes)
        return true;
    int64_t values[OUTCOME_TERMS + SMALL_TEST_LOCATIONS];
    execution_observe(found, values);
    packed_outcome outcome = parsed_test_pack(self->parsed, values);
    return (asked->filter && !final_condition_satisfied(asked->filter, values)) ||
           index_map_add(&self->seen.outcomes, self->mem, &outcome, sizeof outcome) != NO_INDEX ||
           error_no_memory(err);
}

behaviour allowed_outcomes_search(allowed_outcomes *self, const parsed_test *parsed,
                                  const cat_model *model, access_order *order)
{
    observer observed = {parsed, model, order, self->mem};
    if (allowed_outcomes_has_failed(self))
        return observed.seen;
    execution_visitor visitor = {&observed, create, visit};
    search *run = search_create(&parsed->space, model, &visitor, &self->limits);
    if (run)
        search_run(run, &self->failure);
    else
        error_no_memory(&self->failure);
    search_destroy(run);
    return observed.seen;
}

bool behaviour_exceeds(const behaviour *self, const behaviour *other, packed_outcome *extra)
{
    for (size_t i = 0; i < self->outcomes.keys.count; i++) {
        const packed_outcome *outcome = self->outcomes.keys.items[i].bytes;
        if (index_map_find(&other->outcomes, outcome, sizeof *outcome) == NO_INDEX) {
            *extra = *outcome;
            return true;
        }
    }
    return false;
}
