/* The order in which the ways to an answer are tried, from the cheapest. */
#include "worker/search/prove/decide/query.h"

enum {
    MOST_STEPS = 200,
    MOST_NARROWINGS = 10,
    MOST_REWRITINGS = 20,
    MOST_SEPARATIONS = 6,
    DIGIT_ROUNDS = 3,
    MOST_EARLY_CASES = 6,
    MOST_VALUES = 66,
    DEEPEST_EARLY_SPLIT = 4,
    DEEPEST_SPLIT = 8,
    GLANCE_WORK = 40,
    SEARCH_WORK = 150,
    RANDOM_WORK = 3000,
    SMALL_SPACE_WORK = 500,
    BITS_WORK = 80000,
    WIDE_SEARCH_WORK = 10000,
    LAST_RESORT_WORK = 300000,
};

typedef struct {
    unsigned splits;
    bool is_pure;    /* its quotients are variables, so it is no longer split or enumerated */
    bool is_relaxed; /* its core has been tried, or it is one */
} stage;

static decision solve(query *self, term formula, stage at);

static term simplify(query *self, term formula)
{
    unsigned narrowings = 0, rewritings = 0, separations = 0;
    for (int step = 0; step < MOST_STEPS && formula != TERM_TRUE && formula != TERM_FALSE &&
                       query_spend(self, term_conjuncts(self->store, formula).count);
         step++) {
        term next = equations_solve(self, formula, true);
        if (next == formula) {
            next = bounds_narrow(self, formula, narrowings >= MOST_NARROWINGS);
            narrowings += next != formula;
        }
        next = next == formula ? equations_split_digits(self, formula) : next;
        next = next == formula ? bounds_fix_monotone(self, formula) : next;
        next = next == formula ? rewrite_cases(self, formula) : next;
        next = next == formula ? purify_applications(self, formula) : next;
        next = next == formula ? powers_recognize(self, formula) : next;
        if (next == formula && rewritings++ < MOST_REWRITINGS)
            next = rewrite_under_facts(self, formula);
        if (next == formula && separations < MOST_SEPARATIONS) {
            next = powers_separate_exponents(self, formula);
            separations += next != formula;
        }
        next = next == formula ? equations_solve(self, formula, false) : next;
        next = next == formula ? equations_parametrize(self, formula) : next;
        if (next == formula)
            break;
        formula = next;
    }
    return formula;
}

static uint32_t representative(uint32_t *links, uint32_t position)
{
    while (links[position] != position)
        position = links[position] = links[links[position]];
    return position;
}

/* The formula as a conjunction of parts that share no symbol. */
static term_list independent_parts(query *self, term formula)
{
    term_store *store = self->store;
    term_list parts = {0};
    term_map first_uses = {0};
    term_span conjuncts = term_conjuncts(store, formula);
    flat_term flat = flat_make(self, store, formula);
    uint32_t *links = query_alloc(self, flat.nodes.count, sizeof *links);
    term_list *members = query_alloc(self, flat.nodes.count, sizeof *members);
    if (!links || !members || store->failed)
        return parts;
    for (uint32_t i = 0; i < flat.nodes.count - (conjuncts.count > 1); i++) {
        const flat_node *each = &flat.nodes.items[i];
        links[i] = i;
        for (uint32_t j = 0; j < each->node->count; j++)
            if (flat.nodes.items[each->operands[j]].node->roles)
                links[representative(links, each->operands[j])] = i;
        if (each->node->kind != TERM_APPLY)
            continue;
        term first = term_map_get(&first_uses, each->node->detail + 1);
        if (first)
            links[representative(links, first - 1)] = i;
        term_map_set(store, &first_uses, each->node->detail + 1, i + 1);
    }
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        uint32_t own = representative(links, term_map_get(&flat.positions, conjuncts.items[i]) - 1);
        QUERY_ADD(self, members[own], conjuncts.items[i]);
    }
    for (uint32_t i = 0; i < flat.nodes.count; i++) {
        term part = members[i].count == conjuncts.count ? formula
                    : members[i].count ? term_all(store, members[i].items, members[i].count)
                                       : TERM_TRUE;
        if (part != TERM_TRUE)
            QUERY_ADD(self, parts, part);
    }
    return parts;
}

