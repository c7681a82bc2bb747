/* One execution in the making, and the state that its parts share. Private to worker/explore.
 *
 * The search is stateless: each execution is run from the start, following a list of choices. Items
 * run in a fixed order. A read takes one of the writes made so far, or is put off until a later one
 * comes, which is tried only once some run has shown such a write. That gives each execution with
 * no cycle of `sb` and `rf` exactly once. Only atomics, and locations found racy, are in the graph
 * and branch. Other accesses have one possible source, and only pass through the shadow. */
#ifndef WORKER_SEARCH_STATELESS_RUN_H
#define WORKER_SEARCH_STATELESS_RUN_H

#include "worker/cat/consistency.h"
#include "worker/search/stateless/clock.h"
#include "worker/search/stateless/trace.h"

typedef struct run_thread run_thread;
typedef struct group_state group_state;

/* What a release hands to an acquire. Lists of them never change, and have one entry per kind. */
typedef struct message {
    const struct message *next;
    uint64_t reach;
    uint8_t regions; /* of the release */
    uint8_t via;     /* the regions in which it has got this far */
    bool is_seq_cst;
    const vector_clock *clocks[FENCED_REGION_COUNT];
} message;

typedef struct {
    const vector_clock *clocks[REGION_COUNT]; /* besides what its own group's barriers give */
    const message *heard;                     /* by its reads, for a later fence to acquire */
    const message *fenced;                    /* by its fences, for a later write to release */
} view;

typedef struct graph_location graph_location;

typedef struct graph_event {
    trace what;
    graph_location *location;
    struct graph_event *previous; /* of its item */
    uint32_t index;               /* in the run's list; NO_INDEX for an initial write */
    uint32_t group_barriers;      /* that its whole group had passed */
    /* A write. */
    machine_value value;
    const message *messages;
    const message *sequence_head; /* under rc11, its item's releases on this location */
    struct graph_event *readers;
    bool is_taken; /* by an update, which follows it in `co` */
    /* A read. */
    struct graph_event *source, *next_reader;
    uint32_t choice;     /* that chose its source, or NO_INDEX */
    bool is_spurious;    /* a weak compare-exchange that failed for no reason */
    uint32_t rendezvous; /* a barrier's: the same for all that pass it together */
} graph_event;

struct graph_location {
    LIST(graph_event *) writes;     /* in `co` */
    LIST(graph_event *) unrivalled; /* reads for which no later write has been seen */
    run_thread *parked;             /* whose reads wait for a write here */
    int64_t offset;
    uint32_t size, number;
    uint32_t open_count; /* writes that no update has taken */
    bool is_dropped;     /* a plain write has replaced its history */
};

typedef struct shadow_entry {
    trace what;
    struct shadow_entry *next;
} shadow_entry;

/* The steps in one cell's history at which the kind of access or the instruction changes. */
typedef struct phase_step {
    trace what;
    const struct phase_step *previous;
    const instruction *acquire; /* its item's last */
    uint32_t length, phase_count;
} phase_step;

enum { LIST_PLAIN_WRITES, LIST_PLAIN_READS, LIST_ATOMICS, LIST_COUNT };

/* How a run has used a cell, for the footprint. The values between are merge classes. */
enum { USAGE_NONE, USAGE_ATOMIC_READ, USAGE_READ, USAGE_EXCLUSIVE = 127 };

typedef struct {
    uint64_t bits; /* its `co`-last value */
    shadow_entry *lists[LIST_COUNT];
    graph_location *location;
    const phase_step *history;
    uint32_t epoch, origin;
    uint8_t unwritten, usage;
    uint8_t joined_size, joined_lead; /* the racy range that it is in, and its own place there */
    uint8_t kinds;                    /* of access seen: bit 0 plain, bit 1 atomic */
    bool is_open, is_written;
    bool has_copy;      /* by an asynchronous copy, which barriers do not order */
    bool mixed_atomics; /* not all of its atomics are alike in reach, range and merging */
} cell;

enum { PAGE_CELLS = 16 };

typedef struct {
    int64_t number;
    uint64_t object;
} page_key;

typedef struct {
    page_key key;
    cell cells[PAGE_CELLS];
} page;

/* The cells that have been touched, of global memory or of one group's local memory. */
typedef struct {
    arena *mem;
    index_map numbers;
    LIST(page *) pages;
    page *recent[16];
    shadow_entry *spare_entries;
} memory_space;

