/* The state of one symbolic run through a work-item.
 *
 * A run gives several paths: its own, and each prefix at which the item may stop. A failure or an
 * impossible choice sets `stopped`, after which further steps do no harm. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_ITEM_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_ITEM_H

#include "common/base/hash.h"
#include "worker/search/axiomatic/paths/kernel_space.h"

/* Concrete if its formula is 0. */
typedef struct {
    int64_t bits;
    uint32_t taint, formula;
} item_value;

/* Concrete if its formula is 0, and else the byte `part` of that. */
typedef struct {
    uint32_t taint, formula;
    uint8_t bits, part;
} item_byte;

typedef struct item_flow {
    flow_graph graph;
    uint32_t *loop_at;          /* for each instruction, the loop that starts there, or NO_INDEX */
    const register_list **live; /* at the start of each loop */
} item_flow;

/* A loop, as its current turn began. */
typedef struct {
    uint64_t turns, start_step;
    uint32_t first_event;
    bool has_registers, has_memory;
    item_value *registers; /* the live ones */
    item_byte *memory;
} loop_turn;

/* Kernels have no recursion, so one frame for each function is enough. */
typedef struct item_frame {
    uint32_t function;
    const item_flow *flow;
    item_value *registers;
    loop_turn *loops;
    const struct item_frame *caller;
    const instruction *step; /* that it is running */
} item_frame;

enum { COPY_TO, COPY_FROM, COPY_COUNT, COPY_STRIDE, COPY_OPERANDS };
enum { COPY_BARRIERS = 3, MAX_COPIES = 64 };

typedef struct {
    const instruction *step; /* or NULL */
    uint32_t rendezvous, context;
    uint64_t regions;
} copy_barrier;

/* An asynchronous copy, as a group's first item asks for it. It has no padding, and is a key. */
typedef struct {
    const instruction *step;
    uint32_t function, context, group, ordinal;
    uint64_t operands[COPY_OPERANDS];
    uint64_t awaited;                     /* a bit for each earlier copy */
    copy_barrier barriers[COPY_BARRIERS]; /* that it follows; the last is its own rendezvous */
} copy_order;

typedef struct {
    int64_t event;
    path_note unawaited; /* for a path that ends without waiting for it */
} started_copy;

typedef struct {
    kernel_space *space;
    kernel_knowledge *known;
    const path_rules *rules;
    arena *mem, *scratch;
    index_map rendezvous, orders; /* in `mem` */
} item_plan;

typedef struct {
    bool is_set;
    int64_t value;
} formula_pin;

typedef struct {
    thread_path path; /* its lists have only their counts */
    path_extra extra;
} item_ending;

typedef struct {
    item_plan *plan;
    const program *code;
    uint32_t thread;
    error_info *err;
    bool failed;
    path_choices choices; /* in `mem`; all that follows is in `scratch` */

    thread_path path;
    path_extra extra;
    LIST(path_note) notes;
    LIST(collective_offer) offers;
    LIST(path_meeting) meetings;
    uint32_t partitions; /* the opportunistic meetings so far */
    LIST(uint32_t) orders;
    LIST(item_ending) endings;
    index_map formula_indices, note_indices;
    LIST(formula_pin) pins; /* for each formula, what the constraints so far make it */
    size_t choices_replayed;
    uint64_t history; /* a hash of every choice so far, concrete ones too */
    uint64_t steps;
    bool stopped;
    bool skips_assumption; /* as in a machine */

    item_frame *frames, *frame;
    uint32_t context;
    item_byte *memory; /* private */
    index_map written_indices;
    LIST(item_byte) written; /* what it last wrote to shared bytes, by their index in the layout */
    uint64_t waited_at, failed_weakly_at; /* steps, or 0 */
    uint32_t wait_start, wait_end;        /* the events of the last wait */
    LIST(started_copy) copies;
    uint32_t image_fence; /* the number of its events up to its last fence that names images */
    uint64_t awaited_copies;
} item_run;

/* Fills the thread's paths in the plan's space. */
bool item_enumerate(item_plan *plan, uint32_t thread, error_info *err);

