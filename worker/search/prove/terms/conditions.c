/* Comparisons, and their combinations. */
#include "worker/search/prove/terms/parts.h"

#include <assert.h>
#include <stdlib.h>

/* Longer conjunctions are only sorted, since the other rules take quadratic time. */
enum { MOST_COMPARED = 48, WIDEST_INTEGER = 64 };

term_span term_conjuncts(const term_store *store, term condition)
{
    assert(term_is_condition(store, condition));
    const term_node *node = term_at(store, condition);
    return node->kind == TERM_ALL ? (term_span){node->operands, node->count}
                                  : (term_span){&node->self, 1};
}

static term by_cases(term_store *store, term condition, bool then, bool otherwise)
{
    if (then == otherwise)
        return then ? TERM_TRUE : TERM_FALSE;
    return then ? condition : term_not(store, condition);
}

term term_at_least_zero(term_store *store, term a)
{
    term_range range = term_range_of(store, a);
    if (range.least >= 0 || range.most < 0)
        return range.least >= 0 ? TERM_TRUE : TERM_FALSE;
    term condition, rest;
    wide then, otherwise;
    if (term_is_two_valued(store, a, &condition, &then, &otherwise))
        return by_cases(store, condition, then >= 0, otherwise >= 0);
    wide content = term_content(store, a);
    if (content > 1)
        term_divide_out(store, a, content, &a, &rest);
    return term_make(store, TERM_AT_LEAST_ZERO, &a, 1, NULL);
}

/* `x & (x - 1)` is 0 for a power of two and for 0, and in a machine also for the least integer.
 * NO_TERM for any other term. */
static term has_one_bit_at_most(term_store *store, term a)
{
    const term_node *node = term_at(store, a);
    unsigned width = node->kind == TERM_WRAP && !(node->detail & WRAP_NEAR) ? node->detail : 0;
    node = width ? term_at(store, node->operands[0]) : node;
    wide step;
    if (node->kind != TERM_BITS_AND ||
        !term_is_number(store, term_subtract(store, node->operands[0], node->operands[1]), &step) ||
        (step != 1 && step != -1))
        return NO_TERM;
    term x = node->operands[step < 0];
    if (!width && term_range_of(store, x).most >> WIDEST_INTEGER > 0)
        return NO_TERM;
    width &= WRAP_WIDTH;
    if (width && term_range_of(store, x).least >= 0)
        x = term_wrap(store, x, width | WRAP_UNSIGNED);
    else if (width)
        x = term_wrap(store, x, width);
    term least = width ? term_equal(store, x, term_number(store, term_range_of_width(width).least))
                       : TERM_FALSE;
    return term_any(store, (term[]){term_is_zero(store, x), term_is_power_of_two(store, x), least},
                    3);
}

term term_is_zero(term_store *store, term a)
{
    term_range range = term_range_of(store, a);
    if (range.least > 0 || range.most < 0)
        return TERM_FALSE;
    term condition = has_one_bit_at_most(store, a), rest;
    wide then, otherwise;
    if (condition)
        return condition;
    if (term_is_two_valued(store, a, &condition, &then, &otherwise))
        return by_cases(store, condition, then == 0, otherwise == 0);
    /* At the end of a range, equality is an inequality, whose negation is convex too. */
    if (range.least == 0 || range.most == 0)
        return term_at_least_zero(store, range.most == 0 ? a : term_scale(store, a, -1));
    term_divide_out(store, a, term_content(store, a), &a, &rest);
    if (rest != TERM_ZERO)
        return TERM_FALSE;
    if (term_as_polynomial(store, a).coefficients[0] < 0)
        a = term_scale(store, a, -1);
    return term_make(store, TERM_IS_ZERO, &a, 1, NULL);
}

term term_less(term_store *store, term a, term b)
{
    return term_at_least_zero(store, term_shift(store, term_subtract(store, b, a), -1));
}

term term_at_most(term_store *store, term a, term b)
{
    return term_at_least_zero(store, term_subtract(store, b, a));
}

term term_equal(term_store *store, term a, term b)
{
    return term_is_zero(store, term_subtract(store, a, b));
}

term term_is_power_of_two(term_store *store, term a)
{
    if (term_at(store, a)->kind == TERM_POWER)
        return TERM_TRUE;
    term cases[WIDEST_INTEGER + 1];
    for (int i = 0; i <= WIDEST_INTEGER; i++)
        cases[i] = term_range_of(store, a).most >> i > 0
                       ? term_equal(store, a, term_number(store, (wide)1 << i))
                       : TERM_FALSE;
    return term_any(store, cases, WIDEST_INTEGER + 1);
}

term term_not(term_store *store, term condition)
{
    assert(term_is_condition(store, condition));
    const term_node *node = term_at(store, condition);
    if (node->kind == TERM_NOT)
        return node->operands[0];
    if (node->kind == TERM_AT_LEAST_ZERO)
        return term_at_least_zero(store,
                                  term_shift(store, term_scale(store, node->operands[0], -1), -1));
    return term_make(store, TERM_NOT, &condition, 1, NULL);
}

/* 1 if two sums differ only in their constants, -1 if they do once one is negated, and else 0. */
static int parallel(term_polynomial a, term_polynomial b)
{
    if (a.count != b.count || a.count == 0)
        return 0;
    int sign = a.coefficients[0] == b.coefficients[0] ? 1 : -1;
    for (uint32_t i = 0; i < a.count; i++)
        if (a.monomials[i] != b.monomials[i] || a.coefficients[i] != sign * b.coefficients[i])
            return 0;
    return sign;
}

