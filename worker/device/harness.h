/* The kernel that runs many instances of a litmus test at once.
 *
 * A *team* is one work-group for each of the test's. It runs `lanes` instances side by side, and
 * that for several rounds. Only numbers are taken from the test, so that it cannot inject code.
 *
 *   litmus(memory, roles, records, scratch, per_round, rounds, stride, stress)
 *
 * An item's role is (the instance's number in a round) * threads + its thread, or -1 for one that
 * only makes traffic. Location L of instance I is memory[(L * instances + I) * stride]. An
 * instance's record has the slots below, and then one for each term of the condition. */
#ifndef WORKER_DEVICE_HARNESS_H
#define WORKER_DEVICE_HARNESS_H

#include "worker/device/opencl.h"
#include "worker/translate/litmus_ast.h"

enum { RECORD_GATE, RECORD_ABANDONED, RECORD_FINISHED, RECORD_TERMS };
enum { HARNESS_SCRATCH_INTS = 4096 };

typedef enum { ATOMICS_EXPLICIT, ATOMICS_PTX, ATOMICS_LEGACY } harness_atomics;

typedef struct {
    const litmus_ast *ast;
    uint32_t *group_of, *rank_of; /* each thread's group from 0, and its number in that group */
    uint32_t group_count, widest_group;
    uint32_t *owner_of;   /* for each object, the group in whose local memory it is; or NO_INDEX */
    uint32_t phase_count; /* one more than the most barriers in a thread */
    uint32_t lanes;
    harness_atomics atomics;
    const char *source;
} harness;

/* Fills in all but `source`. The error names what this device cannot run. */
bool harness_plan(harness *made, const litmus_ast *ast, const opencl_device *device, arena *mem,
                  error_info *err);
bool harness_write(harness *made, arena *mem, error_info *err);

#endif
