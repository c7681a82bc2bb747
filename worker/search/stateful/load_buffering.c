/* A cycle of `sb` and `rf` that PTX allows passes through several locations, and each has a read
 * that a write of the next may follow. So locations that can lie on no cycle are struck out, and
 * the reads of the rest must all be tied to their writes in the same way. */
#include "worker/ir/cell_usage.h"
#include "worker/search/stateful/parts.h"

enum { MOST_ROUNDS = 64 };

typedef struct {
    ptx_site sites; /* the union of all that access it */
    uint8_t usage;  /* likewise */
} location_use;

/* The bits that one location has, and those that several have. */
typedef struct {
    uint64_t once, twice;
} bit_count;

static void count_bits(bit_count *total, uint64_t bits)
{
    total->twice |= total->once & bits;
    total->once |= bits;
}

static uint64_t of_others(bit_count total, uint64_t own)
{
    return total.twice | (total.once & ~own);
}

static bool strike_out(location_use *uses, size_t count)
{
    bit_count reads = {0}, followed = {0};
    for (size_t i = 0; i < count; i++) {
        count_bits(&reads, uses[i].sites.bit);
        count_bits(&followed, uses[i].sites.follows);
    }
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        ptx_site *own = &uses[i].sites;
        if (own->bit & of_others(followed, own->follows) &&
            own->follows & of_others(reads, own->bit))
            continue;
        has_changed |= own->bit || own->follows;
        *own = (ptx_site){0};
    }
    return has_changed;
}

static void add_point(const state_search *self, const item_point *at, location_use *use)
{
    const instruction *step = at->request->step;
    ptx_site site = ptx_site_of(self->setting->ptx, step);
    instruction relaxed = *step;
    relaxed.order = ORDER_RELAXED;
    uint8_t usage = cell_usage_commuting_class(&relaxed);
    use->usage = cell_usage_join(use->usage, usage ? usage : USAGE_EXCLUSIVE);
    use->sites.bit |= site.bit;
    use->sites.follows |= site.follows;
    use->sites.may_be_overtaken |= site.may_be_overtaken;
    use->sites.is_unfenced |= site.is_unfenced;
}

bool stateful_may_buffer_loads(const state_search *self)
{
    if (!self->setting->ptx || !self->setting->ptx->may_buffer_loads)
        return false;
    size_t count = self->locations.count;
    location_use *uses = ARENA_NEW(self->mem, location_use, count + 1);
    if (!uses)
        return true;
    for (const item_point *at = self->points.items; at < self->points.items + self->points.count;
         at++)
        if (at->is_atomic)
            add_point(self, at, &uses[at->location]);
    /* Nobody sees the order of commuting updates, so another order breaks a cycle through them. */
    for (size_t i = 0; i < count; i++)
        if (cell_usage_commutes(uses[i].usage))
            uses[i].sites = (ptx_site){0};
    for (int round = 0; round < MOST_ROUNDS && strike_out(uses, count); round++)
        continue;
    bool may_be_overtaken = false, is_unfenced = false;
    for (size_t i = 0; i < count; i++) {
        may_be_overtaken |= uses[i].sites.may_be_overtaken;
        is_unfenced |= uses[i].sites.is_unfenced;
    }
    return may_be_overtaken && is_unfenced;
}
