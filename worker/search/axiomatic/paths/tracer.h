/* The state of one symbolic run through a thread of a litmus test. A failure, or a choice that
 * proves impossible, sets `stopped`, after which further steps do no harm. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_TRACER_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_TRACER_H

#include "worker/search/axiomatic/paths/path.h"

typedef struct {
    uint32_t formula; /* of a pointer, its offset in bytes */
    uint32_t object;  /* plus 1; 0 if it is no pointer */
} symbolic;

typedef struct {
    const program_function *function;
    symbolic *registers;
    bool is_entry;
} call_frame;

typedef struct {
    uint32_t reg;
    symbolic before, after;
} register_change;

typedef struct {
    uint32_t first_event, body_event, end_event;
    size_t first_change, end_change;
} iteration;

typedef struct {
    symbolic *registers; /* as the current iteration began */
    iteration current;
    size_t first_iteration, first_change;
} open_loop;

typedef struct {
    const path_rules *rules;
    uint32_t thread;
    arena *mem, *scratch;
    path_choices choices; /* in `mem`; all that follows is in `scratch` */
    uint64_t steps;
    error_info *err;
    bool failed;
    const uint32_t *ranks; /* or NULL */

    thread_path path;
    uint32_t call_depth;
    uint32_t rank_base; /* added to ranks, so that each turn of a loop follows the last */
    bool stopped, impossible;
    LIST(open_loop) loops;
    LIST(iteration) iterations; /* of the open loops, outermost first */
    LIST(register_change) changes;
} tracer;

/* facts.c: formulas, choices, and what the constraints so far imply */
bool tracer_allocated(tracer *run, bool ok);
bool tracer_in_time(tracer *run);
uint32_t tracer_add(tracer *run, formula value);
uint32_t tracer_constant(tracer *run, int64_t value);
uint32_t tracer_compute(tracer *run, const instruction *origin, opcode op, value_type type,
                        uint32_t a, uint32_t b);
uint32_t tracer_choose(tracer *run, uint32_t options);
bool tracer_value(const tracer *run, uint32_t index, int64_t *value); /* false if it is open */
void tracer_assume(tracer *run, constraint fact);
bool tracer_decide(tracer *run, constraint asked); /* forks unless the answer is implied */

/* loops.c */
void tracer_enter_loop(tracer *run, const call_frame *frame);
void tracer_repeat_loop(tracer *run, const call_frame *frame, const instruction *repeat);
void tracer_leave_loop(tracer *run);

#endif
