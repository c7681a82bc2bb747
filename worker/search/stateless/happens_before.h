/* Happens-before as opencl-phased.cat and rc11.cat define it, one relation for each region. Under
 * PTX's rules the relations of global and local memory are equal. It is kept as barrier epochs, and
 * as vector clocks that releases pass to acquires. */
#ifndef WORKER_SEARCH_STATELESS_HAPPENS_BEFORE_H
#define WORKER_SEARCH_STATELESS_HAPPENS_BEFORE_H

#include "worker/search/clock.h"
#include "worker/search/stateless/trace.h"

/* What a release passes to an acquire. A list of messages is immutable, and has at most one entry
 * for each combination of the fields other than `clocks`. */
typedef struct message {
    const struct message *next;
    uint64_t scope_instance;
    int64_t place;   /* in PTX, the one address through which an access may use it; or 0 */
    uint8_t regions; /* of the release */
    uint8_t via;     /* the regions of all the locations that it has passed through */
    bool is_seq_cst;
    bool is_handed_on; /* at a barrier, so only a fence.sc may acquire it */
    const vector_clock *clocks[FENCED_REGION_COUNT];
} message;

typedef struct {
    const vector_clock *clocks[REGION_COUNT]; /* besides what its own group's barriers give */
    const message *heard;                     /* by its reads, for a later fence to acquire */
    const message *fenced;                    /* by its fences, for a later write to release */
    /* In PTX: by its reads and by its releasing accesses, for a later access of the same place. */
    const message *heard_at, *released_at;
} view;

bool happens_before_precedes(const trace *earlier, const run_thread *self);
/* In PTX: whether an atomic write was read, perhaps through updates, by an access that happens
 * before the item's present one. That orders the write before accesses of its own location. The
 * write stands for the earlier ones of its instruction too, as it does in the shadow. */
bool happens_before_observes(const run_state *run, const run_thread *self, const trace *write,
                             const graph_location *location);
/* Whether an access happens before an event of the graph. */
bool happens_before_leads_to(const trace *earlier, const graph_event *later);
void happens_before_read(run_state *run, run_thread *self, const graph_event *read);
void happens_before_write(run_state *run, run_thread *self, graph_event *write,
                          const graph_event *read);
void happens_before_acquire(run_state *run, run_thread *self, const trace *end, const message *list,
                            const vector_clock **relayed);
/* Returns `list` with what `end` releases. */
const message *happens_before_release(run_state *run, const run_thread *self, const trace *end,
                                      const message *list, const vector_clock *const *relayed);

/* In PTX, the items at a barrier pool what their fence.sc have released, and what they have heard
 * from one. Any of them may then make the write or the fence that completes the pattern, since the
 * two fences can be in no other order. */
void happens_before_pool(run_state *run, run_thread *const *members, size_t count);

#endif
