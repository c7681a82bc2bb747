#include "worker/search/prove/estimates.h"

enum {
    MOST_DEPTH = 12,
    MOST_STEPS = 400,
    MOST_MONOMIALS = 48,
    SMALL_RANGE = 1 << 16,
    MOST_FIXED_TRIPS = 256, /* a greater end is likely to come from the limits of a launch */
    FIXED_ROLES = ROLE_BIT(ROLE_LOCAL_SIZE) | ROLE_BIT(ROLE_GROUP_COUNT) | ROLE_BIT(ROLE_ARGUMENT) |
                  ROLE_BIT(ROLE_LENGTH) | ROLE_BIT(ROLE_CONTENT),
};

bool estimate_is_fixed(const term_store *terms, term made)
{
    return !(term_at(terms, made)->roles & ~(uint32_t)FIXED_ROLES);
}

/* What a condition comes to if every atom is positive; or NO_TERM. */
static term if_positive(term_store *terms, term condition)
{
    const term_node *node = term_at(terms, condition);
    if (node->kind != TERM_AT_LEAST_ZERO)
        return NO_TERM;
    term_polynomial parts = term_as_polynomial(terms, node->operands[0]);
    /* An id may be 0, but a size is at least 1. */
    wide at_least = parts.constant;
    for (uint32_t i = 0; parts.count > 1 && i < parts.count; i++)
        at_least += estimate_is_fixed(terms, parts.monomials[i]) ? parts.coefficients[i] : 0;
    for (uint32_t i = 0; i < parts.count; i++)
        if ((parts.coefficients[i] > 0) != (at_least >= 0))
            return NO_TERM;
    return at_least >= 0 ? TERM_TRUE : TERM_FALSE;
}

static bool is_negated_size(term_store *terms, term made)
{
    term_polynomial parts = term_as_polynomial(terms, made);
    return parts.count == 1 && parts.coefficients[0] == -1 && parts.constant == 0 &&
           estimate_is_fixed(terms, made);
}

/* A contract's division rounds towards 0, so `-n / d` is put as minus `n / d` rounded up. */
static term rounded_up(term_store *terms, term negated, term divisor)
{
    term raised = term_subtract(terms, term_shift(terms, divisor, -1), negated);
    return term_scale(terms, term_quotient(terms, raised, divisor), -1);
}

static term plain(term_store *terms, term made, term_map *memo)
{
    const term_node *node = term_at(terms, made);
    term known = node->count == 0 ? made : term_map_get(memo, made);
    term *operands = known ? NULL : ARENA_NEW(terms->mem, term, node->count);
    if (!operands) {
        terms->failed |= !known;
        return known ? known : made;
    }
    bool changes = false;
    for (uint32_t i = 0; i < node->count; i++) {
        operands[i] = plain(terms, node->operands[i], memo);
        changes |= operands[i] != node->operands[i];
    }
    term sign = node->kind == TERM_CHOICE ? if_positive(terms, operands[0]) : NO_TERM;
    if (sign)
        known = operands[sign == TERM_TRUE ? 1 : 2];
    else if (node->kind == TERM_WRAP && (node->detail & WRAP_WIDTH) >= 16)
        known = operands[0];
    else if (node->kind == TERM_QUOTIENT && is_negated_size(terms, operands[0]) &&
             term_is_number(terms, operands[1], NULL))
        known = rounded_up(terms, operands[0], operands[1]);
    else
        known = changes ? term_rebuild(terms, made, operands) : made;
    term_map_set(terms, memo, made, known);
    return known;
}

term estimate_plain(term_store *terms, term made)
{
    return plain(terms, made, &(term_map){0});
}

term estimate_greater(term_store *terms, term a, term b)
{
    wide difference;
    if (!a || !b || !term_is_number(terms, term_subtract(terms, a, b), &difference))
        return NO_TERM;
    return difference >= 0 ? a : b;
}

