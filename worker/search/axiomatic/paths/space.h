/* All that the search of one program needs and that no model changes. Threads may share it. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_SPACE_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_SPACE_H

#include "worker/search/axiomatic/paths/path.h"

typedef struct {
    const program *code;
    const final_condition *asked;
    thread_paths *threads;
    word *labels; /* for each thread, the set of barrier labels in its text */
    size_t label_words;
    /* The values, ascending, that a read on a cycle of `rf` and data flow may return. */
    LIST(int64_t) thin_air;
    size_t max_events, max_formulas, max_constraints; /* of any choice of paths */
    const struct kernel_space *kernel;                /* NULL for a litmus test */
} search_space;

/* It lives in `mem`. `literals` are the integers that the test mentions. */
bool space_build(search_space *space, const path_rules *rules, const int64_t *literals,
                 size_t literal_count, arena *mem, memory_budget *budget, error_info *err);

/* Makes the largest sizes allow for one more thread. */
bool space_add_sizes(search_space *space, const thread_paths *thread, error_info *err);

/* The number of ways to pick a path for each thread. Paths that block are not counted, since
 * barriers rule out most of their combinations at once. */
double space_combinations(const search_space *space);

/* Whether the last of `count` chosen paths agrees with the earlier ones on every barrier: all
 * threads that have its label pass it equally often, and they do not all block at it. */
bool space_barriers_agree(const search_space *space, const thread_path *const *paths,
                          uint32_t count);

/* Likewise for PTX and Vulkan tests, whose barriers may have a name and a quorum, or not wait at
 * all. It decides for a work-group once its last thread has a path. */
bool named_barriers_agree(const search_space *space, const thread_path *const *paths,
                          uint32_t count);

#endif
