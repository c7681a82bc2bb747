/* Whether a contract leaves the kernel the parallelism and the accesses that it was written for. */
#ifndef WORKER_SEARCH_PROVE_REASONABLE_H
#define WORKER_SEARCH_PROVE_REASONABLE_H

#include "worker/search/prove/analysis.h"

typedef struct {
    analysis *on;
    analysis *base; /* with no inferred clause */
    term parallel;  /* the launch has two items and two groups wherever it should be able to */
    LIST(const term_model *) models; /* that earlier questions had, which often serve again */
} reasonable;

/* Its `parallel` is NO_TERM if the analysis's own clauses are unreasonable. */
reasonable reasonable_start(analysis *on, analysis *base);

/* Looks at the launch, and at the accesses of one goal. */
bool reasonable_for_goal(reasonable *self, contract clauses, const goal *failed);

/* Whether each shared access that could be reached still can. */
bool reasonable_keeps_accesses(reasonable *self, contract clauses);

#endif
