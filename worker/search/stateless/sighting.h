/* What a run has found, before it is put into words. */
#ifndef WORKER_SEARCH_STATELESS_SIGHTING_H
#define WORKER_SEARCH_STATELESS_SIGHTING_H

#include "worker/findings/race_cause.h"
#include "worker/search/stateless/memory.h"

/* Sightings with equal identities are one finding. Findings are listed in its order. */
typedef struct {
    uint32_t kind;
    uint32_t positions[2][3]; /* file, line, column */
    uint32_t object, steers;
    uint32_t is_same_value; /* only where that decides whether a race is allowed */
} sighting_identity;

typedef struct {
    sighting_identity identity;
    /* A race's accesses are in the order in which they ran. An item that finished without coming to
     * a barrier has no `step`. */
    trace events[2];
    uint32_t event_count;
    bool has_fault;
    item_fault fault;
    missed_barrier missed; /* of a race */
} sighting;

/* A litmus test's pair is listed by thread, and a kernel's by position. */
static inline bool sighting_lists_first(const explore_setting *setting, const trace *a,
                                        const trace *b)
{
    return setting->kernel ? coverage_is_earlier(a->step, b->step) : a->item < b->item;
}

typedef struct {
    const phase_step *longest;
    const trace *unordered; /* NULL, or a plain and an atomic access that nothing orders */
    bool is_mixed;
} phase_sighting;

void run_sight(run_state *run, finding_kind kind, uint32_t object, const trace *first,
               const trace *second);
trace run_trace_fault(const run_state *run, const run_thread *self, const item_fault *fault);
void run_sight_fault(run_state *run, const item_fault *fault, const trace *at);
void run_report_fault(run_state *run, const run_thread *self, const item_fault *fault);

#endif
