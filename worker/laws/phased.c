/* The law `phased`. A phase's location must start with the value that the phase before it ends
 * with. Copying that value would take a thread and more synchronisation, which could hide a
 * difference. So it is guessed instead: there is one rewriting for each guess, and each keeps only
 * the executions in which its guess comes true. */
#include "worker/laws/law.h"

#include <assert.h>

enum { MOST_PHASES = 8, MOST_REWRITINGS = 64 };

typedef struct {
    law_case *original;
    small_test split;
    small_test_step *accesses[SMALL_TEST_ACCESSES]; /* in `split` */
    unsigned access_count;
    uint8_t successors[SMALL_TEST_LOCATIONS]; /* of each phase but a last one */
    size_t first_phase;                       /* the locations before it are the program's own */

    behaviour all; /* of the rewritings so far */
    unsigned rewritings;
    violation *found;
} splitting;

static bool conflict(const small_test_step *a, const small_test_step *b)
{
    return a->location == b->location && (step_writes(a) || step_writes(b));
}

/* Gives each access the lowest phase, even if it is plain and odd if it is atomic, such that two
 * conflicting accesses in different phases always happen in the order of their phases. */
static bool number_phases(const splitting *self, const access_order *order, unsigned *phases)
{
    for (unsigned a = 0; a < self->access_count; a++)
        phases[a] = self->accesses[a]->order != AS_PLAIN;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (unsigned a = 0; a < self->access_count; a++) {
            for (unsigned b = 0; b < self->access_count; b++) {
                bool binds = (order->precedes[a] | order->unordered[a]) >> b & 1 ||
                             order->unordered[b] >> a & 1;
                if (!binds || phases[b] >= phases[a] ||
                    !conflict(self->accesses[a], self->accesses[b]))
                    continue;
                if ((phases[b] += 2) >= MOST_PHASES)
                    return false;
                has_changed = true;
            }
        }
    }
    return true;
}

/* Two accesses that never run together could have their phases in either order, and with the wrong
 * order a guessed value can justify itself. So some execution must show each order. */
static bool phases_are_witnessed(const splitting *self, const access_order *order,
                                 const unsigned *phases)
{
    for (unsigned a = 0; a < self->access_count; a++)
        for (unsigned b = 0; b < self->access_count; b++)
            if (phases[a] < phases[b] && conflict(self->accesses[a], self->accesses[b]) &&
                !(order->precedes[a] >> b & 1))
                return false;
    return true;
}

/* The last phase keeps the location's name, so that outcomes need no translating. */
static bool split_location(splitting *self, uint8_t whole, const unsigned *phases)
{
    small_test *split = &self->split;
    unsigned used = 0;
    for (unsigned a = 0; a < self->access_count; a++)
        used |= (unsigned)(self->accesses[a]->location == whole) << phases[a];
    uint8_t number = 0;
    for (unsigned phase = 0; used >> phase; phase++) {
        if (!(used >> phase & 1))
            continue;
        bool is_last = used >> phase == 1;
        if (!is_last && split->location_count == SMALL_TEST_LOCATIONS)
            return false;
        uint8_t own = is_last ? whole : split->location_count++;
        if (number++ > 0)
            self->successors[split->location_count - 2 + is_last] = own;
        split->locations[own] =
            (small_test_location){split->locations[whole].is_local, phase % 2 == 0,
                                  .phase = is_last ? 0 : number, .whole = whole};
        for (unsigned a = 0; a < self->access_count; a++)
            if (self->accesses[a]->location == whole && phases[a] == phase)
                self->accesses[a]->location = own;
    }
    return true;
}

static bool search_rewriting(splitting *self)
{
    allowed_outcomes *finder = self->original->finder;
    violation *found = self->found;
    behaviour seen = allowed_outcomes_search(finder, allowed_outcomes_prepare(finder, &self->split),
                                             self->original->models->compiled[ROLE_TRIED], NULL);
    found->is_in_related =
        behaviour_exceeds(&seen, law_case_search(self->original, ROLE_TRIED), &found->outcome);
    if (found->is_in_related)
        found->related_count = 0;
    if (seen.outcomes.keys.count > 0 && found->related_count < MOST_RELATED)
        found->related[found->related_count++] = self->split;
    for (size_t i = 0; i < seen.outcomes.keys.count; i++)
        if (index_map_add(&self->all.outcomes, finder->mem, seen.outcomes.keys.items[i].bytes,
                          sizeof(packed_outcome)) == NO_INDEX)
            return error_no_memory(&finder->failure);
    return !found->is_in_related && ++self->rewritings <= MOST_REWRITINGS;
}

/* A phase ends with a value that it writes, or with the one that it started with. */
static bool guess_values(splitting *self, size_t phase)
{
    if (phase == self->split.location_count)
        return search_rewriting(self);
    assert(self->split.locations[phase].phase > 0 && self->successors[phase] != phase);
    small_test_location *locations = self->split.locations;
    unsigned values = 1U << locations[phase].initial;
    for (unsigned a = 0; a < self->access_count; a++)
        if (self->accesses[a]->location == phase && step_writes(self->accesses[a]))
            values |= 1U << self->accesses[a]->value;
    for (uint8_t value = 0; values >> value; value++) {
        locations[phase].wanted = value + 1;
        locations[self->successors[phase]].initial = value;
        if (values >> value & 1 && !guess_values(self, phase + 1))
            return false;
    }
    return true;
}

static bool split_all(splitting *self, const uint8_t *uses)
{
    law_case *original = self->original;
    EACH_THREAD (&self->split, thread)
        EACH_STEP (thread, step)
            if (step_is_access(step))
                self->accesses[self->access_count++] = step;
    access_order order = {0};
    allowed_outcomes_search(original->finder, original->parsed,
                            original->models->compiled[ROLE_TRIED], &order);
    unsigned phases[SMALL_TEST_ACCESSES] = {0};
    if (!number_phases(self, &order, phases) || !phases_are_witnessed(self, &order, phases))
        return false;
    for (size_t i = 0; i < self->first_phase; i++)
        if (uses[i] == (USED_PLAINLY | USED_ATOMICALLY) &&
            !split_location(self, (uint8_t)i, phases))
            return false;
    return true;
}

law_verdict law_try_phased(law_case *self, violation *found)
{
    uint8_t uses[SMALL_TEST_LOCATIONS];
    small_test_find_uses(self->form, uses);
    bool is_mixed = false;
    for (size_t i = 0; i < self->form->location_count; i++)
        is_mixed |= uses[i] == (USED_PLAINLY | USED_ATOMICALLY);
    if (!is_mixed)
        return LAW_DOES_NOT_APPLY;
    const behaviour *whole = law_case_search(self, ROLE_TRIED);
    splitting split = {self, *self->form, .first_phase = self->form->location_count,
                       .found = found};
    if (whole->races || !whole->has_execution || !split_all(&split, uses))
        return LAW_DOES_NOT_APPLY;
    found->kind = SHOWS_OUTCOME;
    found->has = found->lacks = ROLE_TRIED;
    if (!guess_values(&split, split.first_phase))
        return found->is_in_related ? LAW_BROKEN : LAW_DOES_NOT_APPLY;
    return behaviour_exceeds(whole, &split.all, &found->outcome) ? LAW_BROKEN : LAW_KEPT;
}
