/* Lemmas about products, after Cimatti et al., "Incremental Linearization for Satisfiability and
 * Verification Modulo Nonlinear Arithmetic and Transcendental Functions" (TOCL 2018). They are
 * stated not only for monomials, but for the sums that Horner's scheme finds in a comparison, since
 * it is w * (y - y') and not w * y of which one knows that it is 0 or else at least w. */
#include "worker/search/prove/decide/lemmas.h"

enum {
    MOST_VISITED = 200,
    MOST_FACTORINGS = 1500,
    MOST_PER_ROUND = 24,
    FEW_VALUES = 16,
    FACTORINGS_PER_WORK = 4,
};

/* Numbers up to this can be multiplied in a lemma. */
#define MODEST ((wide)1 << 40)

static term_store *store_of(const product_lemmas *self)
{
    return self->formula->owner->store;
}

/* The digit loses its common factor and its sign. It keeps the constant at which it turns. */
static void add_factoring(product_lemmas *self, term stride, term digit)
{
    term_store *store = store_of(self);
    term_polynomial parts = term_as_polynomial(store, digit);
    if (parts.count == 0 || self->factorings.count >= MOST_FACTORINGS || store->failed)
        return;
    term rest;
    term_divide_out(store, term_scale(store, digit, parts.coefficients[0] < 0 ? -1 : 1),
                    term_content(store, digit), &digit, &rest);
    const term key[] = {stride, digit};
    size_t count = self->known.keys.count;
    if (index_map_add(&self->known, store->mem, key, sizeof key) != count || store->failed)
        return;
    term product = term_multiply(store, stride, digit);
    bool is_too_large = store->failed;
    store->failed = false;
    if (!is_too_large)
        QUERY_ADD(self->formula->owner, self->factorings, (factoring){stride, digit, product});
}

static bool hides_product(const term_store *store, term integer, int depth)
{
    const term_node *node = term_at(store, integer);
    bool is_open = node->kind == TERM_SUM || node->kind == TERM_WRAP || node->kind == TERM_CHOICE;
    for (uint32_t i = 0; is_open && depth > 0 && i < node->count; i++)
        if (hides_product(store, node->operands[i], depth - 1))
            return true;
    return node->kind == TERM_PRODUCT;
}

static void add_horner(product_lemmas *self, term polynomial);

/* A choice or a wrap among the summands may stand for any of its operands. */
static void add_unfolded(product_lemmas *self, term polynomial)
{
    term_store *store = store_of(self);
    term_polynomial parts = term_as_polynomial(store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(store, parts.monomials[i]);
        if (node->kind == TERM_PRODUCT || !hides_product(store, node->self, 6) ||
            wide_magnitude(parts.coefficients[i]) > MODEST)
            continue;
        for (uint32_t j = node->kind == TERM_CHOICE; j < node->count; j++) {
            term change = term_subtract(store, node->operands[j], node->self);
            add_horner(self, term_add(store, polynomial,
                                      term_scale(store, change, parts.coefficients[i])));
        }
        return;
    }
}

static void add_horner(product_lemmas *self, term polynomial)
{
    term_store *store = store_of(self);
    term_polynomial parts = term_as_polynomial(store, polynomial);
    if (parts.count == 0 || !hides_product(store, polynomial, 7) || store->failed)
        return;
    polynomial = term_scale(store, term_shift(store, polynomial, -parts.constant),
                            parts.coefficients[0] < 0 ? -1 : 1);
    if (term_map_get(&self->visited, polynomial))
        return;
    term_map_set(store, &self->visited, polynomial, polynomial);
    term strides[MOST_STRIDES], digits[MOST_STRIDES], rests[MOST_STRIDES];
    size_t count = strides_of(store, polynomial, strides);
    for (size_t i = 0; i < count; i++) {
        strides_divide(store, polynomial, strides[i], &digits[i], &rests[i]);
        add_factoring(self, strides[i], digits[i]);
    }
    for (size_t i = 0; i < count && self->visited.count < MOST_VISITED; i++)
        add_horner(self, digits[i]);
    if (self->visited.count < MOST_VISITED)
        add_unfolded(self, polynomial);
    if (count > 0 && self->visited.count < MOST_VISITED)
        add_horner(self, rests[0]);
}

