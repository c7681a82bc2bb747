/* Bounds loops, and records what it takes to tell whether a cut lost anything.
 *
 * ir/spinloop.h defines a wait, and says when a cut loses nothing. Here values are still symbolic,
 * so each iteration that may be a wait is recorded with the pairs of values that must be equal. */
#include "worker/search/axiomatic/paths/tracer.h"

#include "worker/ir/spinloop.h"

#include <string.h>

static iteration begin_iteration(const tracer *run)
{
    return (iteration){.first_event = (uint32_t)run->path.events.count,
                       .first_change = run->changes.count};
}

void tracer_enter_loop(tracer *run, const call_frame *frame)
{
    open_loop loop = {arena_copy(run->scratch, frame->registers, frame->function->register_count,
                                 sizeof *frame->registers),
                      begin_iteration(run), run->iterations.count, run->changes.count};
    tracer_allocated(run, loop.registers && LIST_ADD(run->scratch, run->loops, loop));
}

void tracer_leave_loop(tracer *run)
{
    assert(run->loops.count > 0);
    const open_loop *loop = &run->loops.items[--run->loops.count];
    run->iterations.count = loop->first_iteration;
    run->changes.count = loop->first_change;
}

/* For each register that the loop changed, whether it is live at the guard. NULL on failure. */
static const bool *find_live(tracer *run, const call_frame *frame, const open_loop *loop,
                             uint32_t guard)
{
    const program_function *function = frame->function;
    uint32_t thread = frame->is_entry ? run->thread : NO_INDEX;
    bool *live = ARENA_NEW(run->scratch, bool, function->register_count);
    bool *asked = ARENA_NEW(run->scratch, bool, function->register_count);
    uint32_t *room = ARENA_NEW(run->scratch, uint32_t, 2 * (size_t)function->length);
    if (!tracer_allocated(run, live && asked && room))
        return NULL;
    for (size_t i = loop->first_change; i < run->changes.count; i++) {
        uint32_t reg = run->changes.items[i].reg;
        if (asked[reg])
            continue;
        if (!tracer_in_time(run))
            return NULL;
        asked[reg] = true;
        live[reg] =
            spinloop_register_is_live(function, guard, reg, run->rules->asked, thread, room);
    }
    return live;
}

static bool same_accesses(const path_event *events, const iteration *a, const iteration *b)
{
    uint32_t count = a->end_event - a->first_event;
    bool same = count == b->end_event - b->first_event;
    for (uint32_t i = 0; same && i < count; i++) {
        const event *first = &events[a->first_event + i].what;
        const event *second = &events[b->first_event + i].what;
        same = first->origin == second->origin && first->location == second->location;
    }
    return same;
}

static bool is_repeated(const tracer *run, size_t index)
{
    const iteration *turn = &run->iterations.items[index];
    bool body_has_accesses = false;
    for (uint32_t e = turn->body_event; e < turn->end_event; e++)
        body_has_accesses |= event_is_access(&run->path.events.items[e].what);
    return spinloop_exit_repeats(run->path.stop, body_has_accesses) ||
           (index + 1 < run->iterations.count &&
            same_accesses(run->path.events.items, turn, turn + 1));
}

static void record_if_wait(tracer *run, size_t index, const bool *live)
{
    const iteration *turn = &run->iterations.items[index];
    const path_event *events = run->path.events.items;
    LIST(formula_pair) pairs = {0};
    bool ok = true;
    for (uint32_t e = turn->first_event; e < turn->end_event; e++) {
        const event *what = &events[e].what;
        if (what->kind == EVENT_BARRIER ||
            (what->kind == EVENT_WRITE && spinloop_write_is_effect(what->in_update, true)))
            return;
        assert(what->kind != EVENT_WRITE || events[e - 1].what.kind == EVENT_READ);
        if (what->kind == EVENT_WRITE)
            ok &=
                LIST_ADD(run->scratch, pairs, (formula_pair){events[e - 1].value, events[e].value});
    }
    for (size_t i = turn->first_change; i < turn->end_change; i++) {
        const register_change *change = &run->changes.items[i];
        if (!live[change->reg])
            continue;
        if (change->before.object != change->after.object)
            return;
        ok &= LIST_ADD(run->scratch, pairs,
                       (formula_pair){change->before.formula, change->after.formula});
    }
    possible_wait wait = {arena_copy(run->mem, pairs.items, pairs.count, sizeof *pairs.items),
                          pairs.count, is_repeated(run, index), turn->first_event, turn->end_event};
    tracer_allocated(run, ok && wait.pairs && LIST_ADD(run->scratch, run->path.waits, wait));
}

static void end_iteration(tracer *run, const call_frame *frame, open_loop *loop)
{
    for (uint32_t reg = 0; reg < frame->function->register_count; reg++) {
        register_change change = {reg, loop->registers[reg], frame->registers[reg]};
        if (memcmp(&change.before, &change.after, sizeof change.before) != 0)
            tracer_allocated(run, LIST_ADD(run->scratch, run->changes, change));
        loop->registers[reg] = change.after;
    }
    loop->current.end_event = (uint32_t)run->path.events.count;
    loop->current.end_change = run->changes.count;
    tracer_allocated(run, LIST_ADD(run->scratch, run->iterations, loop->current));
    loop->current = begin_iteration(run);
}

void tracer_repeat_loop(tracer *run, const call_frame *frame, const instruction *repeat)
{
    open_loop *loop = &run->loops.items[run->loops.count - 1];
    end_iteration(run, frame, loop);
    if (run->failed ||
        run->iterations.count - loop->first_iteration < spinloop_bound(repeat, run->rules->bound))
        return;
    run->path.end = PATH_REACHES_BOUND;
    run->path.stop = repeat;
    run->stopped = true;
    const bool *live = find_live(run, frame, loop, (uint32_t)repeat->immediate);
    for (size_t i = loop->first_iteration; live && i < run->iterations.count; i++)
        record_if_wait(run, i, live);
}
