#include "worker/search/prove/obligations/exclusion.h"

#include "worker/search/prove/summary/leaders.h"
#include "worker/search/prove/summary/relations.h"

enum { MOST_RESULTS = 8, LARGEST_STEP = 1 << 12, LARGEST_PART = 1 << 16 };

/* What one of the items got from an atomic or a scan, in some iteration. */
typedef struct {
    const item_pair *items;
    bool is_second;
    term applied;
    const summary_access *access; /* or NULL */
    const summary_sum *sum;       /* likewise */
} result;

typedef struct {
    result items[MOST_RESULTS];
    size_t count;
} result_list;

static term of_item(const result *self, term made)
{
    const item_pair *items = self->items;
    return self->is_second ? term_for_copy(items->kernel->terms, made, items->shared, SECOND_ITEM,
                                           items->copies)
                           : made;
}

/* A term from the place of the result, in the iteration that gave it. NO_TERM stays. */
static term at_result(const result *self, term made)
{
    term_store *terms = self->items->kernel->terms;
    const term_node *formal = term_at(terms, self->sum ? self->sum->before : self->access->found);
    term_map counters = {0};
    for (uint32_t i = 0; i < formal->count; i++)
        term_map_set(terms, &counters, formal->operands[i],
                     term_at(terms, self->applied)->operands[i]);
    return made ? of_item(self, term_replace(terms, made, &counters, ROLE_BIT(ROLE_COUNTER)))
                : made;
}

/* Likewise, as the item that made the access has it. */
static term at_access(const result *self, term made)
{
    return at_result(self,
                     made ? summary_as_finder(self->items->kernel, self->access, made) : made);
}

static term same_operands(term_store *terms, term a, term b)
{
    term same = TERM_TRUE;
    for (uint32_t i = 0; i < term_at(terms, a)->count; i++)
        same = term_and(
            terms, same,
            term_equal(terms, term_at(terms, a)->operands[i], term_at(terms, b)->operands[i]));
    return same;
}

/* A result that a loop has carried comes from an earlier iteration, which the item has got through.
 * Its guard says so only of the last one. */
static term got_through(const result *self)
{
    summary *kernel = self->items->kernel;
    term_store *terms = kernel->terms;
    const term_node *node = term_at(terms, self->applied);
    if (!self->access || node->count == 0 || self->access->loop == NO_INDEX)
        return TERM_TRUE;
    const summary_loop *loop = &kernel->loops.items[self->access->loop];
    term iteration = node->operands[node->count - 1];
    term_polynomial parts = term_as_polynomial(terms, iteration);
    if (parts.count != 1 || parts.coefficients[0] != 1 || parts.constant >= 0 ||
        (parts.monomials[0] != loop->counter && parts.monomials[0] != loop->trips))
        return TERM_TRUE;
    for (uint32_t i = 0; i + 1 < node->count; i++)
        if (node->operands[i] != term_at(terms, self->access->found)->operands[i])
            return TERM_TRUE;
    term ran = term_and(terms, loop->entry, term_at_least_zero(terms, iteration));
    return term_implies(terms, of_item(self, ran),
                        at_result(self, term_and(terms, loop->reached, loop->repeats)));
}

/* Whether a write keeps the rule that two accesses to its cell rest on. */
typedef bool write_rule(summary *kernel, const summary_access *write, const summary_access *a,
                        const summary_access *b);

/* A counter is assumed not to overflow, but large steps make it do so at once. */
static bool keeps_counting(summary *kernel, const summary_access *write, const summary_access *a,
                           const summary_access *b)
{
    term_store *terms = kernel->terms;
    wide sign = term_range_of(terms, a->increment).most > 0 ? 1 : -1;
    if (write->size != a->size || !write->increment)
        return false;
    if (sign > 0 && relation_undoes_from(kernel, write))
        return true;
    wide least = term_range_of(terms, term_scale(terms, write->increment, sign)).least;
    return least >= 0 && ((a->is_bounded && b->is_bounded) ||
                          (least <= LARGEST_STEP && term_largest_coefficient(term_as_polynomial(
                                                        terms, write->increment)) <= LARGEST_PART));
}

