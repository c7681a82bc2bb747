/* The `fix` of a race, in the words of the input's language. */
#ifndef WORKER_FINDINGS_ADVICE_H
#define WORKER_FINDINGS_ADVICE_H

#include "worker/findings/barrier_place.h"
#include "worker/findings/explain.h"
#include "worker/ir/launch.h"

/* How the two items of a kernel came to their racing accesses. */
typedef struct {
    const launch *kernel;
    call_path paths[2];
} race_calls;

typedef struct {
    explainer *out;
    const event *accesses[2];
    const program_thread *threads[2];
    const race_calls *calls; /* NULL in a litmus test */
} racing_pair;

/* For accesses between which no synchronisation was attempted. */
const char *advice_to_order(const racing_pair *race);

/* For two atomics or fences that need this scope. */
const char *advice_to_widen(const racing_pair *race, const event *a, const event *b,
                            memory_scope scope);

/* For a message whose write must release, or whose read must acquire. Either may be NULL. */
const char *advice_to_strengthen(const racing_pair *race, const event *write, const event *read);

/* For a release and an acquire that order another region. */
const char *advice_to_fence_region(const racing_pair *race, const event *release,
                                   const event *acquire);

/* For a barrier between the accesses, as each thread passes it, that lacks their region. */
const char *advice_to_name_region(const racing_pair *race, const event *a, const event *b);

/* For a barrier between them that joins only a sub-group. */
const char *advice_to_join_group(const racing_pair *race, const event *barrier);

/* For a kernel of the PTX family that leans on `volatile`. `otherwise` is the usual advice. */
const char *advice_on_volatile(const racing_pair *race, const char *otherwise);

/* For accesses that Vulkan orders, where the write is not made available and visible. */
const char *advice_to_publish(const racing_pair *race);

/* For an asynchronous copy, and an access of its group that is before it or else after it. */
const char *advice_on_copy(const racing_pair *race, const event *copy, bool is_before);

#endif
