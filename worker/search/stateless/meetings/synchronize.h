/* OP_SYNCHRONIZE in the stateless search.
 *
 * Arrivals at a barrier are taken in the order of the run, with no choices. That stands for every
 * schedule as long as happens-before fixes the phase of each arrival and of each wait, which is
 * checked as they come. The idea is that of Sharma, Bauer and Aiken, "Verification of
 * Producer-Consumer Synchronization in GPU Programs" (PLDI 2015). */
#ifndef WORKER_SEARCH_STATELESS_MEETINGS_SYNCHRONIZE_H
#define WORKER_SEARCH_STATELESS_MEETINGS_SYNCHRONIZE_H

#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

/* One opening of a barrier: what its arrivals have released, and who waits for it. */
typedef struct {
    LIST(trace) arrivals;
    LIST(clock_entry) entries;
    LIST(run_thread *) waiting;
    const vector_clock *clocks[FENCED_REGION_COUNT];
    /* Items mostly have the same clock, so the last join is remembered. */
    const vector_clock *joined_with[FENCED_REGION_COUNT], *joined[FENCED_REGION_COUNT];
} sync_phase;

typedef struct {
    sync_phase phases[2]; /* by the parity of their numbers */
    uint64_t number;      /* of the phase that is open to arrivals */
    arena *mem;
} sync_barrier;

typedef struct {
    sync_barrier barrier;
    uint64_t *lanes;     /* for each warp, those that wait for the rest of it */
    uint64_t *last_came; /* for each warp, 1 plus the number of the last phase that it came to */
    uint32_t warp_count; /* that have come */
    int64_t expected;    /* threads, or 0 for all */
} named_barrier;

typedef struct {
    sync_barrier barrier;
    int64_t expected, pending; /* arrivals: of the next phase, and still of this one */
    bool is_valid;
    memory_scope scope;
    trace first_use;     /* since its initialisation; without a step until then */
    LIST(trace) early;   /* waits and counted copies, which must precede the end of this phase */
    LIST(trace) earlier; /* the arrivals of the phase before the last */
    uint64_t *observed;  /* in shared memory, for each item, the phases that it has seen end */
} mbarrier;

/* The barriers of a group, or those of global memory. */
struct sync_space {
    named_barrier *named[BARRIER_NAMES + TILE_BARRIER_NAMES];
    index_map numbers;
    LIST(mbarrier *) mbarriers;
    sync_barrier grid;
};

/* Bytes that a copy reads or writes, and that no wait has covered. */
typedef struct {
    int64_t offset;
    uint32_t object, size; /* with a size of 0, all copies so far that an mbarrier tracks */
    uint32_t tick, commits;
} copied_piece;

struct sync_item {
    LIST(copied_piece) pieces;
    uint32_t commits;
    uint32_t failed_tests; /* in a row */
    bool may_give_up;      /* it waits at a test that could also have failed */
};

static inline sync_phase *sync_open_phase(sync_barrier *self)
{
    return &self->phases[self->number % 2];
}

static inline sync_phase *sync_last_phase(sync_barrier *self)
{
    return &self->phases[(self->number + 1) % 2];
}

static inline int64_t sync_operand(const run_thread *self, int index)
{
    return self->request->operands[index].bits;
}

/* synchronize.c. The first two give NULL if memory is out. */
sync_space *sync_space_of(run_state *run, group_state *group); /* NULL for global memory */
sync_item *sync_item_of(run_state *run, run_thread *self);
trace sync_trace(run_state *run, run_thread *self); /* a new event of the item */
bool sync_go_on(run_thread *self, int64_t result);  /* always true */
void sync_wake(run_state *run, run_thread *self, int64_t result);
bool sync_fail(run_state *run, run_thread *self, barrier_fault reason); /* always false */

/* phases.c */
void phases_release(run_state *run, sync_barrier *barrier, const run_thread *self, const trace *at);
void phases_release_copies(run_state *run, sync_barrier *barrier, trace copies);
void phases_add_waiter(run_state *run, sync_barrier *barrier, run_thread *self);
/* The open phase becomes the last, and its waiters are left to the caller. */
void phases_complete(run_state *run, sync_barrier *barrier);
void phases_acquire(run_state *run, sync_barrier *barrier, run_thread *self);
/* Whether every arrival of the last phase happens before what the item does next. */
bool phases_follows_last(run_state *run, sync_barrier *barrier, const run_thread *self);

/* These return whether the item goes straight on. */
bool named_barriers_arrive(run_state *run, run_thread *self);
void named_barriers_note_exit(run_state *run, const run_thread *self);
bool mbarriers_serve(run_state *run, run_thread *self);

/* own_copies.c */
bool own_copies_serve(run_state *run, run_thread *self);
/* From now on an mbarrier tracks the item's copies so far. Gives an event that stands for them. */
trace own_copies_hand_over(run_state *run, run_thread *self);

#endif
