/* The integer terms that are no sums or products. */
#include "worker/search/prove/terms/parts.h"

#include <assert.h>

enum { GREATEST_EXPONENT = 100, GREATEST_SHIFT = 64, MOST_BIT_FIELDS = 8 };

term term_apply(term_store *store, uint32_t symbol, const term *operands, uint32_t count)
{
    const term_symbol *declared = store->symbols.items[symbol];
    if (declared->range.least == declared->range.most)
        return term_number(store, declared->range.least);
    wide numbers[OPERAND_COUNT] = {0}, value;
    bool has_numbers = count > 0 && count <= OPERAND_COUNT;
    for (uint32_t i = 0; has_numbers && i < count; i++)
        has_numbers = term_is_number(store, operands[i], &numbers[i]);
    if (has_numbers && term_apply_to_numbers(declared, numbers, &value))
        return term_number(store, value);
    return term_intern(
        store,
        (term_node){.kind = TERM_APPLY, .detail = symbol, .operands = operands, .count = count},
        NULL);
}

/* Whether all values of `a` have one quotient. */
static bool has_one_quotient(const term_store *store, term a, wide divisor, wide *quotient)
{
    term_range range = term_range_of(store, a);
    *quotient = wide_floor_divide(range.least, divisor);
    return range.least > -TERM_UNBOUNDED && range.most < TERM_UNBOUNDED &&
           *quotient == wide_floor_divide(range.most, divisor);
}

/* Looks for a factor of `divisor` such that a = factor * *high + *low and 0 <= *low < factor, and
 * gives it, or 1 if there is none. */
static wide split_digits(term_store *store, term a, wide divisor, term *high, term *low)
{
    term_polynomial parts = term_as_polynomial(store, a);
    wide content = term_content(store, a), tried = 1, carry;
    for (uint32_t i = 0; i <= parts.count; i++) {
        wide factor = wide_gcd(divisor, i < parts.count ? parts.coefficients[i] : content);
        if (factor == 1 || factor == tried)
            continue;
        tried = factor;
        term_divide_out(store, a, factor, high, low);
        if (has_one_quotient(store, *low, factor, &carry)) {
            *high = term_shift(store, *high, carry);
            *low = term_shift(store, *low, -carry * factor);
            return factor;
        }
    }
    return 1;
}

static term binary(term_store *store, term_kind kind, term a, term b)
{
    return term_make(store, kind, (term[]){a, b}, 2, NULL);
}

/* The divisor of an atom of this kind, if that is a number; else 0. */
static wide number_divisor(const term_store *store, term a, term_kind kind)
{
    wide divisor = 0;
    const term_node *node = term_at(store, a);
    return node->kind == kind && term_is_number(store, node->operands[1], &divisor) ? divisor : 0;
}

static term quotient_by_number(term_store *store, term a, wide divisor)
{
    term whole, rest, high, low, condition;
    wide only, then, otherwise;
    if (has_one_quotient(store, a, divisor, &only))
        return term_number(store, only);
    if (term_is_two_valued(store, a, &condition, &then, &otherwise))
        return term_choice(store, condition, term_number(store, wide_floor_divide(then, divisor)),
                           term_number(store, wide_floor_divide(otherwise, divisor)));
    term_divide_out(store, a, divisor, &whole, &rest);
    if (has_one_quotient(store, rest, divisor, &only))
        return term_shift(store, whole, only);
    wide factor = split_digits(store, rest, divisor, &high, &low);
    if (factor > 1)
        return term_add(store, whole, quotient_by_number(store, high, divisor / factor));
    wide inner = number_divisor(store, rest, TERM_QUOTIENT);
    if (inner > 0 && inner < TERM_UNBOUNDED / divisor)
        return term_add(
            store, whole,
            quotient_by_number(store, term_at(store, rest)->operands[0], inner * divisor));
    return term_add(store, whole, binary(store, TERM_QUOTIENT, rest, term_number(store, divisor)));
}

static term remainder_by_number(term_store *store, term a, wide divisor)
{
    term whole, rest, high, low, condition;
    wide only, then, otherwise;
    if (has_one_quotient(store, a, divisor, &only))
        return term_shift(store, a, -only * divisor);
    if (term_is_two_valued(store, a, &condition, &then, &otherwise))
        return term_choice(store, condition,
                           remainder_by_number(store, term_number(store, then), divisor),
                           remainder_by_number(store, term_number(store, otherwise), divisor));
    term_divide_out(store, a, divisor, &whole, &rest);
    if (has_one_quotient(store, rest, divisor, &only))
        return term_shift(store, rest, -only * divisor);
    wide factor = split_digits(store, rest, divisor, &high, &low);
    if (factor > 1)
        return term_add(
            store, low,
            term_scale(store, remainder_by_number(store, high, divisor / factor), factor));
    /* A wrap or a remainder by a multiple of the divisor changes nothing here. */
    term_polynomial parts = term_as_polynomial(store, rest);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(store, parts.monomials[i]);
        wide period = node->kind == TERM_WRAP ? (wide)1 << (node->detail & WRAP_WIDTH)
                                              : number_divisor(store, node->self, TERM_REMAINDER);
        if (period == 0 || period % divisor != 0 || node->count == 0 ||
            wide_max(parts.coefficients[i], -parts.coefficients[i]) >> 32)
            continue;
        term change = term_subtract(store, node->operands[0], node->self);
        return remainder_by_number(
            store, term_add(store, rest, term_scale(store, change, parts.coefficients[i])),
            divisor);
    }
    return binary(store, TERM_REMAINDER, rest, term_number(store, divisor));
}

