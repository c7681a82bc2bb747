/* OP_SYNCHRONIZE in the lock-step search: copies to shared memory, mbarriers at which the whole
 * group arrives and waits, and the grid's barrier. It gives up at any other use. */
#ifndef WORKER_SEARCH_LOCKSTEP_MEETINGS_SYNCHRONIZE_H
#define WORKER_SEARCH_LOCKSTEP_MEETINGS_SYNCHRONIZE_H

#include "worker/search/lockstep/parts.h"

/* A plain access to local memory by some lanes. */
typedef struct {
    patterned address;
    uint64_t time;
    uint8_t size;
    bool writes;
    lane_mask lanes;
} logged_access;

/* Pointers to the first byte, and past the last. */
typedef struct {
    int64_t start, end;
} sync_range;

typedef struct {
    logged_access store;
    sync_range source; /* empty if nothing writes that buffer */
    uint32_t commits;  /* that its lanes had made */
    int64_t mbarrier;  /* whose next phase to be awaited it belongs to, or 0 */
} sync_copy;

typedef struct {
    int64_t pointer;
    uint64_t phases;       /* that have ended */
    uint64_t arrival_time; /* of the last */
    uint64_t use_time;     /* of its initialisation or its last use */
    uint64_t start_time;   /* of its initialisation */
    bool is_awaited, is_dropped;
} sync_mbarrier;

struct lockstep_sync {
    arena *mem;
    uint8_t **is_busy; /* for each local object, each byte: a copy or an mbarrier has it */
    uint32_t *commits; /* for each lane */
    LIST(sync_copy) copies;
    LIST(sync_range) read_sources; /* of copies that were awaited since the last barrier */
    LIST(sync_mbarrier) mbarriers;
    /* The accesses since the oldest arrival that has not been awaited. A wait starts an epoch, to
     * which those since its arrival are carried over. */
    LIST(logged_access) log;
    uint64_t time, barrier_time, ordered_time;
    uint64_t global_time, unlogged_time; /* of the last access there, and that the log lacks */
};

/* lane_copies.c */
void lane_copies_set_busy(lockstep_machine *self, const logged_access *access, bool is_busy);
bool lane_copies_start(lockstep_machine *self, const operation *op);
bool lane_copies_wait(lockstep_machine *self, uint32_t pending);
void lane_copies_bind(lockstep_machine *self, const sync_mbarrier *barrier);
void lane_copies_end_phase(lockstep_machine *self, const sync_mbarrier *barrier);

/* synchronize.c */
bool sync_mark(lockstep_machine *self, const logged_access *access); /* in the shadow */
bool sync_log(lockstep_machine *self, logged_access access);
sync_range sync_range_of(const lockstep_machine *self, uint32_t reg, uint64_t size);

/* whole_mbarriers.c */
bool whole_mbarriers_perform(lockstep_machine *self, const operation *op);

#endif
