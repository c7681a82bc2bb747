/* The words for a wait on a work-group that cannot start. */
#ifndef WORKER_FINDINGS_RESIDENCY_H
#define WORKER_FINDINGS_RESIDENCY_H

#include "worker/findings/explain.h"

enum { RESIDENTS_NAMED = 6 };

/* Groups go by their linear ids. */
typedef struct {
    uint32_t slots, group_count;
    uint32_t residents[RESIDENTS_NAMED]; /* the lowest, in rising order */
    bool are_consecutive;
    uint32_t awaited; /* NO_INDEX if it is not known */
} residency_record;

/* Rewords a deadlock that has its access. */
void residency_word(explainer *out, const residency_record *record, result_residency needed,
                    result_finding *finding);

/* Makes it the result's only assumption that scheduling is fair. */
void residency_assume_fairness(explainer *out, check_result *result);

/* Puts what holds with this many slots in place of that, or adds it. */
void residency_assume(explainer *out, uint32_t slots, check_result *result);

#endif
