/* Shares one time limit among several searches, which take turns on the calling thread.
 *
 * A search that outlasts its turn is run again once the others have had theirs. So an endless one
 * starves no other, a slow one gets the time that the others leave, and a result is only ever cut
 * short by time if the whole limit is gone. */
#ifndef COMMON_BASE_TIME_SHARE_H
#define COMMON_BASE_TIME_SHARE_H

#include "common/base/arena.h"

typedef struct {
    size_t count;
    /* Fills the zeroed `result` of one search, and stops soon after the deadline. What it does
     * before then must not depend on the clock. False only if the machine's memory is out. */
    bool (*run)(void *context, size_t index, double deadline, void *result);
    void *context;
    /* `count` of them, zeroed. An unfinished search keeps the result of its longest turn. */
    void *results;
    size_t result_size;
    double deadline;
    memory_budget *budget; /* refunded what a cut turn was charged, when the search runs again */
} time_share;

/* Every search runs at least once, even with no time left. False if the machine's memory is out. */
bool time_share_run(const time_share *plan);

#endif
