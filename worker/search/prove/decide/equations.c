/* Solves a conjunction's equations for variables, and splits them into their digits. */
#include "worker/search/prove/decide/query.h"

/* A window with more values is two bounds, and no longer like an equation. */
enum { WIDEST = 1 << 16 };

/* A polynomial with no constant, and the values that the conjuncts at `places` leave to it. */
typedef struct {
    term polynomial;
    term_range range;
    uint32_t places[2];
} window;

typedef LIST(window) window_list;

static term without_constant(term_store *store, term polynomial, wide *constant)
{
    *constant = term_as_polynomial(store, polynomial).constant;
    return term_shift(store, polynomial, -*constant);
}

static window_list find_windows(query *self, term_span conjuncts)
{
    term_store *store = self->store;
    window_list found = {0};
    term_map lower_bounds = {0};
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        if (!is_comparison(node))
            continue;
        wide constant, most;
        term polynomial = without_constant(store, node->operands[0], &constant);
        if (node->kind == TERM_IS_ZERO) {
            QUERY_ADD(self, found, (window){polynomial, {-constant, -constant}, {i, i}});
            continue;
        }
        term_map_set(store, &lower_bounds, polynomial, i + 1);
        term opposite = term_map_get(&lower_bounds, term_scale(store, polynomial, -1));
        if (!opposite)
            continue;
        without_constant(store, term_at(store, conjuncts.items[opposite - 1])->operands[0], &most);
        QUERY_ADD(self, found, (window){polynomial, {-constant, most}, {i, opposite - 1}});
    }
    return found;
}

static term replace_window(query *self, term_span conjuncts, window own, term replacement)
{
    term *kept = query_alloc(self, conjuncts.count, sizeof *kept);
    if (!kept)
        return TERM_TRUE;
    memcpy(kept, conjuncts.items, conjuncts.count * sizeof *kept);
    kept[own.places[0]] = kept[own.places[1]] = replacement;
    return term_all(self->store, kept, conjuncts.count);
}

static bool is_factor(const flat_term *formula, term variable)
{
    for (size_t i = 0; i < formula->nodes.count; i++) {
        const term_node *node = formula->nodes.items[i].node;
        for (uint32_t j = 0; node->kind == TERM_PRODUCT && j < node->count; j++)
            if (node->operands[j] == variable)
                return true;
    }
    return false;
}

/* What the variable equals, if its coefficient is 1 or -1; else NO_TERM. */
static term solved_for(term_store *store, term polynomial, term variable)
{
    term cofactor, rest;
    wide coefficient;
    term_split(store, polynomial, variable, &cofactor, &rest);
    if (!term_is_number(store, cofactor, &coefficient) || wide_magnitude(coefficient) != 1 ||
        term_contains(store, rest, variable))
        return NO_TERM;
    return term_scale(store, rest, -coefficient);
}

/* A value that cannot be negative keeps an exponent simple, so k' = k + 1 is solved for k'. */
static int merit(const term_store *store, term variable, term value)
{
    term_range own = term_range_of(store, variable), other = term_range_of(store, value);
    return 8 * (int)strides_rank(store, variable) + 4 * (other.least >= own.least) +
           2 * (other.most <= own.most) + (term_at(store, variable)->level == LEVEL_ITEM);
}

term equations_choose(query *self, const flat_term *formula, term polynomial, term avoided)
{
    term_store *store = self->store;
    term_polynomial parts = term_as_polynomial(store, polynomial);
    term best = NO_TERM;
    int best_merit = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        term variable = parts.monomials[i];
        if (!is_variable(term_at(store, variable)) || wide_magnitude(parts.coefficients[i]) != 1 ||
            term_contains(store, avoided, variable) ||
            (parts.count > 2 && strides_rank(store, variable) < RANK_INDEX &&
             is_factor(formula, variable)))
            continue;
        term value = solved_for(store, polynomial, variable);
        if (value && merit(store, variable, value) >= best_merit) {
            best = variable;
            best_merit = merit(store, variable, value);
        }
    }
    return best;
}

static bool is_used_once(const flat_term *formula, term part)
{
    unsigned uses = 0;
    for (size_t i = 0; i < formula->nodes.count && uses < 2; i++)
        for (uint32_t k = 0; k < formula->nodes.items[i].node->count; k++)
            uses += formula->nodes.items[i].node->operands[k] == part;
    return uses == 1;
}