/* Moves the multiples of a positive divisor, which is one atom times a number, out of `*a`. */
static term take_multiples(term_store *store, term *a, term b)
{
    term_polynomial divisor = term_as_polynomial(store, b);
    if (term_range_of(store, b).least <= 0 || divisor.count != 1 || divisor.constant != 0 ||
        divisor.coefficients[0] <= 0 || term_at(store, divisor.monomials[0])->kind == TERM_PRODUCT)
        return TERM_ZERO;
    term cofactor, rest, whole, low;
    term_split(store, *a, divisor.monomials[0], &cofactor, &rest);
    term_divide_out(store, cofactor, divisor.coefficients[0], &whole, &low);
    *a = term_subtract(store, *a, term_multiply(store, whole, b));
    return whole;
}

static bool is_below(const term_store *store, term a, term b)
{
    term_range range = term_range_of(store, a);
    return a == TERM_ZERO || (range.least >= 0 && range.most < term_range_of(store, b).least);
}

term term_quotient(term_store *store, term a, term b)
{
    wide divisor;
    if (term_is_number(store, b, &divisor)) {
        if (divisor == 0)
            return TERM_ZERO;
        return divisor > 0 ? quotient_by_number(store, a, divisor)
                           : term_scale(store, quotient_by_number(store, a, -divisor), -1);
    }
    term whole = take_multiples(store, &a, b);
    if (is_below(store, a, b))
        return whole;
    /* So that a value which a loop halves is, one iteration later, half of the same term. */
    term_polynomial parts = term_as_polynomial(store, b);
    if (parts.count == 1 && parts.constant == 0 && parts.coefficients[0] > 1 &&
        term_at(store, parts.monomials[0])->kind == TERM_POWER)
        return term_add(store, whole,
                        quotient_by_number(store, term_quotient(store, a, parts.monomials[0]),
                                           parts.coefficients[0]));
    return term_add(store, whole, binary(store, TERM_QUOTIENT, a, b));
}

term term_remainder(term_store *store, term a, term b)
{
    wide divisor;
    if (term_is_number(store, b, &divisor))
        return divisor ? remainder_by_number(store, a, wide_max(divisor, -divisor)) : a;
    take_multiples(store, &a, b);
    return is_below(store, a, b) ? a : binary(store, TERM_REMAINDER, a, b);
}

/* Applies a Euclidean operation to the dividend's magnitude, and gives the result its sign. */
static term truncated(term_store *store, term a, term b, term (*apply)(term_store *, term, term))
{
    term is_positive = term_at_least_zero(store, a);
    if (is_positive == TERM_TRUE)
        return apply(store, a, b);
    return term_choice(store, is_positive, apply(store, a, b),
                       term_scale(store, apply(store, term_scale(store, a, -1), b), -1));
}

term term_truncated_quotient(term_store *store, term a, term b)
{
    return truncated(store, a, b, term_quotient);
}

term term_truncated_remainder(term_store *store, term a, term b)
{
    return truncated(store, a, b, term_remainder);
}

term term_wrap(term_store *store, term a, unsigned detail)
{
    unsigned width = detail & WRAP_WIDTH;
    term_range whole = term_range_of_width(detail), range = term_range_of(store, a);
    wide period = (wide)1 << width, turns;
    if (term_range_within(range, whole) || (detail & WRAP_NEAR && range.least >= 0))
        return a;
    if (detail & WRAP_NEAR) {
        assert(detail & WRAP_UNSIGNED);
        if (range.most < 0)
            return term_shift(store, a, period);
    } else {
        if (!has_one_quotient(store, term_shift(store, a, -whole.least), period, &turns))
            a = term_congruent(store, a, width);
        if (has_one_quotient(store, term_shift(store, a, -whole.least), period, &turns))
            return term_shift(store, a, -turns * period);
    }
    term condition;
    wide then, otherwise;
    if (term_is_two_valued(store, a, &condition, &then, &otherwise))
        return term_choice(store, condition, term_wrap(store, term_number(store, then), detail),
                           term_wrap(store, term_number(store, otherwise), detail));
    return term_intern(
        store, (term_node){.kind = TERM_WRAP, .detail = detail, .operands = &a, .count = 1}, NULL);
}

