#include "worker/search/prove/decide/encode.h"

#include <stdio.h>

static void put(encoding *self, const char *text)
{
    bytes_add_text(&self->owner->owner->solver.commands, text);
}

static void put_digits(encoding *self, const char *prefix, wide magnitude)
{
    char digits[48], *start = digits + sizeof digits - 1;
    *start = '\0';
    do {
        *--start = (char)('0' + (int)(magnitude % 10));
    } while ((magnitude /= 10) > 0);
    put(self, prefix);
    put(self, start);
}

static void put_number(encoding *self, wide value)
{
    put_digits(self, value < 0 ? " (- " : " ", wide_magnitude(value));
    put(self, value < 0 ? ")" : "");
}

static void put_summands(encoding *self, term_polynomial parts, bool with_constant)
{
    with_constant &= parts.constant != 0 || parts.count == 0;
    bool is_sum = parts.count + with_constant > 1;
    put(self, is_sum ? " (+" : "");
    for (uint32_t i = 0; i < parts.count; i++) {
        if (parts.coefficients[i] != 1) {
            put(self, " (*");
            put_number(self, parts.coefficients[i]);
        }
        put_digits(self, " t", parts.monomials[i]);
        put(self, parts.coefficients[i] != 1 ? ")" : "");
    }
    if (with_constant)
        put_number(self, parts.constant);
    put(self, is_sum ? ")" : "");
}

/* Each sum is written with a positive first coefficient and no constant, so that the comparisons
 * of one sum share a row in the solver. */
static void put_comparison(encoding *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term_polynomial parts = term_as_polynomial(store, node->operands[0]);
    bool turns = parts.count > 0 && parts.coefficients[0] < 0;
    if (turns)
        parts = term_as_polynomial(store, term_scale(store, node->operands[0], -1));
    put(self, node->kind == TERM_IS_ZERO ? " (=" : turns ? " (<=" : " (>=");
    put_summands(self, parts, false);
    put_number(self, -parts.constant);
    put(self, ")");
}

static void put_term(encoding *self, term made);

static void put_operands(encoding *self, const char *opening, const term_node *node)
{
    put(self, opening);
    for (uint32_t i = 0; i < node->count; i++)
        put_term(self, node->operands[i]);
    put(self, ")");
}

/* Of a term that is declared. */
static void put_term(encoding *self, term made)
{
    const term_node *node = term_at(self->owner->store, made);
    if (made == TERM_TRUE)
        put(self, " true");
    else if (node->kind == TERM_SUM)
        put_summands(self, term_as_polynomial(self->owner->store, made), true);
    else if (is_comparison(node))
        put_comparison(self, node);
    else if (node->kind == TERM_NOT)
        put_operands(self, " (not", node);
    else
        put_digits(self, " t", made);
}

static void put_definition(encoding *self, const char *opening, const term_node *node)
{
    put_digits(self, "(assert (= t", node->self);
    put_operands(self, opening, node);
    put(self, "))\n");
}

static void put_bound(encoding *self, const char *opening, term monomial, wide bound)
{
    if (wide_magnitude(bound) >= TERM_UNBOUNDED)
        return;
    put_digits(self, opening, monomial);
    put_number(self, bound);
    put(self, "))\n");
}

static void define_application(encoding *self, const term_node *node)
{
    char opening[32];
    snprintf(opening, sizeof opening, " (f%u", node->detail);
    if (!term_map_get(&self->functions, node->detail + 1)) {
        term_map_set(self->owner->store, &self->functions, node->detail + 1, node->self);
        put_digits(self, "(declare-fun f", node->detail);
        put(self, " (");
        for (uint32_t i = 0; i < node->count; i++)
            put(self, " Int");
        put(self, ") Int)\n");
    }
    put_definition(self, opening, node);
}

static term any_quotient(encoding *self, term a, term b)
{
    term_store *store = self->owner->store;
    term quotient = term_make(store, TERM_QUOTIENT, (term[]){a, b}, 2, NULL);
    return query_variable(self->owner, ROLE_UNKNOWN, LEVEL_ITEM, term_range_of(store, quotient));
}

static term division_axiom(encoding *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term a = node->operands[0], b = node->operands[1];
    term quotient = term_make(store, TERM_QUOTIENT, node->operands, 2, NULL);
    term left = term_subtract(store, a, term_multiply(store, b, quotient));
    return node->kind == TERM_QUOTIENT ? purify_division_bounds(store, b, quotient, left)
                                       : term_equal(store, node->self, left);
}

static term wrap_axiom(encoding *self, const term_node *node)
{
    term_store *store = self->owner->store;
    term a = node->operands[0], condition, then, otherwise;
    if (rewrite_as_cases(store, node->self, &condition, &then, &otherwise))
        return term_equal(store, node->self, term_choice(store, condition, then, otherwise));
    term_range whole = term_range_of_width(node->detail);
    term period = term_number(store, whole.most - whole.least + 1);
    term turns = any_quotient(self, term_shift(store, a, -whole.least), period);
    return term_equal(store, node->self,
                      term_subtract(store, a, term_multiply(store, period, turns)));
}

