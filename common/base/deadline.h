/* A time budget: a reading of the monotonic clock, in seconds, past which work must stop. */
#ifndef COMMON_BASE_DEADLINE_H
#define COMMON_BASE_DEADLINE_H

#include "common/base/error.h"

#include <time.h>

static inline double deadline_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* False, with an ERROR_TIMEOUT, once the deadline has passed. */
static inline bool deadline_check(double deadline, error_info *err)
{
    return deadline_now() < deadline || error_set(err, ERROR_TIMEOUT, NO_POS, "out of time");
}

#endif
