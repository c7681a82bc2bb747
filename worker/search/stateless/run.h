/* The stateless search, and the state of one thread that runs it.
 *
 * It is stateless model checking over execution graphs: each execution is run from the start,
 * following a list of choices. Items run in a fixed order. A read takes one of the writes made so
 * far, or is postponed until a later one comes, which is tried only once some run has shown such a
 * write. That gives each execution with no cycle of `sb` and `rf` exactly once.
 *
 * The nearest published method is that of Abdulla, Atig, Jonsson and Ngo, "Optimal Stateless Model
 * Checking under the Release-Acquire Semantics" (OOPSLA 2018). Unlike it, this search also
 * enumerates `co`, and is not optimal: some runs are dead ends. The shortcuts for kernels are this
 * project's own. docs/internals/stateless.md has the soundness argument. */
#ifndef WORKER_SEARCH_STATELESS_RUN_H
#define WORKER_SEARCH_STATELESS_RUN_H

#include "worker/cat/consistency.h"
#include "worker/search/clock.h"
#include "worker/search/stateless/sighting.h"

typedef struct {
    uint32_t taken, options; /* taking option `options` postpones the read */
    bool may_postpone;       /* some run has shown a later write that the read could take */
    uint32_t postponed_by;   /* the option whose failed spin stands for postponing, or NO_INDEX */
    uint32_t group, item, tick; /* of the item that makes it, to check a replay */
} run_choice;

/* A read that may start a try of a compare-exchange. */
typedef struct {
    const instruction *step;
    uint32_t looks_in_vain;
    bool is_used, is_refused;
} retry_site;

typedef enum {
    RUN_GOING,
    /* No item can move. */
    RUN_FINISHED,
    RUN_STUCK,    /* some item never ends */
    RUN_DEAD_END, /* only the prefix of other executions */
    /* The run was stopped early. run_stop keeps the status that is listed later. */
    RUN_INCONSISTENT,
    RUN_CUT_SHORT,    /* it is longer or larger than the round takes */
    RUN_OUT_OF_STEPS, /* the unit has used its share of the step budget */
    RUN_ENDLESS,
    RUN_NEEDS_ORDER,  /* updates were taken to commute, but their order matters */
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
    GAP_BARRIER_ORDER,
} search_gap;

typedef struct {
    arena *mem;
    index_map values; /* of the shown terms */
    LIST(uint64_t) counts;
} outcome_set;

/* The schedule of a serial run; see serial.c. Zeroed, it takes all groups and items by rising id,
 * and each item runs until it must wait. */
typedef struct {
    const uint32_t *groups; /* if not NULL, only these run, and the run has no outcome */
    uint32_t group_count;
    uint32_t first; /* the place among the groups of the one that starts first */
    bool is_backward;
    uint32_t groups_at_once; /* if not 0, their items take turns at each atomic */
} serial_order;

/* A run that passes one of these is cut short. */
typedef struct {
    uint64_t fuel, events, resident_items;
} run_bounds;