term estimate_divide(term_store *terms, term monomial, term divisor)
{
    if (divisor == TERM_ONE || monomial == TERM_ONE)
        return divisor == TERM_ONE ? monomial : NO_TERM;
    term_span all = term_factors(terms, monomial), taken = term_factors(terms, divisor);
    term rest = TERM_ONE;
    uint32_t next = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (next < taken.count && all.items[i] == taken.items[next])
            next++;
        else
            rest = term_multiply(terms, rest, all.items[i]);
    return next == taken.count ? rest : NO_TERM;
}

term estimate_factors(term_store *terms, term monomial, bool are_fixed)
{
    term_span factors = term_factors(terms, monomial);
    term product = TERM_ONE;
    for (uint32_t i = 0; i < factors.count; i++)
        if (estimate_is_fixed(terms, factors.items[i]) == are_fixed)
            product = term_multiply(terms, product, factors.items[i]);
    return product;
}

term estimate_fixed_part(term_store *terms, term made)
{
    term_polynomial parts = term_as_polynomial(terms, made);
    term sum = term_number(terms, parts.constant);
    for (uint32_t i = 0; i < parts.count; i++)
        if (estimate_is_fixed(terms, parts.monomials[i]))
            sum =
                term_add(terms, sum, term_scale(terms, parts.monomials[i], parts.coefficients[i]));
    return sum;
}

void estimate_collect(term_store *terms, term made, term_kind kind, term_map *seen,
                      term_list *found)
{
    const term_node *node = term_at(terms, made);
    if (node->count == 0 || term_map_get(seen, made) || terms->failed)
        return;
    term_map_set(terms, seen, made, made);
    for (uint32_t i = 0; i < node->count; i++)
        estimate_collect(terms, node->operands[i], kind, seen, found);
    if (node->kind == kind)
        terms->failed |= !LIST_ADD(terms->mem, *found, made);
}

term estimate_group_size(summary *kernel)
{
    return term_multiply(
        kernel->terms, kernel->local_size[0],
        term_multiply(kernel->terms, kernel->local_size[1], kernel->local_size[2]));
}

typedef struct {
    estimate_context within;
    term_store *terms;
    int depth, steps;
} estimator;

static term most(estimator *self, term made);

static term least(estimator *self, term made)
{
    term opposite = most(self, term_scale(self->terms, made, -1));
    return opposite ? term_scale(self->terms, opposite, -1) : NO_TERM;
}

static wide coefficient_in(term_polynomial parts, term monomial)
{
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.monomials[i] == monomial)
            return parts.coefficients[i];
    return 0;
}

/* The positive and fixed multiple of `varying` that is a part of the sum; or NO_TERM. */
static term multiple_in(term_store *terms, term sum, term varying)
{
    term_polynomial whole = term_as_polynomial(terms, sum),
                    part = term_as_polynomial(terms, varying);
    for (uint32_t i = 0; i < whole.count; i++) {
        term factor = estimate_divide(terms, whole.monomials[i], part.monomials[0]);
        wide times = whole.coefficients[i] / part.coefficients[0];
        bool fits = factor && estimate_is_fixed(terms, factor) && times > 0;
        for (uint32_t k = 0; fits && k < part.count; k++)
            fits = coefficient_in(whole, term_multiply(terms, factor, part.monomials[k])) ==
                   times * part.coefficients[k];
        if (fits)
            return term_scale(terms, factor, times);
    }
    return NO_TERM;
}

/* A conjunct of the guard, read as `varying <= limit`. */
typedef struct {
    term varying, limit;
} ceiling;

static ceiling ceiling_of(term_store *terms, term at_least_zero, bool rounds)
{
    term limit = estimate_fixed_part(terms, at_least_zero);
    term varying = term_subtract(terms, limit, at_least_zero);
    wide content = term_content(terms, varying);
    if (content <= 1 || !rounds)
        return (ceiling){varying, limit};
    term divisor = term_number(terms, content);
    return (ceiling){term_quotient(terms, varying, divisor), term_quotient(terms, limit, divisor)};
}

