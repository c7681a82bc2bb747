/* Takes a condition into a store of its own, and a model back out. */
#include "worker/search/prove/decide/query.h"

#include <stdlib.h>

enum { QUERY_WORK = 1500000, SCRATCH_MIB = 256 };

static const char *solver_name(void)
{
    const char *chosen = getenv("PHASECHECK_Z3");
    return chosen && *chosen ? chosen : "z3";
}

bool decider_find_solver(sandbox_program *found, arena *mem)
{
    return sandbox_find(found, solver_name(), mem);
}

decider *decider_create(double deadline, uint64_t memory_mib, arena *mem, error_info *err)
{
    decider *self = ARENA_NEW(mem, decider, 1);
    if (!self || !decider_find_solver(&self->solver.program, mem)) {
        error_no_memory(err);
        return NULL;
    }
    if (!self->solver.program.path) {
        error_set(err, ERROR_UNSUPPORTED, NO_POS,
                  "cannot find %s, which a proof for an open launch or input needs: install it "
                  "with `apt install z3`, or set PHASECHECK_Z3 to its path",
                  solver_name());
        return NULL;
    }
    self->mem = mem;
    self->query_work = QUERY_WORK;
    self->solver.deadline = deadline;
    self->solver.memory_mib = memory_mib;
    self->scratch_budget.limit = (size_t)SCRATCH_MIB << 20;
    self->scratch = arena_create(&self->scratch_budget);
    self->outer = arena_create(&self->scratch_budget);
    if (self->scratch && self->outer)
        return self;
    decider_destroy(self);
    error_no_memory(err);
    return NULL;
}

void decider_destroy(decider *self)
{
    if (!self)
        return;
    solver_end(&self->solver);
    arena_destroy(self->scratch);
    arena_destroy(self->outer);
}

const error_info *decider_failure(const decider *self)
{
    return self->solver.failure.code == ERROR_NONE ? NULL : &self->solver.failure;
}

uint64_t decider_work(const decider *self)
{
    return self->work;
}

void decider_limit_questions(decider *self, uint64_t work)
{
    self->query_work = work < QUERY_WORK ? work : QUERY_WORK;
}

static term copy_application(query *self, const flat_term *flat, const term_node *node,
                             const term *operands, term_map *symbols)
{
    term known = term_map_get(symbols, node->detail + 1);
    if (!known) {
        term_symbol symbol = *term_symbol_of(flat->store, node->self);
        symbol.fact = symbol.formal = NO_TERM;
        known = term_declare(self->store, symbol) + 1;
        term_map_set(self->store, symbols, node->detail + 1, known);
    }
    return term_apply(self->store, known - 1, operands, node->count);
}

/* The node's shape is entered as it is, so that it can be rebuilt in normal form. */
static term copy_operation(query *self, const term_node *node, const term *operands)
{
    term_store *store = self->store;
    if (node->kind == TERM_SUM) {
        sum_builder sum = sum_begin(store);
        sum.constant = node->constant;
        for (uint32_t i = 0; i < node->count; i++)
            sum_add(&sum, operands[i], node->coefficients[i]);
        return sum_end(&sum);
    }
    if (node->kind == TERM_ALL)
        return term_all(store, operands, node->count);
    if (node->kind == TERM_PRODUCT) {
        term product = TERM_ONE;
        for (uint32_t i = 0; i < node->count; i++)
            product = term_multiply(store, product, operands[i]);
        return product;
    }
    term_node shape = {.kind = node->kind, .detail = node->detail, .count = node->count};
    shape.operands = operands;
    term entered = term_intern(store, shape, node->kind == TERM_CHOICE ? &node->range : NULL);
    return store->failed ? entered : term_rebuild(store, entered, operands);
}

/* The copy of each node, or NULL. */
static term *copy_in(query *self, const flat_term *flat)
{
    term *copies = query_alloc(self, flat->nodes.count, sizeof *copies);
    term_map symbols = {0};
    for (size_t i = 0; copies && i < flat->nodes.count; i++) {
        const flat_node *each = &flat->nodes.items[i];
        term few[FEW_TERMS], *operands = term_room(self->store, few, each->node->count);
        if (!operands || self->store->failed)
            return NULL;
        for (uint32_t j = 0; j < each->node->count; j++)
            operands[j] = copies[each->operands[j]];
        copies[i] = each->node->kind == TERM_APPLY
                        ? copy_application(self, flat, each->node, operands, &symbols)
                        : copy_operation(self, each->node, operands);
    }
    return copies;
}

