/* Simplifies the parts of a conjunction under what its comparisons imply. */
#include "worker/search/prove/decide/query.h"

typedef struct {
    query *owner;
    facts known;
    term_map done;
    term_list conjuncts;
    /* A comparison may be the very reason why one of its own parts is simple. So while those are
     * rewritten, each consequence that is used becomes a conjunct. */
    bool keeps_reasons;
} rewriter;

static term rewrite(rewriter *self, term made);

static bool follows(rewriter *self, term first, term second)
{
    term_store *store = self->owner->store;
    if (!facts_imply(&self->known, first) || !facts_imply(&self->known, second))
        return false;
    if (self->keeps_reasons) {
        term reason =
            term_and(store, term_at_least_zero(store, first), term_at_least_zero(store, second));
        QUERY_ADD(self->owner, self->conjuncts, reason);
    }
    return true;
}

static term less_one(term_store *store, term a, term b)
{
    return term_shift(store, term_subtract(store, a, b), -1);
}

static term simplify_comparison(rewriter *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term a = node->operands[0], negated = term_scale(store, a, -1);
    if (follows(self, term_shift(store, negated, -1), TERM_ZERO))
        return TERM_FALSE;
    if (node->kind == TERM_AT_LEAST_ZERO)
        return follows(self, a, TERM_ZERO) ? TERM_TRUE : node->self;
    return follows(self, term_shift(store, a, -1), TERM_ZERO) ? TERM_FALSE : node->self;
}

static term simplify_wrap(rewriter *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term a = node->operands[0];
    term_range whole = term_range_of_width(node->detail);
    term room = node->detail & WRAP_NEAR ? TERM_ZERO
                                         : term_subtract(store, term_number(store, whole.most), a);
    return follows(self, term_shift(store, a, -whole.least), room) ? a : node->self;
}

/* The dividend may be written as divisor * digit + rest already, with the rest below the divisor.
 */
static term simplify_division(rewriter *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term a = node->operands[0], b = node->operands[1], digit = TERM_ZERO, rest = a;
    wide divisor;
    if (!term_is_number(store, b, &divisor))
        strides_divide(store, a, b, &digit, &rest);
    else if (divisor > 0)
        term_divide_out(store, a, divisor, &digit, &rest);
    if (follows(self, rest, less_one(store, b, rest)))
        return node->kind == TERM_QUOTIENT ? digit : rest;
    if (digit != TERM_ZERO && follows(self, a, less_one(store, b, a)))
        return node->kind == TERM_QUOTIENT ? TERM_ZERO : a;
    return powers_rewrite(store, node->self);
}

/* A branch without the choices among its summands that `given` settles. */
static term branch_given(term_store *store, term branch, term given)
{
    term_polynomial parts = term_as_polynomial(store, branch);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(store, parts.monomials[i]);
        if (node->kind != TERM_CHOICE)
            continue;
        bool fails = term_and(store, given, node->operands[0]) == TERM_FALSE;
        if (!fails && term_and(store, given, term_not(store, node->operands[0])) != TERM_FALSE)
            continue;
        term taken = branch_given(store, node->operands[fails ? 2 : 1], given);
        branch = term_add(
            store, branch,
            term_scale(store, term_subtract(store, taken, node->self), parts.coefficients[i]));
    }
    return branch;
}

/* Turns each quotient -a / d among the summands into -((a + d - 1) / d). */
static term with_positive_dividends(term_store *store, term polynomial)
{
    term_polynomial parts = term_as_polynomial(store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(store, parts.monomials[i]);
        wide divisor;
        if (node->kind != TERM_QUOTIENT || !term_is_number(store, node->operands[1], &divisor) ||
            term_as_polynomial(store, node->operands[0]).coefficients[0] > 0)
            continue;
        term turned = term_shift(store, term_scale(store, node->operands[0], -1), divisor - 1);
        term zero = term_add(store, node->self, term_quotient(store, turned, node->operands[1]));
        polynomial =
            term_subtract(store, polynomial, term_scale(store, zero, parts.coefficients[i]));
    }
    return polynomial;
}

