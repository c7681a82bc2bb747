/* A contract's clauses as terms, and the facts that go with a condition. */
#include "worker/search/prove/summary/inputs.h"

#include <assert.h>

/* The fact of a value that a loop carries names the iteration before, so facts never end. */
enum { MOST_EARLIER_FACTS = 2, MOST_FACTS = 200, MOST_ELEMENTS = 48 };

typedef struct {
    summary *kernel;
    term element;  /* that CONTRACT_EACH stands for */
    term divisors; /* those of the comparison so far are not 0 */
} translation;

static term scalar_term(summary *self, const contract_node *node)
{
    const bound_parameter *owner = &self->request.bound->parameters[node->parameter];
    uint32_t size = (uint32_t)node->type->size;
    if (owner->object == NO_INDEX)
        return owner->declared->type->kind == DATA_POINTER
                   ? TERM_ZERO
                   : inputs_argument(self, node->parameter, node->offset, size);
    uint64_t start = owner->declared->is_part ? owner->declared->offset : owner->offset;
    bool is_open;
    term content = inputs_content(self, program_holder(self->request.code, owner->object),
                                  term_number(self->terms, start + node->offset), size, &is_open);
    return term_wrap(self->terms, content,
                     8 * size | (node->type->is_unsigned ? WRAP_UNSIGNED : 0));
}

static term leaf_term(const translation *how, const contract_node *node)
{
    summary *self = how->kernel;
    switch (node->op) {
    case CONTRACT_NUMBER:
        return term_number(self->terms, node->number);
    case CONTRACT_SCALAR:
        return scalar_term(self, node);
    case CONTRACT_EACH:
        assert(how->element);
        return term_wrap(self->terms, how->element,
                         8 * node->type->size | (node->type->is_unsigned ? WRAP_UNSIGNED : 0));
    case CONTRACT_LENGTH:
        return inputs_length(self, node->parameter);
    case CONTRACT_LOCAL_SIZE:
        return self->local_size[node->number];
    case CONTRACT_GLOBAL_SIZE:
        return self->global_size[node->number];
    case CONTRACT_GROUP_COUNT:
        return self->group_count[node->number];
    default:
        assert(node->op == CONTRACT_SUB_GROUP_SIZE);
        if (self->request.sub_group || self->request.bound->sub_group)
            return term_number(self->terms, self->request.sub_group
                                                ? self->request.sub_group
                                                : self->request.bound->sub_group);
        uint32_t any = term_declare(
            self->terms, (term_symbol){ROLE_UNKNOWN, .range = {1, INDEX_LIMIT}, .name = "S"});
        return term_apply(self->terms, any, NULL, 0);
    }
}

static term number_term(translation *how, const contract_node *node)
{
    if (node->op < CONTRACT_ADD)
        return leaf_term(how, node);
    term_store *terms = how->kernel->terms;
    term a = number_term(how, node->left), b = number_term(how, node->right);
    if (node->op == CONTRACT_DIVIDE || node->op == CONTRACT_REMAINDER)
        how->divisors = term_and(terms, how->divisors, term_not(terms, term_is_zero(terms, b)));
    switch (node->op) {
    case CONTRACT_ADD:
        return term_add(terms, a, b);
    case CONTRACT_SUBTRACT:
        return term_subtract(terms, a, b);
    case CONTRACT_MULTIPLY:
        return term_multiply(terms, a, b);
    case CONTRACT_DIVIDE:
        return term_truncated_quotient(terms, a, b);
    case CONTRACT_REMAINDER:
        return term_truncated_remainder(terms, a, b);
    default:
        assert(node->op == CONTRACT_MIN || node->op == CONTRACT_MAX);
        return term_choice(terms, term_less(terms, a, b), node->op == CONTRACT_MIN ? a : b,
                           node->op == CONTRACT_MIN ? b : a);
    }
}

/* Both kinds of remainder are 0 together, and the Euclidean one is the simpler term. */
static term equality(translation *how, const contract_node *node, term a, term b)
{
    term_store *terms = how->kernel->terms;
    if (node->left->op == CONTRACT_REMAINDER && b == TERM_ZERO)
        a = term_remainder(terms, number_term(how, node->left->left),
                           number_term(how, node->left->right));
    return term_equal(terms, a, b);
}

static term comparison(translation *how, const contract_node *node)
{
    term_store *terms = how->kernel->terms;
    term a = number_term(how, node->left);
    if (node->op == CONTRACT_POWER_OF_TWO)
        return term_is_power_of_two(terms, a);
    term b = number_term(how, node->right);
    switch (node->op) {
    case CONTRACT_EQUAL:
        return equality(how, node, a, b);
    case CONTRACT_NOT_EQUAL:
        return term_not(terms, equality(how, node, a, b));
    case CONTRACT_LESS:
        return term_less(terms, a, b);
    case CONTRACT_LESS_EQUAL:
        return term_at_most(terms, a, b);
    case CONTRACT_GREATER:
        return term_less(terms, b, a);
    default:
        assert(node->op == CONTRACT_GREATER_EQUAL);
        return term_at_most(terms, b, a);
    }
}