term term_power(term_store *store, term exponent)
{
    term_range range = term_range_of(store, exponent);
    if (range.most <= 0)
        return TERM_ONE;
    if (range.least == range.most && range.most <= GREATEST_EXPONENT)
        return term_number(store, (wide)1 << (int)range.most);
    wide constant = term_as_polynomial(store, exponent).constant;
    wide taken = wide_min(constant, range.least);
    if (taken <= 0 || taken > GREATEST_SHIFT)
        return term_make(store, TERM_POWER, &exponent, 1, NULL);
    return term_scale(store, term_power(store, term_shift(store, exponent, -taken)),
                      (wide)1 << (int)taken);
}

/* A mask's runs of ones are fields, which division and remainder take out. */
static term masked(term_store *store, term a, wide mask)
{
    if (mask < 0) {
        wide top = 1;
        while (-top > mask)
            top *= 2;
        return term_add(store, term_scale(store, quotient_by_number(store, a, top), top),
                        masked(store, a, mask + top));
    }
    unsigned fields = 0;
    for (wide starts = mask & ~(mask << 1); starts; starts &= starts - 1)
        fields++;
    if (fields > MOST_BIT_FIELDS && !term_is_number(store, a, NULL))
        return binary(store, TERM_BITS_AND, a, term_number(store, mask));
    sum_builder sum = sum_begin(store);
    while (mask != 0) {
        wide lowest = mask & -mask, after = (mask + lowest) & -(mask + lowest);
        sum_add(&sum,
                remainder_by_number(store, quotient_by_number(store, a, lowest), after / lowest),
                lowest);
        mask &= mask + lowest;
    }
    return sum_end(&sum);
}

static bool is_power(const term_store *store, term a)
{
    term_polynomial parts = term_as_polynomial(store, a);
    return parts.count == 1 && parts.constant == 0 && parts.coefficients[0] > 0 &&
           (parts.coefficients[0] & (parts.coefficients[0] - 1)) == 0 &&
           term_at(store, parts.monomials[0])->kind == TERM_POWER;
}

/* `a & mask` in other operations, if the mask has a form that allows it; else NO_TERM. */
static term apply_mask(term_store *store, term a, term mask)
{
    term condition, high, low;
    wide then, otherwise;
    if (term_is_number(store, mask, &then))
        return masked(store, a, then);
    if (term_is_two_valued(store, mask, &condition, &then, &otherwise))
        return term_choice(store, condition, masked(store, a, then), masked(store, a, otherwise));
    if (is_power(store, term_shift(store, mask, 1)))
        return term_remainder(store, a, term_shift(store, mask, 1));
    if (is_power(store, term_scale(store, mask, -1)))
        return term_subtract(store, a, term_remainder(store, a, term_scale(store, mask, -1)));
    if (is_power(store, mask))
        return term_multiply(store, mask,
                             remainder_by_number(store, term_quotient(store, a, mask), 2));
    term_range range = term_range_of(store, mask);
    if (range.least < 0 || range.most >> GREATEST_SHIFT)
        return NO_TERM;
    wide above = 1;
    while (above <= range.most)
        above *= 2;
    term_divide_out(store, a, above, &high, &low);
    /* The constant stays, or else n - 1 would no longer be known for a mask. */
    if (term_is_number(store, high, NULL))
        return NO_TERM;
    wide moved = term_as_polynomial(store, high).constant * above;
    return term_bits_and(store, term_shift(store, low, moved), mask);
}

term term_bits_and(term_store *store, term a, term b)
{
    if (a == b)
        return a;
    bool swaps = term_is_number(store, a, NULL);
    term simpler = swaps ? apply_mask(store, b, a) : apply_mask(store, a, b);
    simpler = simpler ? simpler : apply_mask(store, b, a);
    return simpler ? simpler : binary(store, TERM_BITS_AND, a < b ? a : b, a < b ? b : a);
}

bool term_is_two_valued(const term_store *store, term a, term *condition, wide *then,
                        wide *otherwise)
{
    term_polynomial parts = term_as_polynomial(store, a);
    const term_node *node = parts.count == 1 ? term_at(store, parts.monomials[0]) : NULL;
    if (!node || node->kind != TERM_CHOICE || node->operands[1] != TERM_ONE ||
        node->operands[2] != TERM_ZERO)
        return false;
    *condition = node->operands[0];
    *otherwise = parts.constant;
    *then = parts.constant + parts.coefficients[0];
    return true;
}

