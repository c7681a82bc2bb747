/* Happens-before between groups, in global memory. A view may leave out any edge, since that can
 * only make the search give up.
 *
 * A view is a vector clock whose times are counts of a group's writes. It also has an entry for
 * each flag that was read, with the write that was taken, since no later read may go back. */
#include "worker/search/chained/parts.h"

static uint64_t flag_key(const chained_write *write)
{
    return clock_key(CLOCK_ITEM, write->group, FIRST_COPIER + write->first_number);
}

bool chained_follows(const chained_search *self, const chained_write *write)
{
    const vector_clock *own = self->items[self->now.item].own;
    uint32_t sub_group = chained_sub_group_of(self, write->item);
    return write->number <= clock_time(own, clock_key(CLOCK_ITEM, write->group, write->item)) ||
           write->number <= clock_time(own, clock_key(CLOCK_GROUP, write->group, 0)) ||
           write->number <= clock_time(own, clock_key(CLOCK_SUB_GROUP, write->group, sub_group));
}

bool chained_has_read(const chained_search *self, const chained_write *write)
{
    return write->number <= clock_time(self->items[self->now.item].own, flag_key(write));
}

static vector_clock *copy_entries(arena *mem, const clock_entry *entries, size_t count)
{
    vector_clock *copy = arena_alloc(mem, 1, sizeof *copy + count * sizeof *entries);
    if (copy) {
        copy->count = count;
        memcpy(copy->entries, entries, count * sizeof *entries);
    }
    return copy;
}

/* Keeps the entries of the groups that are within reach of this one. */
static bool narrow(chained_search *self, const vector_clock **clock, uint32_t group)
{
    if (!*clock)
        return true;
    uint32_t reach = self->recall.reach;
    uint64_t low = clock_key(CLOCK_ITEM, group > reach ? group - reach : 0, 0);
    uint64_t high = clock_key(
        CLOCK_ITEM, reach < self->group.id - group ? group + reach + 1 : self->group.id, 0);
    const clock_entry *first = (*clock)->entries;
    const clock_entry *end = first + (*clock)->count;
    while (first < end && first->key < low)
        first++;
    while (first < end && end[-1].key >= high)
        end--;
    size_t count = (size_t)(end - first);
    self->work += (*clock)->count;
    self->has_forgotten |= count < (*clock)->count;
    if (count < (*clock)->count)
        *clock = count ? copy_entries(self->group.local.mem, first, count) : NULL;
    return *clock || count == 0;
}

void chained_end_views(chained_search *self, chained_item *item)
{
    if (self->recall.is_lasting)
        return;
    self->has_forgotten |= item->own || item->heard;
    item->own = item->heard = NULL;
}

bool chained_read(chained_search *self, const chained_write *write, memory_ordering order)
{
    arena *mem = self->group.local.mem;
    chained_item *item = chained_edit(self, self->now.item);
    const vector_clock *message = write->message;
    if (!item || !narrow(self, &message, write->group) || !narrow(self, &item->own, write->group) ||
        !narrow(self, &item->heard, write->group))
        return false;
    return clock_raise(&item->own, &(clock_entry){flag_key(write), write->number}, 1, mem) &&
           clock_join(program_order_acquires(order) ? &item->own : &item->heard, message, mem);
}

/* Adds what the item releases now. */
static bool add_release(chained_search *self, uint32_t index, const vector_clock **clock)
{
    const chained_item *item = &self->items[index];
    uint32_t group = self->group.id;
    clock_entry own[] = {{clock_key(CLOCK_ITEM, group, index), self->now.write_count},
                         {clock_key(CLOCK_SUB_GROUP, group, chained_sub_group_of(self, index)),
                          item->sub_group_writes},
                         {clock_key(CLOCK_GROUP, group, 0), item->group_writes}};
    size_t count = 0;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (own[i].time > 0)
            own[count++] = own[i];
    return clock_raise(clock, own, count, self->group.local.mem) &&
           (!self->recall.is_lasting || clock_join(clock, item->own, self->group.local.mem));
}

