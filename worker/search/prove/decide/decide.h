/* Decides whether a condition can hold. Common shapes are settled here, and the rest goes to an SMT
 * solver. The answers depend on no clock, unless the deadline passes. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_DECIDE_H
#define WORKER_SEARCH_PROVE_DECIDE_DECIDE_H

#include "common/base/steps.h"
#include "common/os/sandbox.h"
#include "worker/search/prove/terms/term.h"

typedef enum {
    DECISION_IMPOSSIBLE,
    DECISION_POSSIBLE, /* there is a model, under which the condition has been evaluated as true */
    DECISION_UNKNOWN,
} decision;

typedef struct decider decider;

/* As PHASECHECK_Z3 or PATH names it. False only if memory is out. */
bool decider_find_solver(sandbox_program *found, arena *mem);

/* One serves many stores. The solver starts when it is first needed. NULL, with ERROR_UNSUPPORTED
 * and a message that says what to install, if there is none. */
decider *decider_create(double deadline, uint64_t memory_mib, arena *mem, error_info *err);
void decider_destroy(decider *self);

/* NULL, or why every further answer is unknown: the deadline passed, or the solver broke. */
const error_info *decider_failure(const decider *self);

/* The work so far, in a unit of about a microsecond that is the same on every run. */
uint64_t decider_work(const decider *self);

/* Makes each later question give up after this much work, if that is less than it would do. */
void decider_limit_questions(decider *self, uint64_t work);

/* Each symbol lies within its range, and has one value at equal operands. Its `fact` is not added.
 * `model` may be NULL, and is otherwise an empty one that is filled if the answer is possible. */
decision decide(decider *self, term_store *store, term condition, term_model *model);

/* Like `decide`, but it makes the model small: first the launch, then the arguments and counters,
 * and then the contents. It may find a model where `decide` gives no answer. */
decision decide_small(decider *self, term_store *store, term condition, term_model *model);

#endif
