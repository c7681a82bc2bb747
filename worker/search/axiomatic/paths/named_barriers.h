/* The barriers of PTX and Vulkan tests, which may have a name and a quorum, or not wait at all. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_NAMED_BARRIERS_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_NAMED_BARRIERS_H

#include "worker/search/axiomatic/paths/space.h"

/* Like space_barriers_agree. It decides for a work-group once its last thread has a path. */
bool named_barriers_agree(const search_space *space, const thread_path *const *paths,
                          uint32_t count);

#endif
