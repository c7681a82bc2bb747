/* What all threads of the fast search have found. Of the executions that show one finding it keeps
 * the first of the lowest group, so that a result does not depend on the number of threads. */
#ifndef WORKER_SEARCH_STATELESS_ACCUMULATOR_H
#define WORKER_SEARCH_STATELESS_ACCUMULATOR_H

#include "worker/search/stateless/explain.h"
#include "worker/search/stateless/inter_group_shadow.h"
#include "worker/search/stateless/product.h"

#include <pthread.h>

typedef struct {
    sighting_identity identity;
    result_finding finding;
    uint64_t rank;     /* the round and group of the execution that it shows */
    uint64_t in_round; /* executions that have it */
    uint32_t counted_round;
} accumulated_finding;

typedef struct {
    result_phasing phasing; /* `phased` is ANSWER_NO, or not yet known */
    uint64_t rank;
    uint32_t length;
    bool is_mixed;
} accumulated_phases;

typedef struct {
    pthread_mutex_t lock; /* guards all that follows while threads run */
    explainer out;        /* if its `mem` is NULL, findings are not wanted */
    launch_coverage *coverage;
    arena *mem;
    uint32_t round, clearings;

    index_map finding_numbers;
    LIST(accumulated_finding) findings;
    accumulated_phases *phases; /* for each variable or litmus location; NULL if there are none */
    bool has_failure;           /* a finding that is not allowed */
    bool has_buffers, saw_wait;
    /* If not NULL, a shortcut has every finding but no outcome, since this term varies with the
     * order. */
    const condition_term *varying_term;
    const instruction *crosses_at; /* where a shortcut saw a group wait for another, or NULL */
    bool rules_out_stalls; /* a shortcut has shown that no group waits for one that has not started
                            */
    outcome_set known;     /* from the rounds in which every group was searched */

    /* Of the current round. */
    inter_group_shadow shared;
    outcome_set product;
    uint64_t runs, stuck_runs;
    uint64_t fuel_used;
    bool is_out_of_steps, has_cut_run; /* in some unit */
    uint32_t groups_heard, groups_exhausted;
    double log_size;
    search_gap gap;
    const instruction *gap_at;
    uint32_t gap_group;
} run_accumulator;

void run_accumulator_create(run_accumulator *self, explainer out, launch_coverage *coverage);
void run_accumulator_destroy(run_accumulator *self);

/* Forgets every finding and outcome, as when a guess that they rested on has failed. */
void run_accumulator_clear(run_accumulator *self);

/* False if memory is out. */
bool run_accumulator_start_round(run_accumulator *self, const explore_setting *setting);
bool run_accumulator_end_round(run_accumulator *self, const explore_setting *setting);

/* These may be called from any thread. */
void run_accumulator_add_run(run_accumulator *self, run_state *run);
void run_accumulator_add_unit(run_accumulator *self, run_state *run, bool is_exhausted);
void run_accumulator_add_coverage(run_accumulator *self, const run_state *run);

#endif
