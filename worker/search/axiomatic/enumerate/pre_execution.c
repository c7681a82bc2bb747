#include "worker/search/axiomatic/enumerate/pre_execution.h"

#include "common/base/deadline.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

#include <string.h>

enum { SEARCH_MATRICES = 7 }; /* from `accesses` on, in one block; the dependencies may follow */

/* Lays out the matrices for the present number of events, and empties all but the dependencies. */
static void clear_matrices(pre_execution *self)
{
    candidate *graph = &self->graph;
    size_t size = matrix_size(graph->shape);
    word **matrices[] = {&self->accesses,         &self->possible_sources, &self->unplaced,
                         &graph->rf.bounds[0],    &graph->rf.bounds[1],    &graph->co.bounds[0],
                         &graph->co.bounds[1],    &graph->dependencies[0], &graph->dependencies[1],
                         &graph->dependencies[2], &graph->dependencies[3]};
    for (size_t i = 0; i < SEARCH_MATRICES + (self->wants_dependencies ? DEPENDS_COUNT : 0U); i++)
        *matrices[i] = self->accesses + i * size;
    memset(self->accesses, 0, SEARCH_MATRICES * size * sizeof(word));
    graph->rf.version++;
    graph->co.version++;
}

static void add_initial_writes(pre_execution *self)
{
    const program *code = self->space->code;
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *object = &code->objects.items[i];
        for (uint32_t element = 0; element < object->element_count; element++) {
            uint32_t location = object->first_location + element;
            self->events[location] = (event){NULL,
                                             NO_INDEX,
                                             location,
                                             .kind = EVENT_WRITE,
                                             .regions = object->regions,
                                             .declared_plain = object->declared_plain};
            self->values.of_event[location] = location;
            self->values.formulas[location] = (formula){
                OP_CONSTANT, .known = true, .value = program_initial_value(object, element)};
        }
    }
}

bool pre_execution_create(pre_execution *self, const search_space *space, bool wants_dependencies,
                          arena *mem)
{
    size_t threads = space->code->threads.count;
    size_t matrices = SEARCH_MATRICES + (wants_dependencies ? DEPENDS_COUNT : 0);
    *self = (pre_execution){
        .space = space,
        .paths = ARENA_NEW(mem, const thread_path *, threads),
        .formula_starts = ARENA_NEW(mem, uint32_t, threads + 1),
        .constraint_starts = ARENA_NEW(mem, uint32_t, threads + 1),
        .term_formulas = ARENA_NEW(mem, uint32_t, space->asked->term_count),
        .last_writes = ARENA_NEW(mem, uint32_t, space->code->location_count),
        .decisions = ARENA_NEW(mem, decision, 2 * space->max_events),
        .events = ARENA_NEW(mem, event, space->max_events),
        .thread_starts = ARENA_NEW(mem, uint32_t, threads + 1),
        .own_writes = ARENA_NEW(mem, uint32_t, space->max_events),
        .wants_dependencies = wants_dependencies,
        .accesses =
            ARENA_NEW(mem, word, matrices * matrix_size(matrix_shape_for(space->max_events))),
        .unplaced_fences = ARENA_NEW(mem, word, matrix_shape_for(space->max_events).words),
    };
    self->graph = (candidate){.events = self->events,
                              .threads = space->code->threads.items,
                              .thread_starts = self->thread_starts,
                              .thread_count = (uint32_t)threads};
    if (!self->paths || !self->formula_starts || !self->constraint_starts || !self->term_formulas ||
        !self->last_writes || !self->decisions || !self->events || !self->thread_starts ||
        !self->own_writes || !self->unplaced_fences || !self->accesses ||
        !values_create(&self->values, space, mem))
        return false;
    if (space->kernel)
        kernel_add_initial_writes(self);
    else
        add_initial_writes(self);
    self->thread_starts[0] = self->formula_starts[0] = space->code->location_count;
    return true;
}

