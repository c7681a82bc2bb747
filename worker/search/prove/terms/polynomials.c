/* Sums and products, in normal form. */
#include "worker/search/prove/terms/parts.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_MONOMIALS = 4096, MOST_FACTORS = FEW_TERMS, MOST_EXPANDED = 64 };

wide wide_gcd(wide a, wide b)
{
    while (b != 0) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

bool term_is_number(const term_store *store, term made, wide *value)
{
    const term_node *node = term_at(store, made);
    if (node->kind != TERM_SUM || node->count > 0)
        return false;
    if (value)
        *value = node->constant;
    return true;
}

term_polynomial term_as_polynomial(const term_store *store, term integer)
{
    static const wide one = 1;
    assert(integer != NO_TERM && !term_is_condition(store, integer));
    const term_node *node = term_at(store, integer);
    if (node->kind == TERM_SUM)
        return (term_polynomial){node->operands, node->coefficients, node->count, node->constant};
    return (term_polynomial){&node->self, &one, 1, 0};
}

term_span term_factors(const term_store *store, term monomial)
{
    const term_node *node = term_at(store, monomial);
    return node->kind == TERM_PRODUCT ? (term_span){node->operands, node->count}
                                      : (term_span){&node->self, 1};
}

/* Numbers stay below TERM_UNBOUNDED, so that a few of them can be added with no test. */
static wide checked(term_store *store, wide value)
{
    if (value > -TERM_UNBOUNDED && value < TERM_UNBOUNDED)
        return value;
    store->failed = true;
    return 0;
}

term term_number(term_store *store, wide value)
{
    return term_intern(store, (term_node){.kind = TERM_SUM, .constant = checked(store, value)},
                       NULL);
}

sum_builder sum_begin(term_store *store)
{
    return (sum_builder){store, store->summands.count, 0};
}

void sum_add(sum_builder *sum, term addend, wide factor)
{
    term_store *store = sum->store;
    term_polynomial parts = term_as_polynomial(store, addend);
    sum->constant =
        checked(store, sum->constant + checked(store, wide_times(parts.constant, factor)));
    for (uint32_t i = 0; i < parts.count; i++) {
        struct term_summand each = {checked(store, wide_times(parts.coefficients[i], factor)),
                                    parts.monomials[i]};
        store->failed |= !LIST_ADD(store->mem, store->summands, each);
    }
}

static int compare_summands(const void *a, const void *b)
{
    return term_compare(&((const struct term_summand *)a)->monomial,
                        &((const struct term_summand *)b)->monomial);
}

/* Sorts them, adds those of one monomial, and gives how many are not 0. */
static size_t combine(term_store *store, struct term_summand *items, size_t count)
{
    qsort(items, count, sizeof *items, compare_summands);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && items[kept - 1].monomial == items[i].monomial)
            items[kept - 1].coefficient =
                checked(store, items[kept - 1].coefficient + items[i].coefficient);
        else
            items[kept++] = items[i];
        kept -= items[kept - 1].coefficient == 0;
    }
    return kept;
}

term sum_end(sum_builder *sum)
{
    term_store *store = sum->store;
    size_t count = store->summands.count - sum->base;
    store->summands.count = sum->base;
    if (count == 0)
        return term_number(store, sum->constant);
    struct term_summand *items = store->summands.items + sum->base;
    count = combine(store, items, count);
    if (count == 1 && items[0].coefficient == 1 && sum->constant == 0)
        return items[0].monomial;
    term few_monomials[FEW_TERMS];
    wide few_coefficients[FEW_TERMS];
    term *monomials = term_room(store, few_monomials, count);
    wide *coefficients = count <= FEW_TERMS ? few_coefficients : ARENA_NEW(store->mem, wide, count);
    if (!monomials || !coefficients || count > MOST_MONOMIALS) {
        store->failed = true;
        return TERM_ZERO;
    }
    for (size_t i = 0; i < count; i++) {
        monomials[i] = items[i].monomial;
        coefficients[i] = items[i].coefficient;
    }
    return term_intern(store,
                       (term_node){.kind = TERM_SUM,
                                   .constant = sum->constant,
                                   .operands = monomials,
                                   .coefficients = coefficients,
                                   .count = (uint32_t)count},
                       NULL);
}

