#include "worker/search/axiomatic/enumerate/walker.h"

#include "common/base/deadline.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"
#include "worker/search/axiomatic/enumerate/prune_schedule.h"

#include <math.h>
#include <string.h>

/* A step costs more with more events; a pause comes after about 500 steps of a small test. */
enum { FUEL_PER_PAUSE = 16384, FUEL_PER_STEP = 16, DECISIONS_WORTH_REFUTING = 10 };
enum { STEPS_PER_PAUSE = 4 * FUEL_PER_PAUSE };

typedef struct {
    decision what; /* a DECIDE_UPDATE_SOURCE is resolved to its read, or to NO_INDEX for none */
    uint32_t next; /* the option to take next, or NO_INDEX */
    bool applied;
    bool forced; /* it had one option */
    bool is_narrowed;
    word sources; /* if it is narrowed, its options */
} level;

struct walker {
    const walk_plan *plan;
    pre_execution shape;
    execution current;
    prune_schedule rules;
    void *visitor_state;
    uint32_t threads;
    level *levels;
    uint32_t *choices; /* the option taken at each level, and then the attempt at values */
    uint32_t depth;    /* the open levels */
    bool is_loaded;    /* the pre-execution and the checker have the paths in `choices` */
    /* Below the choice at this depth, a read is not offered the sources in its row of `refuted`. 0
     * if there is no such choice. */
    uint32_t refuted_depth;
    word *refuted;
    double deadline;
    int64_t fuel, step_cost;
    error_info *err;
    bool failed;
};

size_t walker_max_depth(const search_space *space)
{
    return space->code->threads.count + 2 * space->max_events + 1;
}

static bool uses(const walk_plan *plan, base_id base)
{
    const cat_model *second = plan->visitor->second_model;
    return plan->model->uses[base] || (second && second->uses[base]);
}

walker *walker_create(const walk_plan *plan, arena *mem)
{
    walker *self = ARENA_NEW(mem, walker, 1);
    bool wants_dependencies = uses(plan, BASE_DATA) || uses(plan, BASE_ADDRESS) ||
                              uses(plan, BASE_CONTROL) || uses(plan, BASE_COMPARISON);
    if (!self || !pre_execution_create(&self->shape, plan->space, wants_dependencies, mem))
        return NULL;
    self->shape.orders_fences = uses(plan, BASE_FENCE_ORDER);
    self->plan = plan;
    self->threads = (uint32_t)plan->space->code->threads.count;
    self->levels = ARENA_NEW(mem, level, walker_max_depth(plan->space));
    self->choices = ARENA_NEW(mem, uint32_t, walker_max_depth(plan->space));
    self->refuted = ARENA_NEW(mem, word, matrix_size(matrix_shape_for(plan->space->max_events)));
    self->current =
        (execution){&self->shape, consistency_create(plan->model, plan->space->max_events, mem),
                    .key.choices = self->choices};
    const cat_model *second = plan->visitor->second_model;
    if (second &&
        !(self->current.second_verdicts = consistency_create(second, plan->space->max_events, mem)))
        return NULL;
    self->rules = (prune_schedule){plan->model, &self->shape, self->current.verdicts, mem,
                                   walker_max_depth(plan->space)};
    self->visitor_state = plan->visitor->create(plan->visitor->context, mem);
    self->fuel = FUEL_PER_PAUSE;
    self->step_cost =
        FUEL_PER_STEP + (int64_t)(plan->space->max_formulas / 8 +
                                  matrix_size(matrix_shape_for(plan->space->max_events)));
    return self->levels && self->choices && self->refuted && self->current.verdicts &&
                   self->visitor_state
               ? self
               : NULL;
}

void *walker_visitor_state(const walker *self)
{
    return self->visitor_state;
}

static bool spend(walker *self)
{
    self->fuel -= self->step_cost;
    if (self->fuel < 0 && !self->failed) {
        self->fuel = FUEL_PER_PAUSE;
        self->failed = !deadline_check(self->deadline, self->err) ||
                       !steps_spend(self->plan->steps, STEPS_PER_PAUSE, self->err) ||
                       !self->plan->pause(self->plan->context, self, self->err);
    }
    return !self->failed;
}

static uint32_t source_from(const walker *self, uint32_t read, uint32_t from)
{
    uint32_t write = pre_execution_next_source(&self->shape, read, from);
    while (self->refuted_depth && write != NO_INDEX &&
           matrix_has(self->shape.graph.shape, self->refuted, read, write))
        write = pre_execution_next_source(&self->shape, read, write + 1);
    return write;
}

/* Once the atomics are chosen, most of a model is decided. With too many events for nogoods, each
 * source of a plain read is checked once here, and not in every branch below. */
