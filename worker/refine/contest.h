/* Two versions of a kernel, held against each other on one launch. */
#ifndef WORKER_REFINE_CONTEST_H
#define WORKER_REFINE_CONTEST_H

#include "worker/kernel/trial.h"
#include "worker/refine/mirror.h"
#include "worker/refine/ruling.h"

typedef struct {
    kernel_version versions[SIDE_COUNT];
    /* Each side's model and search. The first has the binding, which must ask nothing. */
    kernel_case cases[SIDE_COUNT];
    const cat_model *fast_model; /* opencl-phased */
    guess choice;
    bool excuses_faults; /* of the first version, which are then the guess's */
    bool wants_witness;
} contest;

typedef enum {
    CONTEST_HELD,   /* and the ruling has what it showed */
    CONTEST_UNFIT,  /* the first version does not suit this guess */
    CONTEST_FAILED, /* see the error */
} contest_end;

/* Adds the second version's executions to `*executions`. What the ruling gets lives in its own
 * arena, but for the names of files. */
contest_end contest_hold(const contest *rules, ruling *verdict, uint64_t *executions,
                         error_info *err);

#endif
