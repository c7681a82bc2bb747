/* The work-items and work-groups of one execution, and the places where they stop: loops, barriers,
 * shuffles and asynchronous copies. */
#ifndef WORKER_SEARCH_STATELESS_THREAD_H
#define WORKER_SEARCH_STATELESS_THREAD_H

#include "worker/findings/race_cause.h"
#include "worker/search/meeting.h"
#include "worker/search/stateless/happens_before.h"
#include "worker/search/stateless/memory.h"

typedef enum {
    THREAD_READY,
    THREAD_PARKED,  /* its read is postponed */
    THREAD_WAITING, /* in a loop that changes nothing, for the rest of this run */
    THREAD_AT_RENDEZVOUS,
    THREAD_SYNCHRONIZING, /* at an OP_SYNCHRONIZE */
    THREAD_HELD,          /* at a join, under --lock-step */
    THREAD_STOPPED,       /* by a trap, a litmus test's loop bound, or an access out of its array */
    THREAD_FINISHED,
} thread_state;

enum { VISITS_KEPT = 8 };

typedef struct {
    uint64_t state_hash;
    graph_event *last_event;
} loop_visit;

/* A litmus test's loop. */
typedef struct loop_count {
    struct loop_count *outer;
    /* The state at the start of the current turn. */
    int64_t *registers;
    const graph_event *last_event;
    uint32_t effects;

    uint32_t guard, turns, waits, body_tick;
    uint32_t *scratch;
    uint64_t accesses_of_last_wait; /* or 0 if the last turn was not a wait */
    bool has_harmless_wait;
} loop_count;

/* A shuffle that ran without an item, on the guess that the item never comes to it. */
typedef struct missed_shuffle {
    const instruction *step;
    uint64_t iterations;
    uint32_t context;
    const struct missed_shuffle *next;
} missed_shuffle;

/* What a serial run keeps of an item. */
typedef struct {
    uint64_t state_hash; /* at an earlier read of this turn */
    const cell *last_read;
    uint32_t reads, reads_at_hash, polls, effects;
    uint64_t changes; /* the run's, as its last turn began */
    uint8_t doublings;
    bool is_in_loop, retries, has_waited, yields;
} serial_item;

/* What --lock-step keeps of a lane; see convergence.c. */
typedef struct {
    run_thread *next;         /* in a cohort that is held, or that waits in a loop */
    uint32_t cohort, company; /* the number and the size of its last cohort that went on */
    uint32_t first_event;     /* of the graph, since then */
    uint32_t gathered;        /* for a held cohort's first lane, its size; else not 0 */
    bool is_free;             /* it is the first of a held cohort that no other lane can join */
    bool is_forked;           /* it is on a side of its sub-group's open fork */
    struct loop_turn *turns;
} lane_joins;

#define EACH_IN_COHORT(lane, head)                                                                 \
    for (run_thread * (lane) = (head); (lane); (lane) = (lane)->joins.next)

/* The lanes of a sub-group that are on several sides of a branch, each of which could go on. */
typedef struct {
    bool is_open;
    uint32_t choice;   /* or NO_INDEX */
    bool is_one_sided; /* one side runs at a time, for as long as it can */
} lane_fork;

struct run_thread {
    machine *vm;
    group_state *group;
    /* All that follows is cleared for each run. */
    const machine_request *request; /* not yet served, or NULL */
    thread_state state;
    uint32_t item, sub_group, tick, last_plain_tick, barriers;
    uint32_t epoch_ticks[2]; /* as the epochs of its group and of its sub-group began */
    uint32_t partitions;     /* the opportunistic meetings that it has come to */
    uint32_t met_at;         /* the run's count of rendezvous at its last barrier, */
    uint64_t met_mask;       /* and that barrier's mask if it has one */
    const instruction *last_barrier, *last_acquire;
    view knows;
    graph_event *last_event;

    uint32_t bytes_done; /* of a plain access that spans several locations */
    machine_value gathered;
    uint32_t first_allowed; /* a postponed read takes only events from this index minus 1 on */
    const graph_location *parked_on;
    run_thread *next_parked;
    graph_event *failed_on; /* a write that was `co`-last when it did not end the item's loop */
    const graph_event *tried_write; /* that its next compare-exchange must take, or NULL */
    bool is_examined, is_stale;

    uint32_t effects; /* counts its writes that changed something, and its rendezvous */
    uint32_t effects_at_visits, visit_count, idle_reads, slices;
    uint64_t slice_state_hash;
    view knew;          /* `knows` before its last read, to undo that read */
    graph_event *cycle; /* when waiting: its last event before the turn that failed */
    loop_visit *visits; /* its states at recent reads */
    loop_count *loop;
    const missed_shuffle *missed;
    uint32_t image_fence_tick; /* of its last fence or barrier that names images */
    sync_item *sync;           /* or NULL */
    serial_item serial;
    lane_joins joins;
};

typedef struct {
    uint32_t epochs[REGION_COUNT];
    uint32_t arrived, barriers_passed;
    uint64_t exited, masked; /* of a warp: those lanes, and the ones that wait with a mask */
    lane_fork fork;
} rendezvous_place;

/* The group or the sub-group of a rendezvous. */
typedef struct {
    uint32_t first, count;
    rendezvous_place *place;
} participants;

typedef struct {
    int64_t event;
    uint32_t copier;
    bool is_awaited;
    trace start; /* its `object` is the one that it writes */
} pending_copy;

