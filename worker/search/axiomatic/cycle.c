/* Why an execution breaks an axiom, as steps between its events. The axiom's term is taken apart,
 * along the events that make it non-empty, down to `sb`, `rf`, `co` and the like. */
#include "worker/search/axiomatic/diff.h"

#include <string.h>

/* Shared terms could make the explanation exponential. Past this, a step is just "rel". */
enum { MOST_VISITS = 2000 };

typedef struct {
    const cat_model *model;
    consistency *verdicts;
    matrix_shape shape;
    arena *mem;
    LIST(result_edge) steps;
    size_t visits;
    bool failed;
} tracer;

static void trace_pair(tracer *self, uint32_t node, uint32_t from, uint32_t to);

static cat_node node_at(const tracer *self, uint32_t node)
{
    return self->model->nodes.items[node];
}

static bool relates(const tracer *self, uint32_t node, uint32_t from, uint32_t to)
{
    return matrix_has(self->shape, consistency_value(self->verdicts, node), from, to);
}

static bool holds(const tracer *self, uint32_t node, uint32_t member)
{
    const word *set = consistency_value(self->verdicts, node);
    return set && set_has(set, member);
}

static const char back_to_source[] = "rf-1";

static void add_step(tracer *self, const char *kind, uint32_t from, uint32_t to)
{
    result_edge *last = self->steps.count ? &self->steps.items[self->steps.count - 1] : NULL;
    bool continues = last && last->to == from;
    if (continues && last->kind == back_to_source && strcmp(kind, "co") == 0)
        *last = (result_edge){"fr", last->from, to};
    else if (continues && strcmp(last->kind, "sb") == 0 && strcmp(kind, "sb") == 0)
        last->to = to;
    else if (from != to)
        self->failed |= !LIST_ADD(self->mem, self->steps, (result_edge){kind, from, to});
}

static const char *kind_of(base_id base)
{
    static const char *const kinds[BASE_COUNT] = {[BASE_PROGRAM_ORDER] = "sb",
                                                  [BASE_SAME_LOCATION] = "loc",
                                                  [BASE_SAME_BARRIER] = "bar",
                                                  [BASE_RMW] = "rmw",
                                                  [BASE_DATA] = "sb",
                                                  [BASE_ADDRESS] = "sb",
                                                  [BASE_CONTROL] = "sb",
                                                  [BASE_RF] = "rf",
                                                  [BASE_CO] = "co",
                                                  [BASE_FENCE_ORDER] = "sc"};
    return kinds[base] ? kinds[base] : "rel";
}

/* A shortest path of one step or more, as each event's predecessor. NULL if there is none. */
static uint32_t *find_path(tracer *self, uint32_t node, uint32_t from, uint32_t to, size_t *length)
{
    uint32_t count = self->shape.events;
    uint32_t *before = ARENA_NEW(self->mem, uint32_t, 2 * (size_t)count + 1);
    const word *relation = consistency_value(self->verdicts, node);
    self->failed |= !before;
    if (!before || !relation)
        return NULL;
    uint32_t *queue = before + count;
    memset(before, 0xff, count * sizeof *before);
    queue[0] = from;
    for (size_t head = 0, tail = 1; head < tail && before[to] == NO_INDEX; head++)
        EACH_IN (self->shape, next, relation + matrix_row(self->shape, queue[head])) {
            if (before[next] == NO_INDEX) {
                before[next] = queue[head];
                queue[tail++] = next;
            }
        }
    *length = 1;
    for (uint32_t at = before[to]; at != NO_INDEX && at != from; at = before[at])
        ++*length;
    return before[to] == NO_INDEX ? NULL : before;
}

static void trace_path(tracer *self, uint32_t node, uint32_t from, uint32_t to)
{
    size_t length = 0;
    uint32_t *before = find_path(self, node, from, to, &length);
    if (!before)
        return;
    uint32_t *stops = before + self->shape.events; /* the queue is no longer needed */
    stops[length] = to;
    for (size_t i = length; i > 0; i--)
        stops[i - 1] = before[stops[i]];
    for (size_t i = 0; i < length; i++)
        trace_pair(self, node, stops[i], stops[i + 1]);
}

/* Prefers a middle event that is one of the ends, which gives fewer steps. */
static void trace_sequence(tracer *self, cat_node term, uint32_t from, uint32_t to)
{
    uint32_t best = NO_INDEX;
    for (uint32_t middle = 0; middle < self->shape.events; middle++)
        if (relates(self, term.a, from, middle) && relates(self, term.b, middle, to) &&
            (best == NO_INDEX || middle == from || middle == to))
            best = middle;
    if (best == NO_INDEX)
        return;
    if (best != from || best == to)
        trace_pair(self, term.a, from, best);
    if (best != to || best == from)
        trace_pair(self, term.b, best, to);
}

/* How much a term explains the path between two events. Many terms only filter pairs, and explain
 * nothing. */
