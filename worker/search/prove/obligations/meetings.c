/* An item passes its meetings in the order of the code and of the iterations. Suppose that each
 * item which a meeting waits for either comes to it with the same mask, or comes to no later one.
 * Then the earliest meeting at which any item waits always takes place, and so nothing diverges. */
#include "worker/search/prove/obligations/meetings.h"

#include "worker/search/prove/obligations/values_parts.h"
#include "worker/search/prove/summary/lanes.h"
#include "worker/search/prove/summary/relations.h"

enum { MOST_DEPTH = 32 };

/* A place in the order of the code: before the meeting `index`, in these iterations of the loop and
 * of those around it. */
typedef struct {
    uint32_t index, loop;
    term counters[MOST_DEPTH]; /* the outermost first */
} place;

static uint32_t depth_of(const summary *kernel, uint32_t loop)
{
    return values_shared_loops(kernel, loop, loop);
}

static place place_at_counters(const summary *kernel, uint32_t index, uint32_t loop)
{
    place made = {index, loop};
    for (uint32_t at = depth_of(kernel, loop); at-- > 0; loop = kernel->loops.items[loop].parent)
        made.counters[at] = kernel->loops.items[loop].counter;
    return made;
}

static term for_second(summary *kernel, term made, term_level shared)
{
    return term_for_copy(kernel->terms, made, shared, SECOND_ITEM, &(term_map){0});
}

static place place_of_second(summary *kernel, place own, term_level shared)
{
    for (uint32_t i = 0; i < depth_of(kernel, own.loop); i++)
        own.counters[i] = for_second(kernel, own.counters[i], shared);
    return own;
}

/* `passed` is NULL, or has a further condition for each loop, which holds if `b` is in a later
 * iteration of that. */
static term is_before_given(summary *kernel, const place *a, const place *b, const term *passed)
{
    term_store *terms = kernel->terms;
    term before = a->index < b->index ? TERM_TRUE : TERM_FALSE;
    for (uint32_t i = values_shared_loops(kernel, a->loop, b->loop); i-- > 0;)
        before =
            term_or(terms,
                    term_and(terms, term_less(terms, a->counters[i], b->counters[i]),
                             passed ? passed[i] : TERM_TRUE),
                    term_and(terms, term_equal(terms, a->counters[i], b->counters[i]), before));
    return before;
}

static term is_before(summary *kernel, const place *a, const place *b)
{
    return is_before_given(kernel, a, b, NULL);
}

/* A term from within a loop, in the place's iterations. */
static term at_place(summary *kernel, term made, const place *at)
{
    place formal = place_at_counters(kernel, at->index, at->loop);
    term_map counters = {0};
    for (uint32_t i = 0; i < depth_of(kernel, at->loop); i++)
        term_map_set(kernel->terms, &counters, formal.counters[i], at->counters[i]);
    return term_replace(kernel->terms, made, &counters, ROLE_BIT(ROLE_COUNTER));
}

/* Whether an item that meets the guard of a place in the loop is sure to get there, given that
 * another of its group or warp does. */
static bool has_exact_guard(const summary *kernel, uint32_t loop, term_level level)
{
    for (; loop != NO_INDEX; loop = kernel->loops.items[loop].parent) {
        const summary_loop *each = &kernel->loops.items[loop];
        if (!each->is_convex && term_at(kernel->terms, each->repeats)->level > level)
            return false;
    }
    return true;
}

static bool waits(const summary_meeting *meeting)
{
    return meeting->step->meeting < MEETING_CONVERGED;
}

static bool has_same_guard(const summary_meeting *a, const summary_meeting *b)
{
    return a->guard == b->guard && a->loop == b->loop;
}

/* One meeting, and a second item that it may wait for. */
typedef struct {
    obligation_list *list;
    summary *kernel;
    term_store *terms;
    const summary_meeting *meeting;
    term_map in_step; /* copies terms for the second item in the same iterations */
    term_map listed;
} absence;

static term in_step(absence *self, term made)
{
    return term_for_copy(self->terms, made, self->meeting->level, SECOND_ITEM, &self->in_step);
}

/* Under --lock-step, lanes that leave others of their warp waiting are out of step with them from
 * then on, which the order of the accesses does not allow for. */
