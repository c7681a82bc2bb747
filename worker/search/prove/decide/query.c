/* A query's budget and variables. */
#include "worker/search/prove/decide/query.h"

#include "common/base/deadline.h"

bool query_spend(query *self, uint64_t work)
{
    decider *owner = self->owner;
    owner->work += work + self->store->nodes.count - self->counted_nodes;
    self->counted_nodes = self->store->nodes.count;
    return !self->store->failed && owner->work < self->work_limit &&
           owner->solver.failure.code == ERROR_NONE &&
           deadline_check(owner->solver.deadline, &owner->solver.failure);
}

uint64_t query_allowance(const query *self, uint64_t work)
{
    return (uint64_t)range_nearest((term_range){0, work},
                                   (wide)self->work_limit - self->owner->work);
}

void *query_alloc(query *self, size_t count, size_t size)
{
    void *room = arena_alloc(self->store->mem, count + 1, size);
    self->store->failed |= !room;
    return room;
}

term query_variable(query *self, symbol_role role, term_level level, term_range range)
{
    term_symbol symbol = {.role = role, .level = level, .range = range};
    return term_apply(self->store, term_declare(self->store, symbol), NULL, 0);
}

term query_within(query *self, term integer, term_range range)
{
    term_store *store = self->store;
    term_range own = term_range_of(store, integer);
    term above = TERM_TRUE, below = TERM_TRUE;
    if (range.least > own.least)
        above = term_at_least_zero(store, term_shift(store, integer, -range.least));
    if (range.most < own.most)
        below = term_at_most(store, integer, term_number(store, range.most));
    return term_and(store, above, below);
}

term query_eliminate(query *self, term formula, term atom, term value)
{
    QUERY_ADD(self, self->definitions, (definition){atom, value});
    return term_and(self->store, term_substitute(self->store, formula, atom, value),
                    query_within(self, value, term_range_of(self->store, atom)));
}

int wide_bits(wide value)
{
    int bits = 0;
    while (value >> bits > 0)
        bits++;
    return bits;
}