static int interest(const tracer *self, uint32_t node)
{
    cat_node term = node_at(self, node);
    if (term.varies)
        return 3;
    if (term.op == NODE_BASE)
        return term.a == BASE_PROGRAM_ORDER || term.a == BASE_RMW || term.a == BASE_SAME_BARRIER
                   ? 2
                   : 0;
    return term.op == MATRIX_SEQUENCE || term.op == MATRIX_CLOSURE || term.op == MATRIX_FROM ||
           term.op == MATRIX_TO;
}

static bool is_base(const tracer *self, uint32_t node, base_id base)
{
    return node_at(self, node).op == NODE_BASE && node_at(self, node).a == base;
}

static void trace_pair(tracer *self, uint32_t node, uint32_t from, uint32_t to)
{
    cat_node term = node_at(self, node);
    uint8_t op = ++self->visits > MOST_VISITS ? NODE_RECURSIVE : term.op;
    if (op == MATRIX_SEQUENCE && from != to && relates(self, self->model->sw, from, to))
        add_step(self, "sw", from, to);
    else if (op == MATRIX_SEQUENCE)
        trace_sequence(self, term, from, to);
    else if (op == MATRIX_UNION)
        trace_pair(self, relates(self, term.a, from, to) ? term.a : term.b, from, to);
    else if (op == MATRIX_INTERSECTION)
        trace_pair(self, interest(self, term.a) >= interest(self, term.b) ? term.a : term.b, from,
                   to);
    else if (op == MATRIX_DIFFERENCE || op == MATRIX_TO || op == MATRIX_FROM)
        trace_pair(self, op == MATRIX_FROM ? term.b : term.a, from, to);
    else if (op == MATRIX_CLOSURE)
        trace_path(self, term.a, from, to);
    else if (op == MATRIX_INVERSE && is_base(self, term.a, BASE_RF))
        add_step(self, back_to_source, from, to);
    else if (op == MATRIX_PRODUCT && is_base(self, term.a, BASE_INITIAL))
        add_step(self, "init", from, to);
    else
        add_step(self, op == NODE_BASE ? kind_of(term.a) : "rel", from, to);
}

static void trace_shortest_cycle(tracer *self, uint32_t node)
{
    uint32_t best = NO_INDEX;
    size_t best_length = SIZE_MAX;
    for (uint32_t start = 0; start < self->shape.events && best_length > 2; start++) {
        size_t length = 0;
        if (find_path(self, node, start, start, &length) && length < best_length) {
            best = start;
            best_length = length;
        }
    }
    if (best != NO_INDEX)
        trace_path(self, node, best, best);
}

static void trace_member(tracer *self, uint32_t node, uint32_t member)
{
    cat_node term = node_at(self, node);
    if (term.op == MATRIX_CYCLIC)
        trace_shortest_cycle(self, term.a);
    else if (term.op == MATRIX_LOOPS)
        trace_sequence(self, term, member, member);
    else if (term.op == MATRIX_UNION)
        trace_member(self, holds(self, term.a, member) ? term.a : term.b, member);
    else if (term.op == MATRIX_INTERSECTION || term.op == MATRIX_DIFFERENCE)
        trace_member(self,
                     term.op == MATRIX_DIFFERENCE || node_at(self, term.a).varies ? term.a : term.b,
                     member);
    for (uint32_t other = 0;
         (term.op == MATRIX_DOMAIN || term.op == MATRIX_RANGE) && other < self->shape.events;
         other++) {
        uint32_t from = term.op == MATRIX_DOMAIN ? member : other;
        uint32_t to = term.op == MATRIX_DOMAIN ? other : member;
        if (relates(self, term.a, from, to)) {
            trace_pair(self, term.a, from, to);
            return;
        }
    }
}

/* An axiom such as `empty rmw & (fr; co)` objects to there being two ways, so both are shown. */
static void trace_relation(tracer *self, uint32_t node, const word *relation)
{
    uint32_t from = 0;
    uint32_t to = 0;
    while ((to = set_next(self->shape, relation + matrix_row(self->shape, from), 0)) ==
           self->shape.events)
        from++;
    cat_node term = node_at(self, node);
    if (term.op == MATRIX_INTERSECTION && interest(self, term.a) > 0 &&
        interest(self, term.b) > 0) {
        trace_pair(self, term.a, from, to);
        node = term.b;
    }
    trace_pair(self, node, from, to);
}

bool cycle_explain(diff_cycle *cycle, const cat_model *model, consistency *verdicts,
                   matrix_shape shape, arena *mem)
{
    const cat_check *axiom = model->axioms.items;
    size_t index = 0;
    while (index < model->axioms.count && !consistency_objects(verdicts, &axiom[index]))
        index++;
    tracer self = {model, verdicts, shape, index < model->axioms.count ? arena_create(NULL) : NULL};
    if (!self.mem)
        return false;
    uint32_t node = axiom[index].node;
    const word *value = consistency_value(verdicts, node);
    if (value && node_at(&self, node).is_set)
        trace_member(&self, node, set_next(shape, value, 0));
    else if (value)
        trace_relation(&self, node, value);
    result_edge *steps = arena_copy(mem, self.steps.items, self.steps.count, sizeof *steps);
    cycle->axiom = axiom[index].name;
    cycle->steps = steps;
    cycle->step_count = self.steps.count;
    arena_destroy(self.mem);
    return steps && !self.failed;
}