static void append_path(pre_execution *self, uint32_t thread)
{
    const thread_path *path = self->paths[thread];
    value_solver *values = &self->values;
    uint32_t first_event = self->thread_starts[thread];
    uint32_t first_formula = self->formula_starts[thread];
    for (size_t i = 0; i < path->formulas.count; i++) {
        formula node = path->formulas.items[i];
        node.a += node.op == OP_LOAD ? first_event : first_formula;
        node.b += first_formula;
        node.c += first_formula;
        values->formulas[first_formula + i] = node;
        values->is_direct &= node.known || !opcode_has(node.op, OPCODE_ARITHMETIC);
    }
    for (size_t i = 0; i < path->events.count; i++) {
        const path_event *step = &path->events.items[i];
        self->events[first_event + i] = step->what;
        values->of_event[first_event + i] = first_formula + step->value;
        values->sources[first_event + i] = NO_INDEX;
        values->is_direct &=
            step->what.kind != EVENT_WRITE || path->formulas.items[step->value].known;
    }
    for (size_t i = 0; i < path->constraints.count; i++) {
        values->constraints[values->constraint_count] = path->constraints.items[i];
        values->constraints[values->constraint_count++].formula += first_formula;
    }
    const thread_paths *owner = &self->space->threads[thread];
    for (size_t i = 0; i < owner->terms.count; i++)
        self->term_formulas[owner->terms.items[i]] = first_formula + path->observed[i];
    self->finishes &= path->end == PATH_FINISHES;
    self->thread_starts[thread + 1] = first_event + (uint32_t)path->events.count;
    self->formula_starts[thread + 1] = first_formula + (uint32_t)path->formulas.count;
    self->constraint_starts[thread + 1] = values->constraint_count;
}

static word *row_of(const pre_execution *self, word *matrix, uint32_t index)
{
    return matrix + matrix_row(self->graph.shape, index);
}

static uint32_t last_write_of_strand(const pre_execution *self, const event *access, uint32_t from)
{
    for (uint32_t e = from + 1; e-- > self->thread_starts[access->thread];)
        if (self->events[e].kind == EVENT_WRITE && self->events[e].location == access->location &&
            event_same_strand(&self->events[e], access))
            return e;
    return access->location;
}

static void index_accesses(pre_execution *self)
{
    uint32_t locations = self->thread_starts[0];
    for (uint32_t location = 0; location < locations; location++)
        self->last_writes[location] = location;
    self->has_unsequenced_writes = false;
    for (uint32_t e = locations; e < self->graph.shape.events; e++) {
        const event *access = &self->events[e];
        if (!event_is_access(access))
            continue;
        assert(!COSTLY_CHECKS || access->location < locations);
        assert(!COSTLY_CHECKS || !access->in_update || access->kind == EVENT_READ ||
               (access[-1].in_update && access[-1].kind == EVENT_READ &&
                access[-1].location == access->location));
        uint32_t last = self->last_writes[access->location];
        self->own_writes[e] = self->events[last].thread == access->thread
                                  ? last_write_of_strand(self, access, last)
                                  : access->location;
        set_add(row_of(self, self->accesses, access->location), e);
        if (access->kind == EVENT_WRITE) {
            self->has_unsequenced_writes |= self->events[last].rank > access->rank &&
                                            self->events[last].thread == access->thread;
            set_add(row_of(self, self->unplaced, access->location), e);
            self->last_writes[access->location] = e;
        }
    }
}

/* Sets the bounds of a total order that extends program order in each strand. Returns whether that
 * leaves no choice. */
static bool bound_order(pre_execution *self, const word *members)
{
    word *must = self->graph.co.bounds[BOUND_MUST];
    word *may = self->graph.co.bounds[BOUND_MAY];
    bool settled = true;
    EACH_IN (self->graph.shape, a, members) {
        EACH_IN (self->graph.shape, b, members) {
            bool same_strand = event_same_strand(&self->events[a], &self->events[b]);
            if (same_strand && a < b)
                set_add(row_of(self, must, a), b);
            if (!same_strand || a < b)
                set_add(row_of(self, may, a), b);
            settled &= same_strand;
        }
    }
    return settled;
}

static bool bound_coherence(pre_execution *self, uint32_t location)
{
    const word *writes = row_of(self, self->unplaced, location);
    for (bound_side side = BOUND_MUST; side <= BOUND_MAY; side++)
        memcpy(row_of(self, self->graph.co.bounds[side], location), writes,
               self->graph.shape.words * sizeof *writes);
    return bound_order(self, writes);
}

