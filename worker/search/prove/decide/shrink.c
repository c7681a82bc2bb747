/* Makes a model small, by asking again with ever tighter limits. Each limit that can be met stays.
 */
#include "worker/search/prove/decide/query.h"

enum { ATTEMPT_WORK = 100000, SHRINKING_WORK = 600000, WIDEST_BITS = 64 };

typedef struct {
    decider *owner;
    flat_term *flat;
    term_range *limits, *proposed;
    wide *best; /* within the limits, if there is a model */
    bool has_model;
    uint64_t work_limit;
} shrinking;

/* The applications with one of these roles, or else the one at `position`. */
typedef struct {
    uint32_t roles, position;
} selection;

static bool is_selected(const shrinking *self, selection chosen, uint32_t position)
{
    const term_node *node = self->flat->nodes.items[position].node;
    return node->kind == TERM_APPLY &&
           chosen.roles & ROLE_BIT(term_symbol_of(self->flat->store, node->self)->role) &&
           (chosen.position == NO_INDEX || chosen.position == position);
}

static void keep_model(shrinking *self)
{
    self->has_model = true;
    for (size_t i = 0; i < self->flat->nodes.count; i++)
        self->best[i] = self->flat->nodes.items[i].value;
}

/* One whose limits lie outside `wanted` is left as it is. */
static bool try_limit(shrinking *self, selection chosen, term_range wanted)
{
    bool is_met = self->has_model;
    for (uint32_t i = 0; i < self->flat->nodes.count; i++) {
        term_range own = self->limits[i];
        term_range both = {wide_max(own.least, wanted.least), wide_min(own.most, wanted.most)};
        bool applies = is_selected(self, chosen, i) && both.least <= both.most;
        self->proposed[i] = applies ? both : own;
        is_met &= !applies || range_nearest(both, self->best[i]) == self->best[i];
    }
    if (!is_met) {
        if (self->owner->work >= self->work_limit ||
            decide_flat(self->owner, self->flat, self->proposed, ATTEMPT_WORK) != DECISION_POSSIBLE)
            return false;
        keep_model(self);
    }
    memcpy(self->limits, self->proposed, self->flat->nodes.count * sizeof *self->limits);
    return true;
}

static bool try_magnitude(shrinking *self, selection chosen, wide most)
{
    return try_limit(self, chosen, (term_range){-most, most});
}

static wide greatest_magnitude(const shrinking *self, selection chosen)
{
    wide greatest = 0;
    for (uint32_t i = 0; i < self->flat->nodes.count; i++)
        if (is_selected(self, chosen, i))
            greatest = wide_max(greatest, wide_magnitude(self->best[i]));
    return greatest;
}

/* Bisects over the powers of two, beginning with small ones since those usually do. */
static void shrink(shrinking *self, selection chosen)
{
    int least = 0, most = WIDEST_BITS;
    for (;;) {
        most = (int)wide_min(most, wide_bits(wide_max(greatest_magnitude(self, chosen) - 1, 0)));
        if (least >= most)
            break;
        int middle = (int)wide_min((least + most) / 2, (wide)least * 2);
        if (try_magnitude(self, chosen, (wide)1 << middle))
            most = middle;
        else
            least = middle + 1;
    }
    try_magnitude(self, chosen, greatest_magnitude(self, chosen));
}

static void shrink_each(shrinking *self, uint32_t roles)
{
    shrink(self, (selection){roles, NO_INDEX});
    for (uint32_t i = 0; i < self->flat->nodes.count; i++)
        if (is_selected(self, (selection){roles, i}, i))
            shrink(self, (selection){roles, i});
}

static void prefer_at_least(shrinking *self, uint32_t roles, wide least)
{
    term_range wanted = {least, TERM_UNBOUNDED};
    if (try_limit(self, (selection){roles, NO_INDEX}, wanted))
        return;
    for (uint32_t i = 0; i < self->flat->nodes.count; i++)
        if (is_selected(self, (selection){roles, i}, i))
            try_limit(self, (selection){roles, i}, wanted);
}

static void shrink_all(shrinking *self)
{
    const uint32_t launch = ROLE_BIT(ROLE_GROUP_COUNT) | ROLE_BIT(ROLE_LOCAL_SIZE);
    const uint32_t arguments = ROLE_BIT(ROLE_ARGUMENT), counters = ROLE_BIT(ROLE_COUNTER);
    const uint32_t contents = ROLE_BIT(ROLE_CONTENT);
    /* A bound on all of them first, so that the least launch is not bought with a huge argument. */
    for (wide most = 4; most <= UINT16_MAX + 1; most *= most)
        if (try_magnitude(self, (selection){launch | arguments | counters, NO_INDEX}, most))
            break;
    for (wide most = 2; !self->has_model && most <= UINT8_MAX + 1; most *= most)
        try_magnitude(self, (selection){launch, NO_INDEX}, most);
    if (!self->has_model)
        return;
    prefer_at_least(self, arguments | contents, 0);
    prefer_at_least(self, arguments, 1);
    shrink(self, (selection){launch, NO_INDEX});
    shrink_each(self, ROLE_BIT(ROLE_GROUP_COUNT));
    shrink_each(self, ROLE_BIT(ROLE_LOCAL_SIZE));
    shrink(self, (selection){counters | ROLE_BIT(ROLE_TRIPS), NO_INDEX});
    shrink_each(self, arguments);
    shrink_each(self, ROLE_BIT(ROLE_LENGTH));
    shrink_each(self, contents);
}

decision shrink_model(decider *self, flat_term *flat, decision so_far)
{
    size_t count = flat->nodes.count;
    shrinking state = {self,
                       flat,
                       ARENA_NEW(self->outer, term_range, count),
                       ARENA_NEW(self->outer, term_range, count),
                       ARENA_NEW(self->outer, wide, count),
                       .work_limit = self->work + SHRINKING_WORK};
    if (!state.limits || !state.proposed || !state.best)
        return so_far;
    for (size_t i = 0; i < count; i++)
        state.limits[i] = flat->nodes.items[i].node->range;
    if (so_far == DECISION_POSSIBLE)
        keep_model(&state);
    shrink_all(&state);
    for (size_t i = 0; i < count; i++)
        flat->nodes.items[i].value = state.best[i];
    return state.has_model ? DECISION_POSSIBLE : DECISION_UNKNOWN;
}
