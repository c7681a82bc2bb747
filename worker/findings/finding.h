/* The record that a search makes of a fault, and the one function that words it. A record holds no
 * sentence, so a fault reads the same whichever search found it. docs/internals/findings.md says
 * where a new kind goes. */
#ifndef WORKER_FINDINGS_FINDING_H
#define WORKER_FINDINGS_FINDING_H

#include "worker/findings/race_cause.h"
#include "worker/ir/fault.h"

/* These kinds already explain why no execution finishes, or why some code is never reached. */
enum {
    FINDINGS_STUCK =
        1U << FINDING_DEADLOCK | 1U << FINDING_BARRIER_DIVERGENCE | 1U << FINDING_ASSERTION_FAILURE
};

/* Why no execution finishes. */
typedef enum {
    DEAD_END_UNKNOWN,
    DEAD_END_AXIOMS,
    DEAD_END_FILTER,  /* at `stop.at` */
    DEAD_END_LOOP,    /* `stop` has the thread and the place */
    DEAD_END_BARRIER, /* likewise */
    DEAD_END_BOUNDS,
} dead_end;

typedef struct {
    finding_kind kind;
    uint32_t object; /* the variable, or NO_INDEX */
    result_event accesses[2];
    const instruction *steps[2]; /* of the accesses; NULL for one that is absent */
    size_t access_count;

    /* A race, or another flag of the model. */
    const cat_check *flag;
    const race_evidence *race; /* NULL unless the accesses are of two threads */
    bool same_value, same_sub_group, is_one_instruction;
    /* A fault of one work-item. Its access is absent only for FAULT_USE_IN_OUTCOME. */
    const item_fault *fault;
    /* A litmus test's index out of bounds, and the length of its array or the count of barriers. */
    int64_t index, length;
    /* Barrier divergence: the item that does not come. It has the second access if it waits. */
    const char *absent;
    bool has_other_calls;
    /* If the first waits with a mask: the lanes of both, and the masks that they have. It is itself
     * the absent one if it is outside its mask. */
    uint32_t lanes[2];
    uint64_t masks[2];
    /* A deadlock under --lock-step: where the lane that is `absent` waits for the loop to end. */
    const instruction *held_at;
    /* No execution. */
    dead_end dead_end;
    result_event stop;
} finding_record;

/* Fills all but the count, the witness and the fingerprint. `kernel` is NULL for a litmus test. */
result_finding finding_word(explainer *out, const launch *kernel, const finding_record *record);

/* The part of that for a record with a `fault`. `finding` has its kind and its access already. */
void kernel_fault_word(explainer *out, const finding_record *record, const launch *kernel,
                       result_finding *finding);

/* Likewise, for divergence at any meeting but MEETING_OF_ALL. */
void divergence_word(explainer *out, const finding_record *record, const launch *kernel,
                     result_finding *finding);

#endif