/* The cases together cover the formula. */
static decision solve_cases(query *self, term formula, term_list cases, stage at)
{
    decision answer = DECISION_IMPOSSIBLE;
    at.splits++;
    for (size_t i = 0; i < cases.count; i++) {
        decision each = solve(self, term_and(self->store, formula, cases.items[i]), at);
        if (each == DECISION_POSSIBLE)
            return each;
        answer = each == DECISION_UNKNOWN ? each : answer;
    }
    return answer;
}

static bool equates_counters(const term_store *store, term condition)
{
    term_span conjuncts = term_conjuncts(store, condition);
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        if (node->kind == TERM_IS_ZERO && node->roles == ROLE_BIT(ROLE_COUNTER))
            return true;
    }
    return false;
}

/* The cases of the shortest disjunction. With `of_counters`, some case must equate counters, as
 * those of a barrier interval do: the two items' terms then become the same. */
static term_list disjuncts(query *self, term formula, bool of_counters)
{
    term_store *store = self->store;
    term_span conjuncts = term_conjuncts(store, formula);
    term_list best = {0};
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const term_node *node = term_at(store, conjuncts.items[i]);
        term_span denials =
            node->kind == TERM_NOT ? term_conjuncts(store, node->operands[0]) : (term_span){0};
        if (denials.count < 2 || denials.count > MOST_EARLY_CASES ||
            (best.count > 0 && denials.count >= best.count))
            continue;
        term_list cases = {0};
        bool suits = !of_counters;
        for (uint32_t j = 0; j < denials.count; j++) {
            term each = term_not(store, denials.items[j]);
            suits |= equates_counters(store, each);
            QUERY_ADD(self, cases, each);
        }
        best = suits ? cases : best;
    }
    return best;
}

/* The two cases of a uniform choice that is a stride or a divisor, such as the lesser of two sizes.
 */
static term_list stride_cases(query *self, const flat_term *flat)
{
    term_store *store = self->store;
    term_list cases = {0};
    for (size_t i = 0; i < flat->nodes.count && cases.count == 0; i++) {
        const term_node *node = flat->nodes.items[i].node;
        uint32_t count = node->kind == TERM_PRODUCT || is_division(node) ? node->count : 0;
        for (uint32_t j = is_division(node); j < count && cases.count == 0; j++) {
            const term_node *stride = term_at(store, node->operands[j]);
            if (stride->kind != TERM_CHOICE || strides_rank(store, stride->self) != RANK_UNIFORM)
                continue;
            term otherwise = term_not(store, stride->operands[0]);
            QUERY_ADD(self, cases, stride->operands[0]);
            QUERY_ADD(self, cases, otherwise);
        }
    }
    return cases;
}

static void offer_variables(const term_store *store, term integer, term *best)
{
    term_polynomial parts = term_as_polynomial(store, integer);
    for (uint32_t i = 0; i < parts.count; i++) {
        const term_node *node = term_at(store, parts.monomials[i]);
        term_range other = *best ? term_range_of(store, *best) : (term_range){0, MOST_VALUES};
        if (is_variable(node) && node->range.most - node->range.least < other.most - other.least)
            *best = node->self;
    }
}

/* The values of the exponent, or else the factor or divisor, that has the fewest. In a linear
 * formula any variable will do, since the quotients and choices around it then become simpler. */
