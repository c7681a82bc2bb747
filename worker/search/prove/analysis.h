/* One summary of the kernel, with its obligations and the answers that they have had. */
#ifndef WORKER_SEARCH_PROVE_ANALYSIS_H
#define WORKER_SEARCH_PROVE_ANALYSIS_H

#include "worker/search/prove/obligations/obligations.h"
#include "worker/search/prove/prover.h"

enum { INPUT_ROLES = ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_LENGTH) };

/* The objects that a summary may take to be free of races. */
typedef enum { TRUSTS_ALL, TRUSTS_LOCAL, TRUSTS_NONE } analysis_trust;

typedef struct {
    contract clauses; /* besides the stated ones */
    uint32_t sub_group;
    bool unrolls;
    analysis_trust trust;
} analysis_setting;

/* Goals are taken in this order. The earlier ones say most about the launch that is meant. */
typedef enum {
    RANK_UNSUPPORTED,
    RANK_BOUNDS,
    RANK_TWO_WRITES,
    RANK_DIVERGENCE,
    RANK_WRITE_AND_READ,
    RANK_OTHER,
    RANK_VALUES,
    RANK_COUNT
} goal_rank;

typedef struct {
    obligation asked;
    goal_rank rank;
    unsigned kinds; /* that are not proved unless it is */
} goal;

typedef struct {
    decision verdict;
    const term_model *model; /* if it is possible */
    uint64_t work;           /* that the question was allowed */
} answer;

typedef struct analysis {
    prover *owner;
    arena *mem;
    analysis_setting setting;
    error_info refusal; /* why there is no summary, if it has a code */
    summary kernel;
    term_store *terms;
    LIST(const goal *) goals;
    bool has_goals, has_value_goals, is_kept;
    index_map questions;
    LIST(answer) answers;
} analysis;

/* NULL if the prover has failed. */
analysis *analysis_open(prover *owner, analysis_setting setting);
void analysis_close(analysis *self); /* which may be NULL */
void analysis_close_kept(prover *owner);

/* NULL after the last. Those about values are made only if `kinds` has any, when the first of them
 * is asked for. */
const goal *analysis_goal(analysis *self, size_t index, unsigned kinds);

/* Whether a closed condition can hold under the contract and these further clauses. */
answer analysis_ask(analysis *self, term condition, contract clauses, bool wants_small);

/* Whether the goal is known to fail, so that a finer summary would not prove it. */
bool analysis_is_refuted(const analysis *self, const goal *failed, answer given);

/* Those of `kinds` that do not rest on any of `lost`. */
unsigned analysis_kinds_left(unsigned kinds, unsigned lost);

/* The trust that is left if only these kinds are proved. It is the analysis's own unless the
 * summary rests on more than that. */
analysis_trust analysis_trust_left(const analysis *self, unsigned proved);

/* NULL if the goal has no such access. */
static inline const summary_access *analysis_access(const analysis *self, const goal *of, int which)
{
    uint32_t index = of->asked.accesses[which];
    return index == NO_INDEX ? NULL : &self->kernel.accesses.items[index];
}

static inline address_space analysis_space(const analysis *self, uint32_t object)
{
    return self->kernel.request.code->objects.items[object].space;
}

#endif
