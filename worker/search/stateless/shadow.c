/* Finds races: each cell remembers the accesses that a later one might not be ordered after.
 *
 * An access scans only the lists that it conflicts with, and atomics that are all alike do not scan
 * each other, so the cost per access is constant in a kernel with no race. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum {

    FUEL_PER_COMPARISON = 4,
    OWN_ENTRIES_SEARCHED = 8,
    MAX_JOINED_CELLS = 512
};

static bool same_range(const trace *a, const trace *b)
{
    return a->offset == b->offset && a->size == b->size;
}

/* Makes the racing bytes one location of the graph, from when the unit next starts again. */
static void join(run_state *run, const trace *a, const trace *b)
{
    const trace *atomic = a->order != ORDER_NONE ? a : b;
    int64_t start = a->offset > b->offset ? a->offset : b->offset;
    int64_t end =
        a->offset + a->size < b->offset + b->size ? a->offset + a->size : b->offset + b->size;
    joined_range range = {start, (uint32_t)(end - start)};
    if (atomic->order != ORDER_NONE)
        range = (joined_range){atomic->offset, atomic->size};
    run->now.has_loose_race = true;
    if (!run->setting->joins || run->unit.joined.count >= MAX_JOINED_CELLS ||
        a->item >= FIRST_COPIER || b->item >= FIRST_COPIER) {
        run_leave_gap(run, GAP_RACE, b->step);
        return;
    }
    for (uint32_t at = 0; at < range.size; at += run->setting->facts[a->object].granule) {
        cell_key key = {range.offset + at, a->object};
        uint32_t index = index_map_add(&run->unit.joined_cells, run->unit_mem, &key, sizeof key);
        if (run_allocated(run, index != NO_INDEX) && index == run->unit.joined.count)
            run_allocated(run, LIST_ADD(run->unit_mem, run->unit.joined, range));
    }
}

static void order_updates(run_state *run, uint32_t object)
{
    run->unit.needs_order[object] = true;
    run_stop(run, RUN_NEEDS_ORDER);
}

/* An update in the graph can carry a release from one fence to another, and a commuting update
 * carries nothing. So if one came after a fence, a race or a stale read may be spurious, and the
 * unit starts again with every update in the graph. */
void shadow_order_all_updates(run_state *run)
{
    for (uint32_t object = 0; object < run->setting->code->objects.count; object++)
        order_updates(run, object);
}

static void report_race(run_state *run, const cell *place, const trace *earlier,
                        const trace *access)
{
    if (run->now.commuted_after_fence) {
        shadow_order_all_updates(run);
        return;
    }
    run_sight(run, FINDING_DATA_RACE, access->object, earlier, access);
    if (!place->joined_size)
        join(run, earlier, access);
}

/* Returns whether the two race. */
static bool compare(run_state *run, const run_thread *self, const cell *place, const trace *earlier,
                    const trace *access)
{
    assert(!COSTLY_CHECKS ||
           (earlier->object == access->object && earlier->offset < access->offset + access->size &&
            access->offset < earlier->offset + earlier->size));
    if ((earlier->kind != EVENT_WRITE && access->kind != EVENT_WRITE) ||
        trace_same_item(earlier, access))
        return false;
    if (happens_before_precedes(earlier, self) && !program_is_private(earlier->step) &&
        !program_is_private(access->step))
        return false;
    if ((earlier->order == ORDER_NONE) != (access->order == ORDER_NONE))
        history_break(run, earlier, access);
    uint64_t scope_instance = trace_scope_instance(run->setting, access);
    if (!scope_instance || scope_instance != trace_scope_instance(run->setting, earlier)) {
        if (racy_load_excuses(run, earlier, access))
            return false;
        report_race(run, place, earlier, access);
        return true;
    }
    if (earlier->commuting_class != access->commuting_class ||
        (access->commuting_class && !same_range(earlier, access)))
        order_updates(run, access->object);
    else if (!same_range(earlier, access))
        run_leave_gap(run, GAP_MIXED_SIZES, access->step);
    return false;
}

/* Until a racy cell has joined the graph, one race in each list is enough. */
static void scan(run_state *run, const run_thread *self, const cell *place, int list,
                 const trace *access)
{
    for (const shadow_entry *entry = place->lists[list]; entry; entry = entry->next) {
        run->fuel_used += FUEL_PER_COMPARISON;
        if (compare(run, self, place, &entry->what, access) && !place->joined_size)
            return;
    }
}

static bool all_happen_before(const cell *place, const run_thread *self)
{
    for (int list = 0; list < LIST_COUNT; list++)
        for (const shadow_entry *entry = place->lists[list]; entry; entry = entry->next)
            if (!happens_before_precedes(&entry->what, self))
                return false;
    return true;
}