static term combination(term_store *store, term a, wide a_factor, term b, wide b_factor)
{
    sum_builder sum = sum_begin(store);
    sum_add(&sum, a, a_factor);
    sum_add(&sum, b, b_factor);
    return sum_end(&sum);
}

term term_add(term_store *store, term a, term b)
{
    return a == TERM_ZERO ? b : b == TERM_ZERO ? a : combination(store, a, 1, b, 1);
}

term term_subtract(term_store *store, term a, term b)
{
    return b == TERM_ZERO ? a : combination(store, a, 1, b, -1);
}

term term_shift(term_store *store, term a, wide addend)
{
    return addend == 0 ? a : combination(store, a, 1, TERM_ONE, addend);
}

term term_scale(term_store *store, term a, wide factor)
{
    return factor == 1 ? a : combination(store, a, factor, TERM_ZERO, 0);
}

static term product_of(term_store *store, term *factors, uint32_t count)
{
    if (count < 2)
        return count ? factors[0] : TERM_ONE;
    qsort(factors, count, sizeof *factors, term_compare);
    return term_make(store, TERM_PRODUCT, factors, count, NULL);
}

static term multiply_monomials(term_store *store, term a, term b)
{
    term_span left = term_factors(store, a), right = term_factors(store, b);
    term factors[MOST_FACTORS];
    if (left.count + right.count > MOST_FACTORS) {
        store->failed = true;
        return TERM_ONE;
    }
    memcpy(factors, left.items, left.count * sizeof *factors);
    memcpy(factors + left.count, right.items, right.count * sizeof *factors);
    return product_of(store, factors, left.count + right.count);
}

term term_multiply(term_store *store, term a, term b)
{
    term_polynomial left = term_as_polynomial(store, a), right = term_as_polynomial(store, b);
    if (left.count == 0 || right.count == 0)
        return left.count ? term_scale(store, a, right.constant)
                          : term_scale(store, b, left.constant);
    store->failed |= left.count * right.count > MOST_MONOMIALS;
    sum_builder sum = sum_begin(store);
    sum_add(&sum, b, left.constant);
    for (uint32_t i = 0; i < left.count && !store->failed; i++) {
        sum_add(&sum, left.monomials[i],
                checked(store, wide_times(left.coefficients[i], right.constant)));
        for (uint32_t j = 0; j < right.count; j++)
            sum_add(&sum, multiply_monomials(store, left.monomials[i], right.monomials[j]),
                    checked(store, wide_times(left.coefficients[i], right.coefficients[j])));
    }
    return sum_end(&sum);
}

/* The monomial with one factor `atom` less, or NO_TERM if it has none. */
static term without_factor(term_store *store, term monomial, term atom)
{
    term_span all = term_factors(store, monomial);
    term factors[MOST_FACTORS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i] != atom || count < i)
            factors[count++] = all.items[i];
    return count == all.count ? NO_TERM : product_of(store, factors, count);
}

void term_split(term_store *store, term a, term atom, term *cofactor, term *rest)
{
    term_polynomial parts = term_as_polynomial(store, a);
    sum_builder sum = sum_begin(store);
    for (uint32_t i = 0; i < parts.count; i++) {
        term others = without_factor(store, parts.monomials[i], atom);
        if (others)
            sum_add(&sum, others, parts.coefficients[i]);
    }
    *cofactor = sum_end(&sum);
    *rest = term_subtract(store, a, term_multiply(store, atom, *cofactor));
}

wide term_content(const term_store *store, term a)
{
    term_polynomial parts = term_as_polynomial(store, a);
    wide content = 0;
    for (uint32_t i = 0; i < parts.count && content != 1; i++)
        content = wide_gcd(parts.coefficients[i], content);
    return content;
}

wide term_largest_coefficient(term_polynomial parts)
{
    wide largest = wide_max(parts.constant, -parts.constant);
    for (uint32_t i = 0; i < parts.count; i++)
        largest = wide_max(largest, wide_max(parts.coefficients[i], -parts.coefficients[i]));
    return largest;
}

