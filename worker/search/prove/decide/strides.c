/* Reads a polynomial as a number in a mixed radix. Any such reading is true, so the guesses here
 * only decide what is tried. */
#include "worker/search/prove/decide/query.h"

atom_rank strides_rank(const term_store *store, term atom)
{
    const term_node *node = term_at(store, atom);
    unsigned indices = ROLE_BIT(ROLE_COUNTER) | ROLE_BIT(ROLE_GROUP_ID);
    if (node->level == LEVEL_LAUNCH && !(node->roles & indices))
        return RANK_UNIFORM;
    if (node->kind == TERM_POWER)
        return RANK_POWER;
    return node->level > LEVEL_GROUP || (is_variable(node) && node->roles & indices) ? RANK_INDEX
                                                                                     : RANK_SHARED;
}

term strides_index(const term_store *store, term monomial)
{
    term_span factors = term_factors(store, monomial);
    term index = factors.items[0];
    for (uint32_t i = 1; i < factors.count; i++)
        if (strides_rank(store, factors.items[i]) >= strides_rank(store, index))
            index = factors.items[i];
    return index;
}

term strides_cofactor(term_store *store, term whole, term part)
{
    if (whole == part || term_at(store, whole)->kind != TERM_PRODUCT)
        return whole == part ? TERM_ONE : NO_TERM;
    term_span all = term_factors(store, whole), taken = term_factors(store, part);
    term others[FEW_TERMS] = {0};
    uint32_t count = 0, matched = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        if (matched < taken.count && all.items[i] == taken.items[matched])
            matched++;
        else
            others[count++] = all.items[i];
    }
    if (matched < taken.count)
        return NO_TERM;
    return count == 1 ? others[0] : term_make(store, TERM_PRODUCT, others, count, NULL);
}

bool strides_has_product(const term_store *store, term polynomial)
{
    term_polynomial parts = term_as_polynomial(store, polynomial);
    for (uint32_t i = 0; i < parts.count; i++)
        if (term_at(store, parts.monomials[i])->kind == TERM_PRODUCT)
            return true;
    return false;
}

/* The place of the monomial with the most factors. */
static uint32_t leading_place(const term_store *store, term_polynomial parts)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < parts.count; i++)
        if (term_factors(store, parts.monomials[i]).count >
            term_factors(store, parts.monomials[best]).count)
            best = i;
    return best;
}

static void offer(term found[MOST_STRIDES], size_t *count, term stride)
{
    for (size_t i = 0; i < *count; i++)
        if (found[i] == stride)
            return;
    if (*count < MOST_STRIDES)
        found[(*count)++] = stride;
}

/* All that multiplies `index`, such as w - 1, with no common factor. */
static term coefficient_of(term_store *store, term polynomial, term index)
{
    term cofactor, rest;
    term_split(store, polynomial, index, &cofactor, &rest);
    term_polynomial parts = term_as_polynomial(store, cofactor);
    if (parts.count == 0)
        return index;
    wide sign = parts.coefficients[leading_place(store, parts)] < 0 ? -1 : 1;
    term_divide_out(store, term_scale(store, cofactor, sign),
                    wide_gcd(term_content(store, cofactor), parts.constant), &cofactor, &rest);
    return cofactor;
}

/* The uniform factors that all products have, as w * h in w * h * (d * z + y) + x. */
static term common_stride(term_store *store, term_polynomial parts)
{
    term common = NO_TERM;
    for (uint32_t i = 0; i < parts.count && common != TERM_ONE; i++) {
        term rest = parts.monomials[i];
        if (term_at(store, rest)->kind != TERM_PRODUCT)
            continue;
        term_span factors = term_factors(store, common ? common : rest);
        common = TERM_ONE;
        for (uint32_t j = 0; j < factors.count; j++) {
            term others = strides_cofactor(store, rest, factors.items[j]);
            if (!others || strides_rank(store, factors.items[j]) != RANK_UNIFORM)
                continue;
            common = term_multiply(store, common, factors.items[j]);
            rest = others;
        }
    }
    return common;
}

size_t strides_of(term_store *store, term polynomial, term found[MOST_STRIDES])
{
    term_polynomial parts = term_as_polynomial(store, polynomial);
    size_t count = 0;
    term common = common_stride(store, parts);
    if (common && term_at(store, common)->kind == TERM_PRODUCT)
        offer(found, &count, common);
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(store, parts.monomials[i]);
        term index = strides_index(store, parts.monomials[i]);
        for (uint32_t j = 0; factors.count > 1 && j < factors.count; j++) {
            if (factors.items[j] == index)
                continue;
            offer(found, &count, factors.items[j]);
            if (strides_rank(store, factors.items[j]) == strides_rank(store, index))
                offer(found, &count, index);
        }
    }
    for (uint32_t i = 0; i < parts.count && count < MOST_STRIDES; i++) {
        if (term_at(store, parts.monomials[i])->kind != TERM_PRODUCT)
            continue;
        term index = strides_index(store, parts.monomials[i]);
        offer(found, &count, strides_cofactor(store, parts.monomials[i], index));
        offer(found, &count, coefficient_of(store, polynomial, index));
    }
    return count;
}

void strides_divide(term_store *store, term polynomial, term stride, term *digit, term *rest)
{
    term_polynomial parts = term_as_polynomial(store, polynomial);
    term_polynomial divisor = term_as_polynomial(store, stride);
    uint32_t lead = leading_place(store, divisor);
    sum_builder sum = sum_begin(store);
    for (uint32_t i = 0; divisor.count > 0 && i < parts.count; i++) {
        term cofactor = strides_cofactor(store, parts.monomials[i], divisor.monomials[lead]);
        if (cofactor && parts.coefficients[i] % divisor.coefficients[lead] == 0)
            sum_add(&sum, cofactor, parts.coefficients[i] / divisor.coefficients[lead]);
    }
    *digit = sum_end(&sum);
    *rest = term_subtract(store, polynomial, term_multiply(store, stride, *digit));
}