typedef enum {
    THREAD_READY,
    THREAD_PARKED,  /* its read is put off */
    THREAD_WAITING, /* in a loop that changes nothing, for the rest of this run */
    THREAD_AT_RENDEZVOUS,
    THREAD_STOPPED, /* by a litmus test's bound or array, or at unreachable code */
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
    /* As the turn began. */
    int64_t *registers;
    const graph_event *last_event;
    uint32_t effects;

    uint32_t guard, turns, waits, body_tick;
    uint32_t *scratch;
    uint64_t accesses_of_last_wait; /* or 0 if the last turn was none */
    bool has_harmless_wait;
} loop_count;

/* A shuffle that ran without an item, on the guess that the item never comes to it. */
typedef struct missed_shuffle {
    const instruction *step;
    uint64_t iterations;
    uint32_t context;
    const struct missed_shuffle *next;
} missed_shuffle;

struct run_thread {
    machine *vm;
    group_state *group;
    /* All that follows is cleared for each run. */
    const machine_request *request; /* not yet served, or NULL */
    thread_state state;
    uint32_t item, sub_group, tick, last_plain_tick, barriers;
    const instruction *last_barrier, *last_acquire;
    view knows;
    graph_event *last_event;

    uint32_t bytes_done; /* of a plain access that spans several locations */
    machine_value gathered;
    uint32_t first_allowed; /* a read that was put off takes no write of a lower index */
    const graph_location *parked_on;
    run_thread *next_parked;
    graph_event *failed_on; /* a write that was `co`-last when it did not end the item's loop */
    bool is_examined, is_stale;

    uint32_t effects; /* writes that changed something, and meetings */
    uint32_t effects_at_visits, visit_count, idle_reads, slices;
    uint64_t slice_state_hash;
    view knew;          /* before its last read */
    graph_event *cycle; /* when waiting: its last event before the turn that failed */
    loop_visit *visits; /* its states at recent reads */
    loop_count *loop;
    const missed_shuffle *missed;
    uint32_t image_fence_tick; /* of its last fence or barrier that names images */
};

typedef struct {
    uint32_t epochs[REGION_COUNT];
    uint32_t arrived, barriers_passed;
} rendezvous_place;

typedef struct {
    int64_t event;
    uint32_t copier;
    bool is_awaited;
    trace start; /* its `object` is the one that it writes */
} pending_copy;

struct group_state {
    run_thread *run_threads;
    machine **machines; /* of the actors */
    machine **present;  /* room for those that take part in a shuffle */
    rendezvous_place *sub_groups;
    arena *mem; /* for its local memory */
    group_state *next_spare;
    /* All that follows is cleared for each use. */
    uint32_t id, size, unfinished, slot;
    rendezvous_place whole;
    const vector_clock *shared[REGION_COUNT]; /* what all of its items know */
    LIST(pending_copy) copies;
    memory_space local;
};

typedef struct {
    uint32_t taken, options; /* taking option `options` puts a read off */
    bool may_put_off;        /* some run has shown a later write that the read could take */
    uint32_t put_off_by; /* the option whose failed turn of a loop stands for that, or NO_INDEX */
} run_choice;

/* Findings fold into one where all of this is equal. */
typedef struct {
    uint32_t kind, object, steers;
    uint32_t positions[2][3]; /* file, line, column */
} sighting_identity;

typedef struct {
    sighting_identity identity;
    /* A race's in the order in which they ran. An item that ended short of a barrier has no step.
     */
    trace events[2];
    uint32_t event_count;
    bool has_fault;
    item_fault fault;
} sighting;

/* A litmus test's pair is listed by thread, and a kernel's by position. */
static inline bool sighting_lists_first(const explore_setting *setting, const trace *a,
                                        const trace *b)
{
    if (!setting->kernel)
        return a->item < b->item;
    if (a->step->file != b->step->file)
        return a->step->file < b->step->file;
    return a->step->line != b->step->line ? a->step->line < b->step->line
                                          : a->step->column < b->step->column;
}

typedef struct {
    const phase_step *longest;
    const trace *unordered; /* two */
    bool is_mixed;
} phase_sighting;

typedef enum {
    RUN_GOING,
    /* It came to rest. */
    RUN_FINISHED,
    RUN_STUCK,    /* some item never ends */
    RUN_DEAD_END, /* only the prefix of other executions */
    /* It was broken off. */
    RUN_INCONSISTENT,
    RUN_OUT_OF_STEPS, /* the unit has had its part of the setting's */
    RUN_ENDLESS,
    RUN_UNMERGED,     /* updates were merged that must not be */
    RUN_WRONG_FACTS,  /* see `learnt` */
    RUN_NEEDS_OTHERS, /* the group must not be explored alone */
    RUN_FAILED,       /* see `err` */
} run_status;

