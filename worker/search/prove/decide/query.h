/* What the files that decide one condition share. docs/internals/decide.md has the method.
 *
 * A query works on a copy of the condition in a store of its own. Each step replaces the formula by
 * one that can hold exactly if the old one can. A step that lost information would only cost an
 * answer, since every model is tried on the original. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_QUERY_H
#define WORKER_SEARCH_PROVE_DECIDE_QUERY_H

#include "worker/search/prove/decide/solver.h"
#include "worker/search/prove/terms/parts.h"

typedef struct {
    decision answer;
    const wide *values; /* of the applications in their flat order, if it is possible */
} remembered_answer;

struct decider {
    arena *mem;
    arena *outer;   /* for one call of decide or decide_small */
    arena *scratch; /* for one query */
    memory_budget scratch_budget;
    smt_solver solver; /* whose deadline and failure are the decider's */
    uint64_t work, query_work;
    index_map keys; /* of the answers */
    LIST(remembered_answer) answers;
};

/* An application that was eliminated, and what gives its value. */
typedef struct {
    term atom, value;
} definition;

typedef struct {
    decider *owner;
    term_store *store; /* which also fails if a list cannot grow */
    uint64_t work_limit;
    size_t counted_nodes;
    LIST(definition) definitions;
    term_map points; /* the model: a number for each symbol at numbers */
} query;

#define QUERY_ADD(self, list, ...)                                                                 \
    ((self)->store->failed |= !LIST_ADD((self)->store->mem, list, __VA_ARGS__))

/* query.c */

/* Counts work, and tells whether there is time and memory for more. */
bool query_spend(query *self, uint64_t work);

/* As much of this work as is left. */
uint64_t query_allowance(const query *self, uint64_t work);

/* Zeroed. NULL, and the store fails, if memory is out. */
void *query_alloc(query *self, size_t count, size_t size);

term query_variable(query *self, symbol_role role, term_level level, term_range range);
term query_within(query *self, term integer, term_range range);

/* The formula without the application `atom`, which gets its value from `value` in a model. */
term query_eliminate(query *self, term formula, term atom, term value);

static inline bool is_variable(const term_node *node)
{
    return node->kind == TERM_APPLY && node->count == 0;
}

static inline bool is_comparison(const term_node *node)
{
    return node->kind == TERM_AT_LEAST_ZERO || node->kind == TERM_IS_ZERO;
}

static inline bool is_division(const term_node *node)
{
    return node->kind == TERM_QUOTIENT || node->kind == TERM_REMAINDER;
}

static inline wide wide_magnitude(wide value)
{
    return value < 0 ? -value : value;
}

static inline wide wide_ceiling_divide(wide a, wide positive)
{
    return -wide_floor_divide(-a, positive);
}

static inline wide range_nearest(term_range range, wide wanted)
{
    return wide_max(range.least, wide_min(wanted, range.most));
}

/* The number of bits of a value that is not negative. */
int wide_bits(wide value);

/* flat.c: a term as an array, and its value */

typedef struct {
    const term_node *node;
    const uint32_t *operands; /* positions */
    wide value;
} flat_node;

/* Each part comes once, after its operands. It is empty if memory ran out. */
typedef struct {
    const term_store *store;
    LIST(flat_node) nodes;
    term_map positions; /* each plus 1 */
} flat_term;

flat_term flat_make(query *self, const term_store *store, term root);

/* Sets the value of a node that is no application, from its operands'. False if it is too large. */
bool flat_compute(flat_term *flat, uint32_t position);

/* The value of an application of a table or a function, from its operands'. False for any other. */
bool flat_look_up(const flat_term *flat, uint32_t position, wide *value);

/* Sets each value from the query's model, and gives the last, or 0 if one is too large. */
wide flat_evaluate(query *self, flat_term *flat);

/* Puts the applications' values into the model, and evaluates. Those of tables and functions are
 * worked out anew if `looks_up`. */
wide flat_adopt(query *self, flat_term *flat, bool looks_up);

/* Gives their values to the atoms that were eliminated since there were `count` definitions. */
void flat_apply_definitions(query *self, size_t count);

bool flat_has_kind(const flat_term *flat, term_kind kind);

/* Whether the solver's linear arithmetic says all that there is to say of it. */
bool flat_is_linear(const flat_term *flat);

/* answers.c: earlier answers */

typedef struct {
    uint8_t bytes[24];
} answer_key;

/* Equal for conditions that differ only in their symbols' names, in whichever store. `limits` is
 * NULL or has a range for each node. */
answer_key answers_key(query *self, const flat_term *flat, const term_range *limits);

/* If the answer is known and possible, this sets the applications' values. */
bool answers_find(const decider *owner, answer_key key, flat_term *flat, decision *answer);
void answers_keep(query *self, answer_key key, const flat_term *flat, decision answer);