struct group_state {
    run_thread *threads;
    machine **machines;   /* of `threads` */
    machine **present;    /* room for those that take part in a meeting, by their place in it */
    clock_entry *entries; /* room for one for each item and each sub-group */
    meeting_wait *waits;  /* room for one for each item */
    rendezvous_place *sub_groups;
    arena *mem; /* for its local memory */
    group_state *next_spare;
    /* All that follows is cleared for each use. */
    uint32_t id, size, unfinished, slot;
    rendezvous_place whole;
    const vector_clock *shared[REGION_COUNT]; /* what all of its items know */
    bool has_item_clocks; /* some barrier has passed clocks in place of an epoch */
    LIST(pending_copy) copies;
    sync_space *sync; /* or NULL */
    uint32_t at_grid; /* items that have come to the grid's barrier, until all have */
    memory_space local;
    /* In a serial run. */
    const clock_chains *chains;
    uint64_t changes_at_retry;
};

/* groups.c */
void groups_start_next(run_state *run);
void groups_retire(run_state *run, group_state *group);
void groups_note_open_inputs(run_state *run, const run_thread *self);

/* spinloop.c */
bool spinloop_before_read(run_state *run, run_thread *self); /* false if the item must wait */
void spinloop_after_write(run_state *run, const graph_event *write);
bool spinloop_after_slice(run_state *run, run_thread *self);
bool spinloop_is_deadlocked(const run_thread *self);
bool spinloop_may_poll(run_state *run, run_thread *self, uint32_t polls); /* false if it yields */
void spinloop_wait_together(run_state *run,
                            run_thread *first); /* a cohort, with each `cycle` set */
void spinloop_forget_visits(run_thread *self);
trace spinloop_trace_wait(const run_state *run,
                          const run_thread *self); /* the read that it repeats */

/* convergence.c, under --lock-step */
bool convergence_arrive(run_state *run, run_thread *self); /* true if the lane goes straight on */
void convergence_after_turn(run_state *run, run_thread *self);
void convergence_note_wait(run_state *run, const run_thread *self);
/* A lane whose load of the location in this instruction has its value or is postponed; or NULL. */
const run_thread *convergence_find_leader(const run_state *run, const run_thread *self,
                                          const graph_location *location);
void convergence_sight_deadlock(run_state *run, const run_thread *self, const trace *at);

/* serial.c */
uint32_t serial_group_at(const run_state *run, uint32_t position);
/* Returns how many slices of fuel the turn gets. */
int64_t serial_begin_turn(run_state *run, run_thread *self);
bool serial_access(run_state *run, run_thread *self, trace access, bool *wrote); /* an atomic one */
void serial_retry_waiting(run_state *run, bool may_start_group); /* once no item is ready */

/* bound.c: false if the bound stops the thread */
bool bound_at_loop_mark(run_state *run, run_thread *self);

/* meetings/rendezvous.c */
participants rendezvous_participants(const run_state *run, const run_thread *self);
void rendezvous_arrive(run_state *run, run_thread *self);
bool rendezvous_at_same_point(const run_thread *a, const run_thread *b);
void rendezvous_resume(run_state *run, run_thread *self);
bool rendezvous_find_divergence(run_state *run, const group_state *group);

/* meetings/barrier.c. `present` has NULL for each of `all` that takes no part, or is NULL. */
void barrier_pass(run_state *run, group_state *group, participants all, machine *const *present);
/* Its two halves for one item. `shared` has a clock for each region. */
void barrier_enter(run_state *run, run_thread *self, const vector_clock **shared);
void barrier_leave(run_state *run, run_thread *self, const vector_clock *const *shared);

/* meetings/live.c, for all meetings but MEETING_OF_ALL */
void live_arrive(run_state *run, run_thread *self);
void live_exit(run_state *run, const run_thread *self);
void live_meet(run_state *run, const run_thread *self); /* with the others that are `present` */
/* For a race, as its later access is made. */
missed_barrier live_find_missed_barrier(const run_state *run, const trace *early,
                                        const trace *late);
/* With `blames_loops`, a lane that spins for ever counts as one that never comes. */
bool live_find_divergence(run_state *run, const group_state *group, bool blames_loops);

/* meetings/partitions.c: like live_meet, in parts */
void partitions_meet(run_state *run, const run_thread *self);

/* meetings/shuffles.c */
bool shuffles_holds(const run_thread *self); /* whether the item waits at a shuffle */
void shuffles_arrive(run_state *run, const run_thread *self);
/* Runs one if all lanes of the item's warp that have not exited wait at one. */
void shuffles_run_if_last(run_state *run, const run_thread *self);
void shuffles_run_complete(run_state *run);   /* runs each that no other item can still reach */
void shuffles_run_incomplete(run_state *run); /* runs one early, when no item can move */
void shuffles_end_run(run_state *run);

/* meetings/synchronize.c */
bool synchronize_serve(run_state *run, run_thread *self); /* true if the item goes straight on */
void synchronize_note_exit(run_state *run, const run_thread *self);
bool synchronize_may_go_on(const run_thread *self); /* in another run, from where it waits */
void synchronize_report_stuck(run_state *run);      /* once no item can move */

/* meetings/own_copies.c: makes an access of a cp.async that of the item's copier */
void own_copies_note(run_state *run, run_thread *self, trace *access);

/* copies.c */
void copies_start(run_state *run, group_state *group, uint32_t first, uint32_t count);
void copies_wait(run_state *run, group_state *group, uint32_t first, uint32_t count);
void copies_report_unawaited(run_state *run, const group_state *group);

#endif