/* Why a search that ended is not complete all the same. */
typedef enum {
    GAP_NONE,
    GAP_RACE,
    GAP_MIXED_SIZES,
    GAP_SEQ_CST,
    GAP_ENDLESS,
    GAP_BOUND,
    GAP_LOAD_BUFFERING,
    GAP_CONTENTION,
} search_gap;

typedef struct {
    int64_t offset;
    uint64_t object;
} cell_key;

typedef struct {
    int64_t offset;
    uint32_t size;
} joined_range;

typedef struct {
    /* For as long as the thread works. */
    const explore_setting *setting;
    const atomic_bool *cancelled;
    arena *lasting, *unit_mem, *mem;
    LIST(group_state *) all_groups;
    bool **reached;
    const instruction *open_branch, *open_address;
    object_facts *learnt;
    consistency *verdicts;
    size_t consistency_capacity;
    arena *consistency_mem;
    uint64_t fuel_used, next_look_at_clock, random;
    bool saw_wait, has_open_term;
    bool is_sampling; /* choices and the order of items are random */
    error_info err;
    /* The loads that earlier tries of this execution have shown to race; see poison.c. */
    index_map racy_loads;
    arena *racy_load_mem;

    /* For one unit of work, a group or the whole launch, in `unit_mem`. */
    struct {
        uint32_t first_group, group_count;
        uint64_t fuel_at_start, most_fuel;
        LIST(run_choice) choices;
        size_t replayed; /* choices that an earlier run has followed */
        index_map joined_cells;
        LIST(joined_range) joined;
        size_t joined_in_force; /* the later ones wait for the search to start again */
        bool *unmerged;         /* for each object */
        index_map outcomes;     /* keyed by an effect on each term; see product.h */
        LIST(uint64_t) outcome_counts;
        uint64_t runs, stuck_runs;
        double log_size; /* a guess at the binary logarithm of the number of executions */
        search_gap gap;
        const instruction *gap_at;
    } unit;

    /* For one execution, in `mem`. */
    struct {
        run_status status;
        size_t choices_made;
        uint64_t fuel_at_start, fuel_at_last_group;
        uint32_t groups_started, groups_taken, group_shift, yields, stale_count;
        uint32_t location_count, rendezvous_count, seq_cst_count, phase_steps;
        bool merged_after_fence, has_seq_cst_fence, has_loose_race, lacks_barriers;
        bool has_new_racy_load, has_guessed_shuffle;
        uint32_t shuffling; /* items that wait at a shuffle */
        size_t sightings_before_guess;
        bool has_unknown_global;     /* an unwritten or undefined value went to global memory */
        const instruction *cut_loop; /* where the bound stopped more than a wait */
        group_state *spare_groups;
        LIST(group_state *) groups; /* that have unfinished items */
        LIST(run_thread *) ready;
        size_t next_ready;
        LIST(run_thread *) waiting;
        LIST(graph_event *) events;
        LIST(trace) other_accesses; /* kept only for an exhibit */
        memory_space global;
        index_map sighting_numbers;
        LIST(sighting) sightings;
        phase_sighting *phases; /* for each subject, or NULL for none */
    } now;
} run_state;

/* run.c */
void run_execute(run_state *run);
void run_stop(run_state *run, run_status status);
bool run_in_time(run_state *run); /* false once the run is over, for any reason */
void run_leave_gap(run_state *run, search_gap gap, const instruction *at);
void run_make_ready(run_state *run, run_thread *self);
uint32_t run_random(run_state *run, uint32_t below);
uint32_t run_choose(run_state *run, uint32_t options, uint32_t *choice);
trace run_trace(const run_state *run, const run_thread *self, event_kind kind);
void run_sight(run_state *run, finding_kind kind, uint32_t object, const trace *first,
               const trace *second);
trace run_trace_fault(const run_state *run, const run_thread *self, const item_fault *fault);
void run_sight_fault(run_state *run, const item_fault *fault, const trace *at);
void run_report_fault(run_state *run, const run_thread *self, const item_fault *fault);

static inline bool run_allocated(run_state *run, bool ok)
{
    if (!ok) {
        error_no_memory(&run->err);
        run_stop(run, RUN_FAILED);
    }
    return ok;
}

/* groups.c */
void groups_start_next(run_state *run);
void groups_retire(run_state *run, group_state *group);
void groups_note_open_inputs(run_state *run, const run_thread *self);
uint32_t groups_sub_group_size(const explore_setting *setting);

