#include "worker/search/prove/group_sizes.h"

#include "worker/search/prove/estimates.h"
#include "worker/search/prove/nesting.h"

enum {
    MOST_SIDES = 5,
    MOST_NESTED = 24,
    MOST_UNUSED_ACCESSES = 500,
    LONGEST_LOCAL_ARRAY = 1 << 20,
    USUAL_ROW = 256,
    USUAL_SIDE = 16,
    USUAL_CUBE = 4,
    LARGEST_UNEVEN_SIDE = 127
};

/* What the kernel says of one dimension; 0 where it says nothing. */
typedef struct {
    wide limit;       /* above which an array overflows, or groups overlap */
    wide tiny_limit;  /* one so low that it is likelier to be a poor estimate */
    wide joint_limit; /* of a square group, from a limit on several sides together */
    wide step;        /* of a loop that starts at the id */
    wide threshold;   /* the greatest number that the id is compared with */
    uint32_t sides[MOST_SIDES];
    size_t count;
} clues;

static void note_margin(analysis *on, clues found[3], term margin)
{
    term_store *terms = on->terms;
    if (!margin || term_at(terms, margin)->roles != ROLE_BIT(ROLE_LOCAL_SIZE))
        return;
    wide fits = 0, overflows = LARGEST_GROUP + 1;
    while (fits + 1 < overflows) {
        wide side = (fits + overflows) / 2;
        term_model square = {0};
        for (int d = 0; d < 3; d++)
            term_map_set(terms, &square, on->kernel.local_size[d],
                         on->kernel.asks_local_id >> d & 1 || d == 0 ? term_number(terms, side)
                                                                     : TERM_ONE);
        *(term_evaluate(terms, &square, margin) >= 0 ? &fits : &overflows) = side;
    }
    term_list sides = {0};
    term_collect(terms, margin, ROLE_BIT(ROLE_LOCAL_SIZE), &(term_map){0}, &sides);
    for (int d = 0; fits >= 2 && d < 3; d++) {
        wide *limit = sides.count > 1               ? &found[d].joint_limit
                      : fits < SMALLEST_LIKELY_SIDE ? &found[d].tiny_limit
                                                    : &found[d].limit;
        if (term_contains(terms, margin, on->kernel.local_size[d]) && (!*limit || fits < *limit))
            *limit = fits;
    }
}

static void note_comparison(term_store *terms, clues *found, term id, const term_node *comparison)
{
    term scale, rest;
    wide factor;
    term_split(terms, comparison->operands[0], id, &scale, &rest);
    if (!term_is_number(terms, scale, &factor) || (factor != 1 && factor != -1))
        return;
    term_polynomial parts = term_as_polynomial(terms, term_scale(terms, rest, -factor));
    wide edge = parts.constant + (factor < 0 || comparison->kind == TERM_IS_ZERO);
    if (parts.count == 0 && edge > found->threshold && edge <= LARGEST_GROUP)
        found->threshold = edge;
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(terms, parts.monomials[i]);
        wide step = -parts.coefficients[i];
        if (node->kind == TERM_APPLY && node->roles == ROLE_BIT(ROLE_COUNTER) && step >= 2 &&
            step <= LARGEST_GROUP && !found->step)
            found->step = step;
    }
}

static void note_guard(analysis *on, clues found[3], term guard, term_map seen[2])
{
    term_list tests = {0};
    guard = estimate_plain(on->terms, guard);
    estimate_collect(on->terms, guard, TERM_AT_LEAST_ZERO, &seen[0], &tests);
    estimate_collect(on->terms, guard, TERM_IS_ZERO, &seen[1], &tests);
    for (size_t i = 0; i < tests.count; i++)
        for (int d = 0; d < 3; d++)
            if (!term_is_number(on->terms, on->kernel.local_id[d], NULL))
                note_comparison(on->terms, &found[d], on->kernel.local_id[d],
                                term_at(on->terms, tests.items[i]));
}

/* Such a loop stays within its array only for sizes that divide evenly, so no limit describes it.
 */
static bool steps_by_fraction(term_store *terms, term offset)
{
    term_polynomial parts = term_as_polynomial(terms, estimate_plain(terms, offset));
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *step = term_at(terms, estimate_factors(terms, parts.monomials[i], true));
        if (step->kind == TERM_QUOTIENT && step->roles == ROLE_BIT(ROLE_LOCAL_SIZE) &&
            term_at(terms, parts.monomials[i])->roles & ROLE_BIT(ROLE_COUNTER))
            return true;
    }
    return false;
}

