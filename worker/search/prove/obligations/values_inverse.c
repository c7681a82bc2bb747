/* Reads a write's offset as a number in mixed radix, whose digits are the writer's ids and
 * counters, and finds the digits of a load's offset. All of it is guesswork that is checked later.
 */
#include "worker/search/prove/obligations/values_parts.h"

enum { MOST_DIGITS = 16, DEEPEST_INDEX = 4, USUAL_SIZE = 48 };

typedef struct {
    term atom, weight, value;
    double magnitude;
    bool is_negative; /* and then `weight` is negated */
} digit;

typedef struct {
    term_store *terms;
    writer_unknowns *unknowns;
    term_map pinned; /* the atoms that the guard fixes */
    bool divides, has_open_row;
} inversion;

static bool has_unknown(const inversion *self, term made)
{
    for (uint32_t i = 0; i < self->unknowns->count; i++)
        if (term_contains(self->terms, made, self->unknowns->atoms[i]))
            return true;
    return false;
}

/* A typical value, by which weights are put in order. */
static double magnitude_of(const term_store *terms, term weight)
{
    term_polynomial sum = term_as_polynomial(terms, weight);
    double total = (double)sum.constant;
    for (uint32_t i = 0; i < sum.count; i++) {
        double part = (double)sum.coefficients[i];
        for (uint32_t left = term_factors(terms, sum.monomials[i]).count; left > 0; left--)
            part *= USUAL_SIZE;
        total += part;
    }
    return total;
}

static term first_unknown_atom(const inversion *self, term made)
{
    term_polynomial sum = term_as_polynomial(self->terms, made);
    for (uint32_t i = 0; i < sum.count; i++) {
        term_span factors = term_factors(self->terms, sum.monomials[i]);
        for (uint32_t j = 0; j < factors.count; j++)
            if (has_unknown(self, factors.items[j]))
                return factors.items[j];
    }
    return NO_TERM;
}

/* Takes the digits out of `*index`, the heaviest first. 0 if it is not linear in them. */
static uint32_t take_digits(const inversion *self, term *index, digit *digits)
{
    uint32_t count = 0;
    for (term atom; (atom = first_unknown_atom(self, *index));) {
        digit next = {.atom = atom};
        term_split(self->terms, *index, atom, &next.weight, index);
        if (count == MOST_DIGITS || has_unknown(self, next.weight))
            return 0;
        next.magnitude = magnitude_of(self->terms, next.weight);
        if ((next.is_negative = next.magnitude < 0)) {
            next.weight = term_scale(self->terms, next.weight, -1);
            next.magnitude = -next.magnitude;
        }
        uint32_t at = count++;
        for (; at > 0 && digits[at - 1].magnitude < next.magnitude; at--)
            digits[at] = digits[at - 1];
        digits[at] = next;
    }
    return count;
}

/* NO_TERM unless each factor of the divisor is one of the monomial's. */
static term monomial_over(term_store *terms, term monomial, term_span divisor)
{
    term_span factors = term_factors(terms, monomial);
    term rest = TERM_ONE;
    uint32_t used = 0;
    for (uint32_t i = 0; i < factors.count; i++) {
        if (used < divisor.count && factors.items[i] == divisor.items[used])
            used++;
        else
            rest = term_multiply(terms, rest, factors.items[i]);
    }
    return used == divisor.count ? rest : NO_TERM;
}

/* The multiple of `weight` that can be seen in the form of `index`. */
static term visible_quotient(term_store *terms, term index, term weight)
{
    term_polynomial sum = term_as_polynomial(terms, index), by = term_as_polynomial(terms, weight);
    term_span leading = {0};
    wide coefficient = by.constant;
    for (uint32_t i = 0; i < by.count; i++) {
        term_span factors = term_factors(terms, by.monomials[i]);
        if (factors.count > leading.count) {
            leading = factors;
            coefficient = by.coefficients[i];
        }
    }
    if (coefficient <= 0)
        return TERM_ZERO;
    /* To the nearest, since a neighbour's index may lie on either side. */
    wide nearest = by.count ? 0 : wide_floor_divide(sum.constant + coefficient / 2, coefficient);
    term quotient = term_number(terms, nearest);
    for (uint32_t i = 0; i < sum.count; i++) {
        term rest = monomial_over(terms, sum.monomials[i], leading);
        if (rest && sum.coefficients[i] % coefficient == 0)
            quotient = term_add(terms, quotient,
                                term_scale(terms, rest, sum.coefficients[i] / coefficient));
    }
    return quotient;
}

/* What is left stays a polynomial in the quotients, so that the write's offset cancels the load's
 * once the digits are put in. */