/* memory.c */
uint64_t memory_object_size(const explore_setting *setting, uint32_t object);
machine_value memory_initial(const explore_setting *setting, uint32_t object, int64_t offset,
                             uint32_t size);
memory_space *memory_space_of(run_state *run, const run_thread *self, uint32_t object);
cell *memory_cell(run_state *run, memory_space *space, uint32_t object, int64_t offset);
const cell *memory_touched_cell(const run_state *run, uint32_t object, int64_t offset);
machine_value memory_read(run_state *run, memory_space *space, uint32_t object, int64_t offset,
                          uint32_t size);
void memory_write(run_state *run, memory_space *space, uint32_t object, int64_t offset,
                  uint32_t size, machine_value value);
bool memory_ends_unknown(const run_state *run, const condition_term *term, uint32_t *origin);
machine_value memory_final(const run_state *run, uint32_t object, int64_t offset, uint32_t size);

/* access.c: false if the item cannot go on yet */
bool access_serve(run_state *run, run_thread *self);
machine_value access_for_copier(run_state *run, run_thread *copier, const machine_request *request);

/* shadow.c */
void shadow_record(run_state *run, const run_thread *self, const trace *access);
bool shadow_has_unfenced_write(run_state *run, const run_thread *self, const trace *read);
void shadow_unmerge_all(run_state *run);
uint8_t shadow_commuting_class(const instruction *step, uint32_t size);
opcode shadow_commuting_operation(uint8_t commuting_class);

/* poison.c */
void racy_load_execute(run_state *run);
bool racy_load_excuses(run_state *run, const trace *earlier, const trace *later);
void racy_load_check_store(run_state *run, run_thread *self, const machine_request *request);
bool racy_load_is_tracked(const run_state *run, const trace *access);

/* history.c */
void history_record(run_state *run, const run_thread *self, cell *place, const trace *access);
void history_break(run_state *run, const trace *first, const trace *second);

/* ordering.c */
bool happens_before_precedes(const trace *earlier, const run_thread *self);
void happens_before_read(run_state *run, run_thread *self, const graph_event *read);
void happens_before_write(run_state *run, run_thread *self, graph_event *write,
                          const graph_event *read);
void happens_before_acquire_fence(run_state *run, run_thread *self, const trace *fence,
                                  const vector_clock **relayed);
void happens_before_release_fence(run_state *run, run_thread *self, const trace *fence,
                                  const vector_clock *const *relayed);

/* graph.c */
graph_event *graph_add_event(run_state *run, run_thread *self, const trace *what);
bool graph_access(run_state *run, run_thread *self, trace access, machine_value *value,
                  bool *wrote);
void graph_drop(run_state *run, graph_location *location);
void graph_park(run_state *run, run_thread *self, graph_location *location);
machine_value graph_updated(const instruction *step, machine_value old, machine_value operand);

/* consistency.c: stops the run unless the model allows the graph so far */
void model_check_graph(run_state *run);

/* load_buffering.c: leaves a gap if a cycle that the run hints at may be allowed */
void load_buffering_check(run_state *run);

/* waits.c */
bool spinloop_before_read(run_state *run,
                          run_thread *self); /* false if it is a wait, and is dealt with */
void spinloop_after_write(run_state *run, const graph_event *write);
bool spinloop_after_slice(run_state *run, run_thread *self);
bool waits_for_ever(const run_thread *self);

/* bound.c: false if the thread stops there */
bool bound_at_loop_mark(run_state *run, run_thread *self);

/* meeting.c */
void rendezvous_arrive(run_state *run, run_thread *self);
bool rendezvous_at_same_point(const run_thread *a, const run_thread *b);
void rendezvous_resume(run_state *run, run_thread *self);
bool rendezvous_find_divergence(run_state *run, const group_state *group);

/* shuffles.c */
bool shuffles_holds(const run_thread *self); /* whether it waits at one */
void shuffles_arrive(run_state *run, const run_thread *self);
void shuffles_run_complete(run_state *run);   /* each to which nobody else can come */
void shuffles_run_incomplete(run_state *run); /* one, when nothing else can happen */
void shuffles_end_run(run_state *run);

/* copies.c */
void copies_start(run_state *run, group_state *group, uint32_t first, uint32_t count);
void copies_wait(run_state *run, group_state *group, uint32_t first, uint32_t count);
void copies_report_unawaited(run_state *run, const group_state *group);

#endif
