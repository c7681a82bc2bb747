/* That some wait in some iteration names a copy's event is an existential claim. It is replaced by
 * a sufficient one: that one of the first waits after the copy does, in the same iteration of each
 * loop or in the next of one. A wait that is left out loses a proof, and never gives a wrong one.
 */
#include "worker/search/prove/obligations/async_order.h"

#include "worker/search/prove/summary/inputs.h"

#include <assert.h>

enum { MOST_EVENTS = 16 }; /* that one wait_group_events is followed for */

/* A place in an execution. It comes before `asyncs[position]` in the code, or is that step. */
typedef struct {
    uint32_t position;
    LIST(uint32_t) loops; /* the outermost first */
    term_list counters;
} moment;

static void add_loops(const summary *kernel, moment *at, uint32_t loop)
{
    if (loop == NO_INDEX)
        return;
    add_loops(kernel, at, kernel->loops.items[loop].parent);
    kernel->terms->failed |=
        !LIST_ADD(kernel->terms->mem, at->counters, kernel->loops.items[loop].counter) ||
        !LIST_ADD(kernel->terms->mem, at->loops, loop);
}

static moment moment_of_step(const summary *kernel, uint32_t index)
{
    moment made = {index};
    add_loops(kernel, &made, kernel->asyncs.items[index].loop);
    return made;
}

static moment moment_of_second(const summary *kernel, const summary_access *access)
{
    moment made = {access->asyncs_before};
    if (async_order_is_copy(access))
        made = moment_of_step(kernel, access->asyncs_before - 1);
    else
        add_loops(kernel, &made, access->loop);
    for (size_t i = 0; i < made.counters.count; i++)
        made.counters.items[i] = term_for_copy(kernel->terms, made.counters.items[i], LEVEL_GROUP,
                                               SECOND_ITEM, &(term_map){0});
    return made;
}

static size_t shared_depth(const moment *a, const moment *b)
{
    size_t depth = 0;
    while (depth < a->loops.count && depth < b->loops.count &&
           a->loops.items[depth] == b->loops.items[depth])
        depth++;
    return depth;
}

/* That a copy or a wait comes before the other moment. */
static term precedes(term_store *terms, const moment *step, const moment *other)
{
    term before = step->position < other->position ? TERM_TRUE : TERM_FALSE;
    for (size_t i = shared_depth(step, other); i-- > 0;) {
        term own = step->counters.items[i], theirs = other->counters.items[i];
        if (before == TERM_TRUE)
            before = term_at_most(terms, own, theirs);
        else
            before = term_or(terms, term_less(terms, own, theirs),
                             term_and(terms, term_equal(terms, own, theirs), before));
    }
    return before;
}

typedef struct {
    summary *kernel;
    const summary_async *copy;
    moment start;
    const moment *limit; /* before which a wait must come; NULL for the end of the kernel */
    term is_missed;      /* by each wait so far */
} wait_search;

/* The wait's guard, without what the copy's already says. */
static term beyond_copy(const wait_search *self, term guard)
{
    term_store *terms = self->kernel->terms;
    term_span needed = term_conjuncts(terms, guard),
              known = term_conjuncts(terms, self->copy->guard);
    term rest = TERM_TRUE;
    for (uint32_t i = 0; i < needed.count; i++) {
        bool is_known = false;
        for (uint32_t j = 0; j < known.count; j++)
            is_known |= known.items[j] == needed.items[i];
        rest = is_known ? rest : term_and(terms, rest, needed.items[i]);
    }
    return guard == TERM_FALSE ? guard : rest;
}

/* `exists` says that the iteration does, as the facts of a loop's values hold only then. Gives
 * whether this wait is sure to be made, and to name the event. */
static bool try_wait(wait_search *self, const moment *at, term exists)
{
    summary *kernel = self->kernel;
    term_store *terms = kernel->terms;
    const summary_async *wait = &kernel->asyncs.items[at->position];
    term in_time = self->limit ? precedes(terms, at, self->limit) : TERM_TRUE;
    if (in_time == TERM_FALSE)
        return false;
    term_map counters = {0};
    for (size_t i = 0; i < at->loops.count; i++)
        term_map_set(terms, &counters, kernel->loops.items[at->loops.items[i]].counter,
                     at->counters.items[i]);
    const uint32_t roles = ROLE_BIT(ROLE_COUNTER);
    term awaits = term_and(
        terms, beyond_copy(self, term_replace(terms, wait->guard, &counters, roles)),
        term_equal(terms, term_replace(terms, wait->event, &counters, roles), self->copy->event));
    term misses = term_and(terms, summary_facts(kernel, awaits),
                           term_not(terms, term_and(terms, awaits, in_time)));
    self->is_missed = term_all(terms,
                               (term[]){self->is_missed, summary_facts(kernel, exists),
                                        term_implies(terms, exists, misses)},
                               3);
    return exists == TERM_TRUE && awaits == TERM_TRUE;
}