/* A variable that is in no other sum, so that solving for it changes nothing else; or NO_TERM. */
static term slack_of(const flat_term *formula, term polynomial)
{
    term_polynomial parts = term_as_polynomial(formula->store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++) {
        term variable = parts.monomials[i];
        if (!is_variable(term_at(formula->store, variable)) ||
            wide_magnitude(parts.coefficients[i]) != 1)
            continue;
        if (is_used_once(formula, variable))
            return variable;
    }
    return NO_TERM;
}

/* The variable of the polynomial that has this coefficient and no other use; or NO_TERM. */
static term idle_variable(const flat_term *formula, term_polynomial parts, wide coefficient)
{
    for (uint32_t i = 0; i < parts.count; i++)
        if (parts.coefficients[i] == coefficient &&
            is_variable(term_at(formula->store, parts.monomials[i])) &&
            is_used_once(formula, parts.monomials[i]))
            return parts.monomials[i];
    return NO_TERM;
}

/* For `polynomial = 0`, which says `x = c * high + low` of two variables that nothing else names,
 * and of which `low` takes the values below c: the range that this leaves to x. Else NO_TERM. */
static term without_idle_digits(query *self, const flat_term *formula, term polynomial)
{
    term_store *store = self->store;
    term_polynomial parts = term_as_polynomial(store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++) {
        term low = parts.monomials[i];
        term_range range = term_range_of(store, low);
        wide sign = parts.coefficients[i], radix = range.most + 1;
        if (wide_magnitude(sign) != 1 || range.least != 0 || radix < 2 || radix > WIDEST ||
            !is_variable(term_at(store, low)))
            continue;
        term high = idle_variable(formula, parts, sign * radix);
        if (!high || !is_used_once(formula, low))
            continue;
        term digits = term_add(store, term_scale(store, high, radix), low);
        term whole = term_subtract(store, digits, term_scale(store, polynomial, sign));
        term base = term_number(store, radix);
        QUERY_ADD(self, self->definitions, (definition){high, term_quotient(store, whole, base)});
        QUERY_ADD(self, self->definitions, (definition){low, term_remainder(store, whole, base)});
        return query_within(self, whole, term_range_of(store, digits));
    }
    return NO_TERM;
}

/* An item's lane and sub-group are often of no concern. Without them, the question is the same for
 * each size of sub-group. */
term equations_drop_idle_digits(query *self, term formula)
{
    term_store *store = self->store;
    if (!(term_at(store, formula)->roles & ROLE_BIT(ROLE_LANE)))
        return formula;
    flat_term flat = flat_make(self, store, formula);
    term_span conjuncts = term_conjuncts(store, formula);
    term_list kept = {0};
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        bool may_be_idle = node->kind == TERM_IS_ZERO && node->roles & ROLE_BIT(ROLE_LANE) &&
                           is_used_once(&flat, node->operands[0]) &&
                           (conjuncts.count == 1 || is_used_once(&flat, node->self));
        term rest = may_be_idle ? without_idle_digits(self, &flat, node->operands[0]) : NO_TERM;
        QUERY_ADD(self, kept, rest ? rest : node->self);
    }
    return term_all(store, kept.items, kept.count);
}

/* A long equation between indices is left to the solver, since solving it would mix its digits into
 * every guard. */
term equations_solve(query *self, term formula, bool only_short)
{
    term_store *store = self->store;
    window_list windows = find_windows(self, term_conjuncts(store, formula));
    flat_term flat = {store};
    for (size_t i = 0; i < windows.count; i++) {
        window each = windows.items[i];
        term_polynomial parts = term_as_polynomial(store, each.polynomial);
        if (each.range.least > each.range.most)
            return TERM_FALSE;
        term polynomial = term_shift(store, each.polynomial, -each.range.least);
        if (each.range.least == each.range.most && each.places[0] != each.places[1])
            return replace_window(self, term_conjuncts(store, formula), each,
                                  term_is_zero(store, polynomial));
        bool is_long = parts.count > 3 || strides_has_product(store, each.polynomial);
        bool is_uniform = strides_rank(store, each.polynomial) == RANK_UNIFORM;
        if (each.range.least < each.range.most || (parts.count > 2 && only_short))
            continue;
        if (parts.count > 2 && flat.nodes.count == 0)
            flat = flat_make(self, store, formula);
        term variable = parts.count > 2 && is_long && !is_uniform
                            ? slack_of(&flat, polynomial)
                            : equations_choose(self, &flat, polynomial, TERM_ZERO);
        term value = variable ? solved_for(store, polynomial, variable) : NO_TERM;
        if (value)
            return query_eliminate(self, formula, variable, value);
    }
    return formula;
}