/* The shadow may drop only accesses that precede the item's next, unless a race is already known.
 */
static void forget(const run_state *run, const run_thread *self, memory_space *space, cell *place)
{
    assert(!COSTLY_CHECKS || all_happen_before(place, self) || run->now.has_loose_race ||
           run->now.has_new_racy_load || run->now.status != RUN_GOING);
    for (int list = 0; list < LIST_COUNT; list++) {
        while (place->lists[list]) {
            shadow_entry *entry = place->lists[list];
            place->lists[list] = entry->next;
            entry->next = space->spare_entries;
            space->spare_entries = entry;
        }
    }
    place->has_copy = place->mixed_atomics = false;
}

/* Replaces the item's earlier access by the same instruction: whatever races with that one and has
 * not run yet also races with this one. */
static void remember(run_state *run, memory_space *space, shadow_entry **list, const trace *access)
{
    shadow_entry *entry = *list;
    for (int i = 0; entry && i < OWN_ENTRIES_SEARCHED && trace_same_item(&entry->what, access);
         i++) {
        if (entry->what.step == access->step && entry->what.kind == access->kind) {
            entry->what = *access;
            return;
        }
        entry = entry->next;
    }
    entry = space->spare_entries;
    if (entry)
        space->spare_entries = entry->next;
    else
        entry = ARENA_NEW(space->mem, shadow_entry, 1);
    if (run_allocated(run, entry != NULL)) {
        *entry = (shadow_entry){*access, *list};
        *list = entry;
    }
}

static bool are_alike(const explore_setting *setting, const trace *a, const trace *b)
{
    uint64_t scope_instance = trace_scope_instance(setting, a);
    return scope_instance && scope_instance == trace_scope_instance(setting, b) &&
           same_range(a, b) && a->commuting_class == b->commuting_class;
}

static void record_in_cell(run_state *run, const run_thread *self, memory_space *space, cell *place,
                           const trace *access)
{
    const explore_setting *setting = run->setting;
    /* If only this group can use the cell, a barrier orders all that the cell remembers. */
    uint32_t epoch = self->group->whole.epochs[trace_region(access)];
    if (place->epoch != epoch && !place->has_copy &&
        !setting->code->objects.items[access->object].is_incoherent &&
        (run->unit.group_count == 1 || space != &run->now.global))
        forget(run, self, space, place);
    place->epoch = epoch;

    bool is_atomic = access->order != ORDER_NONE;
    bool writes = access->kind == EVENT_WRITE;
    const shadow_entry *atomics = place->lists[LIST_ATOMICS];
    if (is_atomic && atomics && !are_alike(setting, &atomics->what, access))
        place->mixed_atomics = true;
    scan(run, self, place, LIST_PLAIN_WRITES, access);
    if (writes)
        scan(run, self, place, LIST_PLAIN_READS, access);
    if (!is_atomic || place->mixed_atomics)
        scan(run, self, place, LIST_ATOMICS, access);
    /* A later access that races with one of those before this plain write also races with the
     * write. */
    if (writes && !is_atomic && !place->joined_size)
        forget(run, self, space, place);
    remember(
        run, space,
        &place->lists[is_atomic ? LIST_ATOMICS : (writes ? LIST_PLAIN_WRITES : LIST_PLAIN_READS)],
        access);
    place->has_copy |= access->item >= FIRST_COPIER;
    place->usage =
        cell_usage_join(place->usage, cell_usage_of(access->step, access->kind != EVENT_READ,
                                                    access->commuting_class, SCOPE_DEVICE));
    if (setting->facts[access->object].has_atomics)
        history_record(run, self, place, access);
}

/* Whether the item has written this pixel since its last image fence. */
bool shadow_has_unfenced_write(run_state *run, const run_thread *self, const trace *read)
{
    const cell *place = memory_cell(run, &run->now.global, read->object, read->offset);
    for (const shadow_entry *entry = place ? place->lists[LIST_PLAIN_WRITES] : NULL; entry;
         entry = entry->next)
        if (trace_same_item(&entry->what, read) && entry->what.tick > self->image_fence_tick)
            return true;
    return false;
}

void shadow_record(run_state *run, const run_thread *self, const trace *access)
{
    assert(!COSTLY_CHECKS || (run->setting->facts[access->object].is_written && access->size > 0));
    assert(!COSTLY_CHECKS || ((access->offset | access->size) &
                              (run->setting->facts[access->object].granule - 1)) == 0);
    memory_space *space = memory_space_of(run, self, access->object);
    for (uint32_t at = 0; at < access->size; at += run->setting->facts[access->object].granule) {
        cell *place = memory_cell(run, space, access->object, access->offset + at);
        if (place)
            record_in_cell(run, self, space, place, access);
    }
}