static term overtakes(absence *self, const place *after, const term *passed)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    term_level level = self->meeting->level;
    term any = TERM_FALSE;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const summary_access *each = &kernel->accesses.items[i];
        if (!each->scope || !kernel->is_written[each->object] ||
            kernel->request.code->objects.items[each->object].space == SPACE_PRIVATE)
            continue;
        place there = place_of_second(
            kernel, place_at_counters(kernel, each->meetings_before, each->loop), level);
        any = term_or(terms, any,
                      term_and(terms, is_before_given(kernel, after, &there, passed),
                               for_second(kernel, each->guard, level)));
    }
    return any == TERM_FALSE ? any
                             : term_and(terms, any,
                                        term_equal(terms, kernel->sub_group_id,
                                                   in_step(self, kernel->sub_group_id)));
}

/* That the second item, which meets `given`, comes to some meeting after the place. */
static term comes_later(absence *self, const place *after, term given)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    term_level level = self->meeting->level;
    term_list cases = {0};
    const summary_meeting *next = NULL;
    /* To get further, it has gone round again in the place's own iteration. */
    term passed[MOST_DEPTH];
    for (uint32_t i = depth_of(kernel, after->loop), loop = after->loop; i-- > 0;) {
        const summary_loop *each = &kernel->loops.items[loop];
        passed[i] = in_step(self, term_and(terms, each->reached, each->repeats));
        loop = each->parent;
    }
    for (uint32_t i = (uint32_t)kernel->meetings.count; i-- > 0;) {
        const summary_meeting *each = &kernel->meetings.items[i];
        if (!waits(each) || (next && has_same_guard(each, next)))
            continue;
        next = each;
        place there = place_of_second(kernel, place_at_counters(kernel, i, each->loop), level);
        term is_later = is_before_given(kernel, after, &there, passed);
        if (is_later == TERM_FALSE ||
            term_and(terms, given, for_second(kernel, each->guard, level)) == TERM_FALSE)
            continue;
        term comes = term_and(terms, each->guard, each->assumed);
        comes = term_and(terms, comes, summary_facts(kernel, comes));
        terms->failed |= !LIST_ADD(terms->mem, cases,
                                   term_and(terms, is_later, for_second(kernel, comes, level)));
    }
    return term_or(terms, term_any(terms, cases.items, cases.count),
                   overtakes(self, after, passed));
}

/* `own` is about the first item, and `other` about the second, before it is copied. */
static void add(absence *self, term own, term other, term both)
{
    term_store *terms = self->terms;
    if (both == TERM_FALSE)
        return;
    term closed = term_and(terms, summary_close(self->kernel, own),
                           in_step(self, summary_close(self->kernel, other)));
    term violation = term_and(terms, closed, both);
    if (violation == TERM_FALSE || term_map_get(&self->listed, violation))
        return;
    term_map_set(terms, &self->listed, violation, violation);
    obligation made = {FINDING_BARRIER_DIVERGENCE, NO_INDEX,
                       {self->meeting->step},      {NO_INDEX, NO_INDEX},
                       self->meeting->level,       violation};
    terms->failed |= !LIST_ADD(terms->mem, *self->list, made);
}

static term has_second(absence *self)
{
    term has = self->meeting->has_partner;
    return has == TERM_TRUE ? has
                            : term_substitute(self->terms, has, self->kernel->partner,
                                              in_step(self, self->kernel->lane));
}

static void add_absences(absence *self)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    const summary_meeting *meeting = self->meeting;
    place here =
        place_at_counters(kernel, (uint32_t)(meeting - kernel->meetings.items), meeting->loop);
    term comes = term_and(terms, meeting->guard, meeting->assumed);
    term waits_for_it = term_and(terms, comes, has_second(self));
    if (term_at(terms, meeting->guard)->level > meeting->level) {
        term stays_away = term_not(terms, meeting->guard);
        add(self, waits_for_it, stays_away, comes_later(self, &here, in_step(self, stays_away)));
    }
    term has_other_mask =
        term_not(terms, term_equal(terms, meeting->key, in_step(self, meeting->key)));
    add(self, waits_for_it, comes, has_other_mask);
}