static uint32_t offer_source(pre_execution *self, uint32_t read, uint32_t write)
{
    uint32_t thread = self->events[read].thread;
    uint32_t first = self->constraint_starts[thread];
    uint32_t end = self->constraint_starts[thread + 1];
    self->values.sources[read] = write;
    bool admitted = first == end || values_admit(&self->values, first, end);
    self->values.sources[read] = NO_INDEX;
    if (admitted) {
        set_add(row_of(self, self->possible_sources, read), write);
        set_add(row_of(self, self->graph.rf.bounds[BOUND_MAY], write), read);
    }
    return admitted;
}

static bool comes_before(const pre_execution *self, uint32_t a, uint32_t b)
{
    return a < b && event_same_strand(&self->events[a], &self->events[b]);
}

/* Whether a write is sequenced before a read, and none of `writes` comes between. */
static bool is_last_before(const pre_execution *self, const word *writes, uint32_t write,
                           uint32_t read)
{
    EACH_IN (self->graph.shape, other, writes)
        if (comes_before(self, write, other) && comes_before(self, other, read))
            return false;
    return comes_before(self, write, read);
}

/* A read takes another strand's write, or the last of its own. Returns how many fit its path. */
static uint32_t find_sources(pre_execution *self, uint32_t read)
{
    const word *writes = row_of(self, self->unplaced, self->events[read].location);
    uint32_t count = offer_source(self, read, self->own_writes[read]);
    EACH_IN (self->graph.shape, write, writes)
        if (!event_same_strand(&self->events[write], &self->events[read]) ||
            (self->has_unsequenced_writes && write != self->own_writes[read] &&
             is_last_before(self, writes, write, read)))
            count += offer_source(self, read, write);
    return count;
}

static void add_decision(pre_execution *self, decision_kind kind, uint32_t subject)
{
    self->decisions[self->decision_count++] = (decision){kind, subject};
}

static pre_execution_status plan_location(pre_execution *self, uint32_t location, double deadline)
{
    const word *accesses = row_of(self, self->accesses, location);
    bool is_ordered = bound_coherence(self, location);
    bool has_updates = false;
    EACH_IN (self->graph.shape, e, accesses)
        has_updates |= self->events[e].in_update;
    EACH_IN (self->graph.shape, e, accesses) {
        if (is_ordered || self->events[e].kind != EVENT_WRITE)
            continue;
        add_decision(self, DECIDE_NEXT_WRITE, location);
        if (has_updates)
            add_decision(self, DECIDE_UPDATE_SOURCE, location);
    }
    EACH_IN (self->graph.shape, e, accesses) {
        if (self->events[e].kind != EVENT_READ)
            continue;
        if (self->values.formula_count > 1000 && deadline_now() > deadline)
            return PRE_EXECUTION_OUT_OF_TIME;
        uint32_t sources = find_sources(self, e);
        if (sources == 0)
            return PRE_EXECUTION_IMPOSSIBLE;
        if (self->events[e].in_update && !is_ordered)
            continue;
        if (sources == 1)
            pre_execution_set_source(self, e, pre_execution_next_source(self, e, 0));
        else
            add_decision(self, DECIDE_SOURCE, e);
    }
    return PRE_EXECUTION_READY;
}

static void plan_fences(pre_execution *self)
{
    memset(self->unplaced_fences, 0, self->graph.shape.words * sizeof(word));
    for (uint32_t e = self->thread_starts[0]; e < self->graph.shape.events; e++)
        if (self->events[e].kind == EVENT_FENCE && self->events[e].order == ORDER_SEQ_CST)
            set_add(self->unplaced_fences, e);
    if (!bound_order(self, self->unplaced_fences))
        EACH_IN (self->graph.shape, e, self->unplaced_fences)
            add_decision(self, DECIDE_NEXT_FENCE, 0);
}

static bool has_atomics(const pre_execution *self, uint32_t location)
{
    const word *accesses = row_of(self, self->accesses, location);
    EACH_IN (self->graph.shape, e, accesses)
        if (self->events[e].order != ORDER_NONE)
            return true;
    return false;
}

