/* One round of the stateless search: it explores every unit, on all cores. A unit is one
 * work-group, or the whole launch where groups share memory. */
#ifndef WORKER_SEARCH_STATELESS_ROUND_H
#define WORKER_SEARCH_STATELESS_ROUND_H

#include "worker/search/stateless/accumulator.h"

typedef struct {
    bool is_sampling;
    /* For all units together, beyond the first run of each. Fuel is counted in steps and not in
     * seconds, so that a result does not depend on the machine. */
    uint64_t fuel;
    atomic_int *spare_cores;
    uint32_t first_group; /* where groups are explored alone */
    bool is_first_group_only;
} round_rules;

/* Starts again whenever a guess in `setting` fails, and corrects it there and in `facts`. `setting`
 * points to `facts`, which has room for twice the objects. False if the round was cut short; the
 * accumulator then has what was found so far. */
bool round_run(explore_setting *setting, object_facts *facts, run_accumulator *totals,
               round_rules rules, error_info *err);

#endif