/* Replaces the largest part of the sum that the guard limits. NO_TERM if it limits none. */
static term apply_guard(estimator *self, term sum)
{
    term_store *terms = self->terms;
    term_span conjuncts = term_conjuncts(terms, self->within.guard);
    term best = NO_TERM;
    int best_score = 0;
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(terms, conjuncts.items[i]);
        if (node->kind != TERM_AT_LEAST_ZERO || estimate_is_fixed(terms, node->self))
            continue;
        ceiling each = ceiling_of(terms, node->operands[0], !self->within.avoids_rounding);
        if (self->within.avoids_rounding && !multiple_in(terms, sum, each.varying))
            each = ceiling_of(terms, node->operands[0], true);
        term times = multiple_in(terms, sum, each.varying);
        term_polynomial varying = term_as_polynomial(terms, each.varying);
        uint32_t limit_size = term_as_polynomial(terms, each.limit).count;
        /* An id's own lower bound of 0 is simpler than one from the arguments. */
        if (!times || (varying.coefficients[0] < 0 && limit_size > 0))
            continue;
        int score = MOST_MONOMIALS * (int)varying.count - (int)limit_size;
        if (score <= best_score)
            continue;
        best_score = score;
        best =
            term_add(terms, sum,
                     term_multiply(terms, times, term_subtract(terms, each.limit, each.varying)));
    }
    return best;
}

static term end_of_range(const estimator *self, term atom, bool is_most)
{
    term_range range = term_at(self->terms, atom)->range;
    wide end = is_most ? range.most : range.least;
    return end >= -SMALL_RANGE && end < SMALL_RANGE ? term_number(self->terms, end) : NO_TERM;
}

/* The end of a loop that an id or an outer counter limits, as in a triangle; or NO_TERM. */
static term end_of_counter(estimator *self, term counter)
{
    term_store *terms = self->terms;
    term_span conjuncts = term_conjuncts(terms, self->within.guard);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(terms, conjuncts.items[i]);
        if (node->kind != TERM_AT_LEAST_ZERO ||
            coefficient_in(term_as_polynomial(terms, node->operands[0]), counter) != -1)
            continue;
        term limit = term_add(terms, node->operands[0], counter);
        term end = term_contains(terms, limit, counter) ? NO_TERM : most(self, limit);
        if (end)
            return end;
    }
    return NO_TERM;
}

static term end_of_symbol(estimator *self, term atom, bool is_most)
{
    term_store *terms = self->terms;
    summary *kernel = self->within.kernel;
    const term_symbol *symbol = term_symbol_of(terms, atom);
    if (symbol->role == ROLE_CONTENT && self->within.keeps_elements && !symbol->table)
        return atom;
    if (is_most && symbol->role == ROLE_LOCAL_ID)
        return term_shift(terms, kernel->local_size[symbol->subject], -1);
    if (is_most && symbol->role == ROLE_GROUP_ID)
        return term_shift(terms, kernel->group_count[symbol->subject], -1);
    if (is_most && symbol->role == ROLE_SUB_GROUP_ID)
        return term_quotient(terms, term_shift(terms, estimate_group_size(kernel), -1),
                             term_number(terms, kernel->request.sub_group));
    bool is_long_loop = symbol->role == ROLE_COUNTER && symbol->range.most > MOST_FIXED_TRIPS;
    term end = is_most && is_long_loop ? end_of_counter(self, atom) : NO_TERM;
    return end ? end : end_of_range(self, atom, is_most);
}

static term end_of_choice(estimator *self, const term_node *node, bool is_most)
{
    term_store *terms = self->terms;
    term guard = self->within.guard, ends[2];
    for (int i = 0; i < 2; i++) {
        self->within.guard =
            term_and(terms, guard, i ? term_not(terms, node->operands[0]) : node->operands[0]);
        ends[i] = most(self, term_scale(terms, node->operands[1 + i], is_most ? 1 : -1));
    }
    self->within.guard = guard;
    term end = estimate_greater(terms, ends[0], ends[1]);
    if (!end && ends[0] && ends[1])
        end = ends[term_is_number(terms, ends[0], NULL) == is_most];
    return end ? term_scale(terms, end, is_most ? 1 : -1) : NO_TERM;
}

