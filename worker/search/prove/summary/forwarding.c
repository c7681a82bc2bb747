/* What a load of a cell of local memory gives, where the order of the code tells.
 *
 * With no race and no divergence, the accesses of a group to one cell happen in the order of the
 * code. So a load gives what a leader has last stored there, or what an earlier load gave, and
 * after a round of additions it lies beyond all their tickets. These become facts of the symbols.
 */
#include "worker/search/prove/summary/executor.h"

#include "worker/search/prove/summary/leaders.h"
#include "worker/search/prove/summary/relations.h"

enum { MOST_EARLIER_LOADS = 3, MOST_ACCESSES = 2000 };

static summary_access *access_at(const executor *self, uint32_t index)
{
    return &self->made->accesses.items[index];
}

static bool is_same_cell(const executor *self, const summary_access *a, const summary_access *b,
                         term_level level)
{
    return a->object == b->object && a->offset == b->offset && a->size == b->size &&
           term_at(self->terms, a->offset)->level <= level;
}

/* The last write to the access's bytes before the index `end`, or NO_INDEX. */
static uint32_t last_write(executor *self, const summary_access *used, uint32_t end)
{
    while (end-- > 0)
        if (relation_may_change(self->made, access_at(self, end), used))
            return end;
    return NO_INDEX;
}

/* The last in the loop, or NO_INDEX, as also if there is no loop. */
static uint32_t last_write_in(executor *self, const summary_access *used, uint32_t loop)
{
    uint32_t at = loop == NO_INDEX ? 0 : (uint32_t)self->made->accesses.count;
    while ((at = last_write(self, used, at)) != NO_INDEX)
        if (relation_is_within(self->made, access_at(self, at)->loop, loop))
            break;
    return at;
}

static bool is_ordered_with_writes(executor *self, const summary_access *used)
{
    for (uint32_t i = 0; i < self->made->accesses.count; i++) {
        const summary_access *each = access_at(self, i);
        if (each != used && relation_may_change(self->made, each, used) &&
            !relation_is_ordered(self->made, each, used))
            return false;
    }
    return true;
}

/* Whether an access comes before each iteration of the load, with no write in the load's further
 * loops. */
static bool precedes_quietly(executor *self, const summary_access *earlier,
                             const summary_access *load)
{
    const summary *made = self->made;
    return relation_is_within(made, load->loop, earlier->loop) &&
           last_write_in(self, load, relation_loop_apart(made, load->loop, earlier->loop)) ==
               NO_INDEX;
}

/* What a leader has stored, and when it has. */
typedef struct {
    term value, passes;
} stored_value;

/* Under --lock-step a sub-group needs no barrier after its leader's store, since the load would
 * race if it were not ordered. The lanes must leave each loop together. */
static bool is_in_step(const summary *made, const summary_access *load)
{
    for (uint32_t loop = load->loop; loop != NO_INDEX; loop = made->loops.items[loop].parent)
        if (term_at(made->terms, made->loops.items[loop].repeats)->level > LEVEL_SUB_GROUP)
            return false;
    return load->scope != NULL;
}

/* A barrier between the two shows that the leader is in the same iterations as the reader. */
static bool find_stored(executor *self, const summary_access *store, const summary_access *load,
                        stored_value *found)
{
    summary *made = self->made;
    term_level level = store->stored ? leader_level(made, store->guard) : LEVEL_ITEM;
    bool is_store = store->step->op == OP_STORE ||
                    (store->step->op == OP_UPDATE && store->step->update == OP_MOVE);
    if (!is_store || level == LEVEL_ITEM || !is_same_cell(self, store, load, level) ||
        (level == LEVEL_SUB_GROUP && relation_is_atomic(store)) ||
        (relation_shares_interval(made, store, load, level) &&
         (level != LEVEL_SUB_GROUP || !is_in_step(made, load))) ||
        !is_ordered_with_writes(self, store))
        return false;
    *found = (stored_value){leader_view(made, store->guard, level, store->stored),
                            leader_passes(made, store->guard, level)};
    return found->value && found->passes;
}

static bool implies(term_store *terms, term given, term asked)
{
    return term_and(terms, given, term_not(terms, asked)) == TERM_FALSE;
}

static bool forward_store(executor *self, const summary_access *store, summary_access *load)
{
    term_store *terms = self->terms;
    stored_value found;
    if (!precedes_quietly(self, store, load) || !find_stored(self, store, load, &found))
        return false;
    record_fact(self, load->found,
                term_implies(terms, term_and(terms, load->guard, found.passes),
                             term_equal(terms, load->found, found.value)));
    load->is_forwarded = implies(terms, load->guard, found.passes);
    if (load->is_forwarded)
        term_map_set(terms, &self->copied_values, load->found, found.value);
    return true;
}

/* The load is at the start of a loop's body, and reads what was stored at the end of the iteration
 * before, or else before the loop. */
static bool forward_round_loop(executor *self, const summary_access *first,
                               const summary_access *load)
{
    term_store *terms = self->terms;
    uint32_t index = last_write_in(self, load, load->loop);
    if (index == NO_INDEX)
        return false;
    const summary_loop *loop = &self->made->loops.items[load->loop];
    const summary_access *again = access_at(self, index);
    stored_value before, later;
    if (first->loop != loop->parent || again->loop != load->loop ||
        !find_stored(self, first, load, &before) || !find_stored(self, again, load, &later))
        return false;
    term previous = term_shift(terms, loop->counter, -1);
    term is_first = term_is_zero(terms, loop->counter);
    term ran = term_and(terms, loop->reached, loop->repeats);
    term copies =
        term_implies(terms, term_substitute(terms, later.passes, loop->counter, previous),
                     term_equal(terms, load->found,
                                term_substitute(terms, later.value, loop->counter, previous)));
    term starts = term_implies(terms, before.passes, term_equal(terms, load->found, before.value));
    record_fact(self, load->found,
                term_implies(terms, term_and(terms, load->guard, is_first), starts));
    record_fact(self, load->found,
                term_implies(
                    terms, term_and(terms, load->guard, term_not(terms, is_first)),
                    term_and(terms, copies, term_substitute(terms, ran, loop->counter, previous))));
    if (implies(terms, ran, later.passes))
        term_map_set(terms, &self->carried_values, load->found, later.value);
    return true;
}