static bool shares_monomial(term_polynomial a, term_polynomial b)
{
    for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
        if (a.monomials[i] == b.monomials[j])
            return true;
        a.monomials[i] < b.monomials[j] ? i++ : j++;
    }
    return false;
}

/* Whether the formula has the products of the stride with nearly all of these indices. */
static bool is_familiar(const product_lemmas *self, term stride, term_polynomial parts)
{
    term_store *store = store_of(self);
    term first = term_as_polynomial(store, stride).monomials[0];
    unsigned strangers = 0;
    for (uint32_t i = 0; i < parts.count && strangers < 2; i++) {
        term monomial = parts.monomials[i];
        if (term_factors(store, first).count + term_factors(store, monomial).count > FEW_TERMS / 2)
            return false;
        strangers += strides_rank(store, strides_index(store, monomial)) > RANK_POWER &&
                     !term_map_get(&self->formula->places, term_multiply(store, first, monomial));
    }
    return strangers < 2;
}

/* A guard such as y < h is multiplied by each stride that y has. */
static void add_guards(product_lemmas *self)
{
    term_store *store = store_of(self);
    for (size_t i = 0, count = self->factorings.count; i < count && !store->failed; i++) {
        factoring each = self->factorings.items[i];
        for (size_t j = 0; j < self->stated_comparisons; j++) {
            term guard = self->formula->compared.items[j];
            term_polynomial parts = term_as_polynomial(store, guard);
            if (shares_monomial(parts, term_as_polynomial(store, each.digit)) &&
                is_familiar(self, each.stride, parts))
                add_factoring(self, each.stride, guard);
        }
    }
}

/* A product grows with one factor while the others stay. */
static void add_pairs(product_lemmas *self, term product, size_t before)
{
    term_store *store = store_of(self);
    term_span factors = term_factors(store, product);
    for (size_t i = 0; i < before; i++) {
        term other = self->formula->monomials.items[i], common = TERM_ONE;
        if (term_at(store, other)->kind != TERM_PRODUCT)
            continue;
        for (uint32_t j = 0; j < factors.count; j++) {
            term more = term_multiply(store, common, factors.items[j]);
            common = !store->failed && strides_cofactor(store, other, more) ? more : common;
        }
        if (common != TERM_ONE && !store->failed)
            add_factoring(self, common,
                          term_subtract(store, strides_cofactor(store, product, common),
                                        strides_cofactor(store, other, common)));
    }
}

static void add_tier(product_lemmas *self, unsigned tier)
{
    term_store *store = store_of(self);
    for (size_t i = 0; tier == 0 && i < self->stated_comparisons; i++)
        add_horner(self, self->formula->compared.items[i]);
    if (tier == 1)
        add_guards(self);
    for (size_t i = 0; tier == 2 && i < self->stated_monomials; i++) {
        const term_node *node = term_at(store, self->formula->monomials.items[i]);
        if (node->kind != TERM_PRODUCT)
            continue;
        for (uint32_t j = 0; j < node->count; j++)
            add_factoring(self, strides_cofactor(store, node->self, node->operands[j]),
                          node->operands[j]);
        add_pairs(self, node->self, i);
    }
}

product_lemmas product_lemmas_begin(encoding *formula)
{
    return (product_lemmas){formula, .stated_monomials = formula->monomials.count,
                            .stated_comparisons = formula->compared.count};
}

