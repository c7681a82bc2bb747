/* Makes one result of a kernel's trials. */
#ifndef WORKER_CHECK_COMBINE_H
#define WORKER_CHECK_COMBINE_H

#include "worker/check/survey.h"
#include "worker/findings/explain.h"

/* Fills all but the result's file, name, model and tools. False if memory is out. */
bool combine_trials(const survey *done, check_result *result);

/* Two guessed groups that differ only in dimensions whose group id the kernel never reads do the
 * same work. A race between them means either that the kernel forgot that id, or that the host
 * never launches two such groups. For such a race this gives a bit for each of those dimensions,
 * and for any other finding 0. */
unsigned combine_twin_dimensions(const kernel_case *job, const result_finding *finding);

/* The rest is shared by the combine_*.c files. */

typedef struct {
    const survey *done;
    explainer out;
    check_result *result;
    LIST(const trial *) trials; /* of the shapes that were not dismissed */
    launch_coverage seen;       /* what open inputs decided, in the first trial in which they did */
    unsigned covered;           /* by every trial */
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