static void equate_loads(executor *self, uint32_t first, const summary_access *load)
{
    term_store *terms = self->terms;
    const summary_access *earlier = access_at(self, first);
    for (int count = 0; earlier < load && count < MOST_EARLIER_LOADS; earlier++) {
        if (!earlier->found || !is_same_cell(self, earlier, load, LEVEL_GROUP) ||
            !precedes_quietly(self, earlier, load) || !is_ordered_with_writes(self, earlier))
            continue;
        term was_read = summary_was_found(self->made, earlier);
        record_fact(self, load->found,
                    term_implies(terms, term_and(terms, load->guard, was_read),
                                 term_equal(terms, load->found, earlier->found)));
        count++;
    }
}

/* Whether nothing but such additions can come between a ticket and a later load of its counter. */
static bool only_grows_until(executor *self, const summary_access *draw, const summary_access *load)
{
    summary *made = self->made;
    uint32_t own = relation_loop_apart(made, draw->loop, load->loop);
    for (uint32_t i = 0; i < made->accesses.count; i++) {
        const summary_access *each = access_at(self, i);
        if (relation_may_change(made, each, load) && !relation_counts(made, each, load, 1) &&
            (!relation_is_ordered(made, each, draw) ||
             (own != NO_INDEX && relation_is_within(made, each->loop, own))))
            return false;
    }
    /* A counter that is not bounded has this range only where it is assumed not to overflow. */
    bool stays_in_range = draw->is_bounded || term_range_of(self->terms, load->found).least >= 0;
    return is_same_cell(self, draw, load, LEVEL_GROUP) && stays_in_range &&
           !relation_shares_interval(made, draw, load, LEVEL_GROUP);
}

static bool starts_at_zero(executor *self, const summary_access *store, const summary_access *load)
{
    stored_value found;
    return precedes_quietly(self, store, load) && find_stored(self, store, load, &found) &&
           found.value == TERM_ZERO && implies(self->terms, load->guard, found.passes);
}

/* `at` is the last write before the load. */
static void bound_tickets(executor *self, uint32_t at, summary_access *load)
{
    term_store *terms = self->terms;
    summary *made = self->made;
    bool are_dense = true;
    for (; at != NO_INDEX && relation_counts(made, access_at(self, at), load, 1);
         at = last_write(self, load, at)) {
        const summary_access *draw = access_at(self, at);
        bool is_below = draw->ticket && only_grows_until(self, draw, load);
        are_dense &= is_below && draw->increment == TERM_ONE;
        term amount = is_below && relation_is_within(made, draw->loop, load->loop)
                          ? summary_as_finder(made, draw, draw->increment)
                          : NO_TERM;
        if (!amount)
            continue;
        term both = term_and(terms, summary_was_found(made, draw), summary_was_found(made, load));
        record_fact(
            self, draw->ticket,
            term_implies(terms, both,
                         term_at_most(terms, term_add(terms, draw->ticket, amount), load->found)));
    }
    if (are_dense && at != NO_INDEX && starts_at_zero(self, access_at(self, at), load))
        load->counts_since = at + 1;
}

/* A test of one load that leads to another tells of that one too, if they are of one cell. */
static void equate_tested_loads(executor *self, uint32_t index)
{
    term_store *terms = self->terms;
    const summary_access *load = access_at(self, index);
    for (uint32_t i = index, count = 0; i-- > 0 && count < MOST_EARLIER_LOADS; count++) {
        const summary_access *earlier = access_at(self, i);
        if (earlier->writes || earlier->loop != load->loop || earlier->scope ||
            earlier->in_sub_group.items != load->in_sub_group.items)
            return;
        if (!earlier->found || earlier->object != load->object || earlier->size != load->size ||
            relation_is_atomic(earlier) || !term_contains(terms, load->guard, earlier->found))
            continue;
        const term same[] = {earlier->guard, load->guard,
                             term_equal(terms, earlier->offset, load->offset)};
        record_fact(self, load->found,
                    term_implies(terms, term_all(terms, same, 3),
                                 term_equal(terms, earlier->found, load->found)));
        self->made->is_trusted[load->object] = true;
    }
}

void forwarding_state_facts(executor *self)
{
    summary *made = self->made;
    for (uint32_t i = 0; i < made->accesses.count && made->accesses.count <= MOST_ACCESSES; i++) {
        summary_access *load = access_at(self, i);
        if (load->found && !relation_is_atomic(load) &&
            term_at(self->terms, load->found)->level == LEVEL_ITEM)
            equate_tested_loads(self, i);
        if (!load->found || load->writes || !relation_is_local(made, load) ||
            term_at(self->terms, load->offset)->level == LEVEL_ITEM ||
            !is_ordered_with_writes(self, load))
            continue;
        uint32_t last = last_write(self, load, i);
        if (last == NO_INDEX)
            continue;
        const summary_access *write = access_at(self, last);
        if (write->increment) {
            equate_loads(self, last + 1, load);
            bound_tickets(self, last, load);
        } else if (!forward_store(self, write, load) && !forward_round_loop(self, write, load)) {
            continue;
        }
        made->is_trusted[load->object] = true;
    }
}