static void refute_sources(walker *self)
{
    pre_execution *shape = &self->shape;
    matrix_shape rows = shape->graph.shape;
    if (self->depth != self->threads + shape->atomic_decisions || rows.words == 1 ||
        shape->decision_count < shape->atomic_decisions + DECISIONS_WORTH_REFUTING)
        return;
    assert(self->refuted_depth == 0);
    consistency_narrow(self->current.verdicts);
    self->refuted_depth = self->depth;
    memset(self->refuted, 0, matrix_size(rows) * sizeof(word));
    for (uint32_t i = shape->atomic_decisions; i < shape->decision_count; i++) {
        uint32_t read = shape->decisions[i].subject;
        for (uint32_t write = 0;
             shape->decisions[i].kind == DECIDE_SOURCE &&
             (write = pre_execution_next_source(shape, read, write)) != NO_INDEX;
             write++) {
            pre_execution_set_source(shape, read, write);
            if (!consistency_may_allow(self->current.verdicts))
                matrix_add(rows, self->refuted, read, write);
            pre_execution_unset_source(shape, read);
        }
    }
}

static uint32_t option_from(const walker *self, const level *top, uint32_t from)
{
    decision what = top->what;
    if (top->is_narrowed) {
        word rest = from < WORD_BITS ? top->sources >> from : 0;
        return rest ? from + (uint32_t)__builtin_ctzll(rest) : NO_INDEX;
    }
    switch (what.kind) {
    case DECIDE_PATH:
        return from < self->plan->space->threads[what.subject].paths.count ? from : NO_INDEX;
    case DECIDE_NEXT_WRITE:
        return pre_execution_next_write(&self->shape, what.subject, from);
    case DECIDE_NEXT_FENCE:
        return pre_execution_next_fence(&self->shape, from);
    default:
        if (what.subject == NO_INDEX)
            return from == 0 ? 0 : NO_INDEX;
        return source_from(self, what.subject, from);
    }
}

static level *open_level(walker *self)
{
    uint32_t depth = self->depth++;
    assert(!COSTLY_CHECKS || depth < self->threads ||
           (self->is_loaded && depth - self->threads < self->shape.decision_count));
    decision what = depth < self->threads ? (decision){DECIDE_PATH, depth}
                                          : self->shape.decisions[depth - self->threads];
    if (what.kind == DECIDE_UPDATE_SOURCE) {
        uint32_t write = self->choices[depth - 1];
        what =
            (decision){DECIDE_SOURCE, self->shape.events[write].in_update ? write - 1 : NO_INDEX};
    }
    level *top = &self->levels[depth];
    *top = (level){what, .forced = true};
    if (self->rules.now.has_learnt && what.kind == DECIDE_SOURCE && what.subject != NO_INDEX) {
        top->is_narrowed = true;
        top->sources = nogoods_sources(self->rules.learnt, &self->shape, what.subject);
    }
    top->next = option_from(self, top, 0);
    return top;
}

static void take_back(walker *self, level *top)
{
    prune_leave(&self->rules, self->depth);
    if (self->depth == self->refuted_depth) {
        consistency_widen(self->current.verdicts);
        self->refuted_depth = 0;
    }
    if (top->applied && top->what.kind == DECIDE_NEXT_WRITE)
        pre_execution_unplace_write(&self->shape, self->choices[self->depth - 1]);
    else if (top->applied && top->what.kind == DECIDE_SOURCE && top->what.subject != NO_INDEX)
        pre_execution_unset_source(&self->shape, top->what.subject);
    else if (top->applied && top->what.kind == DECIDE_NEXT_FENCE)
        pre_execution_toggle_fence(&self->shape, self->choices[self->depth - 1]);
    top->applied = false;
}

static void take_option(walker *self, level *top, uint32_t option)
{
    decision what = top->what;
    if (what.kind == DECIDE_PATH) {
        self->is_loaded &= self->choices[what.subject] == option;
        self->shape.paths[what.subject] =
            &self->plan->space->threads[what.subject].paths.items[option];
    } else if (what.kind == DECIDE_NEXT_WRITE) {
        pre_execution_place_write(&self->shape, option);
    } else if (what.kind == DECIDE_NEXT_FENCE) {
        pre_execution_toggle_fence(&self->shape, option);
    } else if (what.subject != NO_INDEX) {
        pre_execution_set_source(&self->shape, what.subject, option);
    }
    self->choices[self->depth - 1] = option;
    top->applied = true;
}

static void fail_if_expired(walker *self, bool expired)
{
    if (expired && !self->failed)
        self->failed = steps_left(self->plan->steps) == 0
                           ? !steps_run_out(self->err)
                           : !error_set(self->err, ERROR_TIMEOUT, NO_POS, "out of time");
}

/* False if the paths have no execution, or time ran out. */
static bool load_paths(walker *self)
{
    fail_if_expired(self, consistency_expired(self->current.verdicts));
    if (self->is_loaded || self->failed)
        return !self->failed;
    pre_execution_status status = pre_execution_load(&self->shape, self->deadline);
    fail_if_expired(self, status == PRE_EXECUTION_OUT_OF_TIME);
    self->is_loaded = status == PRE_EXECUTION_READY;
    if (self->is_loaded) {
        prune_begin(&self->rules, self->deadline);
        if (self->current.second_verdicts)
            consistency_begin(self->current.second_verdicts, &self->shape.graph, INFINITY);
    }
    return self->is_loaded;
}

