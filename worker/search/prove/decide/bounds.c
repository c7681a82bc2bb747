/* Narrows the ranges of variables to what a conjunction's comparisons allow. A variable is replaced
 * by one with the narrower range, under which the constructors of terms simplify the rest. */
#include "worker/search/prove/decide/query.h"

#include <assert.h>

enum { DEEPEST = 4 };

typedef struct {
    term variable; /* or a quotient */
    term_range range;
    bool is_stated; /* by a comparison of it alone */
} narrowed;

typedef struct {
    query *owner;
    LIST(narrowed) variables;
    term_map places; /* each plus 1 */
    bool is_stated, is_empty;
} narrowing;

static void confine(narrowing *self, term integer, term_range range, int depth);

static bool is_finite(wide bound)
{
    return bound > -TERM_UNBOUNDED && bound < TERM_UNBOUNDED;
}

/* Where it is too large, it is unbounded. */
static void confine_variable(narrowing *self, term variable, term_range range)
{
    term_store *store = self->owner->store;
    term place = term_map_get(&self->places, variable);
    if (!place) {
        QUERY_ADD(self->owner, self->variables,
                  (narrowed){variable, term_range_of(store, variable)});
        place = (term)self->variables.count;
        term_map_set(store, &self->places, variable, place);
    }
    if (store->failed || !self->variables.items)
        return;
    narrowed *own = &self->variables.items[place - 1];
    own->range = (term_range){wide_max(own->range.least, range.least),
                              wide_min(own->range.most, range.most)};
    own->is_stated |= self->is_stated;
    self->is_empty |= own->range.least > own->range.most;
}

static wide greatest_share(const term_store *store, term_polynomial parts, uint32_t i, wide sign)
{
    term_range range = term_range_of(store, parts.monomials[i]);
    wide coefficient = sign * parts.coefficients[i];
    return wide_times(coefficient, coefficient < 0 ? range.least : range.most);
}

/* Given that sign * sum >= least. */
static void confine_sum(narrowing *self, term sum, wide sign, wide least, int depth)
{
    term_store *store = self->owner->store;
    term_polynomial parts = term_as_polynomial(store, sum);
    wide surplus = sign * parts.constant - least;
    uint32_t unbounded = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        wide share = greatest_share(store, parts, i, sign);
        unbounded += !is_finite(share);
        surplus += is_finite(share) ? share : 0;
        if (!is_finite(surplus))
            return;
    }
    for (uint32_t i = 0; i < parts.count && unbounded <= 1; i++) {
        wide share = greatest_share(store, parts, i, sign);
        wide others = is_finite(share) ? surplus - share : surplus;
        wide coefficient = sign * parts.coefficients[i];
        assert(coefficient != 0);
        if (unbounded > !is_finite(share) || !is_finite(others))
            continue;
        term_range range = {-TERM_UNBOUNDED, TERM_UNBOUNDED};
        if (coefficient > 0)
            range.least = wide_ceiling_divide(-others, coefficient);
        else
            range.most = wide_floor_divide(others, -coefficient);
        confine(self, parts.monomials[i], range, depth);
    }
}

static void confine_product(narrowing *self, const term_node *node, term_range range, int depth)
{
    term_store *store = self->owner->store;
    for (uint32_t i = 0; i < node->count; i++) {
        term_range others =
            term_range_of(store, strides_cofactor(store, node->self, node->operands[i]));
        term_range own = {-TERM_UNBOUNDED, TERM_UNBOUNDED};
        if (others.least < 0)
            continue;
        if (range.least > 0)
            own.least = wide_ceiling_divide(range.least, wide_max(others.most, 1));
        if (range.most < 0)
            own.most = -1;
        else if (others.least > 0 && is_finite(range.most))
            own.most = range.most / others.least;
        confine(self, node->operands[i], own, depth);
    }
}

static void confine_quotient(narrowing *self, const term_node *node, term_range range, int depth)
{
    term_range a = term_range_of(self->owner->store, node->operands[0]);
    term_range b = term_range_of(self->owner->store, node->operands[1]);
    if (b.least <= 0)
        return;
    term_range dividend = {-TERM_UNBOUNDED, TERM_UNBOUNDED};
    if (range.least >= 0 && is_finite(wide_times(range.least, b.least)))
        dividend.least = range.least * b.least;
    if (range.most >= 0 && is_finite(wide_times(range.most + 1, b.most)))
        dividend.most = (range.most + 1) * b.most - 1;
    confine(self, node->operands[0], dividend, depth);
    if (range.least > 0 && a.most >= 0 && is_finite(a.most))
        confine(self, node->operands[1], (term_range){1, a.most / range.least}, depth);
}

