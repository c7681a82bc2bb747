#include "common/base/deadline.h"

#include <time.h>

static const _Atomic double never_suspended;

/* A process has one clock, which is chosen before it starts a thread. */
static const _Atomic double *suspended_seconds = &never_suspended;

void deadline_leave_out(const _Atomic double *seconds)
{
    suspended_seconds = seconds;
}

double deadline_now(void)
{
    /* Tries again if a suspension came between the two loads, or is under way: NAN equals nothing.
     */
    for (;;) {
        double suspended = *suspended_seconds;
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (suspended == *suspended_seconds)
            return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 - suspended;
    }
}
