/* How many work-groups must be resident at once, and what happens with `--resident`.
 *
 * The main search has a slot for every group. It is only watched, and loses the findings of runs
 * that need too many. Further rounds of the stateless search then start the groups in other orders.
 * docs/internals/residency.md has the argument. */
#ifndef WORKER_SEARCH_RESIDENT_RESIDENT_H
#define WORKER_SEARCH_RESIDENT_RESIDENT_H

#include "worker/search/resident/watch.h"

/* Zeroed, it does nothing. It must not move once it has begun. */
typedef struct {
    resident_watch watch;
    const explore_setting *whole;
    object_facts *facts;
    run_accumulator *gathered; /* the main search's */
    run_accumulator bounded;   /* of the rounds that keep to `--resident` */
    uint32_t most_stalled;     /* an upper bound */
    uint32_t probed;           /* the value of that when orders were last tried, or 0 */
    bool is_stuck;             /* some item never ends, however many groups are resident */
    bool is_decided;           /* no finding under `--resident` can be missing */
    error_info cut; /* why the last round stopped early, if the caller's limits did that */
} resident_search;

/* Lets `setting` be watched, if the launch has several groups. */
void resident_begin(resident_search *self, explore_setting *setting, object_facts *facts,
                    run_accumulator *gathered, arena *mem);

/* Tries two orders under `--resident`. True if the launch has failed by them, and is so large that
 * the main search is not worth starting. */
bool resident_fails_early(resident_search *self);

/* Tries a few orders for a lower bound, which must precede a search that may use up the time. */
void resident_probe(resident_search *self);

/* After the main search. It adds its findings to that search's, and ends the search. */
void resident_settle(resident_search *self, bool is_by_shortcut);

/* Once the result has the main search's limit: gives it the figure, the assumption about fairness,
 * and a limit of its own if needed. */
void resident_report(const resident_search *self, const check_options *options,
                     check_result *result);

#endif