/* item_paths.c: where paths fork and end */
bool item_allocated(item_run *run, bool ok);
void item_add_event(item_run *run, path_event added);
void item_add_note(item_run *run, path_note note); /* at the current step, unless it has one */
void item_may_end(item_run *run, path_end end, path_extra extra); /* and the run goes on */
void item_end(item_run *run, path_end end);
void item_refuse(item_run *run, const char *obstacle);
uint32_t item_choose(item_run *run, uint32_t options);
/* Chooses one of the values that executions have given the formula here. Its possible values are
 * those below `range`, or any if that is 0. */
int64_t item_fork(item_run *run, uint32_t chosen, uint32_t range);

/* item_values.c */
uint32_t item_add_formula(item_run *run, formula node);
uint32_t item_formula_of(item_run *run, item_value value);
item_value item_apply(item_run *run, formula node, item_value a, item_value b, item_value c);
item_value item_compute(item_run *run, opcode op, value_type type, item_value a, item_value b);
bool item_knows(const item_run *run, item_value value, int64_t *bits);
void item_assume(item_run *run, uint32_t index, int64_t value);
int64_t item_settle(item_run *run, item_value value);
bool item_decide(item_run *run, item_value test);
void item_use(item_run *run, item_value *value, fault_kind use, uint32_t size);
void item_use_bytes(item_run *run, item_value *value, fault_kind use, uint32_t bytes);
item_value item_define(item_run *run, formula node, item_value a, item_value b, item_value c);
void item_scatter(item_value value, uint32_t size, item_byte *bytes);
item_value item_gather(item_run *run, const item_byte *bytes, uint32_t size);

/* item_memory.c */
void item_reset_private(item_run *run, uint32_t object);
int64_t item_address(item_run *run, uint32_t reg);
void item_check_address(item_run *run, uint32_t reg, int64_t pointer, bool is_write);
void item_check_index(item_run *run);
item_value item_load(item_run *run, int64_t pointer, uint32_t size);
bool item_store(item_run *run, int64_t pointer, uint32_t size, item_value value); /* in bounds? */
bool item_has_unfenced_write(item_run *run, int64_t pixel);
void item_access(item_run *run);
void item_copy(item_run *run);
/* Moves the bytes that lie `done` past both pointers. False if the write is out of bounds. */
bool item_copy_piece(item_run *run, uint64_t to, uint64_t from, uint64_t done, uint32_t size);
void item_signal(item_run *run, uint32_t copy, memory_ordering order); /* releases or acquires */

/* item_copies.c */
void item_start_copy(item_run *run);
void item_await_copies(item_run *run);

void item_run_copier(item_run *run);

/* item_images.c */
void item_access_image(item_run *run);

/* item_loops.c */
bool item_find_loops(item_flow *flow, const program_function *function, arena *mem);
void item_start_turn(item_run *run, uint32_t loop, bool is_repeat);
bool item_repeats_wait(const item_run *run);
uint64_t item_iterations(const item_run *run);

/* item_rendezvous.c */
uint32_t item_first_of(const item_run *run, rendezvous_width width); /* the threads of its group */
uint32_t item_end_of(const item_run *run, rendezvous_width width);
void item_add_fence(item_run *run, event_kind kind, uint32_t rendezvous); /* or barrier */
/* Returns the rendezvous. Items are at the same one only if `arguments`, a hash, is equal. */
uint32_t item_rendezvous(item_run *run, uint64_t arguments);
void item_collective(item_run *run);
uint32_t item_number_rendezvous(item_run *run, const uint64_t *key, size_t size);
/* The one at the present instruction, in these calls and turns. */
uint32_t item_identify_rendezvous(item_run *run, uint64_t arguments);
item_value item_offer_of(item_run *run, uint32_t rendezvous, uint32_t thread);

/* item_meetings.c, for all meetings but MEETING_OF_ALL */
void item_live_barrier(item_run *run);
void item_live_collective(item_run *run);

/* grid_barriers.c */
void item_grid_barrier(item_run *run);

/* item_run.c */
bool item_goes_on(item_run *run); /* counts a step against the limits */
void item_mark_reached(item_run *run);
bool item_begin(item_run *run, uint32_t function);
void item_run_kernel(item_run *run);

#endif