/* Tries the wait with the counters from `depth` on at 0, which its guard is enough for. The
 * innermost may be that of a list of events, and then takes a few more values. */
static bool try_first_waits(wait_search *self, moment *at, size_t depth, term exists)
{
    term_store *terms = self->kernel->terms;
    const summary_async *wait = &self->kernel->asyncs.items[at->position];
    for (size_t i = depth; i < at->loops.count; i++)
        at->counters.items[i] = TERM_ZERO;
    bool is_sure = try_wait(self, at, exists);
    if (depth == at->loops.count)
        return is_sure;
    const summary_loop *list = &self->kernel->loops.items[wait->loop];
    if (!list->is_convex || term_at(terms, wait->event)->kind == TERM_APPLY ||
        !term_contains(terms, wait->event, list->counter))
        return is_sure;
    wide last = wide_min(term_range_of(terms, list->counter).most, MOST_EVENTS - 1);
    for (wide i = 1; i <= last && !is_sure; i++) {
        at->counters.items[at->loops.count - 1] = term_number(terms, i);
        is_sure = try_wait(self, at, exists);
    }
    return is_sure;
}

static void try_next_iteration(wait_search *self, moment *at, size_t depth)
{
    assert(depth < at->loops.count);
    term_store *terms = self->kernel->terms;
    const summary_loop *loop = &self->kernel->loops.items[at->loops.items[depth]];
    term next = at->counters.items[depth] = term_shift(terms, loop->counter, 1);
    term exists = loop->repeats;
    wide most = term_range_of(terms, loop->counter).most;
    if (most < INDEX_LIMIT)
        exists = term_and(terms, exists, term_at_most(terms, next, term_number(terms, most)));
    try_first_waits(self, at, depth + 1, exists);
}

/* Whether the term is what one copy gives when it shares no event. */
static bool is_new_event(const term_store *terms, term event)
{
    if (term_at(terms, event)->kind != TERM_APPLY)
        return false;
    const term_symbol *symbol = term_symbol_of(terms, event);
    return !symbol->fact && symbol->step && symbol->step->op == OP_ASYNC_COPY;
}

static term is_not_awaited(summary *kernel, uint32_t copy, const moment *limit)
{
    term_store *terms = kernel->terms;
    wait_search self = {kernel, &kernel->asyncs.items[copy], moment_of_step(kernel, copy), limit,
                        TERM_TRUE};
    for (uint32_t i = 0; i < kernel->asyncs.count && self.is_missed != TERM_FALSE; i++) {
        const summary_async *wait = &kernel->asyncs.items[i];
        if (wait->step->op != OP_ASYNC_WAIT || wait->event == TERM_ZERO ||
            (is_new_event(terms, wait->event) && is_new_event(terms, self.copy->event) &&
             term_at(terms, wait->event)->detail != term_at(terms, self.copy->event)->detail))
            continue;
        moment at = moment_of_step(kernel, i);
        if (terms->failed)
            break;
        size_t shared = shared_depth(&self.start, &at);
        bool is_sure = i > copy && try_first_waits(&self, &at, shared, TERM_TRUE);
        if (is_sure && shared == self.start.loops.count)
            break;
        while (shared-- > 0)
            try_next_iteration(&self, &at, shared);
    }
    return self.is_missed;
}

term async_order_pending(summary *kernel, const summary_access *copy, const summary_access *other)
{
    moment start = moment_of_step(kernel, copy->asyncs_before - 1);
    moment limit = moment_of_second(kernel, other);
    term has_started = precedes(kernel->terms, &start, &limit);
    if (has_started == TERM_FALSE)
        return TERM_FALSE;
    return term_and(kernel->terms, has_started, is_not_awaited(kernel, start.position, &limit));
}

/* An item that is alone in its group needs no barrier before a copy. */
term async_order_earlier(summary *kernel, const summary_access *copy, const summary_access *other)
{
    term_store *terms = kernel->terms;
    moment start = moment_of_step(kernel, copy->asyncs_before - 1);
    moment access = moment_of_second(kernel, other);
    term has_company = TERM_FALSE;
    for (int d = 0; d < 3; d++)
        has_company =
            term_or(terms, has_company, term_less(terms, TERM_ONE, kernel->local_size[d]));
    return term_and(terms, has_company, term_not(terms, precedes(terms, &start, &access)));
}

term async_order_unawaited(summary *kernel, uint32_t copy)
{
    const summary_async *start = &kernel->asyncs.items[copy];
    term is_made = summary_close(kernel, term_and(kernel->terms, start->guard, start->assumed));
    return term_and(kernel->terms, is_made, is_not_awaited(kernel, copy, NULL));
}
