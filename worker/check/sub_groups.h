/* A kernel that uses sub-groups and states no size for them is checked at each size that devices
 * have. It passes or fails only if it does so at all of them. */
#ifndef WORKER_CHECK_SUB_GROUPS_H
#define WORKER_CHECK_SUB_GROUPS_H

#include "worker/check/trial.h"

enum { MOST_SUB_GROUP_SIZES = 6 };

/* Whether the size of a sub-group can matter to the launch. An operation whose scope is chosen at
 * run time counts only if it has been reached with that scope, or if `reached` is NULL. */
bool sub_groups_are_used(const launch *kernel, const shared_accesses *shared, bool *const *reached);

typedef struct {
    /* Fills a zeroed result, with its status, for a copy of the case whose binding has a size.
     * False only if the machine's memory is out. */
    bool (*check)(void *context, const kernel_case *sized, check_result *result);
    void *context;
    run_mode mode;
    /* If only some sizes fail, one that does not: the largest up to the usual size, or else the
     * smallest above it. Otherwise 0. */
    uint32_t clean_size;
    bool lanes_converge; /* the case's */
    const program *code; /* likewise */
} sub_group_sweep;

/* Makes one result of those at each size. The case's binding must have none. False only if the
 * machine's memory is out. */
bool sub_groups_sweep(sub_group_sweep *sweep, const kernel_case *job, check_result *result);

/* The rest is shared with sub_groups_combine.c, the prover, and the comparison of two models. */

typedef struct {
    uint32_t sizes[MOST_SUB_GROUP_SIZES]; /* ascending */
    check_result results[MOST_SUB_GROUP_SIZES];
    size_t count;
    size_t usual; /* the one whose result gives examples, such as buffers */
} sized_results;

/* It leaves out those that the contract rules out, unless that is all of them. */
void sub_groups_choose_sizes(sized_results *all, const binding *bound);

/* "4, 8 and 16", for those that have a bit in `sizes`. */
const char *sub_groups_spell_sizes(explainer *out, const sized_results *all, unsigned sizes);

bool sub_groups_combine(const sized_results *all, sub_group_sweep *sweep, arena *mem,
                        check_result *result);

#endif
