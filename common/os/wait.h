/* Waiting on a condition variable until a deadline. */
#ifndef COMMON_OS_WAIT_H
#define COMMON_OS_WAIT_H

#include <pthread.h>
#include <stdbool.h>

/* `deadline` is in the seconds of process_clock. False once it has passed. */
static inline bool wait_until(pthread_cond_t *event, pthread_mutex_t *lock, double deadline)
{
    struct timespec time = {.tv_sec = (time_t)deadline};
    time.tv_nsec = (long)((deadline - (double)time.tv_sec) * 1e9);
    return pthread_cond_clockwait(event, lock, CLOCK_MONOTONIC, &time) == 0;
}

#endif