static void declare(encoding *self, term made)
{
    term_store *store = self->owner->store;
    const term_node *node = term_at(store, made);
    if (made == TERM_TRUE || store->failed || term_map_get(&self->declared, made))
        return;
    term_map_set(store, &self->declared, made, made);
    for (uint32_t i = 0; i < node->count; i++)
        declare(self, node->operands[i]);
    if (is_comparison(node))
        QUERY_ADD(self->owner, self->compared, node->operands[0]);
    if (node->kind == TERM_SUM || node->kind == TERM_NOT || is_comparison(node))
        return;
    put_digits(self, "(declare-const t", made);
    put(self, node->kind == TERM_ALL ? " Bool)\n" : " Int)\n");
    if (node->kind == TERM_ALL) {
        put_definition(self, " (and", node);
        return;
    }
    QUERY_ADD(self->owner, self->monomials, made);
    term_map_set(store, &self->places, made, (term)self->monomials.count);
    put_bound(self, "(assert (>= t", made, node->range.least);
    put_bound(self, "(assert (<= t", made, node->range.most);
    if (node->kind == TERM_CHOICE)
        put_definition(self, " (ite", node);
    else if (node->kind == TERM_APPLY && node->count > 0)
        define_application(self, node);
}

encoding encode_begin(query *self)
{
    solver_begin(&self->owner->solver);
    return (encoding){self};
}

/* A disjunction at the top needs no name. */
static void assert_conjunct(encoding *self, term conjunct)
{
    term_store *store = self->owner->store;
    const term_node *node = term_at(store, conjunct);
    const term_node *inner = node->kind == TERM_NOT ? term_at(store, node->operands[0]) : node;
    if (inner->kind == TERM_ALL && inner->count > 1) {
        for (uint32_t i = 0; i < inner->count; i++)
            declare(self, inner->operands[i]);
        put_operands(self, "(assert (not (and", inner);
        put(self, "))\n");
        return;
    }
    declare(self, conjunct);
    put(self, "(assert");
    put_term(self, conjunct);
    put(self, ")\n");
}

/* Axioms wait until all else is declared, since they speak of the atom itself. */
static void assert_axioms(encoding *self, size_t first)
{
    for (size_t i = first, end = self->monomials.count; i < end; i++) {
        const term_node *node = term_at(self->owner->store, self->monomials.items[i]);
        if (is_division(node))
            encode_assert(self, division_axiom(self, node));
        else if (node->kind == TERM_WRAP)
            encode_assert(self, wrap_axiom(self, node));
    }
}

bool encode_assert(encoding *self, term condition)
{
    term_store *store = self->owner->store;
    term_span conjuncts = term_conjuncts(store, condition);
    size_t first = self->monomials.count;
    bool is_new = false;
    for (uint32_t i = 0; i < conjuncts.count && !store->failed; i++) {
        if (term_map_get(&self->asserted, conjuncts.items[i]))
            continue;
        term_map_set(store, &self->asserted, conjuncts.items[i], TERM_TRUE);
        assert_conjunct(self, conjuncts.items[i]);
        is_new = true;
    }
    assert_axioms(self, first);
    return is_new;
}

decision encode_check(encoding *self, term assumed, uint64_t work)
{
    decider *owner = self->owner->owner;
    char name[16] = "";
    if (assumed != TERM_TRUE) {
        size_t first = self->monomials.count;
        declare(self, assumed);
        assert_axioms(self, first);
        snprintf(name, sizeof name, "a%u", self->assumptions++);
        bytes_add_format(&owner->solver.commands, "(declare-const %s Bool)(assert (=> %s", name,
                         name);
        put_term(self, assumed);
        put(self, "))\n");
    }
    self->value_count = 0;
    self->values = query_alloc(self->owner, self->monomials.count, sizeof *self->values);
    if (!query_spend(self->owner, 0))
        return DECISION_UNKNOWN;
    work = query_allowance(self->owner, work);
    decision answer = solver_check(&owner->solver, name, work, &owner->work);
    if (answer != DECISION_POSSIBLE || self->monomials.count == 0)
        return answer;
    if (!solver_values(&owner->solver, self->monomials.items, self->values, self->monomials.count))
        return DECISION_UNKNOWN;
    self->value_count = self->monomials.count;
    owner->work += 4 * self->value_count;
    return answer;
}

static bool monomial_value(const encoding *self, term monomial, wide *value)
{
    term place = term_map_get(&self->places, monomial);
    if (place && place <= self->value_count) {
        *value = self->values[place - 1];
        return true;
    }
    term_span factors = term_factors(self->owner->store, monomial);
    wide each;
    *value = 1;
    for (uint32_t i = 0; i < factors.count; i++)
        if (factors.count == 1 || !monomial_value(self, factors.items[i], &each) ||
            __builtin_mul_overflow(*value, each, value))
            return false;
    return true;
}

bool encode_value(const encoding *self, term integer, wide *value)
{
    term_polynomial parts = term_as_polynomial(self->owner->store, integer);
    wide each;
    *value = parts.constant;
    for (uint32_t i = 0; i < parts.count; i++)
        if (!monomial_value(self, parts.monomials[i], &each) ||
            __builtin_mul_overflow(each, parts.coefficients[i], &each) ||
            __builtin_add_overflow(*value, each, value))
            return false;
    return *value > 1 - TERM_UNBOUNDED && *value < TERM_UNBOUNDED - 1;
}
