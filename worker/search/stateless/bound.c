/* A litmus test's loops are bounded. ir/spinloop.h says when that loses nothing. */
#include "common/base/hash.h"
#include "worker/ir/spinloop.h"
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

static const program_function *function_of(const run_state *run, const run_thread *self)
{
    return &run->setting->code->functions.items[self->request->function];
}

/* Records the registers as a turn begins. Returns whether the last turn was more than a wait. */
static bool begin_turn(run_state *run, const run_thread *self, loop_count *loop)
{
    const program_function *body = function_of(run, self);
    bool has_changed = loop->effects != self->effects;
    for (uint32_t reg = 0; reg < body->register_count; reg++) {
        int64_t value = machine_register(self->vm, reg);
        has_changed =
            has_changed || (value != loop->registers[reg] &&
                            spinloop_register_is_live(body, loop->guard, reg, run->setting->asked,
                                                      self->item, loop->scratch));
        loop->registers[reg] = value;
    }
    loop->effects = self->effects;
    return has_changed;
}

static bool enter_loop(run_state *run, run_thread *self)
{
    const program_function *body = function_of(run, self);
    loop_count fresh = {.outer = self->loop,
                        .last_event = self->last_event,
                        .guard = (uint32_t)(self->request->step - body->code) + 1,
                        .registers = ARENA_NEW(run->mem, int64_t, body->register_count),
                        .scratch = ARENA_NEW(run->mem, uint32_t, 2 * (size_t)body->length)};
    self->loop = arena_copy(run->mem, &fresh, 1, sizeof fresh);
    if (!run_allocated(run, self->loop && fresh.registers && fresh.scratch))
        return false;
    begin_turn(run, self, self->loop);
    return true;
}

/* The instructions and places of the accesses since the turn began, as a hash. */
static uint64_t accesses_of_turn(const run_thread *self, const loop_count *loop)
{
    uint64_t hash = 1;
    for (const graph_event *each = self->last_event; each != loop->last_event;
         each = each->previous)
        hash = hash_mix(hash, (uintptr_t)each->what.step ^ (uint64_t)each->what.offset << 48);
    return hash;
}

static bool body_has_accesses(const run_thread *self, const loop_count *loop)
{
    for (const graph_event *each = self->last_event; each && each->what.tick > loop->body_tick;
         each = each->previous)
        if (each->location)
            return true;
    return false;
}

static bool repeat_loop(run_state *run, run_thread *self, loop_count *loop)
{
    uint64_t accesses = accesses_of_turn(self, loop);
    bool is_wait = !begin_turn(run, self, loop);
    const instruction *repeat = self->request->step;
    bool is_repeated = spinloop_exit_repeats(repeat, body_has_accesses(self, loop));
    loop->has_harmless_wait |= accesses == loop->accesses_of_last_wait ||
                               (is_wait && spinloop_cut_is_harmless(&loop->waits, is_repeated));
    loop->accesses_of_last_wait = is_wait ? accesses : 0;
    loop->last_event = self->last_event;
    if (++loop->turns < spinloop_bound(repeat, run->setting->bound))
        return true;
    if (!loop->has_harmless_wait)
        run->now.cut_loop = repeat;
    self->state = THREAD_STOPPED;
    return false;
}

bool bound_at_loop_mark(run_state *run, run_thread *self)
{
    assert(!run->setting->kernel && (self->loop || self->request->step->op == OP_LOOP_ENTER));
    switch (self->request->step->op) {
    case OP_LOOP_ENTER:
        return enter_loop(run, self);
    case OP_LOOP_BODY:
        self->loop->body_tick = self->tick;
        return true;
    case OP_LOOP_EXIT:
        self->loop = self->loop->outer;
        return true;
    default:
        return repeat_loop(run, self, self->loop);
    }
}