/* If neither is negative, nor is their product. One that overflows is dropped. */
static bool assert_sign(product_lemmas *self, term a, term b)
{
    term_store *store = store_of(self);
    if (store->failed)
        return false;
    const term cases[] = {term_at_least_zero(store, a), term_at_least_zero(store, b),
                          term_less(store, term_multiply(store, a, b), TERM_ZERO)};
    term lemma = term_not(store, term_all(store, cases, 3));
    bool is_too_large = store->failed;
    store->failed = false;
    return !is_too_large && encode_assert(self->formula, lemma);
}

typedef struct {
    wide stride, digit, product;
} factoring_values;

static bool is_wrong(const product_lemmas *self, factoring each, factoring_values *values)
{
    wide product;
    return encode_value(self->formula, each.stride, &values->stride) &&
           encode_value(self->formula, each.digit, &values->digit) &&
           encode_value(self->formula, each.product, &values->product) &&
           (__builtin_mul_overflow(values->stride, values->digit, &product) ||
            product != values->product);
}

static term side(term_store *store, term integer, wide corner, wide sign)
{
    return term_scale(store, term_shift(store, integer, -corner), sign);
}

/* Asserts the sign of (stride - a) * (digit - b) where the model is, if the model breaks it. */
static bool assert_plane(product_lemmas *self, factoring each, factoring_values at, wide a, wide b)
{
    term_store *store = store_of(self);
    wide first, second;
    if (wide_magnitude(a) > MODEST || wide_magnitude(b) > MODEST ||
        __builtin_mul_overflow(a, at.digit, &first) || wide_magnitude(first) > TERM_UNBOUNDED ||
        __builtin_mul_overflow(b, at.stride, &second) || wide_magnitude(second) > TERM_UNBOUNDED)
        return false;
    wide claimed = at.product - first - second + a * b;
    for (wide across = 1; claimed != 0 && across >= -1; across -= 2) {
        wide along = claimed < 0 ? across : -across;
        if (across * (at.stride - a) >= 0 && along * (at.digit - b) >= 0)
            return assert_sign(self, side(store, each.stride, a, across),
                               side(store, each.digit, b, along));
    }
    return false;
}

/* A model that breaks one of the four plain lemmas would go on to break the others. */
static bool assert_signs(product_lemmas *self, factoring each, factoring_values at)
{
    term_store *store = store_of(self);
    bool is_broken = false;
    for (wide b = -1; b <= 1 && !is_broken; b++)
        is_broken = assert_plane(self, each, at, 0, b);
    term stride = term_scale(store, each.stride, at.stride < 0 ? -1 : 1);
    for (int i = 0; is_broken && i < 4; i++) {
        wide sign = i % 2 ? -1 : 1;
        assert_sign(self, stride, side(store, each.digit, sign * (i / 2), sign));
    }
    term_range strides = term_range_of(store, each.stride),
               digits = term_range_of(store, each.digit);
    const wide across[] = {0, strides.least, strides.most};
    const wide along[] = {0, 1, -1, digits.least, digits.most};
    for (size_t i = 0; i < 3 && !is_broken; i++)
        for (size_t j = 0; j < 5 && !is_broken; j++)
            is_broken = wide_magnitude(across[i]) <= UINT16_MAX &&
                        wide_magnitude(along[j]) <= UINT16_MAX &&
                        assert_plane(self, each, at, across[i], along[j]);
    return is_broken;
}

bool product_lemmas_of_signs(product_lemmas *self)
{
    enum { TIERS = 3 };
    unsigned added = 0;
    for (size_t i = 0; added < MOST_PER_ROUND; i++) {
        while (i == self->factorings.count && added == 0 && self->tiers < TIERS)
            add_tier(self, self->tiers++);
        if (i == self->factorings.count)
            break;
        factoring_values at;
        factoring each = self->factorings.items[i];
        added += is_wrong(self, each, &at) && assert_signs(self, each, at);
    }
    query_spend(self->formula->owner, self->factorings.count / FACTORINGS_PER_WORK);
    return added > 0;
}

