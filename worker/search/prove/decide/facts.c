/* Proves that a polynomial is not negative, by taking multiples of known inequalities from it until
 * its range shows that. With x < w and y < h, w*h - 1 - w*y - x loses w * (h - 1 - y) and then
 * w - 1 - x. This is a greedy search for Handelman's representation. */
#include "worker/search/prove/decide/query.h"

#include <math.h>

enum {
    PROOF_STEPS = 48,
    CONTRADICTION_STEPS = 12,
    STEPS_BEFORE_SAMPLING = 16,
    MOST_MOVES = 4,
    FACTS_PER_WORK = 16
};

/* Takes `cofactor` times the fact `slack` from the goal, so that one monomial cancels. */
typedef struct {
    uint32_t fact; /* or NO_INDEX for a bound of a factor */
    term slack, cofactor;
    wide coefficient; /* of the cancelling monomial in the slack */
    int promise;
} move;

typedef struct {
    move items[MOST_MOVES];
    unsigned count;
} best_moves;

facts facts_of_list(query *self, term_span conjuncts)
{
    facts known = {self};
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(self->store, conjuncts.items[i]);
        if (!is_comparison(node))
            continue;
        QUERY_ADD(self, known.comparisons, node->self);
        QUERY_ADD(self, known.slacks, node->operands[0]);
        if (node->kind == TERM_IS_ZERO) {
            term negated = term_scale(self->store, node->operands[0], -1);
            QUERY_ADD(self, known.slacks, negated);
        }
    }
    known.is_used = query_alloc(self, known.slacks.count, sizeof *known.is_used);
    return known;
}

facts facts_of(query *self, term formula)
{
    return facts_of_list(self, term_conjuncts(self->store, formula));
}

static void take_samples(facts *known)
{
    query *owner = known->owner;
    term all = term_make(owner->store, TERM_ALL, known->comparisons.items,
                         (uint32_t)known->comparisons.count, NULL);
    known->sampled = flat_make(owner, owner->store, all);
    for (uint64_t seed = 0; seed < MOST_SAMPLES; seed++) {
        size_t count = known->sampled.nodes.count;
        wide *values = enumerate_sample(owner, &known->sampled, seed)
                           ? query_alloc(owner, count, sizeof *values)
                           : NULL;
        for (size_t i = 0; values && i < count; i++)
            values[i] = known->sampled.nodes.items[i].value;
        if (values)
            known->samples[known->sample_count++] = values;
    }
}

/* A goal that is negative in a model cannot follow. Rounding can only cost a proof. */
static bool fails_in_sample(const facts *known, term_polynomial goal)
{
    double sums[MOST_SAMPLES] = {0}, sizes[MOST_SAMPLES] = {0};
    for (uint32_t i = 0; i < goal.count && known->sample_count > 0; i++) {
        term_span factors = term_factors(known->owner->store, goal.monomials[i]);
        for (unsigned sample = 0; sample < known->sample_count; sample++) {
            double product = (double)goal.coefficients[i];
            for (uint32_t j = 0; j < factors.count; j++) {
                term place = term_map_get(&known->sampled.positions, factors.items[j]);
                if (!place)
                    return false;
                product *= (double)known->samples[sample][place - 1];
            }
            sums[sample] += product;
            sizes[sample] += fabs(product);
        }
    }
    for (unsigned sample = 0; sample < known->sample_count; sample++)
        if (sums[sample] + (double)goal.constant < -sizes[sample] * 0x1p-40)
            return true;
    return false;
}

static void offer(best_moves *best, move offered)
{
    unsigned at = best->count < MOST_MOVES ? best->count++ : MOST_MOVES;
    for (; at > 0 && best->items[at - 1].promise < offered.promise; at--)
        if (at < MOST_MOVES)
            best->items[at] = best->items[at - 1];
    if (at < MOST_MOVES)
        best->items[at] = offered;
}

/* How many of the slack's monomials the goal has with the same sign, against those it lacks. */
static int likeness(term_store *store, term_polynomial goal, term slack, term cofactor)
{
    term_polynomial parts = term_as_polynomial(store, slack);
    int score = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        bool is_shared = false;
        for (uint32_t j = 0; j < goal.count && !is_shared; j++)
            is_shared = (goal.coefficients[j] < 0) == (parts.coefficients[i] < 0) &&
                        strides_cofactor(store, goal.monomials[j], parts.monomials[i]) == cofactor;
        score += is_shared ? 2 : -1;
    }
    return score;
}

