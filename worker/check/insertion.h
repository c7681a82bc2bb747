/* Where a user may add directives for one configured kernel, so that every other keeps its own. */
#ifndef WORKER_CHECK_INSERTION_H
#define WORKER_CHECK_INSERTION_H

#include "common/result/result.h"
#include "worker/check/configurations.h"

typedef struct {
    uint32_t first;       /* the last line up to this one that continues no other */
    bool takes_directive; /* that is put above it */
    /* A new @Kernel above it would take the directives that follow, up to the next @Kernel. */
    bool would_take_others;
} insertion_line;

/* What is known of each line of the file. Zeroed at first, it is filled when it is first needed. */
typedef LIST(insertion_line) insertion_lines;

/* `chosen` is one of `all`, and has a kernel. The answer and `lines` live in the report's arena.
 * False if memory is out. */
bool insertion_find(result_insertion *found, const configured_kernel_list *all,
                    const configured_kernel *chosen, const compilation_unit_maker *maker,
                    insertion_lines *lines);

#endif
