/* Runs a launch once, with each group's items side by side in arrays, and checks that this one run
 * stands for them all.
 *
 * It does if, between two barriers, no two items use one cell other than by both reading it or by
 * both making the same merged update, and if no two groups ever do. Then no order of the items can
 * change what anyone reads, and nothing races. The run explains nothing: at the first doubt, fault
 * or instruction that it does not know, it gives up, and the search proper takes over. */
#ifndef WORKER_SEARCH_LOCKSTEP_LOCKSTEP_H
#define WORKER_SEARCH_LOCKSTEP_LOCKSTEP_H

#include "common/base/steps.h"
#include "worker/interp/machine.h"

typedef struct {
    const machine_plan *plan;
    double deadline;
    memory_budget *budget;
    atomic_int *spare_cores;
    launch_coverage *coverage; /* may be NULL; it is added to only if the launch is clean */
    step_budget *steps;        /* likewise, may be NULL and is drawn on only then */
} lockstep_task;

typedef struct {
    int64_t *terms; /* the final value of each of the question's shown terms */
    /* For each object, a group in which a cell of it has both plain and atomic accesses, or
     * NO_INDEX. It is the first of those that ran the most distinct accesses. */
    uint32_t *mixing_groups;
    uint32_t suspect; /* the group at which it gave up, or 0 */
} lockstep_verdict;

/* True if the launch has one execution and no finding. The arrays live in `mem`. */
bool lockstep_run(const lockstep_task *task, lockstep_verdict *verdict, arena *mem);

#endif
