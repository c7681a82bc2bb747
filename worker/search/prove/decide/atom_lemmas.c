/* Lemmas about powers of two, bitwise ands, tables and functions. */
#include "worker/search/prove/decide/lemmas.h"

enum { TABULATED_EXPONENTS = 66, GREATEST_EXPONENT = 110, NARROW_BITS = 12, WIDEST_BITS = 66 };

static bool assert_if(atom_lemmas *self, term premise, term conclusion)
{
    return encode_assert(self->formula,
                         term_implies(self->formula->owner->store, premise, conclusion));
}

static bool assert_power_at(atom_lemmas *self, const term_node *node, int exponent)
{
    term_store *store = self->formula->owner->store;
    term at = term_number(store, exponent), value = term_number(store, (wide)1 << exponent);
    bool is_new = assert_if(self, term_at_most(store, node->operands[0], at),
                            term_at_most(store, node->self, value));
    return assert_if(self, term_at_most(store, at, node->operands[0]),
                     term_at_most(store, value, node->self)) ||
           is_new;
}

/* These spare the solver from going through the exponents. */
static void assert_power_order(atom_lemmas *self, const term_node *low, const term_node *high)
{
    term_store *store = self->formula->owner->store;
    term a = low->operands[0], b = high->operands[0], twice = term_scale(store, low->self, 2);
    assert_if(self, term_at_most(store, a, b), term_at_most(store, low->self, high->self));
    assert_if(self, term_and(store, term_less(store, a, b), term_at_least_zero(store, a)),
              term_at_most(store, twice, high->self));
    assert_if(self, term_at_most(store, b, term_shift(store, a, 1)),
              term_at_most(store, high->self, twice));
}

static bool refine_power(atom_lemmas *self, const term_node *node)
{
    enum { MOST_COMPARED = 8 };
    term_store *store = self->formula->owner->store;
    wide exponent, value;
    if (!encode_value(self->formula, node->operands[0], &exponent) ||
        !encode_value(self->formula, node->self, &value))
        return false;
    int near = (int)range_nearest((term_range){0, GREATEST_EXPONENT}, exponent);
    if (exponent <= GREATEST_EXPONENT && value == (wide)1 << near)
        return false;
    bool is_new = assert_power_at(self, node, near);
    for (int i = 0; i <= TABULATED_EXPONENTS && (wide)1 << i <= node->range.most; i++)
        is_new |= assert_power_at(self, node, i);
    for (size_t i = 0, compared = 0; i < self->formula->value_count; i++) {
        const term_node *other = term_at(store, self->formula->monomials.items[i]);
        if (other->kind != TERM_POWER || other == node || compared++ >= MOST_COMPARED)
            continue;
        assert_power_order(self, node, other);
        assert_power_order(self, other, node);
    }
    return is_new;
}

/* The bits that hold each value of the range, without a sign. */
static int bits_of(term_range range)
{
    return wide_bits(wide_max(range.most, -1 - range.least));
}

/* The operand as a sum of `count` bits and a multiple of the next power of two. */
static term_polynomial expansion(atom_lemmas *self, term operand, int count)
{
    query *owner = self->formula->owner;
    term_store *store = owner->store;
    wide above = (wide)1 << count;
    term key =
        term_make(store, TERM_REMAINDER, (term[]){operand, term_number(store, above)}, 2, NULL);
    term bits = term_map_get(&self->expansions, key);
    if (!bits) {
        bits = TERM_ZERO;
        for (int i = 0; i < count; i++) {
            term bit = query_variable(owner, ROLE_UNKNOWN, LEVEL_ITEM, (term_range){0, 1});
            bits = term_add(store, bits, term_scale(store, bit, (wide)1 << i));
        }
        term_map_set(store, &self->expansions, key, bits);
        encode_assert(
            self->formula,
            term_equal(store, bits, term_remainder(store, operand, term_number(store, above))));
    }
    return term_as_polynomial(store, bits);
}

