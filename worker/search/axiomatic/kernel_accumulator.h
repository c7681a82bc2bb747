/* What an accumulator counts only for a kernel. Each function that gives a bool is false if memory
 * is out, unless it says otherwise. */
#ifndef WORKER_SEARCH_AXIOMATIC_KERNEL_ACCUMULATOR_H
#define WORKER_SEARCH_AXIOMATIC_KERNEL_ACCUMULATOR_H

#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

typedef struct {
    uint64_t fork;
    int64_t value;
} choice_made;

typedef struct kernel_accumulator {
    index_map choices;  /* of choice_made, where paths end unexplored */
    example unexplored; /* for these three, events[0] is the thread that stops so */
    example out_of_fuel;
    example failed;
    example finished;
    const instruction *open_branch, *open_address;
    bool has_open_term;
    uint32_t *taint;
} kernel_accumulator;

kernel_accumulator *kernel_accumulator_create(const search_space *space, arena *mem);

/* Notes what the next search must explore, even if the filter drops this execution. */
bool kernel_accumulator_steer(accumulator *self, const execution *found);

/* Whether an unfinished execution can go no further, and passes the filter as it stands. */
bool kernel_accumulator_ends_as(accumulator *self, const execution *found,
                                const proposition *filter);

/* Whether a shuffle has run without an item that may still come to it. Such an execution shows
 * nothing. */
bool kernel_accumulator_is_premature(const execution *found);

/* Adds the findings that the model does not define. */
bool kernel_accumulator_count(accumulator *self, const execution *found);

/* Notes what open inputs decided in an execution that the filter drops, since other inputs might
 * let it through. */
void kernel_accumulator_note_dropped(accumulator *self, const execution *found);

finding_identity kernel_race_identity(const execution *found, uint32_t first, uint32_t second);

/* Makes `*best` the one that comes first in the source. Either may be NULL. */
void kernel_keep_earlier(const instruction **best, const instruction *other);

#endif
