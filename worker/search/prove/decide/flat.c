/* A term as an array, and its value under a query's model. */
#include "worker/search/prove/decide/query.h"

enum { GREATEST_EXPONENT = 119, NODES_PER_WORK = 8 };

static uint32_t add_node(query *self, flat_term *flat, term made)
{
    term known = term_map_get(&flat->positions, made);
    if (known || self->store->failed)
        return known - 1;
    const term_node *node = term_at(flat->store, made);
    uint32_t *operands = node->count ? query_alloc(self, node->count, sizeof *operands) : NULL;
    for (uint32_t i = 0; operands && i < node->count; i++)
        operands[i] = add_node(self, flat, node->operands[i]);
    QUERY_ADD(self, flat->nodes, (flat_node){node, operands});
    term_map_set(self->store, &flat->positions, made, (term)flat->nodes.count);
    return (uint32_t)flat->nodes.count - 1;
}

flat_term flat_make(query *self, const term_store *store, term root)
{
    flat_term flat = {store};
    add_node(self, &flat, root);
    self->owner->work += flat.nodes.count / NODES_PER_WORK;
    return self->store->failed ? (flat_term){store} : flat;
}

static bool compute_list(const flat_node *all, flat_node *own)
{
    const term_node *node = own->node;
    bool overflows = false;
    own->value = node->kind == TERM_SUM ? node->constant : 1;
    for (uint32_t i = 0; i < node->count; i++) {
        wide each = all[own->operands[i]].value;
        if (node->kind != TERM_SUM) {
            overflows |= __builtin_mul_overflow(own->value, each, &own->value);
            continue;
        }
        overflows |= __builtin_mul_overflow(each, node->coefficients[i], &each);
        overflows |= __builtin_add_overflow(own->value, each, &own->value);
    }
    return !overflows;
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

static wide compute_atom(const flat_node *all, const flat_node *own)
{
    wide a = all[own->operands[0]].value;
    wide b = own->node->count > 1 ? all[own->operands[1]].value : 0;
    switch (own->node->kind) {
    case TERM_QUOTIENT:
        return quotient(a, b);
    case TERM_REMAINDER:
        return a - b * quotient(a, b);
    case TERM_WRAP:
        return wrapped(a, own->node->detail);
    case TERM_POWER:
        return a > GREATEST_EXPONENT ? TERM_UNBOUNDED : (wide)1 << (int)wide_max(a, 0);
    case TERM_BITS_AND:
        return a & b;
    case TERM_CHOICE:
        return a ? b : all[own->operands[2]].value;
    case TERM_AT_LEAST_ZERO:
        return a >= 0;
    default:
        return a == 0;
    }
}

bool flat_compute(flat_term *flat, uint32_t position)
{
    flat_node *own = &flat->nodes.items[position];
    term_kind kind = own->node->kind;
    bool is_exact = true;
    if (kind == TERM_SUM || kind == TERM_PRODUCT || kind == TERM_ALL)
        is_exact = compute_list(flat->nodes.items, own);
    else
        own->value = compute_atom(flat->nodes.items, own);
    if (is_exact && own->value > -TERM_UNBOUNDED && own->value < TERM_UNBOUNDED)
        return true;
    own->value = 0;
    return false;
}

bool flat_look_up(const flat_term *flat, uint32_t position, wide *value)
{
    const flat_node *own = &flat->nodes.items[position];
    wide operands[OPERAND_COUNT] = {0};
    if (own->node->count == 0 || own->node->count > OPERAND_COUNT)
        return false;
    for (uint32_t i = 0; i < own->node->count; i++)
        operands[i] = flat->nodes.items[own->operands[i]].value;
    return term_apply_to_numbers(term_symbol_of(flat->store, own->node->self), operands, value);
}

/* An application's symbol at its operands' values. */
static term point_of(query *self, const flat_term *flat, const flat_node *own)
{
    term few[FEW_TERMS], *numbers = term_room(self->store, few, own->node->count);
    if (!numbers || own->node->count == 0)
        return own->node->self;
    for (uint32_t i = 0; i < own->node->count; i++)
        numbers[i] = term_number(self->store, flat->nodes.items[own->operands[i]].value);
    term_node shape = *own->node;
    shape.operands = numbers;
    return term_intern(self->store, shape, NULL);
}

static wide read_point(query *self, const flat_term *flat, uint32_t position)
{
    const flat_node *own = &flat->nodes.items[position];
    term given = term_map_get(&self->points, point_of(self, flat, own));
    wide value;
    if (given ? term_is_number(self->store, given, &value) : flat_look_up(flat, position, &value))
        return value;
    return range_nearest(own->node->range, 0);
}

wide flat_evaluate(query *self, flat_term *flat)
{
    bool is_exact = flat->nodes.count > 0;
    for (uint32_t i = 0; i < flat->nodes.count; i++) {
        if (flat->nodes.items[i].node->kind == TERM_APPLY)
            flat->nodes.items[i].value = read_point(self, flat, i);
        else
            is_exact &= flat_compute(flat, i);
    }
    return is_exact ? flat->nodes.items[flat->nodes.count - 1].value : 0;
}

wide flat_adopt(query *self, flat_term *flat, bool looks_up)
{
    term_map adopted = {0};
    for (uint32_t i = 0; i < flat->nodes.count; i++) {
        flat_node *own = &flat->nodes.items[i];
        if (own->node->kind != TERM_APPLY) {
            flat_compute(flat, i);
            continue;
        }
        wide known;
        if (looks_up && flat_look_up(flat, i, &known))
            own->value = known;
        term point = point_of(self, flat, own);
        if (term_map_get(&adopted, point)) {
            own->value = read_point(self, flat, i);
            continue;
        }
        term_map_set(self->store, &adopted, point, point);
        own->value = range_nearest(own->node->range, own->value);
        term_map_set(self->store, &self->points, point, term_number(self->store, own->value));
    }
    return flat_evaluate(self, flat);
}

void flat_apply_definitions(query *self, size_t count)
{
    for (size_t i = self->definitions.count; i > count; i--) {
        definition each = self->definitions.items[i - 1];
        flat_term atom = flat_make(self, self->store, each.atom);
        flat_term value = flat_make(self, self->store, each.value);
        if (atom.nodes.count == 0)
            return;
        flat_evaluate(self, &atom);
        wide number =
            range_nearest(term_range_of(self->store, each.atom), flat_evaluate(self, &value));
        term_map_set(self->store, &self->points,
                     point_of(self, &atom, &atom.nodes.items[atom.nodes.count - 1]),
                     term_number(self->store, number));
    }
}

bool flat_has_kind(const flat_term *flat, term_kind kind)
{
    for (size_t i = 0; i < flat->nodes.count; i++)
        if (flat->nodes.items[i].node->kind == kind)
            return true;
    return false;
}

bool flat_is_linear(const flat_term *flat)
{
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const term_node *node = flat->nodes.items[i].node;
        const term_symbol *symbol =
            node->kind == TERM_APPLY ? term_symbol_of(flat->store, node->self) : NULL;
        if (node->kind == TERM_PRODUCT || node->kind == TERM_POWER || node->kind == TERM_BITS_AND ||
            (is_division(node) && !term_is_number(flat->store, node->operands[1], NULL)) ||
            (symbol && (symbol->table || symbol->role == ROLE_FUNCTION)))
            return false;
    }
    return true;
}
