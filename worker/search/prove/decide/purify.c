/* Replaces atoms by variables and arithmetic, which the other steps know more about. */
#include "worker/search/prove/decide/query.h"

enum { MOST_DIVISIONS = 48, LONGEST_TABLE = 512 };

/* A variable of the same rank as the atom that it stands for. */
static term stand_in(query *self, term atom, term_range range)
{
    const term_node *node = term_at(self->store, atom);
    if (strides_rank(self->store, atom) == RANK_UNIFORM)
        return query_variable(self, ROLE_ARGUMENT, LEVEL_LAUNCH, range);
    return query_variable(self, ROLE_UNKNOWN, node->level > LEVEL_GROUP ? node->level : LEVEL_GROUP,
                          range);
}

static bool is_free_application(const term_store *store, const term_node *node)
{
    if (node->kind != TERM_APPLY || node->count == 0)
        return false;
    const term_symbol *symbol = term_symbol_of(store, node->self);
    return !symbol->table && symbol->role != ROLE_FUNCTION;
}

/* An application is a variable if no other one of its symbol can have the same operands. */
term purify_applications(query *self, term formula)
{
    term_store *store = self->store;
    flat_term flat = flat_make(self, store, formula);
    term_map kinds = {0}, replacements = {0};
    enum { ONLY = 1, AT_NUMBERS, MAY_MEET };
    for (size_t i = 0; i < flat.nodes.count; i++) {
        const term_node *node = flat.nodes.items[i].node;
        if (!is_free_application(store, node))
            continue;
        term before = term_map_get(&kinds, node->detail + 1);
        term own = node->depth == 1 ? AT_NUMBERS : ONLY;
        for (uint32_t j = 0; j < node->count; j++)
            own = term_is_number(store, node->operands[j], NULL) ? own : ONLY;
        bool is_apart = !before || (before == AT_NUMBERS && own == AT_NUMBERS);
        term_map_set(store, &kinds, node->detail + 1, is_apart ? own : MAY_MEET);
    }
    /* Definitions are applied from the last, and an operand needs its value first. */
    for (size_t i = flat.nodes.count; i > 0; i--) {
        const term_node *node = flat.nodes.items[i - 1].node;
        if (!is_free_application(store, node) || term_map_get(&kinds, node->detail + 1) == MAY_MEET)
            continue;
        term fresh = stand_in(self, node->self, node->range);
        QUERY_ADD(self, self->definitions, (definition){node->self, fresh});
        term_map_set(store, &replacements, node->self, fresh);
    }
    return replacements.count ? term_replace(store, formula, &replacements, UINT32_MAX) : formula;
}

term purify_division_bounds(term_store *store, term b, term quotient, term remainder)
{
    term negated = term_scale(store, b, -1), is_natural = term_at_least_zero(store, remainder);
    const term cases[] = {
        term_implies(store, term_less(store, TERM_ZERO, b),
                     term_and(store, is_natural, term_less(store, remainder, b))),
        term_implies(store, term_less(store, TERM_ZERO, negated),
                     term_and(store, is_natural, term_less(store, remainder, negated))),
        term_implies(store, term_is_zero(store, b), term_is_zero(store, quotient))};
    return term_all(store, cases, 3);
}

/* The variable for one result of a division. It also replaces that result where it is an atom. */
static term division_result(query *self, const term_node *node, term_kind kind, term_map *map)
{
    term atom = term_make(self->store, kind, node->operands, 2, NULL);
    term fresh = stand_in(self, node->self, term_range_of(self->store, atom));
    term_map_set(self->store, map, atom, fresh);
    return fresh;
}

/* Where it can, this writes the dividend in terms of the results, as in i = w * q + r. */
static term purify_division(query *self, const flat_term *flat, term formula, const term_node *node)
{
    term_store *store = self->store;
    term a = node->operands[0], b = node->operands[1];
    term_map results = {0};
    term quotient = division_result(self, node, TERM_QUOTIENT, &results);
    term remainder = division_result(self, node, TERM_REMAINDER, &results);
    term digits = term_add(store, term_multiply(store, b, quotient), remainder);
    formula = term_and(store, term_replace(store, formula, &results, UINT32_MAX),
                       purify_division_bounds(store, b, quotient, remainder));
    term difference = term_subtract(store, a, digits), cofactor, rest;
    term variable = equations_choose(self, flat, difference, digits);
    if (!variable)
        return term_and(store, formula, term_is_zero(store, difference));
    term_split(store, difference, variable, &cofactor, &rest);
    return query_eliminate(self, formula, variable,
                           term_scale(store, rest, cofactor == TERM_ONE ? -1 : 1));
}

/* An index's quotient is at most that of its limit. Once both are variables, that would take a
 * product to see. A digit of a digit is left alone, since the order slows the solver there. */
term purify_order_quotients(query *self, term formula)
{
    term_store *store = self->store;
    flat_term flat = flat_make(self, store, formula);
    term_list limits = {0}, indices = {0}, orders = {0};
    for (size_t i = 0; i < flat.nodes.count; i++) {
        const term_node *node = flat.nodes.items[i].node;
        if (node->kind != TERM_QUOTIENT || term_is_number(store, node->operands[1], NULL) ||
            term_range_of(store, node->operands[1]).least < 0 ||
            is_division(term_at(store, node->operands[0])))
            continue;
        term_list *list = strides_rank(store, node->self) == RANK_UNIFORM ? &limits : &indices;
        if (list->count < MOST_DIVISIONS)
            QUERY_ADD(self, *list, node->self);
    }
    if (limits.count == 0 || indices.count == 0)
        return formula;
    facts known = facts_of(self, formula);
    for (size_t i = 0; i < limits.count * indices.count && query_spend(self, 1); i++) {
        const term_node *limit = term_at(store, limits.items[i / indices.count]);
        const term_node *index = term_at(store, indices.items[i % indices.count]);
        if (limit->operands[1] != index->operands[1] ||
            !facts_imply(&known, term_subtract(store, limit->operands[0], index->operands[0])))
            continue;
        term order = term_at_most(store, index->self, limit->self);
        QUERY_ADD(self, orders, order);
    }
    return term_and(store, formula, term_all(store, orders.items, orders.count));
}

