/* Follows the runs of the stateless search, and can decide when its work-groups start.
 *
 * The rules are those of occupancy-bound execution (Sorensen et al., "Specifying and Testing GPU
 * Workgroup Progress Models", OOPSLA 2021): groups start in any order, one that has started holds a
 * slot until it ends, and scheduling is fair among those that hold one.
 *
 * A run *stalls* where no item of a started group can ever move, unless a further group starts. If
 * k groups are resident there, and no more were at any earlier point, then a device with k slots
 * can deadlock. */
#ifndef WORKER_SEARCH_RESIDENT_WATCH_H
#define WORKER_SEARCH_RESIDENT_WATCH_H

#include "worker/findings/residency.h"
#include "worker/search/stateless/accumulator.h"
#include "worker/search/stateless/thread.h"

/* No more items than this are started at once for the sake of a figure or a message. */
enum { WATCH_MOST_ITEMS = 1 << 19 };

typedef enum {
    STARTS_AS_USUAL, /* the search decides, and there are slots for all */
    STARTS_RISING,
    STARTS_FALLING,
    STARTS_WAITERS_FIRST,
    STARTS_EVERY_SUBSET, /* each set of groups but the whole, in rising order */
    STARTS_EVERY_ORDER,
} start_order;

typedef struct {
    start_order order;
    uint32_t slots;
    bool fills_slots;     /* the first groups start together, and not one by one as items stop */
    uint32_t most_starts; /* in one run; 0 for no limit */
    uint32_t enough;      /* the search stops at a stall of this many groups; 0 for none */
    run_accumulator *reported; /* which gets each stall as a deadlock, or NULL */
} start_rules;

/* A stall that has become a finding. */
typedef struct {
    sighting_identity identity;
    residency_record record;
    bool is_endless;  /* the wait went on although every group had started */
    bool has_shuffle; /* an item was at a shuffle that a waiting one might still have come to */
} reported_stall;

/* An item that has waited in this run, as it was at the stall that is being followed. */
typedef struct {
    const run_thread *thread;
    trace read;
    uint32_t effects;
    bool is_stalled;
} paused_item;

/* A turn of a loop that failed on a value in global memory. */
typedef struct {
    const graph_location *location;
    const instruction *step;
    uint32_t group;
} failed_read;

typedef struct {
    start_policy policy;
    start_rules rules;
    arena *mem;
    uint32_t resident; /* the slots that the user states, or UINT32_MAX */
    bool are_groups_alike;

    /* Of all runs so far. */
    uint32_t most_stalled;         /* groups, in a run that never had more */
    uint32_t most_stalled_in_any;  /* groups, in any run */
    const instruction *stalled_at; /* a wait of the first */
    const instruction *crosses_at; /* a wait on a location that another group writes, or NULL */
    bool *has_waited;              /* for each group, or NULL for none */
    uint32_t waiter_count;
    bool may_miss_stalls; /* a group started while an item could still have moved */
    bool has_excess;      /* a run had more groups than `resident`, and lost findings for it */
    LIST(reported_stall) stalls;
    uint32_t clearings; /* of the accumulator that has those */

    /* Of one run, in its arena. */
    struct {
        uint32_t peak, last_started, next_in_order;
        size_t possible_sightings; /* those from before `peak` passed `resident` */
        bool *has_started;
        index_map paused_numbers;
        LIST(paused_item) paused;
        LIST(failed_read) failed_reads;
        /* After a stall, the other groups start all the same, to show which one is awaited. */
        bool is_following, was_sampling;
        size_t events_at_stall;
        bool *was_started;
        const paused_item *released;
        reported_stall stall;
    } now;
} resident_watch;

/* watch.c */
void watch_create(resident_watch *self, const explore_setting *setting, arena *mem);

/* start_orders.c: the group to start, which a search of several orders chooses */
uint32_t start_orders_next(resident_watch *self, run_state *run, uint32_t usual);
bool start_orders_has_next(const resident_watch *self, const run_state *run);

/* stalls.c */
bool stalls_observe(resident_watch *self, run_state *run); /* whether a run at rest has stalled */
void stalls_report(resident_watch *self, run_state *run); /* begins to follow it, or ends the run */
void stalls_forget_cleared(resident_watch *self, const run_accumulator *reported);
void stalls_note_turn(resident_watch *self, run_state *run, const run_thread *item);
void stalls_end_following(resident_watch *self, run_state *run);

#endif