struct run_state {
    /* For the life of the thread, in `lasting`. */
    const explore_setting *setting;
    const atomic_bool *cancelled;
    arena *lasting, *unit_mem, *mem;
    LIST(group_state *) all_groups;
    launch_coverage covered;
    object_facts *learnt;
    machine **trial_machines; /* see retry.c */
    consistency *checker;
    size_t consistency_capacity;
    arena *consistency_mem;
    uint64_t fuel_used, next_look_at_clock, random;
    bool saw_wait;
    bool is_sampling;          /* choices and the order of items are random */
    const serial_order *order; /* NULL unless the run is serial */
    object_facts *own_facts;   /* the setting's, where no other thread reads them; or NULL */
    run_bounds most;
    error_info err;
    /* The loads that earlier runs of this execution have shown to race; see racy_load.c. */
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
        size_t joined_in_force; /* later ones apply once the unit starts again */
        bool *needs_order;      /* for each object: its updates are not taken to commute */
        outcome_set outcomes;   /* each an effect on every term; see product.h */
        LIST(retry_site) retry_sites;
        bool keeps_tries, has_loading_tries;
        uint64_t runs, stuck_runs;
        double log_size; /* an estimate of log2 of the number of executions */
        search_gap gap;
        const instruction *gap_at;
        const instruction *racy_load; /* the last that was tracked, or NULL */
    } unit;

    /* For one execution, in `mem`. */
    struct {
        run_status status;
        size_t choices_made;
        uint64_t fuel_at_start, fuel_at_last_group;
        uint32_t groups_started, groups_taken, group_shift, yields, stale_count;
        uint32_t location_count, rendezvous_count, seq_cst_count, phase_steps;
        bool commuted_after_fence, has_seq_cst_fence, has_loose_race, lacks_barriers;
        bool has_new_racy_load, has_guessed_shuffle;
        bool has_partition; /* and then `partition` is the rule of its opportunistic meetings */
        uint8_t partition;
        const instruction *split_at; /* the first opportunistic meeting with several parts */
        uint32_t shuffling;          /* items that wait at a shuffle */
        /* Under --lock-step. The last two run one side of each branch at a time. */
        enum { SIDES_SEARCHED, SIDES_AT_RANDOM, SIDES_IN_ORDER, SIDES_LAST_FIRST } sides;
        uint32_t cohort_count;
        size_t sightings_before_guess;
        bool has_unknown_global;      /* an unwritten or undefined value went to global memory */
        bool has_trapped;             /* an item has failed an assertion, or misused a barrier */
        const instruction *unchecked; /* see model_check_defers */
        const instruction *cut_loop;  /* where the bound stopped more than a wait */
        group_state *spare_groups;
        LIST(group_state *) groups; /* that have unfinished items */
        LIST(run_thread *) ready;
        size_t next_ready;
        LIST(run_thread *) waiting;
        LIST(graph_event *) events;
        LIST(trace) other_accesses; /* kept only if the launch has `exhibited` */
        memory_space global;
        sync_space *sync; /* or NULL */
        index_map sighting_numbers;
        LIST(sighting) sightings;
        phase_sighting *phases; /* for each trace_subject, or NULL for none */
        arena
            *view_mem; /* for clocks and messages: `mem`, or in a serial run the current group's */
        /* In a serial run. */
        clock_chains chains;
        uint64_t changes; /* writes that may end a wait */
        uint64_t comparisons, shadow_entries;
        /* For each object that has no shadow: 0, the one item that has read it, or UINT64_MAX. */
        uint64_t *readers;
    } now;
};

void run_execute(run_state *run);
void run_stop(run_state *run, run_status status);
void run_refuse(run_state *run, const instruction *step, const char *reason); /* as an error */
bool run_in_time(run_state *run); /* false once the run is over, for any reason */
void run_leave_gap(run_state *run, search_gap gap, const instruction *at);
void run_make_ready(run_state *run, run_thread *self);
uint32_t run_choose(run_state *run, const run_thread *self, uint32_t options, uint32_t *choice);
trace run_trace(const run_state *run, const run_thread *self, event_kind kind);

/* Which of `count` items that become ready together takes turn `i`. */
static inline uint32_t run_turn_of(const run_state *run, uint32_t i, uint32_t count)
{
    return run->order && run->order->is_backward ? count - 1 - i : i;
}

static inline bool run_is_partial(const run_state *run)
{
    return run->order && run->order->groups;
}

/* NULL if there is none, or if each group is explored alone. */
static inline const start_policy *run_starts(const run_state *run)
{
    return run->setting->together ? run->setting->starts : NULL;
}

static inline bool run_allocated(run_state *run, bool ok)
{
    if (!ok) {
        error_no_memory(&run->err);
        run_stop(run, RUN_FAILED);
    }
    return ok;
}

#endif
