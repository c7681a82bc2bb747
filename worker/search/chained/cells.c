/* The cells of shared memory, and the check that the items of one group do not race. Only barriers
 * order them here. */
#include "common/base/hash.h"
#include "worker/search/chained/parts.h"

static page_key locate(const chained_search *self, uint32_t object, int64_t offset, size_t *index)
{
    int64_t number = offset >> __builtin_ctz(self->objects[object].granule);
    *index = (uint64_t)number % PAGE_CELLS;
    return (page_key){number >> __builtin_ctz(PAGE_CELLS), object};
}

static chained_page *find_page(const chained_search *self, chained_space *space, page_key key)
{
    uint32_t index = index_map_add(&space->numbers, space->mem, &key, sizeof key);
    if (index != space->pages.count)
        return index == NO_INDEX ? NULL : space->pages.items[index];
    chained_page *fresh = ARENA_NEW(space->mem, chained_page, 1);
    if (!fresh || !LIST_ADD(space->mem, space->pages, fresh))
        return NULL;
    fresh->key = key;
    uint32_t granule = self->objects[key.object].granule;
    for (int64_t i = 0; i < PAGE_CELLS; i++)
        fresh->cells[i].now.value = memory_initial(
            self->setting, (uint32_t)key.object, (key.number * PAGE_CELLS + i) * granule, granule);
    return fresh;
}

static bool is_local(const chained_search *self, uint32_t object)
{
    return self->setting->code->objects.items[object].space == SPACE_LOCAL;
}

chained_cell *chained_cell_at(chained_search *self, uint32_t object, int64_t offset)
{
    chained_space *space = is_local(self, object) ? &self->group.local : &self->global;
    size_t index = 0;
    page_key key = locate(self, object, offset, &index);
    chained_page **recent = &space->recent[((uint64_t)key.number + 5 * key.object) %
                                           (sizeof space->recent / sizeof *space->recent)];
    if (!*recent || (*recent)->key.number != key.number || (*recent)->key.object != key.object)
        *recent = find_page(self, space, key);
    return *recent ? &(*recent)->cells[index] : NULL;
}

machine_value chained_final_byte(const chained_search *self, uint32_t object, int64_t offset)
{
    size_t index = 0;
    page_key key = locate(self, object, offset, &index);
    uint32_t number = index_map_find(&self->global.numbers, &key, sizeof key);
    if (number == NO_INDEX)
        return memory_initial(self->setting, object, offset, 1);
    machine_value value = self->global.pages.items[number]->cells[index].now.value;
    uint64_t lead = (uint64_t)offset % self->objects[object].granule;
    value.bits = (uint8_t)(value.bits >> 8 * lead);
    value.unwritten = value.unwritten >> lead & 1;
    return value;
}

/* Where an access is made. Nothing orders two items' accesses to incoherent memory. */
typedef struct {
    int region;
    bool is_incoherent;
} marked_place;

static uint32_t sub_group_in(const chained_search *self, chained_mark mark)
{
    return mark.items & MARK_SUB_GROUP ? mark.items & ~MARK_SUB_GROUP
                                       : chained_sub_group_of(self, mark.items);
}

static bool precedes(const chained_search *self, const marked_place *at, chained_mark mark)
{
    if (mark.epoch == 0 || mark.items == self->now.item)
        return true;
    if (at->is_incoherent || mark.epoch != self->now.epochs[at->region])
        return !at->is_incoherent;
    uint32_t sub_group = chained_sub_group_of(self, self->now.item);
    return sub_group_in(self, mark) == sub_group &&
           mark.sub_epoch < self->sub_epochs[sub_group][at->region];
}

static uint64_t hash_of(const chained_search *self, const marked_place *at,
                        const chained_mark *mark)
{
    if (at->is_incoherent ? mark->epoch == 0 : mark->epoch != self->now.epochs[at->region])
        return 0;
    uint64_t hash = hash_mix_strong((uintptr_t)mark, (uint64_t)mark->items << 32 | mark->usage);
    return hash_mix_strong(hash, at->is_incoherent ? 0 : mark->sub_epoch);
}

static void set_mark(chained_search *self, const marked_place *at, chained_mark *mark,
                     chained_mark next)
{
    uint64_t *hash = at->is_incoherent ? &self->now.hash : &self->now.mark_hashes[at->region];
    *hash ^= hash_of(self, at, mark);
    *mark = next;
    *hash ^= hash_of(self, at, mark);
}

bool chained_mark_access(chained_search *self, chained_cell *place, uint32_t object, uint8_t usage)
{
    marked_place at = {is_local(self, object),
                       self->setting->code->objects.items[object].is_incoherent};
    uint32_t sub_group = chained_sub_group_of(self, self->now.item);
    chained_mark own = {self->now.epochs[at.region], self->sub_epochs[sub_group][at.region],
                        self->now.item, usage};
    chained_mark newer = place->now.newer;
    bool is_ordered = precedes(self, &at, newer);
    bool joins = newer.usage == usage && usage != USAGE_EXCLUSIVE;
    if (!(joins ? precedes(self, &at, place->now.older) : is_ordered) ||
        !chained_save(self, &place->now, sizeof place->now))
        return false;
    if (!joins)
        set_mark(self, &at, &place->now.older,
                 usage == USAGE_EXCLUSIVE ? (chained_mark){0} : newer);
    if (!is_ordered) {
        own.items =
            sub_group_in(self, newer) == sub_group ? MARK_SUB_GROUP | sub_group : MARK_GROUP;
        place->has_open_order |= cell_usage_commutes(usage);
    }
    set_mark(self, &at, &place->now.newer, own);
    return true;
}

bool chained_pass_epoch(chained_search *self, const instruction *barrier, uint32_t first_item)
{
    bool is_whole = barrier->group != SCOPE_SUB_GROUP;
    uint32_t first = chained_sub_group_of(self, first_item);
    uint32_t last = is_whole ? chained_sub_group_of(self, self->group.size - 1) : first;
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        if (!(barrier->regions >> region & 1))
            continue;
        for (uint32_t sub_group = first; sub_group <= last; sub_group++) {
            uint32_t *epoch = &self->sub_epochs[sub_group][region];
            if ((*epoch || !is_whole) && !chained_save(self, epoch, sizeof *epoch))
                return false;
            *epoch = is_whole ? 0 : *epoch + 1;
        }
        if (is_whole) {
            self->now.epochs[region] = ++self->last_epoch;
            self->now.mark_hashes[region] = 0;
        } else {
            self->now.mark_hashes[region] ^=
                hash_mix_strong((uint64_t)first << 32, self->sub_epochs[first][region]);
        }
    }
    return self->last_epoch < UINT32_MAX / 2;
}