/* Gives the original's nodes their values, and tells whether it holds. */
static bool copy_out(query *self, flat_term *flat, const term *copies)
{
    for (uint32_t i = 0; i < flat->nodes.count; i++) {
        if (flat->nodes.items[i].node->kind == TERM_APPLY) {
            flat_term copy = flat_make(self, self->store, copies[i]);
            flat->nodes.items[i].value = flat_evaluate(self, &copy);
        } else if (!flat_compute(flat, i)) {
            return false;
        }
    }
    return flat->nodes.items[flat->nodes.count - 1].value;
}

static decision decide_anew(query *self, flat_term *flat, const term_range *limits)
{
    term *copies = copy_in(self, flat);
    if (!copies)
        return DECISION_UNKNOWN;
    term_list conjuncts = {0};
    QUERY_ADD(self, conjuncts, copies[flat->nodes.count - 1]);
    for (size_t i = 0; limits && i < flat->nodes.count; i++) {
        if (flat->nodes.items[i].node->kind != TERM_APPLY)
            continue;
        term within = query_within(self, copies[i], limits[i]);
        QUERY_ADD(self, conjuncts, within);
    }
    term formula = limits ? term_all(self->store, conjuncts.items, conjuncts.count)
                          : copies[flat->nodes.count - 1];
    decision answer = strategy_solve(self, formula);
    if (answer == DECISION_POSSIBLE && !copy_out(self, flat, copies))
        answer = DECISION_UNKNOWN;
    return self->store->failed ? DECISION_UNKNOWN : answer;
}

decision decide_flat(decider *self, flat_term *flat, const term_range *limits, uint64_t work)
{
    term_store store;
    query asked = {self, &store, self->work + work};
    arena_reset(self->scratch);
    if (flat->nodes.count == 0 || !term_store_start(&store, self->scratch))
        return DECISION_UNKNOWN;
    decision answer;
    answer_key key = answers_key(&asked, flat, limits);
    key.bytes[0] ^= 1; /* A part that is unknown may have had less done for it than a whole. */
    if (!query_spend(&asked, 0))
        return DECISION_UNKNOWN;
    /* That there is no answer holds only for the same amount of work. */
    answer_key unanswered = key;
    for (size_t i = 0; i < sizeof work; i++)
        unanswered.bytes[1 + i] ^= (uint8_t)(work >> 8 * i);
    if (answers_find(self, key, flat, &answer) || answers_find(self, unanswered, flat, &answer))
        return answer;
    answer = decide_anew(&asked, flat, limits);
    query_spend(&asked, 0);
    answers_keep(&asked, answer == DECISION_UNKNOWN ? unanswered : key, flat, answer);
    return answer;
}

static bool fill_model(term_store *store, const flat_term *flat, term condition, term_model *model)
{
    for (size_t i = 0; i < flat->nodes.count; i++) {
        const flat_node *each = &flat->nodes.items[i];
        if (each->node->kind == TERM_APPLY)
            term_map_set(store, model, each->node->self, term_number(store, each->value));
    }
    return !store->failed && term_evaluate(store, model, condition);
}

static decision answer_for(decider *self, term_store *store, term condition, term_model *model,
                           bool shrinks)
{
    if (store->failed || decider_failure(self))
        return DECISION_UNKNOWN;
    if (condition == TERM_TRUE || condition == TERM_FALSE)
        return condition == TERM_TRUE ? DECISION_POSSIBLE : DECISION_IMPOSSIBLE;
    /* A flat term needs only the arena of its query's store. */
    arena_reset(self->outer);
    query outer = {self, &(term_store){.mem = self->outer}};
    flat_term flat = flat_make(&outer, store, condition);
    decision answer = decide_flat(self, &flat, NULL, self->query_work);
    if (shrinks && answer != DECISION_IMPOSSIBLE)
        answer = shrink_model(self, &flat, answer);
    if (answer != DECISION_POSSIBLE || !model || fill_model(store, &flat, condition, model))
        return answer;
    *model = (term_model){0};
    return DECISION_UNKNOWN;
}

decision decide(decider *self, term_store *store, term condition, term_model *model)
{
    return answer_for(self, store, condition, model, false);
}

decision decide_small(decider *self, term_store *store, term condition, term_model *model)
{
    return answer_for(self, store, condition, model, true);
}