static void offer_facts(facts *known, term_polynomial goal, uint32_t place, best_moves *best)
{
    term_store *store = known->owner->store;
    for (uint32_t i = 0; i < known->slacks.count; i++) {
        term slack = known->slacks.items[i];
        term_polynomial parts = term_as_polynomial(store, slack);
        for (uint32_t j = 0; !known->is_used[i] && j < parts.count; j++) {
            if ((parts.coefficients[j] < 0) != (goal.coefficients[place] < 0))
                continue;
            term cofactor = strides_cofactor(store, goal.monomials[place], parts.monomials[j]);
            if (cofactor && term_range_of(store, cofactor).least >= 0)
                offer(best, (move){i, slack, cofactor, parts.coefficients[j],
                                   likeness(store, goal, slack, cofactor)});
        }
    }
}

/* A bound of one factor helps where the goal also has the other factors alone. */
static void offer_bounds(term_store *store, term_polynomial goal, uint32_t place, best_moves *best)
{
    term_span factors = term_factors(store, goal.monomials[place]);
    wide sign = goal.coefficients[place] < 0 ? -1 : 1;
    for (uint32_t i = 0; factors.count > 1 && i < factors.count; i++) {
        term_range range = term_range_of(store, factors.items[i]);
        wide bound = sign < 0 ? range.most : range.least;
        term cofactor = strides_cofactor(store, goal.monomials[place], factors.items[i]);
        bool helps = false;
        for (uint32_t j = 0; j < goal.count; j++)
            helps |= goal.monomials[j] == cofactor && (goal.coefficients[j] < 0) != (sign < 0);
        if (helps && bound != 0 && wide_magnitude(bound) < INT32_MAX / 2 &&
            term_range_of(store, cofactor).least >= 0) {
            term slack = term_scale(store, term_shift(store, factors.items[i], -bound), sign);
            offer(best, (move){NO_INDEX, slack, cofactor, sign, 1});
        }
    }
}

/* The place of the monomial that can pull the goal down furthest, but for the one at `skipped`. */
static uint32_t most_harmful(const term_store *store, term_polynomial goal, uint32_t skipped)
{
    uint32_t worst = NO_INDEX;
    double lowest = 0;
    for (uint32_t i = 0; i < goal.count; i++) {
        term_range range = term_range_of(store, goal.monomials[i]);
        double least = (double)goal.coefficients[i] *
                       (double)(goal.coefficients[i] < 0 ? range.most : range.least);
        if (i != skipped && (worst == NO_INDEX || least < lowest)) {
            worst = i;
            lowest = least;
        }
    }
    return worst;
}

static bool prove(facts *known, term goal);

static bool prove_by_cancelling(facts *known, term goal, uint32_t place)
{
    term_store *store = known->owner->store;
    term_polynomial parts = term_as_polynomial(store, goal);
    best_moves best = {0};
    offer_facts(known, parts, place, &best);
    offer_bounds(store, parts, place, &best);
    known->owner->owner->work += 1 + known->slacks.count / FACTS_PER_WORK;
    bool is_proved = false;
    for (unsigned i = 0; i < best.count && !is_proved && known->steps_left > 0; i++) {
        move each = best.items[i];
        wide common = wide_gcd(each.coefficient, parts.coefficients[place]);
        wide scale = wide_magnitude(each.coefficient) / common;
        term taken = term_multiply(store, each.slack, each.cofactor);
        /* An integer is at least 0 if `scale` times it is above -scale. */
        sum_builder sum = sum_begin(store);
        sum.constant = scale - 1;
        sum_add(&sum, goal, scale);
        sum_add(&sum, taken, -wide_magnitude(parts.coefficients[place]) / common);
        term left = sum_end(&sum);
        known->steps_left--;
        known->steps_taken++;
        if (each.fact != NO_INDEX)
            known->is_used[each.fact] = true;
        is_proved = prove(known, left);
        if (each.fact != NO_INDEX)
            known->is_used[each.fact] = false;
    }
    return is_proved;
}