static term_list value_cases(query *self, const flat_term *flat, bool is_linear)
{
    term_store *store = self->store;
    term exponent = NO_TERM, factor = NO_TERM;
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const term_node *node = flat->nodes.items[i].node;
        if (is_linear && is_variable(node))
            offer_variables(store, node->self, &factor);
        else if (node->kind == TERM_POWER)
            offer_variables(store, node->operands[0], &exponent);
        else if (is_division(node))
            offer_variables(store, node->operands[1], &factor);
        else if (node->kind == TERM_PRODUCT || node->kind == TERM_BITS_AND)
            for (uint32_t j = 0; j < node->count; j++)
                offer_variables(store, node->operands[j], &factor);
    }
    term chosen = exponent ? exponent : factor;
    term_range range = chosen ? term_range_of(store, chosen) : (term_range){1, 0};
    term_list cases = {0};
    for (wide value = range.least; value <= range.most; value++) {
        term each = term_equal(store, chosen, term_number(store, value));
        QUERY_ADD(self, cases, each);
    }
    return cases;
}

/* Whether the variables have at most 2 to the `bits` combinations of values. */
static bool has_few_points(const flat_term *flat, int bits)
{
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const term_node *node = flat->nodes.items[i].node;
        const term_symbol *symbol =
            node->kind == TERM_APPLY ? term_symbol_of(flat->store, node->self) : NULL;
        if (symbol && !symbol->table && symbol->role != ROLE_FUNCTION)
            bits -= wide_bits(node->range.most - node->range.least);
    }
    return bits >= 0;
}

static bool is_refuted(query *self, term formula)
{
    facts known = facts_of(self, formula);
    return formula == TERM_FALSE || facts_contradict(&known);
}

/* Values are sought for the formula as it was, where quotients follow from the rest. */
static decision solve_purified(query *self, term formula, flat_term *flat, stage at)
{
    size_t mark = self->definitions.count;
    term ordered = purify_order_quotients(self, facts_drop_implied(self, formula));
    term pure = purify_divisions(self, purify_tables(self, ordered));
    pure = pure == formula ? pure : simplify(self, pure);
    for (int round = 0; round < DIGIT_ROUNDS && pure != TERM_FALSE; round++) {
        term bounded = equations_bound_digits(self, pure);
        if (bounded == pure)
            break;
        pure = simplify(self, bounded);
    }
    decision answer =
        pure != formula && is_refuted(self, pure)
            ? DECISION_IMPOSSIBLE
            : enumerate_at_random(self, flat, flat_is_linear(flat) ? SEARCH_WORK : RANDOM_WORK);
    if (answer == DECISION_UNKNOWN && pure == formula) {
        answer = linearize_and_solve(self, flat);
    } else if (answer == DECISION_UNKNOWN) {
        answer = solve(self, pure, (stage){at.splits, true});
        if (answer == DECISION_POSSIBLE)
            flat_apply_definitions(self, mark);
    }
    self->definitions.count = mark;
    return answer;
}

/* The core gets at most half of the work that is left. */
static bool is_core_impossible(query *self, term formula, stage at)
{
    term core = relax_to_core(self, formula);
    if (core == formula)
        return false;
    uint64_t limit = self->work_limit;
    self->work_limit -= query_allowance(self, limit) / 2;
    at.is_relaxed = true;
    decision answer = solve(self, core, at);
    self->work_limit = limit;
    return answer == DECISION_IMPOSSIBLE;
}