static term end_of_atom(estimator *self, term atom, bool is_most)
{
    term_store *terms = self->terms;
    const term_node *node = term_at(terms, atom);
    bool has_fixed_divisor = node->count == 2 && estimate_is_fixed(terms, node->operands[1]);
    term end = NO_TERM;
    if (node->kind == TERM_APPLY)
        return end_of_symbol(self, atom, is_most);
    if (node->kind == TERM_CHOICE) {
        end = end_of_choice(self, node, is_most);
    } else if (node->kind == TERM_REMAINDER && has_fixed_divisor) {
        end = is_most ? term_shift(terms, node->operands[1], -1) : TERM_ZERO;
    } else if (node->kind == TERM_QUOTIENT && has_fixed_divisor) {
        end = (is_most ? most : least)(self, node->operands[0]);
        end = end ? term_quotient(terms, end, node->operands[1]) : NO_TERM;
    }
    return end ? end : end_of_range(self, atom, is_most);
}

static term most_by_monomials(estimator *self, term_polynomial parts)
{
    term_store *terms = self->terms;
    term sum = term_number(terms, parts.constant);
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        term product = term_number(terms, parts.coefficients[i]);
        for (uint32_t k = 0; k < factors.count; k++) {
            term factor = factors.items[k];
            if (!estimate_is_fixed(terms, factor))
                factor = end_of_atom(self, factor, parts.coefficients[i] > 0);
            if (!factor)
                return NO_TERM;
            product = term_multiply(terms, product, factor);
        }
        sum = term_add(terms, sum, product);
    }
    return sum;
}

static term most(estimator *self, term made)
{
    term_polynomial parts = term_as_polynomial(self->terms, made);
    if (estimate_is_fixed(self->terms, made))
        return made;
    if (self->depth == MOST_DEPTH || ++self->steps > MOST_STEPS || parts.count > MOST_MONOMIALS)
        return NO_TERM;
    self->depth++;
    term limited = apply_guard(self, made);
    term end = limited ? most(self, limited) : most_by_monomials(self, parts);
    self->depth--;
    return end;
}

/* For `x < min(a, b)` and its like, the two plain bounds; else TERM_TRUE. */
static term bounds_of_choice(term_store *terms, term sum)
{
    term_polynomial parts = term_as_polynomial(terms, sum);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(terms, parts.monomials[i]);
        if (node->kind != TERM_CHOICE || estimate_is_fixed(terms, node->self))
            continue;
        term lesser = node->operands[parts.coefficients[i] > 0 ? 1 : 2];
        term greater = node->operands[parts.coefficients[i] > 0 ? 2 : 1];
        if (node->operands[0] == term_less(terms, lesser, greater) ||
            node->operands[0] == term_at_most(terms, lesser, greater))
            return term_and(
                terms, term_at_least_zero(terms, term_substitute(terms, sum, node->self, lesser)),
                term_at_least_zero(terms, term_substitute(terms, sum, node->self, greater)));
    }
    return TERM_TRUE;
}

static estimator estimator_for(estimate_context within)
{
    term_store *terms = within.kernel->terms;
    term_span conjuncts = term_conjuncts(terms, within.guard);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(terms, conjuncts.items[i]);
        if (node->kind == TERM_AT_LEAST_ZERO)
            within.guard =
                term_and(terms, within.guard, bounds_of_choice(terms, node->operands[0]));
    }
    return (estimator){within, terms};
}

term estimate_most(estimate_context within, term made)
{
    estimator self = estimator_for(within);
    return most(&self, made);
}

term estimate_least(estimate_context within, term made)
{
    estimator self = estimator_for(within);
    return least(&self, made);
}
