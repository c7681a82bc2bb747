/* Shared by the assess*.c files. */
#ifndef WORKER_CHECK_ASSESS_PARTS_H
#define WORKER_CHECK_ASSESS_PARTS_H

#include "worker/check/concrete.h"
#include "worker/check/proof_attempt.h"
#include "worker/check/replay.h"

typedef struct {
    const kernel_case *job;
    proof_attempt attempt;
    replay replayed;
    concrete_search search;
    uint64_t steps; /* that the search was given; 0 if there was none */
} assessment;

/* Whether the search passed or failed the kernel for all that is open. */
static inline bool assess_is_settled_by_search(const assessment *self)
{
    result_status status = self->search.result.status;
    return self->steps && (status == STATUS_PASS || status == STATUS_FAIL);
}

/* Makes one result of the proof, the replays and the search. False if memory is out. */
bool assess_answer(assessment *self, check_result *result);

/* Likewise of the search alone. */
bool assess_answer_by_search(assessment *self, check_result *result);

#endif