/* Tells whether it has passed over an access whose limit would be a poor estimate. */
static bool gather_clues(analysis *on, clues found[3])
{
    bool has_doubts = false;
    term_store *terms = on->terms;
    term_map seen[2] = {0}, guards = {0}, offsets = {0};
    size_t nested = 0;
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (!term_map_get(&guards, each->guard))
            note_guard(on, found, each->guard, seen);
        term_map_set(terms, &guards, each->guard, each->guard);
        bool is_doubtful = steps_by_fraction(terms, each->offset);
        has_doubts |= is_doubtful;
        if (is_doubtful || !(term_at(terms, each->offset)->roles & ROLE_BIT(ROLE_LOCAL_ID)))
            continue;
        term offset = estimate_plain(terms, each->offset), size = on->kernel.sizes[each->object];
        estimate_context within = {&on->kernel, estimate_plain(terms, each->guard)};
        if (size)
            note_margin(on, found,
                        estimate_least(within, term_subtract(terms, size,
                                                             term_add(terms, offset, each->size))));
        term varying = term_subtract(terms, offset, estimate_fixed_part(terms, offset));
        if (!each->writes || term_map_get(&offsets, varying) || nested++ >= MOST_NESTED)
            continue;
        term_map_set(terms, &offsets, varying, varying);
        term_list margins = nesting_of(on, each, each).margins;
        for (size_t k = 0; k < margins.count; k++)
            note_margin(on, found, margins.items[k]);
    }
    return has_doubts;
}

static void add_side(clues *to, wide side)
{
    for (size_t i = 0; i < to->count; i++)
        side = to->sides[i] == side ? 0 : side;
    if (side >= 2 && side <= (to->limit ? to->limit : LARGEST_GROUP) && to->count < MOST_SIDES)
        to->sides[to->count++] = (uint32_t)side;
}

static void list_sides(clues *of, bool is_first)
{
    if (of->tiny_limit && of->limit / 2 < SMALLEST_LIKELY_SIDE)
        of->limit = of->tiny_limit;
    of->limit = of->limit ? of->limit : of->joint_limit;
    wide power = 1;
    while (2 * power <= of->limit)
        power *= 2;
    add_side(of, of->step);
    /* A large limit that is not round comes from padding, and not from the size itself. */
    add_side(of, of->limit % USUAL_SIDE && of->limit > LARGEST_UNEVEN_SIDE ? 0 : of->limit);
    add_side(of, power);
    if (of->threshold >= (is_first ? SMALLEST_LIKELY_SIDE / 2 : 2)) {
        add_side(of, of->threshold);
        add_side(of, 2 * of->threshold);
    }
    add_side(of, of->joint_limit);
    add_side(of, of->tiny_limit);
    if (of->limit >= SMALLEST_LIKELY_SIDE)
        add_side(of, of->limit % 2 || of->limit > LARGEST_UNEVEN_SIDE ? power / 2 : of->limit / 2);
}

static void shrink_to_device(uint32_t sides[3])
{
    for (;;) {
        uint64_t volume = 1;
        int longest = 0;
        for (int d = 0; d < 3; d++) {
            volume *= sides[d] ? sides[d] : 1;
            longest = sides[d] > sides[longest] ? d : longest;
        }
        if (volume <= LARGEST_GROUP)
            return;
        sides[longest] /= 2;
    }
}

unsigned group_sizes_that_matter(const analysis *on)
{
    const summary *kernel = &on->kernel;
    for (size_t i = 0; !kernel->asks_local_id && !kernel->lane && i < kernel->accesses.count; i++)
        if (analysis_space(on, kernel->accesses.items[i].object) == SPACE_LOCAL)
            return kernel->asks_global_id;
    return kernel->asks_local_id;
}

bool group_sizes_are_unrolled(const analysis *on)
{
    size_t count = 0;
    for (size_t i = 0; !on->refusal.code && i < on->kernel.accesses.count; i++) {
        term_span tests = term_conjuncts(on->terms, on->kernel.accesses.items[i].guard);
        for (uint32_t k = 0; k < tests.count; k++) {
            const term_node *test = term_at(on->terms, tests.items[k]);
            count += test->kind == TERM_AT_LEAST_ZERO && test->roles == ROLE_BIT(ROLE_LOCAL_SIZE) &&
                     term_as_polynomial(on->terms, test->operands[0]).constant <
                         -2 * (wide)LARGEST_GROUP;
        }
    }
    return count > MOST_UNUSED_ACCESSES;
}

