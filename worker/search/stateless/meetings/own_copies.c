/* cp.async: the copies that an item starts by itself.
 *
 * Each is made at once, but the shadow has its accesses as those of a copier, which precede
 * nothing. A wait makes them the item's own, as if it had made them just then. An mbarrier passes
 * on an entry for the copier instead. */
#include "worker/search/stateless/meetings/synchronize.h"

static void make_copiers(trace *access)
{
    access->item += FIRST_COPIER;
    access->sub_group = access->item;
    for (int region = 0; region < REGION_COUNT; region++)
        access->epochs[region] = access->sub_epochs[region] = UINT32_MAX;
}

void own_copies_note(run_state *run, run_thread *self, trace *access)
{
    sync_item *own = sync_item_of(run, self);
    make_copiers(access);
    if (own)
        run_allocated(run, LIST_ADD(self->group->mem, own->pieces,
                                    (copied_piece){access->offset, access->object, access->size,
                                                   access->tick, own->commits}));
}

trace own_copies_hand_over(run_state *run, run_thread *self)
{
    trace copies = run_trace(run, self, EVENT_BARRIER);
    make_copiers(&copies);
    sync_item *own = sync_item_of(run, self);
    size_t kept = 0;
    for (size_t i = 0; own && i < own->pieces.count; i++) {
        copied_piece each = own->pieces.items[i];
        each.size = 0;
        if (i + 1 == own->pieces.count || own->pieces.items[i + 1].commits != each.commits)
            own->pieces.items[kept++] = each;
    }
    if (own)
        own->pieces.count = kept;
    return copies;
}

static void adopt_in_cell(cell *place, const trace *now, uint32_t tick)
{
    place->has_copy = false;
    for (int list = 0; list < LIST_COUNT; list++) {
        for (shadow_entry *entry = place->lists[list]; entry; entry = entry->next) {
            trace *what = &entry->what;
            if (what->group == now->group && what->item == now->item + FIRST_COPIER &&
                what->tick == tick) {
                what->item = now->item;
                what->sub_group = now->sub_group;
                what->tick = now->tick;
                what->barriers = now->barriers;
                what->last_barrier = now->last_barrier;
                memcpy(what->epochs, now->epochs, sizeof what->epochs);
                memcpy(what->sub_epochs, now->sub_epochs, sizeof what->sub_epochs);
                place->epoch = now->epochs[trace_region(what)];
            }
            place->has_copy |= what->item >= FIRST_COPIER;
        }
    }
}

static void adopt(run_state *run, run_thread *self, const copied_piece *piece, const trace *now)
{
    if (piece->size == 0) {
        clock_entry done = {clock_key(CLOCK_ITEM, now->group, now->item + FIRST_COPIER),
                            piece->tick};
        for (int region = 0; region < FENCED_REGION_COUNT; region++)
            run_allocated(run,
                          clock_raise(&self->knows.clocks[region], &done, 1, run->now.view_mem));
    }
    memory_space *space = memory_space_of(run, self, piece->object);
    for (uint32_t at = 0; at < piece->size; at += run->setting->facts[piece->object].granule) {
        cell *place = memory_cell(run, space, piece->object, piece->offset + at);
        if (place)
            adopt_in_cell(place, now, piece->tick);
    }
}

static void wait_for_commits(run_state *run, run_thread *self, sync_item *own)
{
    trace now = sync_trace(run, self);
    size_t done = 0;
    while (done < own->pieces.count &&
           own->pieces.items[done].commits + (uint64_t)(uint32_t)sync_operand(self, 0) <
               own->commits)
        adopt(run, self, &own->pieces.items[done++], &now);
    own->pieces.count -= done;
    if (done > 0)
        memmove(own->pieces.items, own->pieces.items + done,
                own->pieces.count * sizeof(copied_piece));
    run->fuel_used += 8 * done;
}

bool own_copies_serve(run_state *run, run_thread *self)
{
    sync_item *own = sync_item_of(run, self);
    if (!own)
        return false;
    own->commits += self->request->step->immediate == SYNC_COPY_COMMIT;
    if (self->request->step->immediate == SYNC_COPY_WAIT)
        wait_for_commits(run, self, own);
    return sync_go_on(self, 0);
}