static bool prove(facts *known, term goal)
{
    term_store *store = known->owner->store;
    term_range range = term_range_of(store, goal);
    if (range.least >= 0 || range.most < 0 || store->failed)
        return range.least >= 0;
    term rest;
    if (term_content(store, goal) > 1)
        term_divide_out(store, goal, term_content(store, goal), &goal, &rest);
    term_polynomial parts = term_as_polynomial(store, goal);
    if (fails_in_sample(known, parts))
        return false;
    uint32_t first = most_harmful(store, parts, NO_INDEX);
    uint32_t second = most_harmful(store, parts, first);
    return (first != NO_INDEX && prove_by_cancelling(known, goal, first)) ||
           (second != NO_INDEX && prove_by_cancelling(known, goal, second));
}

/* A number that overflows spoils only this attempt, none of whose terms is kept. */
static bool attempt(facts *known, term goal, unsigned steps)
{
    term_store *store = known->owner->store;
    bool has_sampled = known->sampled.store != NULL;
    if (store->failed)
        return false;
    known->steps_left = has_sampled ? steps : STEPS_BEFORE_SAMPLING - known->steps_taken;
    bool is_proved = prove(known, goal) && !store->failed;
    store->failed = false;
    if (has_sampled || known->steps_taken < STEPS_BEFORE_SAMPLING)
        return is_proved;
    take_samples(known);
    return is_proved || attempt(known, goal, steps);
}

bool facts_imply(facts *known, term at_least_zero)
{
    term verdict = term_map_get(&known->verdicts, at_least_zero);
    if (!verdict) {
        verdict = attempt(known, at_least_zero, PROOF_STEPS) ? TERM_TRUE : TERM_FALSE;
        term_map_set(known->owner->store, &known->verdicts, at_least_zero, verdict);
    }
    return verdict == TERM_TRUE;
}

/* The fact that bounds the same polynomial from the other side, or else the fact itself. */
static size_t opposite_of(const facts *known, size_t fact)
{
    const term_store *store = known->owner->store;
    term_polynomial own = term_as_polynomial(store, known->slacks.items[fact]);
    for (size_t i = 0; i < known->slacks.count; i++) {
        term_polynomial other = term_as_polynomial(store, known->slacks.items[i]);
        bool matches = other.count == own.count && other.constant + own.constant >= 0;
        for (uint32_t j = 0; matches && j < own.count; j++)
            matches = other.monomials[j] == own.monomials[j] &&
                      other.coefficients[j] == -own.coefficients[j];
        if (matches)
            return i;
    }
    return fact;
}

bool facts_contradict(facts *known)
{
    term_store *store = known->owner->store;
    bool is_refuted = false;
    for (size_t i = 0;
         i < known->slacks.count && !is_refuted && known->sample_count == 0 && !store->failed;
         i++) {
        term opposite = term_shift(store, term_scale(store, known->slacks.items[i], -1), -1);
        /* The other side of a window resembles the goal most, and only leads the search astray. */
        size_t other = opposite_of(known, i);
        known->is_used[i] = known->is_used[other] = true;
        is_refuted = attempt(known, opposite, CONTRADICTION_STEPS);
        known->is_used[i] = known->is_used[other] = false;
    }
    return is_refuted;
}

term facts_drop_implied(query *self, term formula)
{
    term_store *store = self->store;
    facts known = facts_of(self, formula);
    term_span conjuncts = term_conjuncts(store, formula);
    term_list kept = {0};
    for (uint32_t i = 0, fact = 0; i < conjuncts.count && !store->failed; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        bool is_implied = false;
        if (node->kind == TERM_AT_LEAST_ZERO && strides_has_product(store, node->operands[0])) {
            known.is_used[fact] = true;
            is_implied = known.is_used[fact] =
                attempt(&known, node->operands[0], CONTRADICTION_STEPS);
        }
        fact += is_comparison(node) + (node->kind == TERM_IS_ZERO);
        if (!is_implied)
            QUERY_ADD(self, kept, node->self);
    }
    return kept.count < conjuncts.count ? term_all(store, kept.items, kept.count) : formula;
}