static void find_digits(inversion *self, term rest, digit *digits, uint32_t count)
{
    term_store *terms = self->terms;
    for (uint32_t i = 0; i < count; i++) {
        term weight = digits[i].weight, value = visible_quotient(terms, rest, weight);
        bool is_open = !term_is_number(terms, weight, NULL);
        self->has_open_row |= is_open;
        if (self->divides || (i + 1 == count && !is_open)) {
            term left = term_subtract(terms, rest, term_multiply(terms, value, weight));
            value = term_add(terms, value, term_quotient(terms, left, weight));
        }
        rest = term_subtract(terms, rest, term_multiply(terms, value, weight));
        digits[i].value = digits[i].is_negative ? term_scale(terms, value, -1) : value;
    }
}

static term value_of(const inversion *self, term atom, const digit *digits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (digits[i].atom == atom)
            return digits[i].value;
    term pinned = term_map_get(&self->pinned, atom);
    return pinned ? pinned : TERM_ZERO;
}

static void assign(inversion *self, term atom, term value)
{
    writer_unknowns *unknowns = self->unknowns;
    for (uint32_t i = 0; i < unknowns->count; i++)
        if (unknowns->atoms[i] == atom && !unknowns->values[i])
            unknowns->values[i] = value;
}

/* Aims at `index <= target <= index + slack`. */
static void solve(inversion *self, term index, term target, term slack, int depth)
{
    term_store *terms = self->terms;
    digit digits[MOST_DIGITS];
    uint32_t count = depth < DEEPEST_INDEX ? take_digits(self, &index, digits) : 0;
    if (count == 0)
        return;
    term rest = term_subtract(terms, target, index);
    if (digits[count - 1].is_negative) {
        rest = term_subtract(terms, slack, rest);
        for (uint32_t i = 0; i < count; i++)
            digits[i].is_negative ^= true;
    }
    find_digits(self, rest, digits, count);
    for (uint32_t i = 0; i < count; i++) {
        const term_node *atom = term_at(terms, digits[i].atom);
        if (atom->kind == TERM_QUOTIENT || atom->kind == TERM_REMAINDER) {
            term whole = atom->operands[0], by = atom->operands[1];
            term row = value_of(self, term_quotient(terms, whole, by), digits, count);
            term column = value_of(self, term_remainder(terms, whole, by), digits, count);
            solve(self, whole, term_add(terms, term_multiply(terms, row, by), column), TERM_ZERO,
                  depth + 1);
        } else if (atom->kind == TERM_WRAP) {
            solve(self, atom->operands[0], digits[i].value, TERM_ZERO, depth + 1);
        } else {
            assign(self, digits[i].atom, digits[i].value);
        }
    }
}

/* Takes in an equation of the guard that fixes one atom, such as `id == 0` or `id % 32 == 31`. */
static void pin(inversion *self, term zero, term *offset)
{
    digit digits[MOST_DIGITS];
    if (take_digits(self, &zero, digits) != 1 || digits[0].weight != TERM_ONE)
        return;
    term atom = digits[0].atom;
    term value = digits[0].is_negative ? zero : term_scale(self->terms, zero, -1);
    term_map_set(self->terms, &self->pinned, atom, value);
    assign(self, atom, value);
    *offset = term_substitute(self->terms, *offset, atom, value);
}

/* Takes in an equation that fixes one atom once the others are known, such as that of the last lane
 * of a sub-group whose size depends on its id. */
static void pin_by_others(inversion *self, term zero)
{
    term_store *terms = self->terms;
    writer_unknowns *unknowns = self->unknowns;
    term_map known = {0};
    for (uint32_t i = 0; i < unknowns->count; i++)
        if (unknowns->values[i])
            term_map_set(terms, &known, unknowns->atoms[i], unknowns->values[i]);
    for (uint32_t i = 0; i < unknowns->count; i++) {
        term weight, rest;
        wide sign;
        term_split(terms, zero, unknowns->atoms[i], &weight, &rest);
        if (!unknowns->values[i] && term_is_number(terms, weight, &sign) &&
            (sign == 1 || sign == -1) && !term_contains(terms, rest, unknowns->atoms[i])) {
            unknowns->values[i] =
                term_scale(terms, term_replace(terms, rest, &known, UINT32_MAX), -sign);
            return;
        }
    }
}

bool values_invert(term_store *terms, const sure_write *write, const load_piece *piece,
                   bool divides, writer_unknowns *unknowns)
{
    inversion self = {.terms = terms, .unknowns = unknowns, .divides = divides};
    term offset = write->offset;
    term_span guard = term_conjuncts(terms, write->guard);
    for (uint32_t i = 0; i < guard.count; i++) {
        const term_node *test = term_at(terms, guard.items[i]);
        if (test->kind == TERM_IS_ZERO ||
            (test->kind == TERM_AT_LEAST_ZERO && term_range_of(terms, test->operands[0]).most == 0))
            pin(&self, test->operands[0], &offset);
    }
    solve(&self, offset, piece->offset, term_shift(terms, write->size, -piece->size), 0);
    for (uint32_t i = 0; i < guard.count; i++)
        if (term_at(terms, guard.items[i])->kind == TERM_IS_ZERO)
            pin_by_others(&self, term_at(terms, guard.items[i])->operands[0]);
    return self.has_open_row;
}