/* A wrap that can go round more than once is a remainder. */
static term without_far_wraps(query *self, term formula)
{
    term_store *store = self->store;
    flat_term flat = flat_make(self, store, formula);
    term_map replacements = {0};
    for (size_t i = 0; i < flat.nodes.count; i++) {
        const term_node *node = flat.nodes.items[i].node;
        term condition, then, otherwise;
        if (node->kind != TERM_WRAP ||
            rewrite_as_cases(store, node->self, &condition, &then, &otherwise))
            continue;
        term_range whole = term_range_of_width(node->detail);
        term a = term_replace(store, node->operands[0], &replacements, UINT32_MAX);
        term remainder = term_remainder(store, term_shift(store, a, -whole.least),
                                        term_number(store, whole.most - whole.least + 1));
        term_map_set(store, &replacements, node->self, term_shift(store, remainder, whole.least));
    }
    return replacements.count ? term_replace(store, formula, &replacements, UINT32_MAX) : formula;
}

/* A sum of indices that a number divides is best left as it is, since it keeps its variables and
 * their ranges. */
static bool is_worth_naming(const term_store *store, const term_node *node, bool is_linear)
{
    if (!is_division(node))
        return false;
    uint32_t count = term_as_polynomial(store, node->operands[0]).count;
    return !is_linear || count == 1 || node->kind == TERM_REMAINDER;
}

term purify_divisions(query *self, term formula)
{
    formula = without_far_wraps(self, formula);
    for (unsigned done = 0; done < MOST_DIVISIONS && query_spend(self, 0); done++) {
        flat_term flat = flat_make(self, self->store, formula);
        const term_node *innermost = NULL;
        bool is_linear = flat_is_linear(&flat);
        for (size_t i = 0; i < flat.nodes.count && !innermost; i++)
            if (is_worth_naming(self->store, flat.nodes.items[i].node, is_linear))
                innermost = flat.nodes.items[i].node;
        if (!innermost)
            break;
        /* Naming another quotient may have put this dividend into digits. */
        term digit = TERM_ZERO, rest;
        if (!term_is_number(self->store, innermost->operands[1], NULL))
            strides_divide(self->store, innermost->operands[0], innermost->operands[1], &digit,
                           &rest);
        term simpler = digit == TERM_ZERO ? formula : rewrite_under_facts(self, formula);
        formula = term_contains(self->store, simpler, innermost->self)
                      ? purify_division(self, &flat, formula, innermost)
                      : simpler;
    }
    return formula;
}

/* An application whose operand at `place` is step * index + start, while the others are numbers. */
typedef struct {
    const term_node *node;
    uint32_t place;
    term index;
    wide step, start;
} table_use;

static term choose_entry(term_store *store, const table_use *use, wide first, wide last)
{
    if (first == last) {
        term operands[OPERAND_COUNT];
        memcpy(operands, use->node->operands, use->node->count * sizeof *operands);
        operands[use->place] = term_number(store, use->step * first + use->start);
        return term_rebuild(store, use->node->self, operands);
    }
    wide middle = first + (last - first) / 2;
    term lower = choose_entry(store, use, first, middle);
    term upper = choose_entry(store, use, middle + 1, last);
    return term_choice(store, term_at_most(store, use->index, term_number(store, middle)), lower,
                       upper);
}

static term tabulated(term_store *store, const term_node *node)
{
    table_use use = {node, NO_INDEX};
    for (uint32_t i = 0; i < node->count; i++) {
        if (term_is_number(store, node->operands[i], NULL))
            continue;
        if (use.place != NO_INDEX)
            return NO_TERM;
        use.place = i;
    }
    if (use.place == NO_INDEX || node->count > OPERAND_COUNT)
        return NO_TERM;
    term start;
    use.step = term_content(store, node->operands[use.place]);
    term_divide_out(store, node->operands[use.place], use.step, &use.index, &start);
    term_range range = term_range_of(store, use.index);
    if (!term_is_number(store, start, &use.start) || range.most - range.least >= LONGEST_TABLE ||
        !term_range_within(range, (term_range){INT32_MIN, INT32_MAX}) || use.step > INT32_MAX)
        return NO_TERM;
    return choose_entry(store, &use, range.least, range.most);
}

term purify_tables(query *self, term formula)
{
    term_store *store = self->store;
    flat_term flat = flat_make(self, store, formula);
    term_map replacements = {0};
    for (size_t i = 0; i < flat.nodes.count && query_spend(self, 0); i++) {
        const term_node *node = flat.nodes.items[i].node;
        if (node->kind != TERM_APPLY || is_free_application(store, node))
            continue;
        term choices = tabulated(store, node);
        if (choices)
            term_map_set(store, &replacements, node->self, choices);
    }
    return replacements.count ? term_replace(store, formula, &replacements, UINT32_MAX) : formula;
}