static bool values_fit(walker *self)
{
    value_solver *values = &self->shape.values;
    return values->constraint_count == 0 || values_admit(values, 0, values->constraint_count);
}

static void visit_leaf(walker *self)
{
    const execution_visitor *visitor = self->plan->visitor;
    value_solver *values = &self->shape.values;
    if (!values_fit(self) || !prune_admits_leaf(&self->rules))
        return;
    self->current.key.count = self->depth + 1;
    uint32_t attempt = 0;
    do {
        values_answer answer = values_attempt(values, attempt);
        self->choices[self->depth] = attempt++;
        if (answer == VALUES_SOLVED)
            self->failed = !visitor->visit(self->visitor_state, &self->current, self->err);
        else if (answer == VALUES_REJECTED && visitor->reject_guess)
            visitor->reject_guess(self->visitor_state);
        else if (answer == VALUES_OVERFLOW)
            self->failed = !error_set(self->err, ERROR_UNSUPPORTED,
                                      program_position(self->plan->space->code, values->overflow),
                                      "an integer that does not fit in 64 bits is not supported");
    } while (values->guessed_count > 0 && spend(self));
}

/* Whether the walk should go below the option just taken. */
static bool examine(walker *self, const level *top)
{
    const search_space *space = self->plan->space;
    if (top->what.kind == DECIDE_PATH) {
        if (space->kernel ? !kernel_rendezvous_agree(space->kernel, self->shape.paths, self->depth)
                          : !space_barriers_agree(space, self->shape.paths, self->depth))
            return false;
        if (self->depth < self->threads)
            return true;
        if (!load_paths(self))
            return false;
    }
    if (space->kernel && kernel_tears_atomic(&self->shape))
        return false;
    if (self->depth == self->threads + self->shape.decision_count) {
        visit_leaf(self);
        return false;
    }
    if (top->what.kind == DECIDE_SOURCE && !values_fit(self))
        return false;
    if (!prune_admits_subtree(&self->rules, self->depth, top->forced))
        return false;
    refute_sources(self);
    return true;
}

/* Opens `count` levels with the given choices, and with no other option at any of them. */
static bool follow(walker *self, const uint32_t *choices, uint32_t count, bool walks_on)
{
    values_forget(&self->shape.values);
    for (; self->depth > 0; self->depth--)
        take_back(self, &self->levels[self->depth - 1]);
    while (self->depth < count) {
        level *top = open_level(self);
        top->next = NO_INDEX;
        take_option(self, top, choices[self->depth - 1]);
        if (self->depth == self->threads && !load_paths(self))
            return false;
        if (walks_on && self->depth >= self->threads)
            refute_sources(self);
    }
    return true;
}

bool walker_walk(walker *self, const walk_share *share, error_info *err)
{
    self->err = err;
    self->deadline = self->plan->deadline;
    consistency_limit_steps(self->current.verdicts, self->plan->steps);
    self->current.stretch++;
    if (!follow(self, share->choices, share->count > 0 ? share->count - 1 : 0, true)) {
        assert(self->failed); /* the walker that gave the share has passed these choices */
        return false;
    }
    level *first = open_level(self);
    if (share->count > 0) {
        first->next = share->choices[share->count - 1];
        first->forced = false;
    }
    while (self->depth > 0 && spend(self)) {
        level *top = &self->levels[self->depth - 1];
        take_back(self, top);
        uint32_t option = top->next;
        if (option == NO_INDEX) {
            self->depth--;
            continue;
        }
        top->next = option_from(self, top, option + 1);
        top->forced &= top->next == NO_INDEX;
        take_option(self, top, option);
        if (examine(self, top))
            open_level(self);
    }
    assert(self->depth == 0 || self->failed);
    fail_if_expired(self, consistency_expired(self->current.verdicts));
    return !self->failed;
}

bool walker_give(walker *self, walk_share *share)
{
    for (uint32_t depth = 0; depth < self->depth; depth++) {
        level *open = &self->levels[depth];
        /* The only work that is left is not given away, or it could be passed around for ever. */
        if (!open->applied)
            return false;
        share->choices[depth] = open->next == NO_INDEX ? self->choices[depth] : open->next;
        if (open->next != NO_INDEX) {
            share->count = depth + 1;
            open->next = NO_INDEX;
            return true;
        }
    }
    return false;
}

const execution *walker_replay(walker *self, execution_key key)
{
    self->is_loaded &= !consistency_expired(self->current.verdicts);
    consistency_lift_deadline(self->current.verdicts);
    self->deadline = INFINITY;
    self->failed = false;
    bool reached = follow(self, key.choices, key.count - 1, false);
    assert(reached);
    for (uint32_t attempt = 0; attempt <= key.choices[key.count - 1]; attempt++)
        values_attempt(&self->shape.values, attempt);
    self->current.key.count = 0;
    return &self->current;
}