/* What `known` says of `asked` at a glance: TERM_TRUE, TERM_FALSE or NO_TERM. */
static term consequence(const term_store *store, term known, term asked)
{
    const term_node *given = term_at(store, known), *node = term_at(store, asked);
    if (known == asked)
        return TERM_TRUE;
    if (given->kind == TERM_NOT)
        return given->operands[0] == asked ? TERM_FALSE : NO_TERM;
    if (node->kind == TERM_NOT) {
        term inner = consequence(store, known, node->operands[0]);
        return !inner ? NO_TERM : inner == TERM_TRUE ? TERM_FALSE : TERM_TRUE;
    }
    if (given->kind == TERM_ALL || node->kind == TERM_ALL)
        return NO_TERM;
    term_polynomial a = term_as_polynomial(store, given->operands[0]);
    term_polynomial b = term_as_polynomial(store, node->operands[0]);
    int sign = parallel(a, b);
    if (sign == 0)
        return NO_TERM;
    /* The value of `b` where `a` is 0. Elsewhere it lies further in the direction of the sign. */
    wide edge = b.constant - sign * a.constant;
    bool is_exact = given->kind == TERM_IS_ZERO, asks_zero = node->kind == TERM_IS_ZERO;
    if (is_exact)
        return (asks_zero ? edge == 0 : edge >= 0) ? TERM_TRUE : TERM_FALSE;
    if (sign < 0 ? edge < 0 : asks_zero && edge > 0)
        return TERM_FALSE;
    return sign > 0 && !asks_zero && edge >= 0 ? TERM_TRUE : NO_TERM;
}

static term given_others(const term_store *store, const term *items, size_t count, size_t own,
                         term asked)
{
    for (size_t i = 0; i < count; i++) {
        term answer =
            i == own || items[i] == TERM_TRUE ? NO_TERM : consequence(store, items[i], asked);
        if (answer)
            return answer;
    }
    return asked;
}

/* One conjunct, simplified by the others. A disjunction loses the cases that they rule out. */
static term simplify_conjunct(term_store *store, const term *items, size_t count, size_t own)
{
    const term_node *node = term_at(store, items[own]);
    const term_node *inner = node->kind == TERM_NOT ? term_at(store, node->operands[0]) : node;
    if (inner->kind != TERM_ALL)
        return given_others(store, items, count, own, items[own]);
    if (inner->count > MOST_COMPARED)
        return items[own];
    term cases[MOST_COMPARED];
    bool changes = false;
    for (uint32_t i = 0; i < inner->count; i++) {
        cases[i] = given_others(store, items, count, own, inner->operands[i]);
        changes |= cases[i] != inner->operands[i];
    }
    return changes ? term_not(store, term_all(store, cases, inner->count)) : items[own];
}

/* Sorts them, and drops repeats and TERM_TRUE. */
static size_t sort_conjuncts(term *items, size_t count)
{
    qsort(items, count, sizeof *items, term_compare);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i] != TERM_TRUE && (kept == 0 || items[kept - 1] != items[i]))
            items[kept++] = items[i];
    return kept;
}

term term_all(term_store *store, const term *conditions, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (conditions[i] == TERM_FALSE)
            return TERM_FALSE;
        total += term_conjuncts(store, conditions[i]).count;
    }
    term few[FEW_TERMS], *items = term_room(store, few, total);
    if (!items)
        return TERM_TRUE;
    total = 0;
    for (size_t i = 0; i < count; i++) {
        term_span parts = term_conjuncts(store, conditions[i]);
        for (uint32_t j = 0; j < parts.count; j++)
            items[total++] = parts.items[j];
    }
    total = sort_conjuncts(items, total);
    bool has_new = false;
    for (size_t i = 0; total > 1 && total <= MOST_COMPARED && i < total; i++) {
        term simpler = simplify_conjunct(store, items, total, i);
        if (simpler == TERM_FALSE)
            return TERM_FALSE;
        has_new |= simpler != items[i] && simpler != TERM_TRUE;
        items[i] = simpler;
    }
    if (has_new && !store->failed)
        return term_all(store, items, total);
    total = sort_conjuncts(items, total);
    return total == 1 ? items[0] : term_make(store, TERM_ALL, items, (uint32_t)total, NULL);
}

term term_any(term_store *store, const term *conditions, size_t count)
{
    term few[FEW_TERMS] = {0}, *negations = term_room(store, few, count);
    for (size_t i = 0; negations && i < count; i++)
        negations[i] = term_not(store, conditions[i]);
    return negations ? term_not(store, term_all(store, negations, count)) : TERM_TRUE;
}

term term_and(term_store *store, term a, term b)
{
    if (a == TERM_TRUE || b == TERM_TRUE || a == b)
        return a == TERM_TRUE ? b : a;
    return term_all(store, (term[]){a, b}, 2);
}

term term_or(term_store *store, term a, term b)
{
    if (a == TERM_FALSE || b == TERM_FALSE || a == b)
        return a == TERM_FALSE ? b : a;
    return term_any(store, (term[]){a, b}, 2);
}

term term_implies(term_store *store, term a, term b)
{
    return term_not(store, term_and(store, a, term_not(store, b)));
}