/* Where the guard does not tell that the second item has got through the earlier iterations. */
static void add_early_exit(absence *self, uint32_t index)
{
    summary *kernel = self->kernel;
    term_store *terms = self->terms;
    const summary_loop *loop = &kernel->loops.items[index];
    uint32_t last = (uint32_t)kernel->meetings.count - 1;
    while (!relation_is_within(kernel, kernel->meetings.items[last].loop, index))
        last--;
    place after = place_at_counters(kernel, last, loop->parent);
    term has_it = has_second(self);
    has_it = term_at(terms, has_it)->roles & ROLE_BIT(ROLE_COUNTER) ? TERM_TRUE : has_it;
    term leaves = term_all(terms,
                           (term[]){loop->reached, term_not(terms, loop->repeats),
                                    term_equal(terms, loop->trips, loop->counter)},
                           3);
    add(self, term_all(terms, (term[]){loop->reached, loop->repeats, has_it}, 3), leaves,
        comes_later(self, &after, in_step(self, leaves)));
}

/* The earlier one then has all the obligations that this one would. */
static bool repeats_earlier(const summary *kernel, const summary_meeting *meeting)
{
    for (const summary_meeting *each = kernel->meetings.items; each < meeting; each++)
        if (waits(each) && has_same_guard(each, meeting) && each->level == meeting->level &&
            each->has_partner == meeting->has_partner && each->key == meeting->key)
            return true;
    return false;
}

void meetings_add_obligations(obligation_list *list, summary *kernel)
{
    term_store *terms = kernel->terms;
    absence self = {list, kernel, terms};
    for (size_t i = 0; i < kernel->meetings.count && !terms->failed; i++) {
        const summary_meeting *each = self.meeting = &kernel->meetings.items[i];
        if (!waits(each) || repeats_earlier(kernel, each))
            continue;
        self.in_step = (term_map){0};
        for (size_t k = 0; k < kernel->loops.count; k++)
            term_map_set(terms, &self.in_step, kernel->loops.items[k].counter,
                         kernel->loops.items[k].counter);
        add_absences(&self);
        for (uint32_t k = each->loop; k != NO_INDEX; k = kernel->loops.items[k].parent)
            if (!kernel->loops.items[k].is_convex &&
                term_at(terms, kernel->loops.items[k].repeats)->level > each->level)
                add_early_exit(&self, k);
    }
}

static place place_of_barrier(const summary *kernel, term barrier)
{
    const term_node *node = term_at(kernel->terms, barrier);
    uint32_t index = term_symbol_of(kernel->terms, barrier)->subject - 1;
    place made = {index, kernel->meetings.items[index].loop};
    for (uint32_t i = 0; i < node->count; i++)
        made.counters[i] = node->operands[i];
    return made;
}

static term is_last_interval(summary *kernel, const interval_start *own, term_level shared)
{
    term_store *terms = kernel->terms;
    interval_starts ends =
        shared == LEVEL_GROUP ? kernel->last_in_group : kernel->last_in_sub_group;
    const term_node *start = term_at(terms, own->barrier);
    term any = TERM_FALSE;
    for (uint32_t i = 0; i < ends.count; i++) {
        const term_node *end = term_at(terms, ends.items[i].barrier);
        if (end->detail != start->detail)
            continue;
        term same = ends.items[i].condition;
        for (uint32_t k = 0; k < end->count; k++)
            same = term_and(terms, same, term_equal(terms, end->operands[k], start->operands[k]));
        any = term_or(terms, any, same);
    }
    return any;
}

/* Holds whenever the item does not pass a barrier that SECOND_ITEM passes at this place. */
static term may_miss(summary *kernel, term barrier, const place *at, term_level shared)
{
    if (!relation_may_be_missed(kernel, barrier, shared))
        return TERM_FALSE;
    if (!has_exact_guard(kernel, at->loop, shared))
        return TERM_TRUE;
    return term_not(kernel->terms, at_place(kernel, kernel->meetings.items[at->index].guard, at));
}

