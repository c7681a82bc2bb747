/* The paths through one thread, with the value of each read left open.
 *
 * Values stay symbolic because the published OpenCL models let a read take a write that depends on
 * it, so no order of running the threads would find every execution. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_PATH_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_PATH_H

#include "common/base/steps.h"
#include "worker/cat/candidate.h"
#include "worker/ir/final_condition.h"

/* A value, in terms of earlier formulas. Formula 0 of a path is the constant 0. */
typedef struct {
    /* A two-operand opcode on formulas a and b; OP_CONSTANT; OP_LOAD, the value of read event a;
     * or OP_MOVE, which the path has decided and which only depends on formula a. From OP_FUNCTION
     * on, it is a kernel's, and has three operands: see formula.h. */
    uint8_t op;
    uint8_t type;
    bool known; /* `value` holds whatever is read */
    uint32_t a, b, c;
    int64_t value;
    union {
        const instruction *origin;
        uint32_t taint; /* of a kernel's constant, as the interpreter's cell has them */
    };
} formula;

typedef struct {
    uint32_t formula;
    bool equal;
    int64_t value;
} constraint;

typedef struct {
    event what;
    uint32_t value, offset; /* the formulas of an access's value or a quorum, and of an offset */
    uint32_t context;       /* in a kernel, the chain of calls */
    uint8_t piece, pieces;  /* in a kernel, an access has an event for each location in it */
} path_event;

typedef struct {
    uint32_t test;        /* a formula */
    uint32_t first_event; /* after it */
} path_branch;

typedef struct {
    uint32_t before, after;
} formula_pair;

/* An iteration of the loop that cut a path. It changed nothing if every pair is equal. */
typedef struct {
    const formula_pair *pairs;
    size_t pair_count;
    bool is_repeated; /* each of its accesses is made again later in the loop, or on leaving it */
    uint32_t first_event, end_event;
} possible_wait;

typedef enum {
    PATH_FINISHES,
    PATH_BLOCKS,
    PATH_LEAVES_BOUNDS,
    PATH_REACHES_BOUND,
    /* Only in kernels. */
    PATH_WAITS,       /* after a turn of a loop that changed nothing */
    PATH_UNEXPLORED,  /* at a choice that no execution had made when it was traced */
    PATH_OUT_OF_FUEL, /* in a long computation */
    PATH_TRAPS,       /* or fails an assertion, which ends the kernel */
    PATH_FAILS,       /* at an instruction that cannot be run */
} path_end;

typedef struct {
    LIST(path_event) events;
    LIST(formula) formulas;
    LIST(constraint) constraints; /* under which the thread goes this way */
    LIST(path_branch) branches;
    LIST(possible_wait) waits;
    uint32_t *passes;   /* for each barrier label */
    uint32_t *observed; /* the formula of each of the thread's `terms` */
    path_end end;
    /* Unless it finishes: the barrier, access or loop at which it stops. */
    const instruction *stop;
    uint32_t stop_object, stop_offset; /* of an access out of bounds; the offset is a formula */
    path_event arrival;                /* at the barrier where a litmus test's thread blocks */
    const struct path_extra *extra;    /* what else a kernel's path has */
} thread_path;

typedef struct {
    LIST(thread_path) paths;
    LIST(uint32_t) terms; /* the terms of the final condition that are its registers */
} thread_paths;

typedef struct {
    const program *code;
    const final_condition *asked;
    uint32_t bound, max_events;
    double deadline;
    /* For the first threads, NULL or the rank of each instruction, which its events take. */
    const uint32_t *const *ranks;
    size_t ranked_threads;
    step_budget *steps; /* for a kernel's items; may be NULL */
} path_rules;

/* A thread is run from its start once for each list of choices, so no state is ever copied. */
typedef struct {
    uint32_t taken, options;
} path_choice;

typedef struct {
    LIST(path_choice) list;
    size_t made; /* by the current run */
} path_choices;

/* The run's next choice: that of the list, or else a new one. NULL if memory is out. */
const path_choice *path_choose(path_choices *choices, uint32_t options, arena *mem);
bool path_next_choices(path_choices *choices); /* false after the last list */

/* Moves a list out of a run's scratch memory. False if memory is out. */
#define PATH_KEEP(mem, list)                                                                       \
    ((list).items = arena_copy(mem, (list).items, (list).count, sizeof *(list).items),             \
     (list).capacity = (list).count, (list).items != NULL)

/* Sets an ERROR_LIMIT about max-events, and returns false. */
bool path_has_too_many_events(const path_rules *rules, source_pos at, error_info *err);

/* Adds the thread's paths to `out`, whose `terms` must be filled. They live in `mem`; `scratch` is
 * reset along the way. */
bool path_enumerate(thread_paths *out, const path_rules *rules, uint32_t thread, arena *mem,
                    arena *scratch, error_info *err);

#endif
