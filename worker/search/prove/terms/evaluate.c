/* The value of a term under a model. A value past TERM_UNBOUNDED saturates. */
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"
#include "worker/search/prove/terms/parts.h"

#include <stdlib.h>

enum { GREATEST_EXPONENT = 119, DEEP = 6 };

bool term_apply_to_numbers(const term_symbol *symbol, const wide *operands, wide *value)
{
    if (symbol->role == ROLE_FUNCTION) {
        *value = scalar_apply(symbol->step, (int64_t)operands[0], (int64_t)operands[1],
                              (int64_t)operands[2]);
        return true;
    }
    if (!symbol->table || operands[0] < 0 || operands[0] + symbol->size > symbol->table_size)
        return false;
    uint64_t bits = 0;
    memcpy(&bits, symbol->table + (size_t)operands[0], symbol->size);
    *value = symbol->range.least >= 0 ? (wide)bits : (wide)sign_extend((int64_t)bits, symbol->size);
    return *value >= symbol->range.least && *value <= symbol->range.most;
}

static wide saturate(wide value)
{
    return wide_max(1 - TERM_UNBOUNDED, wide_min(value, TERM_UNBOUNDED - 1));
}

static wide quotient(wide a, wide b)
{
    return b == 0 ? 0 : b > 0 ? wide_floor_divide(a, b) : -wide_floor_divide(a, -b);
}

static wide wrapped(wide a, unsigned detail)
{
    term_range whole = term_range_of_width(detail);
    wide mask = whole.most - whole.least;
    if (detail & WRAP_NEAR)
        return a < 0 ? a + mask + 1 : a;
    return ((a - whole.least) & mask) + whole.least;
}

typedef struct {
    term_store *store;
    const term_model *model;
    /* The values of deep terms, which many paths may lead to, by a hash of the term. */
    struct {
        term key;
        wide value;
    } known[256];
    bool has_known;
} evaluation;

static wide evaluate(evaluation *self, term made);

static wide of_application(evaluation *self, const term_node *node)
{
    const term_symbol *symbol = term_symbol_of(self->store, node->self);
    term given = term_map_get(self->model, node->self);
    wide operands[OPERAND_COUNT] = {0}, value = 0;
    if (given && term_is_number(self->store, given, &value))
        return value;
    if (symbol->table || symbol->role == ROLE_FUNCTION) {
        for (uint32_t i = 0; i < node->count && i < OPERAND_COUNT; i++)
            operands[i] = evaluate(self, node->operands[i]);
        if (term_apply_to_numbers(symbol, operands, &value))
            return value;
    }
    return wide_max(symbol->range.least, wide_min(0, symbol->range.most));
}

static wide of_list(evaluation *self, const term_node *node)
{
    wide value = node->kind == TERM_SUM ? node->constant : 1;
    for (uint32_t i = 0; i < node->count && (value != 0 || node->kind == TERM_SUM); i++) {
        wide each = evaluate(self, node->operands[i]);
        value = node->kind == TERM_SUM ? saturate(value + wide_times(each, node->coefficients[i]))
                                       : saturate(wide_times(value, each));
    }
    return value;
}

static wide of_node(evaluation *self, const term_node *node)
{
    if (node->kind == TERM_APPLY)
        return of_application(self, node);
    if (node->kind == TERM_SUM || node->kind == TERM_PRODUCT || node->kind == TERM_ALL)
        return of_list(self, node);
    wide a = evaluate(self, node->operands[0]);
    if (node->kind == TERM_CHOICE)
        return evaluate(self, node->operands[a ? 1 : 2]);
    wide b = node->count > 1 ? evaluate(self, node->operands[1]) : 0;
    switch (node->kind) {
    case TERM_QUOTIENT:
        return quotient(a, b);
    case TERM_REMAINDER:
        return a - b * quotient(a, b);
    case TERM_WRAP:
        return wrapped(a, node->detail);
    case TERM_POWER:
        return (wide)1 << (int)wide_max(0, wide_min(a, GREATEST_EXPONENT));
    case TERM_BITS_AND:
        return a & b;
    case TERM_AT_LEAST_ZERO:
        return a >= 0;
    default:
        return a == 0;
    }
}

static wide evaluate(evaluation *self, term made)
{
    const term_node *node = term_at(self->store, made);
    if (node->depth < DEEP)
        return of_node(self, node);
    size_t count = sizeof self->known / sizeof *self->known;
    if (!self->has_known)
        memset(self->known, 0, sizeof self->known);
    self->has_known = true;
    if (self->known[made % count].key != made) {
        wide value = of_node(self, node);
        self->known[made % count].key = made;
        self->known[made % count].value = value;
    }
    return self->known[made % count].value;
}

wide term_evaluate(term_store *store, const term_model *model, term made)
{
    evaluation self; /* whose table is cleared only if a deep term needs it */
    self.store = store;
    self.model = model;
    self.has_known = false;
    return evaluate(&self, made);
}