term meetings_exits_before(summary *kernel, const interval_start *own, const interval_start *other,
                           term_level shared)
{
    term_store *terms = kernel->terms;
    if (!relation_may_be_missed(kernel, other->barrier, shared))
        return TERM_FALSE;
    term exits = is_last_interval(kernel, own, shared);
    if (exits == TERM_FALSE)
        return exits;
    place missed = place_of_second(kernel, place_of_barrier(kernel, other->barrier), shared);
    if (term_symbol_of(terms, own->barrier)->subject) {
        place passed = place_of_barrier(kernel, own->barrier);
        exits = term_and(terms, exits, is_before(kernel, &passed, &missed));
    }
    exits = term_and(terms, exits, may_miss(kernel, other->barrier, &missed, shared));
    return exits == TERM_FALSE ? exits : term_and(terms, exits, summary_facts(kernel, exits));
}

term meetings_copy_is_pending(summary *kernel, const summary_access *copy,
                              const summary_access *other, const interval_start *start,
                              term_level shared)
{
    term_store *terms = kernel->terms;
    place begun = place_at_counters(kernel, copy->asyncs_before, copy->loop);
    place used = place_at_counters(kernel, other->asyncs_before + !other->step->is_asynchronous,
                                   other->loop);
    used = place_of_second(kernel, used, shared);
    term pending = is_before(kernel, &begun, &used), unknown = TERM_FALSE, done;
    if (!start) {
        done = for_second(kernel, other->copies.done, shared);
    } else if (term_symbol_of(terms, start->barrier)->subject) {
        place met = place_of_second(kernel, place_of_barrier(kernel, start->barrier), shared);
        const summary_meeting *barrier = &kernel->meetings.items[met.index];
        begun.index = copy->meetings_before;
        done = at_place(kernel, barrier->copies.done, &met);
        unknown = term_or(terms, is_before(kernel, &met, &begun),
                          may_miss(kernel, start->barrier, &met, shared));
    } else {
        return pending;
    }
    pending = term_and(terms, pending,
                       term_or(terms, unknown, term_at_most(terms, done, copy->copies.committed)));
    return term_and(terms, pending, summary_facts(kernel, pending));
}

term meetings_name_partners(summary *kernel, term both, term_level shared)
{
    if (!kernel->partner || shared != LEVEL_SUB_GROUP)
        return both;
    both = term_substitute(kernel->terms, both, for_second(kernel, kernel->partner, shared),
                           kernel->lane);
    return term_substitute(kernel->terms, both, kernel->partner,
                           for_second(kernel, kernel->lane, shared));
}

static const summary_meeting *shuffle_of(const summary *kernel, term mark, place *at)
{
    const term_node *node = term_at(kernel->terms, mark);
    uint32_t index = kernel->marks.items[term_symbol_of(kernel->terms, mark)->subject].shuffle - 1;
    *at = (place){index, kernel->meetings.items[index].loop};
    memcpy(at->counters, node->operands, (node->count - 1) * sizeof(term));
    return &kernel->meetings.items[index];
}

static term comes(summary *kernel, const summary_meeting *meeting, term lane)
{
    return term_and(kernel->terms, lanes_exists(kernel, lane),
                    lanes_view(kernel, meeting->guard, lane));
}

term meetings_lacks_source(summary *kernel, term mark)
{
    const term_node *node = term_at(kernel->terms, mark);
    place at;
    const summary_meeting *meeting = shuffle_of(kernel, mark, &at);
    if (!has_exact_guard(kernel, meeting->loop, LEVEL_SUB_GROUP))
        return TERM_TRUE;
    /* The source has the mark's iterations already, so it goes in last. */
    term there = at_place(kernel, comes(kernel, meeting, kernel->partner), &at);
    term source = node->operands[node->count - 1];
    term in_warp = term_and(kernel->terms, term_at_least_zero(kernel->terms, source),
                            term_less(kernel->terms, source,
                                      term_number(kernel->terms, summary_sub_group_size(kernel))));
    return term_not(kernel->terms,
                    term_and(kernel->terms, in_warp,
                             term_substitute(kernel->terms, there, kernel->partner, source)));
}

term meetings_lacks_any(summary *kernel, term mark)
{
    term_store *terms = kernel->terms;
    place at;
    const summary_meeting *meeting = shuffle_of(kernel, mark, &at);
    if (!has_exact_guard(kernel, meeting->loop, LEVEL_SUB_GROUP))
        return TERM_TRUE;
    term uneven = term_and(terms, comes(kernel, meeting, kernel->any_lanes[0]),
                           term_not(terms, comes(kernel, meeting, kernel->any_lanes[1])));
    return at_place(kernel, uneven, &at);
}
