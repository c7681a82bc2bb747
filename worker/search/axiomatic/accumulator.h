/* The visitor that counts what a search finds. Each searching thread has its own accumulator.
 *
 * Of an execution worth showing it keeps only the key, so that the search does no work on messages
 * and witnesses, and they do not depend on which thread came first. */
#ifndef WORKER_SEARCH_AXIOMATIC_ACCUMULATOR_H
#define WORKER_SEARCH_AXIOMATIC_ACCUMULATOR_H

#include "worker/search/axiomatic/enumerate/search.h"
#include "worker/search/coverage.h"

/* The execution with the least key that shows something, and the events in it that do. */
typedef struct {
    execution_key key; /* its count is 0 if there is none yet */
    uint64_t stretch;
    uint32_t events[2]; /* NO_INDEX where there are fewer */
} example;

/* Findings fold into one where all of this is equal. They are listed in its order. */
typedef struct {
    uint32_t kind, flag;
    uint32_t lines_and_columns[4];
    uint32_t object;
    uint32_t files[2];
    uint32_t is_same_value; /* only where that decides whether a race is allowed */
} finding_identity;

typedef struct {
    finding_identity identity;
    /* For a race or flag, `events` has the accesses. Otherwise events[0] is the thread, and in a
     * kernel events[1] is a note of its path, or a thread that does not come to its barrier. A
     * fault in the outcome has NO_INDEX and the term. */
    example shown;
    uint64_t count;
    uint64_t last_visit;
} finding_accumulator;

typedef struct {
    example unordered; /* a plain and an atomic access */
    example fullest;
    uint32_t access_count; /* in `fullest` */
    bool has_kind[2];      /* whether some execution has a plain access, and an atomic one */
} phase_accumulator;

typedef struct {
    uint64_t fork;
    int64_t value;
} choice_made;

typedef struct {
    const cat_model *model;
    const search_space *space;
    memory_budget *budget;
    LIST(uint32_t) mixed_locations; /* those with both kinds of access on some path */
} accumulator_plan;

typedef struct {
    const accumulator_plan *plan;
    arena *mem;
    uint64_t visits, finished, unfinished, filtered;
    size_t most_findings; /* in a total: those of the thread that has most */
    index_map outcomes;   /* keyed by the values of the shown terms */
    LIST(uint64_t) outcome_counts;
    index_map finding_indices;
    /* The last relation of races that was counted, and the findings that it made. */
    struct {
        const cat_check *flag;
        uint64_t loads, stretch;
        word *pairs;
        LIST(uint32_t) findings;
        bool rests_on_values;
    } last_races;
    LIST(finding_accumulator) findings;
    phase_accumulator *phases; /* for each mixed location */
    /* For each way of stopping, a thread that does; events[0] is the thread. */
    example blocked, waiting, lost;
    bool used_thin_air;
    /* Only for a kernel. */
    index_map choices; /* of choice_made, where paths end unexplored */
    bool has_unexplored, is_out_of_fuel;
    example failed; /* events[0] is the thread that stops so */
    example first_finished;
    const instruction *wait; /* the first loop in which some execution waits, or NULL */
    launch_coverage covered;
    uint32_t *taint;

    int64_t *terms;
    execution_key kept_key; /* a copy of the current visit's, once one is needed */
} accumulator;

bool accumulator_plan_create(accumulator_plan *plan, const cat_model *model,
                             const search_space *space, memory_budget *budget, arena *mem);
execution_visitor accumulator_visitor(accumulator_plan *plan);

/* For kernel_accumulator.c. Each is false if memory is out. */
bool accumulator_offer(accumulator *self, example *best, const execution *found, uint32_t first,
                       uint32_t second);
bool accumulator_add_finding(accumulator *self, const execution *found, finding_identity identity,
                             uint32_t first, uint32_t second);

/* The counts and stops of all threads of a search. */
accumulator accumulator_add_up(const search *done);

/* Makes `best` the earlier of the two. */
void example_merge(example *best, const example *other);

/* kernel_accumulator.c. The first two are false if memory is out. */
/* Notes what the next search must explore, even if the filter drops this execution. */
bool kernel_accumulator_steer(accumulator *self, const execution *found);

/* Adds the findings that the model does not define. */
bool kernel_accumulator_count(accumulator *self, const execution *found);

/* Whether an execution counts: it shows something, and passes the filter. Of one that the filter
 * drops it notes what open inputs decided, since other inputs might let it through. */
bool kernel_accumulator_admits(accumulator *self, const execution *found);

/* After kernel_accumulator_count, for the same execution. */
finding_identity kernel_race_identity(accumulator *self, const execution *found, uint32_t first,
                                      uint32_t second);

/* Whether two accesses of one location store one value, and are of one size. */
bool kernel_stores_same_value(const execution *found, uint32_t first, uint32_t second);

#endif
