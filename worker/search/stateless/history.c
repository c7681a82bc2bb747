/* Follows each cell through its plain and atomic phases. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

/* A result shows one history for each variable, so a large launch need not keep them all. */
enum { MAX_STEPS_PER_CELL = 32, MAX_STEPS_PER_RUN = 65536 };

static phase_sighting *sighting_for(run_state *run, const trace *access)
{
    const explore_setting *setting = run->setting;
    if (!run->now.phases)
        run->now.phases = ARENA_NEW(run->mem, phase_sighting, setting->subject_count);
    if (!run_allocated(run, run->now.phases != NULL))
        return NULL;
    return &run->now.phases[trace_subject(setting, access)];
}

static bool same_kind(const trace *a, const trace *b)
{
    return (a->order == ORDER_NONE) == (b->order == ORDER_NONE);
}

static bool adds_nothing(const phase_step *last, const trace *access)
{
    for (const phase_step *step = last; step && same_kind(&step->what, access);
         step = step->previous)
        if (step->what.step == access->step)
            return true;
    return last && last->length >= MAX_STEPS_PER_CELL;
}

void history_record(run_state *run, const run_thread *self, cell *place, const trace *access)
{
    const phase_step *last = place->history;
    bool was_mixed = place->kinds == 3;
    place->kinds |= access->order == ORDER_NONE ? 1 : 2;
    if (run->now.phase_steps < MAX_STEPS_PER_RUN && !adds_nothing(last, access)) {
        phase_step *step = ARENA_NEW(run->mem, phase_step, 1);
        if (!run_allocated(run, step != NULL))
            return;
        *step = (phase_step){*access, last, self->last_acquire, last ? last->length + 1 : 1,
                             last ? last->phase_count + !same_kind(&last->what, access) : 1};
        place->history = step;
        run->now.phase_steps++;
    }
    phase_sighting *seen = place->kinds == 3 && (!was_mixed || place->history != last)
                               ? sighting_for(run, access)
                               : NULL;
    if (!seen)
        return;
    seen->is_mixed = true;
    if (place->history && (!seen->longest || place->history->length > seen->longest->length))
        seen->longest = place->history;
}

void history_break(run_state *run, const trace *first, const trace *second)
{
    phase_sighting *seen = sighting_for(run, second);
    if (!seen || seen->unordered)
        return;
    seen->is_mixed = true;
    seen->unordered = arena_copy(run->mem, (trace[]){*first, *second}, 2, sizeof(trace));
    run_allocated(run, seen->unordered != NULL);
}