pre_execution_status pre_execution_load(pre_execution *self, double deadline)
{
    uint32_t threads = self->graph.thread_count;
    self->loads++;
    values_forget(&self->values);
    self->finishes = self->values.is_direct = true;
    self->values.constraint_count = self->decision_count = 0;
    for (uint32_t t = 0; t < threads; t++)
        append_path(self, t);
    if (self->space->kernel)
        kernel_link_collectives(self);
    self->values.formula_count = self->formula_starts[threads];
    assert(self->thread_starts[threads] <= self->space->max_events);
    assert(self->values.formula_count <= self->space->max_formulas);
    assert(self->values.constraint_count <= self->space->max_constraints);
    self->graph.shape = matrix_shape_for(self->thread_starts[threads]);
    clear_matrices(self);
    index_accesses(self);
    if (self->orders_fences)
        plan_fences(self);

    /* Atomics go first: they settle happens-before, which leaves a plain read few sources. */
    for (int atomic = 1; atomic >= 0; atomic--) {
        self->atomic_decisions = self->decision_count;
        for (uint32_t location = 0; location < self->thread_starts[0]; location++) {
            pre_execution_status status = has_atomics(self, location) == atomic
                                              ? plan_location(self, location, deadline)
                                              : PRE_EXECUTION_READY;
            if (status != PRE_EXECUTION_READY)
                return status;
        }
    }
    assert(self->decision_count <= 2 * self->space->max_events);
    if (!values_admit(&self->values, 0, self->values.constraint_count))
        return PRE_EXECUTION_IMPOSSIBLE;
    if (self->wants_dependencies)
        pre_execution_fill_dependencies(self);
    return PRE_EXECUTION_READY;
}

static bool write_alike(const pre_execution *self, uint32_t one, uint32_t other)
{
    const formula *a = &self->values.formulas[self->values.of_event[one]];
    const formula *b = &self->values.formulas[self->values.of_event[other]];
    return a->known && b->known && a->value == b->value;
}

/* Whether to try this write last in `co`. It must be its thread's last, and of such writes with
 * equal values only the latest is tried. */
static bool may_come_last(const pre_execution *self, const word *writes, uint32_t write)
{
    EACH_IN (self->graph.shape, other, writes) {
        if (other > write && self->own_writes[other] == write)
            return false;
        bool is_last = other > write && write_alike(self, other, write);
        EACH_IN (self->graph.shape, later, writes)
            is_last &= self->own_writes[later] != other;
        if (is_last)
            return false;
    }
    return true;
}

/* With `prunes_store_orders` only the last write matters. So the writes go in the order of their
 * events, but for one that may be kept for the end. */
static uint32_t next_write_by_last_value(const pre_execution *self, uint32_t location,
                                         uint32_t from)
{
    matrix_shape shape = self->graph.shape;
    const word *unplaced = row_of(self, self->unplaced, location);
    uint32_t first = set_next(shape, unplaced, 0), second = set_next(shape, unplaced, first + 1);
    const word *writes = row_of(self, self->accesses, location);
    bool is_kept = set_next(shape, writes, first + 1) != second;
    if (from <= first && (!is_kept || second >= shape.events))
        return first;
    return from <= second && second < shape.events && may_come_last(self, writes, first) ? second
                                                                                         : NO_INDEX;
}

static uint32_t next_unsequenced_write(const pre_execution *self, uint32_t location, uint32_t from)
{
    const word *unplaced = row_of(self, self->unplaced, location);
    EACH_IN (self->graph.shape, write, unplaced) {
        bool is_ready = write >= from;
        EACH_IN (self->graph.shape, earlier, unplaced)
            is_ready &= !comes_before(self, earlier, write);
        if (is_ready)
            return write;
    }
    return NO_INDEX;
}

uint32_t pre_execution_next_write(const pre_execution *self, uint32_t location, uint32_t from)
{
    if (self->has_unsequenced_writes)
        return next_unsequenced_write(self, location, from);
    if (self->space->kernel && self->space->kernel->known->kernel->prunes_store_orders)
        return next_write_by_last_value(self, location, from);
    matrix_shape shape = self->graph.shape;
    const word *unplaced = row_of(self, self->unplaced, location);
    for (uint32_t write = from; (write = set_next(shape, unplaced, write)) < shape.events; write++)
        if (!set_has(unplaced, self->own_writes[write]))
            return write;
    return NO_INDEX;
}