void term_divide_out(term_store *store, term a, wide divisor, term *high, term *low)
{
    assert(divisor > 0);
    term_polynomial parts = term_as_polynomial(store, a);
    sum_builder sum = sum_begin(store);
    sum.constant = wide_floor_divide(parts.constant, divisor);
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.coefficients[i] % divisor == 0)
            sum_add(&sum, parts.monomials[i], parts.coefficients[i] / divisor);
    *high = sum_end(&sum);
    *low = combination(store, a, 1, *high, -divisor);
}

static wide least_residue(wide value, unsigned width)
{
    wide modulus = (wide)1 << width;
    value &= modulus - 1;
    return value > modulus / 2 ? value - modulus : value;
}

/* The operand of an atom that is congruent to it, or else the atom. */
static term unwrapped(const term_store *store, term atom, unsigned width)
{
    const term_node *node = term_at(store, atom);
    wide divisor = 0;
    bool keeps_bits = node->kind == TERM_WRAP
                          ? (node->detail & WRAP_WIDTH) >= width
                          : node->kind == TERM_REMAINDER &&
                                term_is_number(store, node->operands[1], &divisor) &&
                                divisor % ((wide)1 << width) == 0;
    return keeps_bits ? node->operands[0] : atom;
}

static term with_least_residues(term_store *store, term a, unsigned width)
{
    term_polynomial parts = term_as_polynomial(store, a);
    sum_builder sum = sum_begin(store);
    sum.constant = least_residue(parts.constant, width);
    for (uint32_t i = 0; i < parts.count; i++)
        sum_add(&sum, parts.monomials[i], least_residue(parts.coefficients[i], width));
    return sum_end(&sum);
}

/* Multiplies a monomial out without its wraps, unless that would make too large a term. */
static term unwrapped_monomial(term_store *store, term monomial, wide coefficient, unsigned width)
{
    term_span factors = term_factors(store, monomial);
    term product = term_number(store, least_residue(coefficient, width));
    term kept = term_multiply(store, product, monomial);
    size_t size = 1, degree = 0;
    bool has_wrap = false;
    for (uint32_t i = 0; i < factors.count; i++) {
        term inner = unwrapped(store, factors.items[i], width);
        term_polynomial parts = term_as_polynomial(store, inner);
        uint32_t most = 0;
        for (uint32_t j = 0; j < parts.count; j++)
            most = (uint32_t)wide_max(most, term_factors(store, parts.monomials[j]).count);
        has_wrap |= inner != factors.items[i];
        size *= parts.count + (parts.constant != 0);
        degree += most;
        if (size > MOST_EXPANDED || degree > MOST_FACTORS / 2)
            return kept;
    }
    for (uint32_t i = 0; has_wrap && i < factors.count; i++) {
        term inner = with_least_residues(store, unwrapped(store, factors.items[i], width), width);
        wide largest = 1;
        const term both[] = {product, inner};
        for (int side = 0; side < 2; side++) {
            term_polynomial parts = term_as_polynomial(store, both[side]);
            wide own = wide_max(parts.constant, -parts.constant);
            for (uint32_t j = 0; j < parts.count; j++)
                own = wide_max(own, wide_max(parts.coefficients[j], -parts.coefficients[j]));
            largest *= own;
        }
        if (largest >= TERM_UNBOUNDED / MOST_EXPANDED)
            return kept;
        product = with_least_residues(store, term_multiply(store, product, inner), width);
    }
    return has_wrap ? product : kept;
}

term term_congruent(term_store *store, term a, unsigned width)
{
    assert(width > 0 && width <= 64);
    term_polynomial parts = term_as_polynomial(store, a);
    bool is_reduced = least_residue(parts.constant, width) == parts.constant;
    for (uint32_t i = 0; is_reduced && i < parts.count; i++) {
        term_span factors = term_factors(store, parts.monomials[i]);
        is_reduced = least_residue(parts.coefficients[i], width) == parts.coefficients[i];
        for (uint32_t j = 0; j < factors.count; j++)
            is_reduced &= unwrapped(store, factors.items[j], width) == factors.items[j];
    }
    if (is_reduced)
        return a;
    sum_builder sum = sum_begin(store);
    sum.constant = parts.constant;
    for (uint32_t i = 0; i < parts.count; i++)
        sum_add(&sum, unwrapped_monomial(store, parts.monomials[i], parts.coefficients[i], width),
                1);
    return with_least_residues(store, sum_end(&sum), width);
}