static void confine(narrowing *self, term integer, term_range range, int depth)
{
    const term_node *node = term_at(self->owner->store, integer);
    self->is_empty |= range.least > node->range.most || range.most < node->range.least;
    if (self->is_empty || term_range_within(node->range, range) || depth > DEEPEST)
        return;
    if (is_variable(node)) {
        confine_variable(self, integer, range);
    } else if (node->kind == TERM_SUM) {
        if (range.least > node->range.least)
            confine_sum(self, integer, 1, range.least, depth);
        if (range.most < node->range.most)
            confine_sum(self, integer, -1, -range.most, depth);
    } else if (node->kind == TERM_PRODUCT) {
        confine_product(self, node, range, depth + 1);
    } else if (node->kind == TERM_QUOTIENT) {
        confine_variable(self, integer, range);
        confine_quotient(self, node, range, depth + 1);
    } else if (node->kind == TERM_POWER) {
        term_range exponent = {range.least > 1 ? wide_bits(range.least - 1) : -TERM_UNBOUNDED,
                               is_finite(range.most) ? wide_bits(range.most) - 1 : TERM_UNBOUNDED};
        confine(self, node->operands[0], exponent, depth + 1);
    }
}

/* Small gains are left, since two inequalities can go on making them for ever. */
static bool is_worthwhile(term_range old, term_range new)
{
    return (old.least < 0 && new.least >= 0) || (old.least < 1 && new.least >= 1) ||
           new.most - new.least <= (old.most - old.least) / 2;
}

/* A quotient by a positive divisor that has one value left gives way to bounds on its dividend. */
static term pin_quotient(query *self, term formula, narrowed own)
{
    term_store *store = self->store;
    const term_node *node = term_at(store, own.variable);
    term a = node->operands[0], b = node->operands[1];
    term left = term_subtract(store, a, term_scale(store, b, own.range.least));
    const term parts[] = {
        term_substitute(store, formula, own.variable, term_number(store, own.range.least)),
        term_at_least_zero(store, left), term_less(store, left, b)};
    return term_all(store, parts, 3);
}

term bounds_narrow(query *self, term formula, bool only_stated)
{
    term_store *store = self->store;
    narrowing found = {self};
    term_span conjuncts = term_conjuncts(store, formula);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        if (!is_comparison(node))
            continue;
        found.is_stated = term_as_polynomial(store, node->operands[0]).count == 1;
        confine(&found, node->operands[0],
                (term_range){0, node->kind == TERM_IS_ZERO ? 0 : TERM_UNBOUNDED}, 0);
    }
    if (found.is_empty)
        return TERM_FALSE;
    term_map replacements = {0};
    uint32_t roles = 0;
    for (size_t i = 0; i < found.variables.count; i++) {
        narrowed each = found.variables.items[i];
        const term_node *node = term_at(store, each.variable);
        if (node->kind == TERM_QUOTIENT) {
            if (each.range.least == each.range.most &&
                term_range_of(store, node->operands[1]).least > 0)
                formula = pin_quotient(self, formula, each);
            continue;
        }
        const term_symbol *old = term_symbol_of(store, each.variable);
        if (!each.is_stated && (only_stated || !is_worthwhile(old->range, each.range)))
            continue;
        term fresh = query_variable(self, old->role, old->level, each.range);
        QUERY_ADD(self, self->definitions, (definition){each.variable, fresh});
        term_map_set(store, &replacements, each.variable, fresh);
        roles |= ROLE_BIT(old->role);
    }
    return term_replace(store, formula, &replacements, roles);
}

/* The ways in which a part must be able to move for the formula to come closer to holding. */
enum { UP = 1, DOWN = 2, BOTH = UP | DOWN };

static unsigned reversed(unsigned ways)
{
    return ways == UP ? DOWN : ways == DOWN ? UP : ways;
}

static unsigned ways_of_operand(const term_store *store, const term_node *node, uint32_t place,
                                unsigned ways)
{
    if (node->kind == TERM_NOT || (node->kind == TERM_SUM && node->coefficients[place] < 0))
        return reversed(ways);
    if (node->kind == TERM_SUM || node->kind == TERM_ALL || node->kind == TERM_AT_LEAST_ZERO)
        return ways;
    for (uint32_t i = 0; node->kind == TERM_PRODUCT && i < node->count; i++)
        if (term_range_of(store, node->operands[i]).least < 0)
            return BOTH;
    return node->kind == TERM_PRODUCT ? ways : BOTH;
}

term bounds_fix_monotone(query *self, term formula)
{
    term_store *store = self->store;
    flat_term flat = flat_make(self, store, formula);
    uint8_t *ways = query_alloc(self, flat.nodes.count, sizeof *ways);
    term_map replacements = {0};
    for (size_t i = flat.nodes.count; ways && i-- > 0;) {
        const flat_node *each = &flat.nodes.items[i];
        const term_node *node = each->node;
        ways[i] |= node->self == formula ? UP : 0;
        for (uint32_t j = 0; j < node->count; j++)
            ways[each->operands[j]] |= (uint8_t)ways_of_operand(store, node, j, ways[i]);
        if (!is_variable(node) || ways[i] != DOWN || node->range.least < 0)
            continue;
        term least = term_number(store, node->range.least);
        QUERY_ADD(self, self->definitions, (definition){node->self, least});
        term_map_set(store, &replacements, node->self, least);
    }
    return replacements.count ? term_replace(store, formula, &replacements, UINT32_MAX) : formula;
}