/* Lowers `*clock` to what the other has too. */
static bool meet(chained_search *self, const vector_clock **clock, const vector_clock *other)
{
    size_t count = *clock ? (*clock)->count : 0;
    size_t agreed = 0;
    while (agreed < count &&
           (*clock)->entries[agreed].time <= clock_time(other, (*clock)->entries[agreed].key))
        agreed++;
    self->work += count;
    if (agreed == count)
        return true;
    vector_clock *lower = copy_entries(self->group.local.mem, (*clock)->entries, count);
    if (!lower)
        return false;
    lower->count = agreed;
    for (size_t i = agreed; i < count; i++) {
        clock_entry entry = lower->entries[i];
        uint32_t time = clock_time(other, entry.key);
        if (time > 0)
            lower->entries[lower->count++] =
                (clock_entry){entry.key, time < entry.time ? time : entry.time};
    }
    *clock = lower;
    return true;
}

bool chained_release(chained_search *self, chained_write *write, memory_ordering order,
                     bool is_first_path)
{
    const vector_clock *message = self->items[self->now.item].fenced;
    if (order >= ORDER_RELEASE && !add_release(self, self->now.item, &message))
        return false;
    if (is_first_path)
        write->message = message;
    return is_first_path || meet(self, &write->message, message);
}

/* Moves the message out of its group's memory. An update carries on a release sequence. */
bool chained_keep_message(chained_search *self, chained_write *write)
{
    const vector_clock *message = write->place->has_open_order ? NULL : write->message;
    if (!write->place->has_open_order && write->is_atomic && write->is_update && write->previous &&
        !clock_join(&message, write->previous->message, self->group.local.mem))
        return false;
    write->message = message ? copy_entries(self->mem, message->entries, message->count) : NULL;
    return write->message || !message;
}

static bool synchronises(const chained_search *self, const instruction *step)
{
    return step->scope == self->scope && step->regions & REGION_GLOBAL;
}

static bool acquire_at(chained_search *self, chained_item *item, const instruction *step)
{
    return !synchronises(self, step) || !program_order_acquires(step->order) ||
           clock_join(&item->own, item->heard, self->group.local.mem);
}

static bool release_at(chained_search *self, uint32_t index, const instruction *step)
{
    return !synchronises(self, step) || step->order < ORDER_RELEASE ||
           add_release(self, index, &self->items[index].fenced);
}

bool chained_fence(chained_search *self, const instruction *step)
{
    chained_item *item = chained_edit(self, self->now.item);
    return item && acquire_at(self, item, step) && release_at(self, self->now.item, step);
}

static bool pool_fences(chained_search *self, chained_item *first, const chained_item *end)
{
    const vector_clock *heard = NULL, *fenced = NULL;
    for (const chained_item *item = first; item < end; item++)
        if (!clock_join(&heard, item->heard, self->group.local.mem) ||
            !clock_join(&fenced, item->fenced, self->group.local.mem))
            return false;
    for (chained_item *item = first; item < end; item++) {
        item->heard = heard;
        item->fenced = fenced;
    }
    return true;
}

/* The items are ready to be edited. A barrier of the launch's scope is a fence too. */
bool chained_share_views(chained_search *self, const instruction *barrier, uint32_t first,
                         uint32_t end)
{
    if (!(barrier->regions & REGION_GLOBAL))
        return true;
    const vector_clock *shared = NULL;
    for (chained_item *item = self->items + first; item < self->items + end; item++)
        if (!acquire_at(self, item, barrier) ||
            !clock_join(&shared, item->own, self->group.local.mem))
            return false;
    for (uint32_t index = first; index < end; index++) {
        chained_item *item = &self->items[index];
        item->own = shared;
        *(barrier->group == SCOPE_SUB_GROUP ? &item->sub_group_writes : &item->group_writes) =
            self->now.write_count;
        if (!release_at(self, index, barrier))
            return false;
    }
    const ptx_rules *ptx = self->setting->ptx;
    return !ptx || !ptx->pools_fences || pool_fences(self, self->items + first, self->items + end);
}