/* Of a condition and its negation, the one that choices are made on. */
static bool is_positive(const term_store *store, term condition)
{
    const term_node *node = term_at(store, condition);
    return node->kind == TERM_AT_LEAST_ZERO
               ? term_as_polynomial(store, node->operands[0]).coefficients[0] > 0
               : node->kind != TERM_NOT;
}

term term_flag(term_store *store, term condition)
{
    if (condition == TERM_TRUE || condition == TERM_FALSE)
        return condition == TERM_TRUE ? TERM_ONE : TERM_ZERO;
    if (!is_positive(store, condition))
        return term_subtract(store, TERM_ONE, term_flag(store, term_not(store, condition)));
    return term_make(store, TERM_CHOICE, (term[]){condition, TERM_ONE, TERM_ZERO}, 3, NULL);
}

/* The condition under which `a` is 1, if it is otherwise 0 and is made of no more; else NO_TERM. */
static term as_condition(term_store *store, term a)
{
    term condition;
    wide then, otherwise;
    if (a == TERM_ZERO || a == TERM_ONE)
        return a == TERM_ONE ? TERM_TRUE : TERM_FALSE;
    if (!term_is_two_valued(store, a, &condition, &then, &otherwise) || then + otherwise != 1 ||
        (then != 0 && otherwise != 0))
        return NO_TERM;
    return then ? condition : term_not(store, condition);
}

static term common_part(term_store *store, term a, term b)
{
    term_polynomial left = term_as_polynomial(store, a), right = term_as_polynomial(store, b);
    sum_builder sum = sum_begin(store);
    sum.constant = left.constant == right.constant ? left.constant : 0;
    for (uint32_t i = 0, j = 0; i < left.count; i++) {
        while (j < right.count && right.monomials[j] < left.monomials[i])
            j++;
        if (j < right.count && right.monomials[j] == left.monomials[i] &&
            right.coefficients[j] == left.coefficients[i])
            sum_add(&sum, left.monomials[i], left.coefficients[i]);
    }
    return sum_end(&sum);
}

/* The range of one side of a choice, given that an inequality selects it. This bounds a minimum,
 * a maximum and a magnitude. */
static term_range range_given(term_store *store, term side, term condition)
{
    term_range range = term_range_of(store, side);
    if (term_at(store, condition)->kind != TERM_AT_LEAST_ZERO)
        return range;
    term slack = term_at(store, condition)->operands[0];
    return (term_range){
        wide_max(range.least, term_range_of(store, term_subtract(store, side, slack)).least),
        wide_min(range.most, term_range_of(store, term_add(store, side, slack)).most)};
}

static term side_of(const term_store *store, term side, term condition, int which)
{
    const term_node *node = term_at(store, side);
    return node->kind == TERM_CHOICE && node->operands[0] == condition ? node->operands[which]
                                                                       : side;
}

term term_choice(term_store *store, term condition, term then, term otherwise)
{
    if (condition == TERM_TRUE || condition == TERM_FALSE || then == otherwise)
        return condition == TERM_TRUE ? then : otherwise;
    if (!is_positive(store, condition))
        return term_choice(store, term_not(store, condition), otherwise, then);
    term first = as_condition(store, then), second = as_condition(store, otherwise);
    if (first && second)
        return term_flag(store, term_or(store, term_and(store, condition, first),
                                        term_and(store, term_not(store, condition), second)));
    then = side_of(store, then, condition, 1);
    otherwise = side_of(store, otherwise, condition, 2);
    term common = common_part(store, then, otherwise);
    then = term_subtract(store, then, common);
    otherwise = term_subtract(store, otherwise, common);
    wide a, b;
    if (term_is_number(store, then, &a) && term_is_number(store, otherwise, &b))
        return term_add(store, term_shift(store, common, b),
                        term_scale(store, term_flag(store, condition), a - b));
    /* A common factor goes in front, where alignment and strides can be seen. */
    wide factor = wide_gcd(wide_gcd(term_content(store, then), term_content(store, otherwise)),
                           wide_gcd(term_as_polynomial(store, then).constant,
                                    term_as_polynomial(store, otherwise).constant));
    if (factor > 1)
        return term_add(
            store, common,
            term_scale(store,
                       term_choice(store, condition, quotient_by_number(store, then, factor),
                                   quotient_by_number(store, otherwise, factor)),
                       factor));
    term_range left = range_given(store, then, condition);
    term_range right = range_given(store, otherwise, term_not(store, condition));
    term_range bounds = {wide_min(left.least, right.least), wide_max(left.most, right.most)};
    return term_add(
        store, common,
        term_make(store, TERM_CHOICE, (term[]){condition, then, otherwise}, 3, &bounds));
}

term term_least(term_store *store, term a, term b)
{
    return term_choice(store, term_less(store, b, a), b, a);
}

term term_greatest(term_store *store, term a, term b)
{
    return term_choice(store, term_less(store, a, b), b, a);
}
