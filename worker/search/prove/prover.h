/* What the parts of one proof share. */
#ifndef WORKER_SEARCH_PROVE_PROVER_H
#define WORKER_SEARCH_PROVE_PROVER_H

#include "worker/search/prove/decide/decide.h"
#include "worker/search/prove/prove.h"

#define KIND_BIT(kind) (1U << (kind))

/* Sets of kinds. Races in local memory are a kind of their own here, which others rest on. */
enum {
    RACES = KIND_BIT(FINDING_DATA_RACE),
    DIVERGENCE = KIND_BIT(FINDING_BARRIER_DIVERGENCE),
    VALUES = KIND_BIT(FINDING_UNINITIALIZED_READ) | KIND_BIT(FINDING_UNDEFINED_VALUE),
    LOCAL_RACES = KIND_BIT(FINDING_KIND_COUNT),
};

/* In the unit of decider_work. */
enum { WORK_MILLISECOND = 1000, WORK_SECOND = 1000 * WORK_MILLISECOND };

/* No one question may take more than this share of the work of a stage. */
enum { QUESTIONS_OF_STAGE = 12 };

typedef struct {
    const proof_task *task;
    decider *solver;
    arena *mem;
    error_info failure; /* set once time or memory is out, after which nothing may be concluded */
    uint64_t own_work, work_limit, question_work;
    unsigned kinds; /* the task's, and those that they rest on */
    /* Clauses of every summary: the size of group that a shader was lowered for, and what the
     * kernel asserts of its launch and arguments. */
    LIST(proof_requirement) forced;
    uint32_t pipeline; /* these two are as in a summary_request */
    pointee_list pointees;
    LIST(uint32_t) sub_groups;    /* that the stated contract allows, likeliest first; or just 0 */
    LIST(struct analysis *) kept; /* those with no inferred clause */
    struct analysis *spare;       /* the last of the others to be closed, or NULL */
} prover;

/* Notes that memory is out unless `has_memory`, which it returns. */
static inline bool prover_check(prover *self, bool has_memory)
{
    return has_memory || (!self->failure.code && error_no_memory(&self->failure));
}

#define PROVER_ADD(self, list, ...) prover_check(self, LIST_ADD((self)->mem, list, __VA_ARGS__))

static inline bool prover_has_failed(const prover *self)
{
    return self->failure.code || decider_failure(self->solver);
}

static inline uint64_t prover_work(const prover *self)
{
    return self->own_work + decider_work(self->solver);
}

/* Starts a stage of the proof, whose answers are unknown once it has done this much work. */
static inline void prover_allow(prover *self, uint64_t work)
{
    self->work_limit = prover_work(self) + work;
    self->question_work = work / QUESTIONS_OF_STAGE;
}

static inline bool prover_may_work(const prover *self)
{
    return !prover_has_failed(self) && prover_work(self) < self->work_limit;
}

#endif