/* facts.c: consequences of a conjunction's comparisons */

enum { MOST_SAMPLES = 3 };

typedef struct {
    query *owner;
    term_list comparisons;
    term_list slacks; /* each is at least 0 */
    bool *is_used;
    term_map verdicts;
    unsigned steps_left, steps_taken;
    /* Models of the comparisons, which are sought once the searches have taken some steps. */
    flat_term sampled;
    wide *samples[MOST_SAMPLES];
    unsigned sample_count;
} facts;

facts facts_of(query *self, term formula);
facts facts_of_list(query *self, term_span conjuncts);

/* Each gives false if a short search finds no proof. */
bool facts_imply(facts *known, term at_least_zero);
bool facts_contradict(facts *known);

/* The formula without those non-linear inequalities that follow from the rest. */
term facts_drop_implied(query *self, term formula);

/* strides.c: a polynomial as stride * digit + rest */

typedef enum { RANK_UNIFORM, RANK_POWER, RANK_SHARED, RANK_INDEX } atom_rank;

/* Atoms of a low rank are likely to be strides, and those of a high one to be indices. */
atom_rank strides_rank(const term_store *store, term atom);

/* The factor of a monomial that has the highest rank. */
term strides_index(const term_store *store, term monomial);

/* NO_TERM unless the monomial `part` divides the monomial `whole`. */
term strides_cofactor(term_store *store, term whole, term part);

bool strides_has_product(const term_store *store, term polynomial);

enum { MOST_STRIDES = 16 };

/* The likely strides of a polynomial that are no numbers. */
size_t strides_of(term_store *store, term polynomial, term found[MOST_STRIDES]);
void strides_divide(term_store *store, term polynomial, term stride, term *digit, term *rest);

/* The steps of simplification. Each gives the formula itself if it has nothing to do. */

term bounds_narrow(query *self, term formula, bool only_stated);
/* A variable of which less is always better gets its least value, unless that is negative. */
term bounds_fix_monotone(query *self, term formula);
term equations_solve(query *self, term formula, bool only_short);
term equations_split_digits(query *self, term formula);
term equations_bound_digits(query *self, term formula);
term equations_parametrize(query *self, term formula);
term rewrite_under_facts(query *self, term formula);
term rewrite_cases(query *self, term formula);
term powers_recognize(query *self, term formula);
term powers_separate_exponents(query *self, term formula);
term purify_applications(query *self, term formula);
term equations_drop_idle_digits(query *self, term formula);
term purify_order_quotients(query *self, term formula);
term purify_divisions(query *self, term formula);
term purify_tables(query *self, term formula);

/* The polynomials that the conjuncts confine to one value or a few. */
term_list equations_polynomials(query *self, term formula);

/* The formula without the conjuncts that have little to do with its equations. */
term relax_to_core(query *self, term formula);

/* The variable that an equation `polynomial` = 0 is best solved for, or NO_TERM. It is not in
 * `avoided`. A stride in `formula` is only replaced by a single monomial. */
term equations_choose(query *self, const flat_term *formula, term polynomial, term avoided);

/* A simpler form of an atom that is made of powers of two, or the atom. */
term powers_rewrite(term_store *store, term atom);

/* Whether an atom is `*then` where `*condition` holds, and else `*otherwise`. */
bool rewrite_as_cases(term_store *store, term atom, term *condition, term *then, term *otherwise);

/* What makes these the Euclidean quotient and remainder, given that a = b * quotient + remainder.
 */
term purify_division_bounds(term_store *store, term b, term quotient, term remainder);

/* The ways to an answer. Each leaves a model in the query if the answer is possible. */

/* Tries `width` values of each application at most, in about `work` units. */
decision enumerate_values(query *self, flat_term *flat, uint32_t width, uint64_t work);
/* Finds the large values that an overflow takes. The same seed serves each time. */
decision enumerate_at_random(query *self, flat_term *flat, uint64_t work);

/* Gives the nodes values that are small, or random unless `seed` is 0, and leaves the model alone.
 */
bool enumerate_sample(query *self, flat_term *flat, uint64_t seed);

decision linearize_and_solve(query *self, flat_term *flat);
decision strategy_solve(query *self, term formula);

/* decide.c */

/* Decides a condition of any store, with each application within its limit if `limits` is not NULL.
 * If that is possible, the applications in `flat` have their values. */
decision decide_flat(decider *self, flat_term *flat, const term_range *limits, uint64_t work);

/* shrink.c */

/* Gives the applications small values, after an answer that is possible or unknown. */
decision shrink_model(decider *self, flat_term *flat, decision so_far);

#endif