static bool keeps_claims(summary *kernel, const summary_access *write, const summary_access *a,
                         const summary_access *b)
{
    (void)b;
    if (relation_only_reads(write))
        return true;
    return write->size == a->size && relation_is_cell(kernel, a) &&
           relation_claims_alike(kernel, write, relation_first_claim(kernel, a));
}

static bool is_update(const summary_access *access, opcode operation)
{
    return access->step->op == OP_UPDATE && access->step->update == operation;
}

static bool keeps_bits(summary *kernel, const summary_access *write, const summary_access *a,
                       const summary_access *b)
{
    (void)kernel, (void)a;
    return is_update(write, b->step->update);
}

static bool writes_value(summary *kernel, const summary_access *write, const summary_access *a,
                         const summary_access *b)
{
    (void)b;
    return relation_is_atomic(write) && write->stored && write->size == a->size &&
           relation_is_cell(kernel, write) &&
           (write->step->op != OP_UPDATE || is_update(write, OP_MOVE));
}

static bool shares_loop(const summary *kernel, const summary_access *a, const summary_access *b)
{
    uint32_t outermost = relation_loop_apart(kernel, a->loop, NO_INDEX);
    return outermost != NO_INDEX && relation_is_within(kernel, b->loop, outermost);
}

static term same_interval(const result *own, const result *other)
{
    term_store *terms = own->items->kernel->terms;
    term_level shared = own->items->shared;
    const summary_access *a = own->access, *b = other->access;
    interval_starts ours = shared == LEVEL_GROUP ? a->in_group : a->in_sub_group;
    interval_starts theirs = shared == LEVEL_GROUP ? b->in_group : b->in_sub_group;
    /* A write may lie between two accesses of one interval if lock-step orders it, or if one leader
     * makes all three. */
    bool may_be_one = term_symbol_of(terms, own->applied)->level <= shared ||
                      term_symbol_of(terms, other->applied)->level <= shared;
    if (may_be_one || a->scope || shared == LEVEL_LAUNCH || ours.count != 1 || theirs.count != 1)
        return TERM_FALSE;
    term here = at_result(own, ours.items[0].barrier);
    term there = at_result(other, theirs.items[0].barrier);
    return term_at(terms, here)->detail == term_at(terms, there)->detail
               ? same_operands(terms, here, there)
               : TERM_FALSE;
}

/* When both accesses were made, to one cell, with only writes that keep the rule between them.
 * Given that there is no race, any other write is before or after both, unless it is an atomic that
 * no barrier parts from them, or lies between them in the code or in a loop with one. */
static term meet(const result *own, const result *other, write_rule *keeps)
{
    summary *kernel = own->items->kernel;
    const summary_access *a = own->access, *b = other->access;
    bool needs_interval = false;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (!relation_may_change(kernel, each, a) || keeps(kernel, each, a, b))
            continue;
        if (!relation_is_ordered(kernel, each, a) || !relation_is_ordered(kernel, each, b))
            return TERM_FALSE;
        needs_interval |= (each > a) != (each > b) || shares_loop(kernel, each, a) ||
                          shares_loop(kernel, each, b);
    }
    term here = at_access(own, a->offset), there = at_access(other, b->offset);
    if (!here || !there)
        return TERM_FALSE;
    const term all[] = {term_equal(kernel->terms, here, there),
                        at_result(own, summary_was_found(kernel, a)),
                        at_result(other, summary_was_found(kernel, b)),
                        needs_interval ? same_interval(own, other) : TERM_TRUE};
    return term_all(kernel->terms, all, sizeof all / sizeof *all);
}

/* Two items that share a leader may have one and the same result. */
static term are_two(const result *own, const result *other)
{
    term_store *terms = own->items->kernel->terms;
    if (own->access != other->access ||
        term_symbol_of(terms, own->applied)->level > own->items->shared)
        return TERM_TRUE;
    return term_not(terms, same_operands(terms, own->applied, of_item(other, other->applied)));
}

