/* Happens-before through a barrier whose arrivals and waits are apart. */
#include "worker/search/stateless/meetings/synchronize.h"

#include <stdlib.h>

static void add_entry(run_state *run, sync_barrier *barrier, uint64_t key, uint32_t time)
{
    if (time > 0)
        run_allocated(run, LIST_ADD(barrier->mem, sync_open_phase(barrier)->entries,
                                    (clock_entry){key, time}));
}

/* In a serial run, a clock in a group's memory is gone once that group ends. */
static void keep(run_state *run, const sync_barrier *barrier, const vector_clock **clock)
{
    if (!*clock || !run->order || barrier->mem != run->mem)
        return;
    *clock =
        arena_copy(run->mem, *clock, 1, sizeof **clock + (*clock)->count * sizeof(clock_entry));
    run_allocated(run, *clock != NULL);
}

void phases_release(run_state *run, sync_barrier *barrier, const run_thread *self, const trace *at)
{
    sync_phase *phase = sync_open_phase(barrier);
    run_allocated(run, LIST_ADD(barrier->mem, phase->arrivals, *at));
    if (at->order < ORDER_RELEASE)
        return;
    add_entry(run, barrier, clock_key(CLOCK_ITEM, at->group, at->item), at->tick);
    add_entry(run, barrier, clock_key(CLOCK_SUB_GROUP, at->group, at->sub_group),
              at->sub_epochs[0]);
    add_entry(run, barrier, clock_key(CLOCK_GROUP, at->group, 0), at->epochs[0]);
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        const vector_clock *own = self->knows.clocks[region], *before = phase->clocks[region];
        if (own == phase->joined_with[region])
            continue;
        phase->joined_with[region] = own;
        run_allocated(run, clock_join(&phase->clocks[region], own, barrier->mem));
        if (phase->clocks[region] != before)
            keep(run, barrier, &phase->clocks[region]);
        run->fuel_used += own ? own->count : 0;
    }
}

void phases_release_copies(run_state *run, sync_barrier *barrier, trace copies)
{
    run_allocated(run, LIST_ADD(barrier->mem, sync_open_phase(barrier)->arrivals, copies));
    add_entry(run, barrier, clock_key(CLOCK_ITEM, copies.group, copies.item), copies.tick);
}

void phases_add_waiter(run_state *run, sync_barrier *barrier, run_thread *self)
{
    self->state = THREAD_SYNCHRONIZING;
    run_allocated(run, LIST_ADD(barrier->mem, sync_open_phase(barrier)->waiting, self));
}

static int by_key_and_time(const void *left, const void *right)
{
    const clock_entry *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

/* Sorts them, and keeps the latest of each key. Returns how many are left. */
static size_t settle_entries(clock_entry *entries, size_t count)
{
    size_t kept = 0;
    if (count > 1)
        qsort(entries, count, sizeof *entries, by_key_and_time);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || entries[i + 1].key != entries[i].key)
            entries[kept++] = entries[i];
    return kept;
}

void phases_complete(run_state *run, sync_barrier *barrier)
{
    sync_phase *phase = sync_open_phase(barrier);
    size_t count = settle_entries(phase->entries.items, phase->entries.count);
    bool are_equal = phase->clocks[0] == phase->clocks[1];
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        if (region > 0 && are_equal)
            phase->clocks[region] = phase->clocks[0];
        else
            run_allocated(run, clock_raise(&phase->clocks[region], phase->entries.items, count,
                                           barrier->mem));
        phase->joined_with[region] = NULL;
        phase->joined[region] = phase->clocks[region];
    }
    run->fuel_used += 8 * phase->entries.count;
    run->now.changes++;
    barrier->number++;
    sync_phase *next = sync_open_phase(barrier);
    next->arrivals.count = next->entries.count = next->waiting.count = 0;
    for (int region = 0; region < FENCED_REGION_COUNT; region++)
        next->clocks[region] = next->joined_with[region] = NULL;
}

void phases_acquire(run_state *run, sync_barrier *barrier, run_thread *self)
{
    sync_phase *phase = sync_last_phase(barrier);
    if (!program_order_acquires(self->request->step->order))
        return;
    self->last_acquire = self->request->step;
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        const vector_clock *own = self->knows.clocks[region];
        if (region > 0 && own == phase->joined_with[0] &&
            phase->clocks[region] == phase->clocks[0]) {
            phase->joined[region] = phase->joined[0];
        } else if (own != phase->joined_with[region]) {
            phase->joined[region] = own;
            run_allocated(run,
                          clock_join(&phase->joined[region], phase->clocks[region], barrier->mem));
            keep(run, barrier, &phase->joined[region]);
            run->fuel_used += phase->joined[region] ? phase->joined[region]->count : 0;
        }
        phase->joined_with[region] = own;
        self->knows.clocks[region] = phase->joined[region];
    }
}

bool phases_follows_last(run_state *run, sync_barrier *barrier, const run_thread *self)
{
    const sync_phase *last = sync_last_phase(barrier);
    run->fuel_used += last->arrivals.count;
    for (size_t i = 0; i < last->arrivals.count; i++)
        if (!happens_before_precedes(&last->arrivals.items[i], self))
            return false;
    return true;
}
