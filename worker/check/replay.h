/* Runs the prover's examples with the concrete search. Each goes through the same reader as if the
 * user had pasted its lines, so a finding is sure to show with those that it gives. */
#ifndef WORKER_CHECK_REPLAY_H
#define WORKER_CHECK_REPLAY_H

#include "worker/check/trial.h"
#include "worker/search/prove/prove.h"

typedef struct {
    LIST(result_finding) findings; /* each fills a gap, and has its `launch` and `input` */
    LIST(result_finding) doubts;   /* others, which only say where to look */
    check_result shown;            /* the search that gave the first finding */
    error_info error;              /* if an example reached what cannot be run */
    size_t tried;                  /* the examples that were searched */
    bool is_cut;                   /* some search did not end */
} replay;

/* False only if the machine's memory is out. */
bool replay_gaps(replay *done, const kernel_case *job, const proof *made);

/* Gives an `input` to the findings of a stated launch, where no open input can have caused them.
 * False only if the machine's memory is out. */
bool replay_add_inputs(check_result *result, const kernel_case *job);

#endif
