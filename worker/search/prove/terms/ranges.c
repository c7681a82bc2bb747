/* Interval arithmetic. A lower bound is never +TERM_UNBOUNDED, nor an upper one its negation. */
#include "worker/search/prove/terms/parts.h"

enum { GREATEST_EXPONENT = 100 };

static wide saturate(wide value)
{
    return wide_max(-TERM_UNBOUNDED, wide_min(value, TERM_UNBOUNDED));
}

static term_range settle(wide least, wide most)
{
    return (term_range){wide_min(saturate(least), TERM_UNBOUNDED - 1),
                        wide_max(saturate(most), 1 - TERM_UNBOUNDED)};
}

static term_range hull(term_range a, term_range b)
{
    return (term_range){wide_min(a.least, b.least), wide_max(a.most, b.most)};
}

static term_range multiply(term_range a, term_range b)
{
    wide corners[] = {wide_times(a.least, b.least), wide_times(a.least, b.most),
                      wide_times(a.most, b.least), wide_times(a.most, b.most)};
    return settle(wide_min(wide_min(corners[0], corners[1]), wide_min(corners[2], corners[3])),
                  wide_max(wide_max(corners[0], corners[1]), wide_max(corners[2], corners[3])));
}

static term_range add(term_range a, term_range b)
{
    bool has_least = a.least > -TERM_UNBOUNDED && b.least > -TERM_UNBOUNDED;
    bool has_most = a.most < TERM_UNBOUNDED && b.most < TERM_UNBOUNDED;
    return settle(has_least ? a.least + b.least : -TERM_UNBOUNDED,
                  has_most ? a.most + b.most : TERM_UNBOUNDED);
}

static wide floor_quotient(wide a, wide positive)
{
    return a == TERM_UNBOUNDED || a == -TERM_UNBOUNDED ? a : wide_floor_divide(a, positive);
}

static term_range of_quotient(term_range a, term_range b)
{
    if (b.least < 0)
        return (term_range){-term_range_magnitude(a), term_range_magnitude(a)};
    wide lowest = wide_max(b.least, 1), highest = wide_max(b.most, 1);
    term_range range = {floor_quotient(a.least, a.least < 0 ? lowest : highest),
                        floor_quotient(a.most, a.most < 0 ? highest : lowest)};
    return b.least == 0 ? hull(range, (term_range){0, 0}) : range;
}

static term_range of_remainder(term_range a, term_range b)
{
    wide most = term_range_magnitude(b) == TERM_UNBOUNDED
                    ? TERM_UNBOUNDED
                    : wide_max(term_range_magnitude(b) - 1, 0);
    term_range range = {0, a.least >= 0 ? wide_min(most, a.most) : most};
    return b.least <= 0 && b.most >= 0 ? hull(range, a) : range;
}

static term_range of_wrap(term_range a, unsigned detail)
{
    term_range whole = term_range_of_width(detail);
    if (!(detail & WRAP_NEAR))
        return whole;
    return hull(whole,
                (term_range){add(a, (term_range){whole.most + 1, whole.most + 1}).least, a.most});
}

static term_range of_power(term_range exponent)
{
    return (term_range){(wide)1 << (int)wide_max(0, wide_min(exponent.least, GREATEST_EXPONENT)),
                        exponent.most > GREATEST_EXPONENT
                            ? TERM_UNBOUNDED
                            : (wide)1 << (int)wide_max(0, exponent.most)};
}

static term_range of_bits_and(term_range a, term_range b)
{
    if (a.least >= 0 || b.least >= 0)
        return (term_range){0, wide_min(a.least >= 0 ? a.most : TERM_UNBOUNDED,
                                        b.least >= 0 ? b.most : TERM_UNBOUNDED)};
    wide least = -1;
    while (least > wide_min(a.least, b.least))
        least *= 2;
    return (term_range){least, wide_max(a.most, b.most)};
}

term_range term_find_range(const term_store *store, const term_node *node)
{
    term_range a = node->count > 0 ? term_range_of(store, node->operands[0]) : (term_range){0};
    term_range b = node->count > 1 ? term_range_of(store, node->operands[1]) : (term_range){0};
    switch (node->kind) {
    case TERM_SUM:
        a = settle(node->constant, node->constant);
        for (uint32_t i = 0; i < node->count; i++)
            a = add(a, multiply(term_range_of(store, node->operands[i]),
                                settle(node->coefficients[i], node->coefficients[i])));
        return a;
    case TERM_PRODUCT:
        for (uint32_t i = 1; i < node->count; i++)
            a = multiply(a, term_range_of(store, node->operands[i]));
        return a;
    case TERM_APPLY:
        return store->symbols.items[node->detail]->range;
    case TERM_QUOTIENT:
        return of_quotient(a, b);
    case TERM_REMAINDER:
        return of_remainder(a, b);
    case TERM_WRAP:
        return of_wrap(a, node->detail);
    case TERM_POWER:
        return of_power(a);
    case TERM_BITS_AND:
        return of_bits_and(a, b);
    case TERM_CHOICE:
        return hull(b, term_range_of(store, node->operands[2]));
    default:
        return (term_range){0, 1};
    }
}