/* Whether it has this value. A comparison that divides by 0 has neither. */
static term truth_term(translation *how, const contract_node *node, bool value)
{
    term_store *terms = how->kernel->terms;
    if (node->op == CONTRACT_NOT)
        return truth_term(how, node->left, !value);
    if (node->op == CONTRACT_AND || node->op == CONTRACT_OR) {
        term a = truth_term(how, node->left, value);
        term b = truth_term(how, node->right, value);
        return (node->op == CONTRACT_AND) == value ? term_and(terms, a, b) : term_or(terms, a, b);
    }
    how->divisors = TERM_TRUE;
    term holds = comparison(how, node);
    return term_and(terms, how->divisors, value ? holds : term_not(terms, holds));
}

term summary_contract_term(summary *self, const contract_node *node)
{
    translation how = {self, NO_TERM, TERM_TRUE};
    return node->op >= CONTRACT_EQUAL ? truth_term(&how, node, true) : number_term(&how, node);
}

/* The node by which a clause speaks of a whole buffer, or NULL. */
static const contract_node *buffer_of(const contract_node *node)
{
    if (!node || node->op == CONTRACT_EACH || node->op >= CONTRACT_DISTINCT)
        return node;
    const contract_node *left = buffer_of(node->left);
    return left ? left : buffer_of(node->right);
}

static size_t clause_count(const summary *self)
{
    return self->request.bound->requires.count + self->request.clause_count;
}

static const contract_node *clause_at(const summary *self, size_t index)
{
    const contract *stated = &self->request.bound->requires;
    return index < stated->count ? stated->items[index].condition
                                 : self->request.clauses[index - stated->count].condition;
}

/* A buffer has bounds once any clause names its length. */
static void note_lengths(summary *self, const contract_node *node)
{
    if (!node)
        return;
    if (node->op == CONTRACT_LENGTH)
        inputs_length(self, node->parameter);
    note_lengths(self, node->left);
    note_lengths(self, node->right);
}

term clauses_condition(summary *self)
{
    term all = TERM_TRUE;
    for (size_t i = 0; i < clause_count(self); i++) {
        if (buffer_of(clause_at(self, i)))
            note_lengths(self, clause_at(self, i));
        else
            all = term_and(self->terms, all, summary_contract_term(self, clause_at(self, i)));
    }
    return all;
}

static unsigned dimensions_in(const contract_node *node)
{
    if (!node)
        return 0;
    if (node->op >= CONTRACT_LOCAL_SIZE && node->op <= CONTRACT_GROUP_COUNT)
        return 1U << (unsigned)node->number;
    return dimensions_in(node->left) | dimensions_in(node->right);
}

unsigned clauses_dimensions(const summary *self)
{
    unsigned named = 0;
    for (size_t i = 0; i < clause_count(self); i++)
        named |= dimensions_in(clause_at(self, i));
    return named;
}

/* The fact of a symbol, at an application's operands. */
static term fact_at(term_store *terms, term applied)
{
    const term_symbol *symbol = term_symbol_of(terms, applied);
    const term_node *node = term_at(terms, applied), *formal = term_at(terms, symbol->formal);
    if (applied == symbol->formal)
        return symbol->fact;
    term_map counters = {0};
    term exists = TERM_TRUE;
    for (uint32_t i = 0; i < node->count; i++) {
        term_range range = term_range_of(terms, formal->operands[i]);
        term each = node->operands[i];
        term_map_set(terms, &counters, formal->operands[i], each);
        exists = term_and(terms, exists, term_at_least_zero(terms, each));
        if (range.most < INDEX_LIMIT)
            exists =
                term_and(terms, exists, term_at_most(terms, each, term_number(terms, range.most)));
    }
    return term_implies(terms, exists,
                        term_replace(terms, symbol->fact, &counters, ROLE_BIT(ROLE_COUNTER)));
}

static term facts_in(term_store *terms, term made, uint32_t roles)
{
    term_map seen = {0}, uses = {0};
    term_list found = {0}, facts = {0};
    term_collect(terms, made, roles, &seen, &found);
    size_t own = found.count;
    for (size_t i = 0; i < found.count && facts.count < MOST_FACTS && !terms->failed; i++) {
        const term_symbol *symbol = term_symbol_of(terms, found.items[i]);
        if (!symbol->fact)
            continue;
        uint32_t count = term_map_get(&uses, symbol->formal);
        if (i >= own && count >= MOST_EARLIER_FACTS)
            continue;
        term_map_set(terms, &uses, symbol->formal, count + 1);
        term fact = fact_at(terms, found.items[i]);
        terms->failed |= !LIST_ADD(terms->mem, facts, fact);
        term_collect(terms, fact, roles, &seen, &found);
    }
    return term_all(terms, facts.items, facts.count);
}