static decision solve_hard(query *self, term formula, flat_term *flat, stage at)
{
    if (at.is_pure)
        return linearize_and_solve(self, flat);
    if (is_refuted(self, formula))
        return DECISION_IMPOSSIBLE;
    bool is_linear = flat_is_linear(flat), may_split = at.splits < DEEPEST_SPLIT;
    term_list cases = may_split && !is_linear ? disjuncts(self, formula, true) : (term_list){0};
    if (cases.count > 0)
        return solve_cases(self, formula, cases, at);
    decision answer = DECISION_UNKNOWN;
    if (has_few_points(flat, is_linear ? 12 : 18))
        answer = enumerate_values(self, flat, UINT32_MAX, is_linear ? SMALL_SPACE_WORK : BITS_WORK);
    else if (!is_linear)
        answer = enumerate_values(self, flat, 8, SEARCH_WORK);

    if (answer != DECISION_UNKNOWN)
        return answer;
    if (!is_linear && !at.is_relaxed && is_core_impossible(self, formula, at))
        return DECISION_IMPOSSIBLE;
    at.is_relaxed = true;
    cases = at.splits < DEEPEST_EARLY_SPLIT ? stride_cases(self, flat) : (term_list){0};
    if (cases.count > 0)
        return solve_cases(self, formula, cases, at);
    answer = solve_purified(self, formula, flat, at);
    if (answer != DECISION_UNKNOWN || !may_split)
        return answer;
    answer = has_few_points(flat, 24) ? enumerate_values(self, flat, UINT32_MAX, LAST_RESORT_WORK)
                                      : enumerate_values(self, flat, 4096, WIDE_SEARCH_WORK);
    if (answer != DECISION_UNKNOWN)
        return answer;
    cases = value_cases(self, flat, is_linear);
    cases = cases.count > 0 ? cases : disjuncts(self, formula, false);
    return cases.count > 0 ? solve_cases(self, formula, cases, at) : answer;
}

static decision solve_remembering(query *self, term formula, flat_term *flat, stage at)
{
    decision answer;
    answer_key key = answers_key(self, flat, NULL);
    if (self->store->failed)
        return DECISION_UNKNOWN;
    if (answers_find(self->owner, key, flat, &answer)) {
        bool is_spoilt = answer == DECISION_POSSIBLE && !flat_adopt(self, flat, false);
        return is_spoilt ? DECISION_UNKNOWN : answer;
    }
    answer = solve_hard(self, formula, flat, at);
    if (answer == DECISION_POSSIBLE && !flat_evaluate(self, flat))
        answer = DECISION_UNKNOWN;
    if (answer != DECISION_UNKNOWN || (!at.is_pure && query_spend(self, 0)))
        answers_keep(self, key, flat, answer);
    return answer;
}

/* A glance settles most parts, and comes first since any impossible part settles the whole. */
static decision solve_parts(query *self, term_list parts, stage at)
{
    flat_term *flats = query_alloc(self, parts.count, sizeof *flats);
    if (!flats || self->store->failed)
        return DECISION_UNKNOWN;
    for (size_t i = 0; i < parts.count; i++) {
        flats[i] = flat_make(self, self->store, parts.items[i]);
        decision glance = enumerate_values(self, &flats[i], 3, GLANCE_WORK);
        if (glance == DECISION_IMPOSSIBLE)
            return glance;
        parts.items[i] = glance == DECISION_POSSIBLE ? TERM_TRUE : parts.items[i];
    }
    decision answer = DECISION_POSSIBLE;
    for (size_t i = 0; i < parts.count && answer != DECISION_IMPOSSIBLE; i++) {
        decision each = parts.items[i] == TERM_TRUE
                            ? DECISION_POSSIBLE
                            : solve_remembering(self, parts.items[i], &flats[i], at);
        answer = each == DECISION_POSSIBLE ? answer : each;
    }
    return answer;
}

static decision solve(query *self, term formula, stage at)
{
    size_t mark = self->definitions.count;
    formula = simplify(self, formula);
    decision answer = formula == TERM_FALSE  ? DECISION_IMPOSSIBLE
                      : formula == TERM_TRUE ? DECISION_POSSIBLE
                      : query_spend(self, 0)
                          ? solve_parts(self, independent_parts(self, formula), at)
                          : DECISION_UNKNOWN;
    if (answer == DECISION_POSSIBLE)
        flat_apply_definitions(self, mark);
    self->definitions.count = mark;
    return self->store->failed ? DECISION_UNKNOWN : answer;
}

decision strategy_solve(query *self, term formula)
{
    size_t mark = self->definitions.count;
    decision answer = solve(self, equations_drop_idle_digits(self, formula), (stage){0});
    if (answer == DECISION_POSSIBLE)
        flat_apply_definitions(self, mark);
    self->definitions.count = mark;
    return self->store->failed ? DECISION_UNKNOWN : answer;
}
