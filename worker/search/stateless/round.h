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
    /* A run that passes one of these is cut short, and ends its unit's search. 0 is no bound. */
    uint64_t most_run_fuel, most_resident_items;
    uint32_t most_events_alone, most_events_together;
    /* If not NULL, the round is one serial run. The setting must have `together` and not `joins`.
     */
    const serial_order *order;
} round_rules;

/* Starts again whenever a guess in `setting` fails, and corrects it there and in `facts`. `setting`
 * points to `facts`, which has room for twice the objects. False if the round was cut short; the
 * accumulator then has what was found so far. */
bool round_run(explore_setting *setting, object_facts *facts, run_accumulator *totals,
               round_rules rules, error_info *err);

#endif