static wide width_of(const term_store *store, term atom)
{
    term_range range = term_range_of(store, atom);
    return range.most - range.least;
}

/* The factor to give a value to first: one with few values, or else one that is not the index. */
static term pivot_of(const term_store *store, term product)
{
    term_span factors = term_factors(store, product);
    term best = factors.items[factors.items[0] == strides_index(store, product)];
    for (uint32_t i = 0; i < factors.count; i++)
        if (width_of(store, factors.items[i]) < wide_min(width_of(store, best), 2))
            best = factors.items[i];
    return best;
}

static bool assert_value(product_lemmas *self, factoring each, wide value)
{
    term_store *store = store_of(self);
    return encode_assert(
        self->formula,
        term_implies(
            store, term_equal(store, each.stride, term_number(store, value)),
            query_within(self->formula->owner,
                         term_subtract(store, each.product, term_scale(store, each.digit, value)),
                         (term_range){0, 0})));
}

/* Where the pivot has few values, the product becomes exact at once. */
static bool assert_values(product_lemmas *self, factoring each, wide value)
{
    term_store *store = store_of(self);
    term_range range = term_range_of(store, each.stride);
    bool is_power = term_at(store, each.stride)->kind == TERM_POWER;
    bool has_few = is_power ? range.most / range.least <= 1 << FEW_VALUES
                            : range.most - range.least < FEW_VALUES;
    bool is_new = assert_value(self, each, value);
    for (wide other = range.least; has_few && other <= range.most; other += is_power ? other : 1)
        is_new |= assert_value(self, each, other);
    return is_new;
}

bool product_lemmas_of_values(product_lemmas *self, term *pinned)
{
    term_store *store = store_of(self);
    term_list pins = {0};
    bool is_new = false;
    for (size_t i = 0; i < self->formula->monomials.count && !store->failed; i++) {
        term product = self->formula->monomials.items[i];
        if (term_at(store, product)->kind != TERM_PRODUCT)
            continue;
        term pivot = pivot_of(store, product);
        factoring each = {pivot, strides_cofactor(store, product, pivot), product};
        factoring_values at;
        wide value;
        if (!encode_value(self->formula, pivot, &value) || wide_magnitude(value) >> 64)
            continue;
        term pin = term_equal(store, pivot, term_number(store, value));
        QUERY_ADD(self->formula->owner, pins, pin);
        is_new |= assert_values(self, each, value);
        if (is_wrong(self, each, &at))
            is_new |= assert_plane(self, each, at, at.stride,
                                   range_nearest(term_range_of(store, each.digit), 0)) ||
                      assert_plane(self, each, at, 0, at.digit);
    }
    for (size_t i = 0, added = 0; i < self->factorings.count && added < MOST_PER_ROUND / 4; i++) {
        factoring_values at;
        factoring each = self->factorings.items[i];
        added += is_wrong(self, each, &at) && wide_magnitude(at.digit) <= FEW_VALUES &&
                 assert_plane(self, each, at, 0, at.digit);
        is_new |= added > 0;
    }
    *pinned = term_all(store, pins.items, pins.count);
    return is_new;
}

term product_lemmas_small_strides(product_lemmas *self, wide distance)
{
    term_store *store = store_of(self);
    term_list bounds = {0};
    for (size_t i = 0; i < self->stated_monomials; i++) {
        term product = self->formula->monomials.items[i];
        while (product && term_at(store, product)->kind == TERM_PRODUCT) {
            term pivot = pivot_of(store, product);
            wide start = range_nearest(term_range_of(store, pivot), 0);
            term bound = query_within(self->formula->owner, pivot,
                                      (term_range){start - distance, start + distance});
            QUERY_ADD(self->formula->owner, bounds, bound);
            product = strides_cofactor(store, product, pivot);
        }
    }
    return term_all(store, bounds.items, bounds.count);
}
