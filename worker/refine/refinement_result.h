/* The result of a comparison while it is being made, for litmus tests and kernels alike. */
#ifndef WORKER_REFINE_REFINEMENT_RESULT_H
#define WORKER_REFINE_REFINEMENT_RESULT_H

#include "worker/findings/explain.h"
#include "worker/refine/refine.h"

typedef struct {
    explainer out;
    const char *names[SIDE_COUNT]; /* of the sides, for sentences */
    LIST(result_finding) findings;
    limit_kind limit; /* the first reason why the comparison is incomplete */
    const char *limit_detail;
    bool has_new_behaviour;
    bool is_compiled; /* the second side is what passes have made of the first */
} refinement_result;

void refinement_name_sides(refinement_result *self, const refine_request *request);

void refinement_add(refinement_result *self, result_finding finding);
void refinement_doubt(refinement_result *self, limit_kind limit, const char *detail);

/* Makes the comparison incomplete if the search of this side is. */
void refinement_heed_limit(refinement_result *self, size_t side, const check_result *result);

/* The first finding other than a model's informative flag, or NULL. */
const result_finding *refinement_first_fault(const check_result *result);

/* Makes the comparison incomplete if the first side has a fault. False if not even faults can be
 * compared, because the first side races or mixes atomicity in a way that its model cannot
 * express. */
bool refinement_admits(refinement_result *self, const check_result *before);

/* Adds each fault of `after` that has no match in `before`. */
void refinement_compare_faults(refinement_result *self, const check_result *before,
                               const check_result *after);

/* These take back all new behaviour that has been found. The second leaves it as warnings. */
void refinement_withdraw(refinement_result *self);
void refinement_excuse(refinement_result *self);

/* Fills the status, limit, findings, warnings and assumptions. False if memory ran out. */
bool refinement_close(const refinement_result *self, check_result *result);

#endif