/* C has no division that rounds down, so programs choose between two that are then the same. */
static term simplify_choice(term_store *store, const term_node *node)
{
    term condition = node->operands[0];
    term then = branch_given(store, node->operands[1], condition);
    term otherwise = branch_given(store, node->operands[2], term_not(store, condition));
    if (with_positive_dividends(store, term_subtract(store, then, otherwise)) == TERM_ZERO)
        return with_positive_dividends(store, then);
    return term_choice(store, condition, then, otherwise);
}

static term simplify_node(rewriter *self, term made)
{
    term_store *store = self->owner->store;
    const term_node *node = term_at(store, made);
    if (is_comparison(node))
        return simplify_comparison(self, node);
    if (node->kind == TERM_WRAP)
        return simplify_wrap(self, node);
    if (node->kind == TERM_CHOICE)
        return simplify_choice(store, node);
    return is_division(node) ? simplify_division(self, node) : powers_rewrite(store, made);
}

static term rewrite_operands(rewriter *self, term made)
{
    term_store *store = self->owner->store;
    const term_node *node = term_at(store, made);
    term few[FEW_TERMS] = {0}, *operands = term_room(store, few, node->count);
    bool changes = false;
    for (uint32_t i = 0; operands && i < node->count; i++) {
        operands[i] = rewrite(self, node->operands[i]);
        changes |= operands[i] != node->operands[i];
    }
    return changes ? term_rebuild(store, made, operands) : made;
}

static term rewrite(rewriter *self, term made)
{
    term_store *store = self->owner->store;
    if (term_at(store, made)->count == 0 || store->failed)
        return made;
    term known = term_map_get(&self->done, made);
    if (!known) {
        known = simplify_node(self, rewrite_operands(self, made));
        term_map_set(store, &self->done, made, known);
    }
    return known;
}

/* Of a disjunction or a disequality. The latter becomes an inequality if one side is ruled out. */
static term rewrite_negation(rewriter *self, term negated)
{
    term_store *store = self->owner->store;
    negated = simplify_node(self, rewrite_operands(self, negated));
    const term_node *node = term_at(store, negated);
    for (wide sign = -1; node->kind == TERM_IS_ZERO && sign <= 1; sign += 2) {
        term side = term_scale(store, node->operands[0], sign);
        if (facts_imply(&self->known, side))
            return term_less(store, TERM_ZERO, side);
    }
    return term_not(store, negated);
}

term rewrite_under_facts(query *self, term formula)
{
    term_store *store = self->store;
    rewriter how = {self, facts_of(self, formula), .keeps_reasons = true};
    term_span conjuncts = term_conjuncts(store, formula);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        term_map_set(store, &how.done, node->self, TERM_TRUE);
        if (node->kind == TERM_NOT)
            term_map_set(store, &how.done, node->operands[0], TERM_FALSE);
    }
    for (int pass = 0; pass < 2; pass++) {
        how.keeps_reasons = pass == 0;
        for (uint32_t i = 0; i < conjuncts.count; i++) {
            const term_node *node = term_at(store, conjuncts.items[i]);
            if (is_comparison(node) != how.keeps_reasons)
                continue;
            term simpler = is_comparison(node) ? rewrite_operands(&how, node->self)
                                               : rewrite_negation(&how, node->operands[0]);
            QUERY_ADD(self, how.conjuncts, simpler);
        }
    }
    return term_all(store, how.conjuncts.items, how.conjuncts.count);
}