static bool assert_bitwise(atom_lemmas *self, const term_node *node, int count)
{
    term_store *store = self->formula->owner->store;
    term a = node->operands[0], b = node->operands[1];
    term_polynomial left = expansion(self, a, count), right = expansion(self, b, count);
    term is_negative =
        term_and(store, term_less(store, a, TERM_ZERO), term_less(store, b, TERM_ZERO));
    term sum = term_scale(store, term_flag(store, is_negative), -((wide)1 << count));
    for (uint32_t i = 0; i < left.count && i < right.count; i++) {
        term both = term_and(store, term_less(store, TERM_ZERO, left.monomials[i]),
                             term_less(store, TERM_ZERO, right.monomials[i]));
        sum = term_add(store, sum, term_scale(store, term_flag(store, both), (wide)1 << i));
    }
    return encode_assert(self->formula, term_equal(store, node->self, sum));
}

/* The bitwise or, a + b - (a & b), stays below any power of two that both are below. */
static bool assert_and_bounds(atom_lemmas *self, const term_node *node)
{
    term_store *store = self->formula->owner->store;
    term a = node->operands[0], b = node->operands[1];
    bool is_new = assert_if(self, term_equal(store, a, b), term_equal(store, node->self, a));
    for (int i = 0; i < 2; i++)
        is_new |= assert_if(self, term_at_least_zero(store, node->operands[i]),
                            term_and(store, term_at_least_zero(store, node->self),
                                     term_at_most(store, node->self, node->operands[i])));
    term either = term_subtract(store, term_add(store, a, b), node->self);
    for (size_t i = 0; i < self->formula->value_count; i++) {
        term power = self->formula->monomials.items[i];
        const term premises[] = {term_at_least_zero(store, a), term_at_least_zero(store, b),
                                 term_less(store, a, power), term_less(store, b, power)};
        if (term_at(store, power)->kind == TERM_POWER)
            is_new |=
                assert_if(self, term_all(store, premises, 4), term_less(store, either, power));
    }
    return is_new;
}

static bool refine_and(atom_lemmas *self, const term_node *node, bool is_thorough)
{
    term_store *store = self->formula->owner->store;
    wide a, b, value;
    if (!encode_value(self->formula, node->operands[0], &a) ||
        !encode_value(self->formula, node->operands[1], &b) ||
        !encode_value(self->formula, node->self, &value) || value == (a & b))
        return false;
    int count = 0;
    for (int i = 0; i < 2; i++)
        count = (int)wide_max(count, bits_of(term_range_of(store, node->operands[i])));
    for (int i = 0; i < 2; i++) {
        term_range range = term_range_of(store, node->operands[i]);
        count = range.least >= 0 ? (int)wide_min(count, bits_of(range)) : count;
    }
    return assert_and_bounds(self, node) || (count <= (is_thorough ? WIDEST_BITS : NARROW_BITS) &&
                                             assert_bitwise(self, node, count));
}

bool atom_lemmas_of_bits(atom_lemmas *self, bool is_thorough)
{
    bool is_new = false;
    for (size_t i = 0; i < self->formula->value_count; i++) {
        const term_node *node =
            term_at(self->formula->owner->store, self->formula->monomials.items[i]);
        if (node->kind == TERM_POWER)
            is_new |= refine_power(self, node);
        else if (node->kind == TERM_BITS_AND)
            is_new |= refine_and(self, node, is_thorough);
    }
    return is_new;
}

static bool refine_point(atom_lemmas *self, const term_node *node)
{
    term_store *store = self->formula->owner->store;
    wide operands[OPERAND_COUNT] = {0}, claimed, value;
    term there = TERM_TRUE;
    for (uint32_t i = 0; i < node->count; i++) {
        if (!encode_value(self->formula, node->operands[i], &operands[i]))
            return false;
        there = term_and(store, there,
                         term_equal(store, node->operands[i], term_number(store, operands[i])));
    }
    return term_apply_to_numbers(term_symbol_of(store, node->self), operands, &value) &&
           encode_value(self->formula, node->self, &claimed) && claimed != value &&
           assert_if(self, there, term_equal(store, node->self, term_number(store, value)));
}

bool atom_lemmas_of_points(atom_lemmas *self, bool of_functions)
{
    term_store *store = self->formula->owner->store;
    bool is_new = false;
    for (size_t i = 0; i < self->formula->value_count; i++) {
        const term_node *node = term_at(store, self->formula->monomials.items[i]);
        if (node->kind != TERM_APPLY || node->count == 0 || node->count > OPERAND_COUNT)
            continue;
        const term_symbol *symbol = term_symbol_of(store, node->self);
        if (symbol->table || (of_functions && symbol->role == ROLE_FUNCTION))
            is_new |= refine_point(self, node);
    }
    return is_new;
}