/* Where items take back the tickets that are past a capacity, only one below it is unique. */
static term is_below_capacities(const result *self)
{
    summary *kernel = self->items->kernel;
    term all = TERM_TRUE;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        term capacity = relation_may_change(kernel, each, self->access)
                            ? relation_undoes_from(kernel, each)
                            : NO_TERM;
        if (capacity)
            all = term_and(kernel->terms, all,
                           term_less(kernel->terms, of_item(self, self->applied), capacity));
    }
    return all;
}

/* Two additions to a counter that only moves one way take ranges that do not overlap. */
static term tickets_differ(const result *own, const result *other)
{
    term_store *terms = own->items->kernel->terms;
    const summary_access *a = own->access, *b = other->access;
    term own_step = at_access(own, a->increment), other_step = at_access(other, b->increment);
    if (!own_step || !other_step || a->may_wrap || b->may_wrap)
        return TERM_TRUE;
    wide sign = term_range_of(terms, a->increment).most > 0 ? 1 : -1;
    term gap =
        term_scale(terms, term_subtract(terms, of_item(other, other->applied), own->applied), sign);
    const term given[] = {meet(own, other, keeps_counting), are_two(own, other),
                          is_below_capacities(own), is_below_capacities(other)};
    return term_implies(terms, term_all(terms, given, sizeof given / sizeof *given),
                        term_or(terms, term_at_most(terms, term_scale(terms, own_step, sign), gap),
                                term_at_most(terms, term_scale(terms, other_step, sign),
                                             term_scale(terms, gap, -1))));
}

/* What the evaluation of a stated launch has shown of the keys of two claims that were made. */
static term keys_are_known(const result *own, const result *other, term empty)
{
    term_store *terms = own->items->kernel->terms;
    term keys[2], known = TERM_TRUE;
    for (int i = 0; i < 2; i++) {
        const result *side = i ? other : own;
        keys[i] = at_access(side, side->access->stored);
        if (side->access->is_never_free)
            known = term_and(terms, known, term_not(terms, term_equal(terms, keys[i], empty)));
    }
    if (own->access != other->access || !own->access->has_own_key ||
        term_symbol_of(terms, own->applied)->level != LEVEL_ITEM)
        return known;
    return term_and(terms, known, term_not(terms, term_equal(terms, keys[0], keys[1])));
}

/* A cell that only changes by compare-exchange from one value has one winner that puts another
 * value there, and keeps that. A load is a compare-exchange that loses. */
static term claims_agree(const result *own, const result *other)
{
    term_store *terms = own->items->kernel->terms;
    term empty = relation_first_claim(own->items->kernel, own->access)->expected;
    term wins[2], left[2], have_met = meet(own, other, keeps_claims), is_claimed = have_met;
    for (int i = 0; i < 2; i++) {
        const result *side = i ? other : own;
        const summary_access *access = side->access;
        wins[i] = access->expected ? at_access(side, access->wins) : TERM_FALSE;
        term put = access->expected ? at_access(side, access->stored) : TERM_ZERO;
        if (!wins[i] || !put || (access->expected && access->expected != empty))
            return TERM_TRUE;
        left[i] = term_choice(terms, wins[i], put, of_item(side, side->applied));
        is_claimed =
            term_and(terms, is_claimed, term_not(terms, term_equal(terms, left[i], empty)));
    }
    term both_win = term_all(terms, (term[]){wins[0], wins[1], are_two(own, other)}, 3);
    term agree = term_and(terms, term_not(terms, both_win), term_equal(terms, left[0], left[1]));
    return term_and(terms, term_implies(terms, is_claimed, agree),
                    term_implies(terms, have_met, keys_are_known(own, other, empty)));
}

/* Of two updates that set the same bits, or that clear them, the later finds that done. */
static term bits_are_taken_once(const result *own, const result *other)
{
    term_store *terms = own->items->kernel->terms;
    term parts[] = {at_access(own, own->access->stored), at_access(other, other->access->stored),
                    at_access(own, own->access->wins), at_access(other, other->access->wins)};
    if (!parts[0] || !parts[1] || !parts[2] || !parts[3])
        return TERM_TRUE;
    const term all[] = {meet(own, other, keeps_bits), are_two(own, other),
                        term_equal(terms, parts[0], parts[1]), parts[2], parts[3]};
    return term_not(terms, term_all(terms, all, sizeof all / sizeof *all));
}