/* If stride * digit + rest lies in the window, and the rest cannot make up for a whole stride, then
 * the digit is 0. This gives what the window says in that case, or else NO_TERM. */
static term digit_is_zero(facts *known, window own, term stride, term digit)
{
    term_store *store = known->owner->store;
    term rest = term_subtract(store, own.polynomial, term_multiply(store, stride, digit));
    if (digit == TERM_ZERO ||
        !facts_imply(known,
                     term_shift(store, term_add(store, stride, rest), -1 - own.range.most)) ||
        !facts_imply(known,
                     term_shift(store, term_subtract(store, stride, rest), own.range.least - 1)))
        return NO_TERM;
    return term_and(store, term_is_zero(store, digit), query_within(known->owner, rest, own.range));
}

static term split_at_number(facts *known, window own, wide stride)
{
    term_store *store = known->owner->store;
    term digit, rest;
    term_divide_out(store, own.polynomial, stride, &digit, &rest);
    if (digit == TERM_ZERO)
        return NO_TERM;
    term_range low = term_range_of(store, rest);
    wide value = wide_floor_divide(own.range.least + stride / 2, stride);
    if (low.least > -TERM_UNBOUNDED && low.most < TERM_UNBOUNDED) {
        wide least = wide_ceiling_divide(own.range.least - low.most, stride);
        wide most = wide_floor_divide(own.range.most - low.least, stride);
        if (least > most)
            return TERM_FALSE;
        value = least == most ? least : value;
    }
    return digit_is_zero(known, own, term_number(store, stride), term_shift(store, digit, -value));
}

static term split_at_stride(facts *known, window own, term stride)
{
    term_store *store = known->owner->store;
    term digit, rest, coarse;
    strides_divide(store, own.polynomial, stride, &digit, &rest);
    term split = digit_is_zero(known, own, stride, digit);
    wide content = term_content(store, digit);
    if (split || content <= 1)
        return split;
    term_divide_out(store, digit, content, &coarse, &rest);
    return digit_is_zero(known, own, term_scale(store, stride, content), coarse);
}

/* The number that gives 1 when it is multiplied by `a`, modulo a coprime `modulus`. */
static wide inverse(wide a, wide modulus)
{
    wide rests[] = {modulus, a % modulus}, factors[] = {0, 1};
    for (int i = 0; rests[!i] != 0; i = !i) {
        wide times = rests[i] / rests[!i];
        rests[i] -= times * rests[!i];
        factors[i] -= times * factors[!i];
    }
    return rests[0] != 0 ? factors[0] : factors[1];
}

/* The solutions of a * x + m * y = c, for coprime numbers a and m, lie on a line with one integer
 * parameter. This inverts a multiplicative hash, which branching on x and y would never do. */
static term parametrize(query *self, window own)
{
    term_store *store = self->store;
    term_polynomial parts = term_as_polynomial(store, own.polynomial);
    wide m = 0, c = own.range.least;
    for (uint32_t i = 0; i < parts.count; i++)
        m = wide_max(m, wide_magnitude(parts.coefficients[i]));
    if (own.range.least != own.range.most || m < 2 || m > (wide)1 << 64)
        return NO_TERM;
    term x, y, rest;
    term_divide_out(store, own.polynomial, m, &y, &rest);
    wide a = term_content(store, rest), start, product;
    if (a < 2 || wide_gcd(a, m) != 1)
        return NO_TERM;
    term_divide_out(store, rest, a, &x, &rest);
    if (__builtin_mul_overflow(inverse(a, m), c % m, &start) ||
        __builtin_mul_overflow(a, start %= m, &product) || wide_magnitude(product) >> 126)
        return NO_TERM;
    term steps = term_quotient(store, term_shift(store, x, -start), term_number(store, m));
    term t = query_variable(self, ROLE_UNKNOWN, LEVEL_ITEM, term_range_of(store, steps));
    return term_and(
        store, term_equal(store, x, term_shift(store, term_scale(store, t, m), start)),
        term_equal(store, y, term_shift(store, term_scale(store, t, -a), (c - product) / m)));
}

