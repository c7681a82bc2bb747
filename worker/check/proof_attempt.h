/* Puts one configuration of a kernel to the prover, and says what its answer means for the model.
 */
#ifndef WORKER_CHECK_PROOF_ATTEMPT_H
#define WORKER_CHECK_PROOF_ATTEMPT_H

#include "worker/check/trial.h"
#include "worker/search/prove/prove.h"

typedef struct {
    kernel_case job;  /* whose code the proof is about */
    unsigned asked;   /* the kinds of finding, as a set of bits */
    proof made;       /* in the case's `work`; empty if there is an error */
    error_info error; /* from the prover */
    /* If not NULL, why no proof counts here. The prover's examples are still worth a search. */
    const char *obstacle;
    const char *sub_groups; /* "4, 8 and 16", if the proof had to cover several sizes */
} proof_attempt;

/* The kinds of finding that a kernel can have under the case's model. */
unsigned proof_attempt_kinds(const kernel_case *job);

/* False only if the machine's memory is out. */
bool proof_attempt_run(proof_attempt *self, const kernel_case *given, double deadline);

static inline bool proof_attempt_counts(const proof_attempt *self)
{
    return !self->error.code && !self->obstacle;
}

/* Whether every kind is absent, if need be under an inferred contract. */
static inline bool proof_attempt_is_whole(const proof_attempt *self)
{
    return proof_attempt_counts(self) && (self->asked & ~self->made.kinds) == 0;
}

/* The proof as a result has it, or NULL if none counts. It adds the proof's assumptions to `out`.
 */
result_proof *proof_attempt_report(explainer *out, const proof_attempt *self);

/* Why the kinds that are not in `covered` were not proved. */
const char *proof_attempt_explain(explainer *out, const proof_attempt *self, unsigned covered);
/* Likewise, by the first gap alone. */
const char *proof_attempt_explain_first(explainer *out, const proof_attempt *self);

#endif