/* Whether a value is one that some atomic may put into the access's cell. */
static term may_be_written(summary *kernel, const summary_access *access, term value)
{
    term_store *terms = kernel->terms;
    term any = TERM_FALSE;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (!relation_may_change(kernel, each, access) ||
            !writes_value(kernel, each, access, access))
            continue;
        term_range range = term_range_of(terms, each->stored);
        any = term_or(terms, any,
                      term_is_fixed(terms, each->stored)
                          ? term_equal(terms, value, each->stored)
                          : term_and(terms,
                                     term_at_most(terms, term_number(terms, range.least), value),
                                     term_at_most(terms, value, term_number(terms, range.most))));
    }
    return any;
}

/* Of two exchanges, the later finds what some atomic has written. */
static term one_is_first(const result *own, const result *other)
{
    summary *kernel = own->items->kernel;
    term_store *terms = kernel->terms;
    if (!writes_value(kernel, own->access, own->access, NULL) ||
        !writes_value(kernel, other->access, own->access, NULL))
        return TERM_TRUE;
    return term_implies(
        terms, term_and(terms, meet(own, other, writes_value), are_two(own, other)),
        term_or(terms, may_be_written(kernel, own->access, own->applied),
                may_be_written(kernel, own->access, of_item(other, other->applied))));
}

/* The sum before an item includes the parts of all that come before it. */
static term sums_are_ordered(const result *own, const result *other)
{
    summary *kernel = own->items->kernel;
    term_store *terms = kernel->terms;
    const summary_sum *sum = own->sum;
    if (sum != other->sum || sum->level > own->items->shared)
        return TERM_TRUE;
    term all = TERM_TRUE, place = group_position(kernel, sum->level);
    for (int i = 0; i < 2; i++) {
        const result *low = i ? other : own, *high = i ? own : other;
        term end = at_result(low, term_add(terms, sum->before, sum->amount));
        all = term_and(terms, all,
                       term_implies(terms,
                                    term_less(terms, of_item(low, place), of_item(high, place)),
                                    term_at_most(terms, end, of_item(high, high->applied))));
    }
    return term_implies(terms, same_operands(terms, own->applied, of_item(other, other->applied)),
                        all);
}

static term relate(const result *own, const result *other)
{
    summary *kernel = own->items->kernel;
    const summary_access *a = own->access, *b = other->access;
    if (!a || !b)
        return a || b ? TERM_TRUE : sums_are_ordered(own, other);
    if (a->object != b->object || a->size != b->size ||
        (relation_is_local(kernel, a) && own->items->shared == LEVEL_LAUNCH))
        return TERM_TRUE;
    if (relation_first_claim(kernel, a) && relation_first_claim(kernel, b))
        return claims_agree(own, other);
    if (a->ticket && b->ticket)
        return tickets_differ(own, other);
    if (a->wins && b->wins && a->step->update == b->step->update)
        return bits_are_taken_once(own, other);
    return is_update(a, OP_MOVE) && is_update(b, OP_MOVE) ? one_is_first(own, other) : TERM_TRUE;
}

/* Ranks the iteration of a result. One that is a number is the earliest. */
static wide lateness(const term_store *terms, term applied)
{
    const term_node *node = term_at(terms, applied);
    wide rank = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        term_polynomial parts = term_as_polynomial(terms, node->operands[i]);
        rank += parts.count ? parts.constant : -INT32_MAX;
    }
    return rank;
}

/* A guard also speaks of a loop's earlier iterations, whose results would only burden the solver.
 */
static bool is_latest(const term_store *terms, const term_list *all, term applied)
{
    for (size_t i = 0; i < all->count; i++)
        if (term_at(terms, all->items[i])->detail == term_at(terms, applied)->detail &&
            lateness(terms, all->items[i]) > lateness(terms, applied))
            return false;
    return true;
}