static term split_window(facts *known, window own)
{
    term_store *store = known->owner->store;
    term_polynomial parts = term_as_polynomial(store, own.polynomial);
    term strides[MOST_STRIDES], split = NO_TERM;
    size_t count = strides_of(store, own.polynomial, strides);
    for (size_t i = 0; i < count && !split; i++)
        split = split_at_stride(known, own, strides[i]);
    for (uint32_t i = 0; i < parts.count && !split; i++) {
        wide stride = wide_magnitude(parts.coefficients[i]);
        bool is_new = stride > 1 && stride > own.range.most - own.range.least;
        for (uint32_t j = 0; j < i; j++)
            is_new &= wide_magnitude(parts.coefficients[j]) != stride;
        split = is_new ? split_at_number(known, own, stride) : NO_TERM;
    }
    return split;
}

term equations_split_digits(query *self, term formula)
{
    term_span conjuncts = term_conjuncts(self->store, formula);
    window_list windows = find_windows(self, conjuncts);
    term *others = windows.count ? query_alloc(self, conjuncts.count, sizeof *others) : NULL;
    for (size_t i = 0; others && i < windows.count && query_spend(self, 1); i++) {
        window each = windows.items[i];
        if (each.range.most - each.range.least >= WIDEST)
            continue;
        /* The window itself would only lead the search for a bound astray. */
        memcpy(others, conjuncts.items, conjuncts.count * sizeof *others);
        others[each.places[0]] = others[each.places[1]] = TERM_TRUE;
        facts known = facts_of_list(self, (term_span){others, conjuncts.count});
        term split = split_window(&known, each);
        if (split)
            return replace_window(self, conjuncts, each, split);
    }
    return formula;
}

term equations_parametrize(query *self, term formula)
{
    term_span conjuncts = term_conjuncts(self->store, formula);
    window_list windows = find_windows(self, conjuncts);
    for (size_t i = 0; i < windows.count; i++) {
        term line = parametrize(self, windows.items[i]);
        if (line)
            return replace_window(self, conjuncts, windows.items[i], line);
    }
    return formula;
}

term_list equations_polynomials(query *self, term formula)
{
    window_list windows = find_windows(self, term_conjuncts(self->store, formula));
    term_list found = {0};
    for (size_t i = 0; i < windows.count; i++)
        if (windows.items[i].range.most - windows.items[i].range.least < WIDEST)
            QUERY_ADD(self, found, windows.items[i].polynomial);
    return found;
}

/* From stride * digit + rest >= 0 and rest < stride follows digit >= 0, and from rest < 0 even
 * digit >= 1. TERM_TRUE if that says nothing new. */
static term digit_bound(facts *known, term polynomial, term stride)
{
    term_store *store = known->owner->store;
    term digit, rest;
    if (term_range_of(store, stride).least < 0)
        return TERM_TRUE;
    strides_divide(store, polynomial, stride, &digit, &rest);
    term below = term_shift(store, term_scale(store, rest, -1), -1);
    if (facts_imply(known, below))
        digit = term_shift(store, digit, -1);
    else if (!facts_imply(known, term_add(store, stride, below)))
        return TERM_TRUE;
    return facts_imply(known, digit) ? TERM_TRUE : term_at_least_zero(store, digit);
}

term equations_bound_digits(query *self, term formula)
{
    term_store *store = self->store;
    facts known = facts_of(self, formula);
    term_list bounds = {0};
    for (size_t i = 0; i < known.slacks.count && query_spend(self, 0); i++) {
        term strides[MOST_STRIDES];
        size_t count = strides_of(store, known.slacks.items[i], strides);
        for (size_t j = 0; j < count; j++) {
            known.is_used[i] = true;
            term bound = digit_bound(&known, known.slacks.items[i], strides[j]);
            known.is_used[i] = false;
            QUERY_ADD(self, bounds, bound);
        }
    }
    return term_and(store, formula, term_all(store, bounds.items, bounds.count));
}