term summary_facts(summary *self, term made)
{
    return facts_in(self->terms, made,
                    ROLE_BIT(ROLE_TRIPS) | ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TICKET));
}

term summary_close(summary *self, term condition)
{
    return term_all(self->terms,
                    (term[]){condition, summary_facts(self, condition), self->item_facts}, 3);
}

static term relation(summary *self, const contract_node *clause, term a, term b)
{
    term_store *terms = self->terms;
    term here = term_at(terms, a)->operands[0], there = term_at(terms, b)->operands[0];
    if (clause->op == CONTRACT_DISTINCT)
        return term_implies(terms, term_equal(terms, a, b), term_equal(terms, here, there));
    unsigned view = 8 * clause->type->size | (clause->type->is_unsigned ? WRAP_UNSIGNED : 0);
    a = term_wrap(terms, a, view);
    b = term_wrap(terms, b, view);
    return term_and(
        terms, term_implies(terms, term_at_most(terms, here, there), term_at_most(terms, a, b)),
        term_implies(terms, term_at_most(terms, there, here), term_at_most(terms, b, a)));
}

/* Whether a content is one of the buffer's elements, and not some bytes of one or beside them. */
static term is_element(summary *self, const contract_node *buffer, term content)
{
    term_store *terms = self->terms;
    const bound_parameter *owner = &self->request.bound->parameters[buffer->parameter];
    const term_symbol *symbol = term_symbol_of(terms, content);
    const data_type *type = owner->declared->type;
    if (owner->object == NO_INDEX || symbol->size != buffer->type->size ||
        symbol->subject != program_holder(self->request.code, owner->object))
        return TERM_FALSE;
    uint64_t start = type->kind == DATA_STRUCT && type->count > 0
                         ? type->members[type->count - 1].offset
                         : owner->offset;
    term offset = term_at(terms, content)->operands[0], size = self->sizes[symbol->subject];
    const term all[] = {
        term_is_zero(terms, term_remainder(terms, offset, term_number(terms, symbol->size))),
        start ? term_at_most(terms, term_number(terms, start), offset) : TERM_TRUE,
        size ? term_at_least_zero(terms, offset) : TERM_TRUE,
        size ? term_less(terms, offset, size) : TERM_TRUE};
    return term_all(terms, all, sizeof all / sizeof *all);
}

static term instances(summary *self, const contract_node *clause, const term_list *contents)
{
    term_store *terms = self->terms;
    const contract_node *buffer = buffer_of(clause);
    term elements[MOST_ELEMENTS], within[MOST_ELEMENTS];
    term_list all = {0};
    size_t count = 0;
    for (size_t i = 0; i < contents->count && count < MOST_ELEMENTS; i++) {
        elements[count] = contents->items[i];
        within[count] = is_element(self, buffer, elements[count]);
        count += within[count] != TERM_FALSE;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = buffer == clause ? 0 : i; j < i + (buffer != clause); j++) {
            term holds = buffer == clause
                             ? relation(self, clause, elements[i], elements[j])
                             : truth_term(&(translation){self, elements[i]}, clause, true);
            term both = term_and(terms, within[i], within[j]);
            terms->failed |= !LIST_ADD(terms->mem, all, term_implies(terms, both, holds));
        }
    }
    /* A buffer has an element, so a range that is empty shows even if the kernel reads none. */
    if (count == 0 && buffer != clause) {
        term_symbol any = {ROLE_UNKNOWN, .range = term_range_of_width(64 + 1), .name = "element"};
        term element = term_apply(terms, term_declare(terms, any), NULL, 0);
        return contents->count > 0 ? TERM_TRUE
                                   : truth_term(&(translation){self, element}, clause, true);
    }
    return term_all(terms, all.items, all.count);
}

term summary_premises(summary *self, term condition, const contract_clause *clauses, size_t count)
{
    term_store *terms = self->terms;
    size_t own = clause_count(self);
    bool has_buffers = false;
    condition = term_and(terms, condition, self->launch_facts);
    for (size_t i = 0; i < own + count; i++) {
        const contract_node *clause = i < own ? clause_at(self, i) : clauses[i - own].condition;
        has_buffers |= buffer_of(clause) != NULL;
        if (i >= own && !buffer_of(clause))
            condition = term_and(terms, condition, summary_contract_term(self, clause));
    }
    if (has_buffers || term_at(terms, condition)->roles & ROLE_BIT(ROLE_CONTENT))
        condition = term_and(terms, condition, facts_in(terms, condition, ROLE_BIT(ROLE_ARGUMENT)));
    term_list contents = {0};
    if (has_buffers)
        term_collect(terms, condition, ROLE_BIT(ROLE_CONTENT), &(term_map){0}, &contents);
    for (size_t i = 0; has_buffers && i < own + count; i++) {
        const contract_node *clause = i < own ? clause_at(self, i) : clauses[i - own].condition;
        if (buffer_of(clause))
            condition = term_and(terms, condition, instances(self, clause, &contents));
    }
    return condition;
}