static result_list results_in(const item_pair *items, term_span parts, bool is_second)
{
    const summary *kernel = items->kernel;
    term_store *terms = kernel->terms;
    term_list found = {0};
    term_map seen = {0};
    result_list list = {0};
    for (uint32_t i = 0; i < parts.count; i++)
        term_collect(terms, parts.items[i], ROLE_BIT(ROLE_TICKET) | ROLE_BIT(ROLE_UNKNOWN), &seen,
                     &found);
    for (size_t i = 0; i < found.count && list.count < MOST_RESULTS; i++) {
        uint32_t symbol = term_at(terms, found.items[i])->detail;
        uint32_t access = term_map_get(&kernel->atomic_results, symbol + 1);
        result next = {items, is_second, found.items[i],
                       access ? &kernel->accesses.items[access - 1] : NULL};
        for (size_t k = 0; k < kernel->sums.count; k++)
            if (term_at(terms, kernel->sums.items[k].before)->detail == symbol)
                next.sum = &kernel->sums.items[k];
        if ((next.access || next.sum) && is_latest(terms, &found, next.applied))
            list.items[list.count++] = next;
    }
    return list;
}

static void find_hashes(term_store *terms, term made, term_map *seen, term_map *hashes)
{
    const term_node *node = term_at(terms, made);
    if (node->kind == TERM_APPLY || term_map_get(seen, made) || terms->failed)
        return;
    term_map_set(terms, seen, made, made);
    bool is_bucket = node->kind == TERM_REMAINDER || node->kind == TERM_BITS_AND;
    if (is_bucket && node->level > LEVEL_LAUNCH) {
        uint32_t any = term_declare(terms, (term_symbol){ROLE_UNKNOWN, LEVEL_ITEM, node->range});
        term_map_set(terms, hashes, made, term_apply(terms, any, NULL, 0));
        return;
    }
    for (uint32_t i = 0; i < node->count; i++)
        find_hashes(terms, node->operands[i], seen, hashes);
}

/* A claim holds whichever slot a key is sent to, so each hash and each step of a probe becomes an
 * unknown. What the keys themselves are made of is kept. */
static term without_hashes(const result_list *ours, const result_list *theirs, term violation)
{
    term_store *terms = ours->items[0].items->kernel->terms;
    term_map seen = {0}, hashes = {0};
    bool has_claim = false;
    for (size_t i = 0; i < ours->count + theirs->count; i++) {
        const result *each = i < ours->count ? &ours->items[i] : &theirs->items[i - ours->count];
        term key = each->access && each->access->expected ? at_access(each, each->access->stored)
                                                          : NO_TERM;
        if (key)
            find_hashes(terms, key, &seen, &(term_map){0});
        has_claim |= key && each->access->loop != NO_INDEX;
    }
    if (has_claim)
        find_hashes(terms, violation, &seen, &hashes);
    return hashes.count ? term_replace(terms, violation, &hashes, ~0U) : violation;
}

term exclusion_apply(const item_pair *items, term violation, term_span first, term_span second)
{
    term_store *terms = items->kernel->terms;
    if (items->kernel->atomic_results.count == 0 && items->kernel->sums.count == 0)
        return violation;
    result_list ours = results_in(items, first, false), theirs = results_in(items, second, true);
    term facts = TERM_TRUE;
    for (size_t i = 0; i < ours.count * theirs.count; i++) {
        const result *own = &ours.items[i % ours.count], *other = &theirs.items[i / ours.count];
        term fact = relate(own, other);
        if (fact != TERM_TRUE)
            facts = term_all(terms, (term[]){facts, fact, got_through(own), got_through(other)}, 4);
    }
    return facts == TERM_TRUE ? violation
                              : without_hashes(&ours, &theirs, term_and(terms, violation, facts));
}

bool exclusion_needs_sub_groups(const summary *kernel)
{
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (each->found && relation_is_atomic(each) &&
            term_symbol_of(kernel->terms, each->found)->level == LEVEL_SUB_GROUP)
            return true;
    }
    return false;
}