/* Whether a write of the same thread lies, in `co`, between a source and the update that it is
 * unsequenced with. A model's axiom of atomicity often speaks only of other threads' writes. */
static bool splits_update(const pre_execution *self, uint32_t source, uint32_t read)
{
    word *co = self->graph.co.bounds[BOUND_MUST];
    const word *later = row_of(self, co, source);
    EACH_IN (self->graph.shape, write, later)
        if (self->events[write].thread == self->events[read].thread &&
            !event_is_sequenced(&self->events[write], &self->events[read]) &&
            set_has(row_of(self, co, write), read + 1))
            return true;
    return false;
}

uint32_t pre_execution_next_source(const pre_execution *self, uint32_t read, uint32_t from)
{
    const word *sources = row_of(self, self->possible_sources, read);
    for (; (from = set_next(self->graph.shape, sources, from)) < self->graph.shape.events; from++)
        if (!self->has_unsequenced_writes || !self->events[read].in_update ||
            !splits_update(self, from, read))
            return from;
    return NO_INDEX;
}

/* Putting a write next turns each open pair with an unplaced write into one that starts at it. */
static void toggle_placement(pre_execution *self, uint32_t write, const word *unplaced)
{
    chosen_relation *co = &self->graph.co;
    EACH_IN (self->graph.shape, later, unplaced) {
        if (event_same_strand(&self->events[later], &self->events[write]))
            continue;
        set_flip(row_of(self, co->bounds[BOUND_MUST], write), later);
        set_flip(row_of(self, co->bounds[BOUND_MAY], later), write);
    }
    co->version++;
}

/* Only the first that is left of each thread. */
uint32_t pre_execution_next_fence(const pre_execution *self, uint32_t from)
{
    uint32_t thread = NO_INDEX;
    EACH_IN (self->graph.shape, fence, self->unplaced_fences) {
        if (fence >= from && self->events[fence].thread != thread)
            return fence;
        thread = self->events[fence].thread;
    }
    return NO_INDEX;
}

void pre_execution_toggle_fence(pre_execution *self, uint32_t fence)
{
    set_flip(self->unplaced_fences, fence);
    toggle_placement(self, fence, self->unplaced_fences);
}

void pre_execution_place_write(pre_execution *self, uint32_t write)
{
    uint32_t location = self->events[write].location;
    word *unplaced = row_of(self, self->unplaced, location);
    assert(!COSTLY_CHECKS ||
           (set_has(unplaced, write) && !set_has(unplaced, self->own_writes[write])));
    set_flip(unplaced, write);
    toggle_placement(self, write, unplaced);
    self->last_writes[location] = write;
}

void pre_execution_unplace_write(pre_execution *self, uint32_t write)
{
    word *unplaced = row_of(self, self->unplaced, self->events[write].location);
    assert(!COSTLY_CHECKS || !set_has(unplaced, write));
    toggle_placement(self, write, unplaced);
    set_flip(unplaced, write);
}

static void toggle_source(pre_execution *self, uint32_t read, uint32_t write)
{
    chosen_relation *rf = &self->graph.rf;
    const word *sources = row_of(self, self->possible_sources, read);
    EACH_IN (self->graph.shape, each, sources)
        set_flip(row_of(self, rf->bounds[each == write ? BOUND_MUST : BOUND_MAY], each), read);
    rf->version++;
}

void pre_execution_set_source(pre_execution *self, uint32_t read, uint32_t write)
{
    assert(!COSTLY_CHECKS || (self->values.sources[read] == NO_INDEX &&
                              set_has(row_of(self, self->possible_sources, read), write)));
    toggle_source(self, read, write);
    self->values.sources[read] = write;
}

void pre_execution_unset_source(pre_execution *self, uint32_t read)
{
    toggle_source(self, read, self->values.sources[read]);
    self->values.sources[read] = NO_INDEX;
}
