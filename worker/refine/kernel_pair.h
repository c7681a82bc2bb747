/* Compares two versions of a kernel on one launch, with one set of inputs. */
#ifndef WORKER_REFINE_KERNEL_PAIR_H
#define WORKER_REFINE_KERNEL_PAIR_H

#include "worker/check/trial.h"
#include "worker/refine/inputs.h"
#include "worker/refine/refinement_result.h"

/* A guessed buffer has no end, but only so many of its elements can be terms. So it gets a length,
 * which grows if the first version goes past it. */
typedef struct {
    uint64_t least_bytes;
    unsigned growths;
    bool is_endless; /* it has grown as often as it may, and is unbounded again */
} guessed_length;

typedef struct {
    /* Each side's binding, model and search. The first binding has the inputs, and asks nothing.
     * The second states only what that version declares, and the size of a sub-group. */
    kernel_case cases[SIDE_COUNT];
    const cat_model *fast_model; /* opencl-phased */
    input_choice choice;
    /* One for each parameter. INPUTS_COUNTING sets them, and other inputs start from a copy. */
    guessed_length *lengths;
    bool is_guessed, has_open_inputs;
    bool is_faulty; /* the first version has a fault on any guess, so only faults are compared */
    bool wants_witness;
    bool **reached; /* gets what the second version has run; or NULL */
} kernel_pair;

typedef enum {
    KERNEL_PAIR_COMPARED, /* the result has any difference */
    KERNEL_PAIR_UNFIT,    /* the first version is undefined with this guess, or does not end */
    KERNEL_PAIR_FAILED,   /* see the error */
} kernel_pair_end;

/* Adds the second version's executions to `*executions`. What is added to `verdict` lives in its
 * arena, except the names of files. */
kernel_pair_end kernel_pair_compare(const kernel_pair *rules, refinement_result *verdict,
                                    uint64_t *executions, error_info *err);

#endif
