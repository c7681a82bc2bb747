/* A pre-execution: the events of one choice of paths, and the choices of `rf` and `co` that are
 * open over them. It belongs to one thread, and is sized once, for the largest choice of paths. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_PRE_EXECUTION_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_PRE_EXECUTION_H

#include "worker/search/axiomatic/enumerate/values.h"

typedef enum {
    DECIDE_PATH,       /* of thread `subject` */
    DECIDE_NEXT_WRITE, /* in the `co` of location `subject` */
    DECIDE_SOURCE,     /* of read `subject` */
    DECIDE_NEXT_FENCE, /* in the order of the seq_cst fences */
    /* The source of the update that was just put in `co`, if that write is an update. Deciding it
     * at once lets atomicity and the values cut off an order of writes after its first wrong
     * step. */
    DECIDE_UPDATE_SOURCE,
} decision_kind;

typedef struct {
    decision_kind kind;
    uint32_t subject;
} decision;

typedef struct {
    const search_space *space;
    const thread_path **paths; /* the caller fills these before pre_execution_load */
    candidate graph;
    value_solver values;
    bool shuffles_early; /* a shuffle reads from an item whose path stops before it */
    bool finishes;       /* every thread does */
    uint32_t *formula_starts, *constraint_starts; /* for each thread, and one past the last */
    uint32_t *term_formulas;                      /* for the registers in the final condition */
    word *accesses;         /* row l: those of location l, without its initial write */
    word *possible_sources; /* row r: the writes that read r may take */
    word *unplaced;         /* row l: the writes of location l that are not yet in `co` */
    uint32_t *last_writes;  /* for each location, the last that was put in `co` */
    decision *decisions;    /* in the order in which to take them */
    uint32_t decision_count;
    uint32_t atomic_decisions; /* those of locations that have atomics, which come first */

    event *events;
    uint32_t *thread_starts;
    uint32_t *own_writes; /* for each access, its strand's last earlier write, or the initial one */
    uint64_t loads;       /* so far */
    bool wants_dependencies;
    /* Some thread has two unsequenced writes to one location, so an access may have several last
     * writes of its own thread before it. */
    bool has_unsequenced_writes;
    bool orders_fences;    /* the caller sets this */
    word *unplaced_fences; /* like a row of `unplaced` */
} pre_execution;

bool pre_execution_create(pre_execution *self, const search_space *space, bool wants_dependencies,
                          arena *mem);

typedef enum {
    PRE_EXECUTION_READY,
    PRE_EXECUTION_IMPOSSIBLE,
    PRE_EXECUTION_OUT_OF_TIME
} pre_execution_status;

/* Lays out the events of `paths`, and makes the choices that have only one option. */
pre_execution_status pre_execution_load(pre_execution *self, double deadline);
void pre_execution_fill_dependencies(pre_execution *self); /* a part of that, in dependencies.c */

/* The first write from `from` on that may come next in a location's `co`, or NO_INDEX. */
uint32_t pre_execution_next_write(const pre_execution *self, uint32_t location, uint32_t from);

/* The first write from `from` on that a read may take, or NO_INDEX. */
uint32_t pre_execution_next_source(const pre_execution *self, uint32_t read, uint32_t from);

/* Likewise for the order of fences, which the candidate's `co` holds too. */
uint32_t pre_execution_next_fence(const pre_execution *self, uint32_t from);
void pre_execution_toggle_fence(pre_execution *self, uint32_t fence); /* places or unplaces */

/* Choices are taken back in the reverse of the order in which they were made. */
void pre_execution_place_write(pre_execution *self, uint32_t write);
void pre_execution_unplace_write(pre_execution *self, uint32_t write);
void pre_execution_set_source(pre_execution *self, uint32_t read, uint32_t write);
void pre_execution_unset_source(pre_execution *self, uint32_t read);

#endif
