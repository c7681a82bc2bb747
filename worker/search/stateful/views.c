/* Happens-before, as the facts that each holder may not know. Leaving out an edge, such as those
 * that seq_cst adds, can only make the search give up sooner.
 *
 * A fact that has not yet happened counts as known, so a zeroed state knows everything. */
#include "worker/search/stateful/parts.h"

#include <string.h>

static word *unknown_to(const state_search *self, uint32_t holder)
{
    return self->now.unknown + (size_t)holder * self->room.fact_words;
}

static word *unknown_to_item(const state_search *self, uint32_t item, uint32_t which)
{
    return unknown_to(self, item * self->item_holders + which);
}

static void join_view(const state_search *self, word *into, const word *from, unsigned regions)
{
    assert(!COSTLY_CHECKS || into != unknown_to(self, stateful_empty_holder(self)));
    const word *passed = self->facts_in[regions];
    for (size_t w = 0; w < self->room.fact_words; w++)
        into[w] &= from[w] | ~passed[w];
}

bool stateful_knows(const state_search *self, uint32_t item, uint32_t fact_number)
{
    assert(!COSTLY_CHECKS || fact_number < self->room.fact_words * WORD_BITS);
    return !set_has(unknown_to_item(self, item, HOLDER_OWN), fact_number);
}

bool stateful_knows_all(const state_search *self, uint32_t item, uint32_t location, fact_kind kind)
{
    const state_location *place = &self->locations.items[location];
    for (size_t i = 0; i < place->facts[kind].count; i++)
        if (!stateful_knows(self, item, place->facts[kind].items[i]))
            return false;
    return true;
}

static void learn(word *unknown, uint32_t fact_number)
{
    unknown[fact_number / WORD_BITS] &= ~((word)1 << fact_number % WORD_BITS);
}

void stateful_learn_all(state_search *self, uint32_t item, uint32_t location, fact_kind kind)
{
    const state_location *place = &self->locations.items[location];
    word *unknown = unknown_to_item(self, item, HOLDER_OWN);
    for (size_t i = 0; i < place->facts[kind].count; i++)
        learn(unknown, place->facts[kind].items[i]);
}

/* The item makes the fact happen, and so is the only one that knows it. */
bool stateful_renew(state_search *self, uint32_t item, fact what)
{
    size_t known_count = self->facts.keys.count;
    uint32_t number = index_map_add(&self->facts, self->mem, &what, sizeof what);
    if (number == NO_INDEX)
        return false;
    if (number >= self->room.fact_words * WORD_BITS) {
        self->wanted.fact_words = 2 * self->room.fact_words;
        return false;
    }
    if (number == known_count) {
        state_location *place = &self->locations.items[what.location];
        if (!LIST_ADD(self->mem, place->facts[what.kind], number))
            return false;
        set_add(self->facts_in[place->region], number);
        set_add(self->facts_in[BOTH_REGIONS], number);
    }
    for (uint32_t holder = 0, count = stateful_holder_count(self); holder < count; holder++)
        set_add(unknown_to(self, holder), number);
    learn(unknown_to_item(self, item, HOLDER_OWN), number);
    return true;
}

bool stateful_may_acquire(const state_search *self, memory_ordering order)
{
    return program_order_acquires(order) || self->item_holders > 1;
}

void stateful_acquire(state_search *self, uint32_t item, uint32_t location, memory_ordering order)
{
    const state_location *place = &self->locations.items[location];
    assert(place->message > stateful_empty_holder(self) &&
           place->message < stateful_holder_count(self));
    const word *released = unknown_to(self, place->message);
    if (program_order_acquires(order))
        join_view(self, unknown_to_item(self, item, HOLDER_OWN), released, place->region);
    if (self->item_holders > 1) {
        join_view(self, unknown_to_item(self, item, HOLDER_HEARD), released, place->region);
        join_view(self, unknown_to_item(self, item, HOLDER_HEARD_BOTH), released, BOTH_REGIONS);
    }
}

void stateful_release(state_search *self, uint32_t item, uint32_t location, const instruction *step)
{
    const state_location *place = &self->locations.items[location];
    assert(stateful_is_in_scope(self, step) && place->message < stateful_holder_count(self));
    word *released = unknown_to(self, place->message);
    /* Only an update carries on a release sequence. */
    if (step->op == OP_STORE)
        memcpy(released, unknown_to(self, stateful_empty_holder(self)),
               self->room.fact_words * sizeof *released);
    if (step->order >= ORDER_RELEASE)
        join_view(self, released, unknown_to_item(self, item, HOLDER_OWN), place->region);
    if (self->item_holders > 1) {
        join_view(self, released, unknown_to_item(self, item, HOLDER_FENCED), place->region);
        join_view(self, released, unknown_to_item(self, item, HOLDER_FENCED_BOTH), BOTH_REGIONS);
    }
}

void stateful_fence(state_search *self, uint32_t item, const instruction *step)
{
    if (!stateful_is_in_scope(self, step))
        return;
    assert(self->item_holders == ITEM_HOLDERS); /* or it would write to the next item's views */
    word *own = unknown_to_item(self, item, HOLDER_OWN);
    unsigned regions = step->regions & BOTH_REGIONS;
    unsigned bridged = regions == BOTH_REGIONS ? BOTH_REGIONS : 0;
    if (program_order_acquires(step->order)) {
        join_view(self, own, unknown_to_item(self, item, HOLDER_HEARD), regions);
        join_view(self, own, unknown_to_item(self, item, HOLDER_HEARD_BOTH), bridged);
    }
    if (step->order >= ORDER_RELEASE) {
        join_view(self, unknown_to_item(self, item, HOLDER_FENCED), own, regions);
        join_view(self, unknown_to_item(self, item, HOLDER_FENCED_BOTH), own, bridged);
    }
}

static void share_view(state_search *self, uint32_t first, uint32_t which, unsigned regions)
{
    uint32_t end = self->group_starts[self->groups[first] + 1];
    word *gathered = unknown_to_item(self, first, which);
    for (uint32_t item = first + 1; item < end; item++)
        if (stateful_point_of(self, item)->request->stop != FINISHED)
            join_view(self, gathered, unknown_to_item(self, item, which), regions & BOTH_REGIONS);
    for (uint32_t item = first + 1; item < end; item++)
        join_view(self, unknown_to_item(self, item, which), gathered, regions & BOTH_REGIONS);
}

void stateful_barrier(state_search *self, uint32_t first, unsigned regions)
{
    const ptx_rules *ptx = self->setting->ptx;
    uint32_t shared = ptx && ptx->pools_fences ? self->item_holders : 1;
    for (uint32_t which = HOLDER_OWN; which < shared; which++)
        share_view(self, first, which, regions);
}

bool stateful_is_in_scope(const state_search *self, const instruction *step)
{
    if (!self->setting->ptx)
        return step->scope == self->scope;
    return step->scope >= (self->setting->group_count > 1 ? SCOPE_DEVICE : SCOPE_WORK_GROUP);
}
