/* Makes one result of a kernel's trials. */
#ifndef WORKER_CHECK_COMBINE_H
#define WORKER_CHECK_COMBINE_H

#include "worker/check/survey.h"
#include "worker/findings/explain.h"

/* Fills all but the result's file, name, model and tools. False if memory is out. */
bool combine_trials(const survey *done, check_result *result);

/* Guessed groups that differ only where the kernel never asks do the same work, so their race is
 * either a forgotten id or a launch that the host never makes. For such a race this has a bit for
 * each of those dimensions, and for any other finding it is 0. */
unsigned combine_twin_dimensions(const kernel_case *job, const result_finding *finding);

/* The rest is shared by the parts of the merge.  */

typedef struct {
    const survey *done;
    explainer out;
    check_result *result;
    LIST(const trial *) trials; /* of the shapes that were not dismissed */
    LIST(result_finding) findings;
    bool has_doubts;    /* a finding shows only under some guesses */
    bool outcomes_vary; /* with the guesses */
} combiner;

void combine_findings(combiner *self);
void combine_outcomes(combiner *self);
void combine_phases(combiner *self);
void combine_state_guesses(combiner *self);
void combine_settle_limit(combiner *self);

#endif