bool rewrite_as_cases(term_store *store, term atom, term *condition, term *then, term *otherwise)
{
    const term_node *node = term_at(store, atom);
    if (node->kind == TERM_CHOICE) {
        *condition = node->operands[0];
        *then = node->operands[1];
        *otherwise = node->operands[2];
        return true;
    }
    if (node->kind != TERM_WRAP)
        return false;
    term a = node->operands[0];
    term_range whole = term_range_of_width(node->detail), range = term_range_of(store, a);
    wide period = whole.most - whole.least + 1;
    *then = a;
    if (node->detail & WRAP_NEAR ||
        term_range_within(range, (term_range){whole.least - period, whole.most})) {
        *condition = term_at_least_zero(store, term_shift(store, a, -whole.least));
        *otherwise = term_shift(store, a, period);
        return true;
    }
    *condition = term_at_most(store, a, term_number(store, whole.most));
    *otherwise = term_shift(store, a, -period);
    return term_range_within(range, (term_range){whole.least, whole.most + period});
}

/* Whether the condition always selects the lesser of two values that differ by `gain`. */
static bool selects_lesser(term_store *store, term condition, term gain)
{
    return term_at_least_zero(store, gain) == condition ||
           term_less(store, TERM_ZERO, gain) == condition;
}

/* A conjunction that says the same as a comparison, with one atom less that has cases. That is so
 * if one case fails, or if it bounds a minimum from below. */
static term without_cases(term_store *store, const term_node *comparison)
{
    term polynomial = comparison->operands[0], condition, then, otherwise;
    term_polynomial parts = term_as_polynomial(store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++) {
        term atom = parts.monomials[i];
        if (!rewrite_as_cases(store, atom, &condition, &then, &otherwise))
            continue;
        wide factor = parts.coefficients[i];
        term first = term_add(store, polynomial,
                              term_scale(store, term_subtract(store, then, atom), factor));
        term gain = term_scale(store, term_subtract(store, otherwise, then), factor);
        term if_then = term_rebuild(store, comparison->self, &first);
        term if_not = term_rebuild(store, comparison->self, &(term){term_add(store, first, gain)});
        if (if_then == TERM_FALSE)
            return term_and(store, term_not(store, condition), if_not);
        if (if_not == TERM_FALSE)
            return term_and(store, condition, if_then);
        if (comparison->kind == TERM_AT_LEAST_ZERO && selects_lesser(store, condition, gain))
            return term_and(store, if_then, if_not);
    }
    return comparison->self;
}

/* With 0 <= r < 2, the inequality 2 * q + r >= 2 * x says only that q >= x. */
static term without_low_digits(term_store *store, const term_node *comparison)
{
    if (comparison->kind != TERM_AT_LEAST_ZERO)
        return comparison->self;
    term polynomial = comparison->operands[0], high, low;
    term_polynomial parts = term_as_polynomial(store, polynomial);
    wide tried = 1;
    for (uint32_t i = 0; i < parts.count; i++) {
        wide stride = wide_magnitude(parts.coefficients[i]);
        if (stride == 1 || stride == tried)
            continue;
        tried = stride;
        term_divide_out(store, polynomial, stride, &high, &low);
        term_range range = term_range_of(store, low);
        wide carry = wide_floor_divide(range.least, stride);
        if (range.least > -TERM_UNBOUNDED && range.most < TERM_UNBOUNDED &&
            carry == wide_floor_divide(range.most, stride))
            return term_at_least_zero(store, term_shift(store, high, carry));
    }
    return comparison->self;
}

term rewrite_cases(query *self, term formula)
{
    term_span conjuncts = term_conjuncts(self->store, formula);
    term *simpler = query_alloc(self, conjuncts.count, sizeof *simpler);
    bool changes = false;
    for (uint32_t i = 0; simpler && i < conjuncts.count; i++) {
        const term_node *node = term_at(self->store, conjuncts.items[i]);
        simpler[i] = is_comparison(node) ? without_cases(self->store, node) : node->self;
        if (simpler[i] == node->self)
            simpler[i] = without_low_digits(self->store, node);
        changes |= simpler[i] != node->self;
    }
    return changes ? term_all(self->store, simpler, conjuncts.count) : formula;
}