static term argument_beside_power(analysis *on, bool beside_id)
{
    term_store *terms = on->terms;
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (each->loop == NO_INDEX || !each->writes ||
            analysis_space(on, each->object) != SPACE_LOCAL)
            continue;
        term_span tests = term_conjuncts(terms, estimate_plain(terms, each->guard));
        for (uint32_t k = 0; k < tests.count; k++) {
            term_list powers = {0}, arguments = {0};
            if (!(term_at(terms, tests.items[k])->roles & ROLE_BIT(ROLE_LOCAL_ID)) == beside_id)
                continue;
            estimate_collect(terms, tests.items[k], TERM_POWER, &(term_map){0}, &powers);
            term_collect(terms, tests.items[k], ROLE_BIT(ROLE_ARGUMENT), &(term_map){0},
                         &arguments);
            if (powers.count > 0 && arguments.count == 1 &&
                !(term_at(terms, tests.items[k])->roles & ROLE_BIT(ROLE_GROUP_ID)))
                return arguments.items[0];
        }
    }
    return NO_TERM;
}

term group_sizes_halved_argument(analysis *on)
{
    return argument_beside_power(on, true);
}

/* Where such a loop was unrolled, its late turns are for lengths that no local memory has. */
static term argument_of_late_turn(analysis *on)
{
    term_store *terms = on->terms;
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        term_span tests = term_conjuncts(terms, each->guard);
        for (uint32_t k = 0; analysis_space(on, each->object) == SPACE_LOCAL && k < tests.count;
             k++) {
            const term_node *test = term_at(terms, tests.items[k]);
            term_list arguments = {0};
            if (test->kind != TERM_AT_LEAST_ZERO || test->roles != ROLE_BIT(ROLE_ARGUMENT) ||
                term_as_polynomial(terms, test->operands[0]).constant > -LONGEST_LOCAL_ARRAY)
                continue;
            term_collect(terms, test->self, test->roles, &(term_map){0}, &arguments);
            if (arguments.count == 1)
                return arguments.items[0];
        }
    }
    return NO_TERM;
}

term group_sizes_doubled_argument(analysis *on)
{
    term found = argument_beside_power(on, false);
    return found ? found : argument_of_late_turn(on);
}

group_size_list group_sizes_find(analysis *on, term_list margins)
{
    const summary *kernel = &on->kernel;
    clues found[3] = {0};
    bool has_doubts = gather_clues(on, found);
    for (size_t i = 0; !has_doubts && i < margins.count; i++)
        note_margin(on, found, margins.items[i]);
    group_size first = {0};
    group_size_list list = {.count = 1};
    unsigned asked = group_sizes_that_matter(on) | (kernel->lane ? 1 : 0);
    static const wide usual[] = {0, USUAL_ROW, USUAL_SIDE, USUAL_CUBE};
    for (int d = 0; d < 3; d++) {
        if (!(asked >> d & 1) || term_is_number(on->terms, kernel->local_size[d], NULL))
            continue;
        if (d == 0 && kernel->lane && (!(kernel->asks_local_id & 1) || !found[d].limit))
            add_side(&found[d], on->setting.sub_group);
        list_sides(&found[d], d == 0);
        list.is_implied |= found[d].count > 0;
        if (found[d].count == 0)
            add_side(&found[d], usual[__builtin_popcount(asked)]);
        first.sides[d] = found[d].sides[0];
    }
    list.items[0] = first;
    if (found[0].limit / 2 >= SMALLEST_LIKELY_SIDE && (has_doubts || found[0].tiny_limit))
        list.least_width = has_doubts ? first.sides[0] : SMALLEST_LIKELY_SIDE;
    for (size_t i = 1; i < MOST_SIDES; i++)
        for (int d = 0; d < 3 && list.count < MOST_GROUP_SIZES; d++)
            if (i < found[d].count) {
                list.items[list.count] = first;
                list.items[list.count++].sides[d] = found[d].sides[i];
            }
    for (size_t i = 0; i < list.count; i++) {
        shrink_to_device(list.items[i].sides);
        list.items[i].is_sub_group =
            kernel->lane && list.items[i].sides[0] == on->setting.sub_group;
    }
    return list;
}
