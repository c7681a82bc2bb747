#include "server/runtime/job_notify.h"

#include "common/os/process.h"

#include <stdlib.h>
#include <string.h>

static size_t bucket_of(const char *job_id)
{
    char digits[3] = {0};
    memcpy(digits, job_id, strnlen(job_id, 2));
    return strtoul(digits, NULL, 16) % ENDING_BUCKETS;
}

void job_notify_init(job_notify *board)
{
    *board = (job_notify){.closed = false};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&board->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&board->lock, NULL);
}

void job_notify_destroy(job_notify *board)
{
    pthread_cond_destroy(&board->changed);
    pthread_mutex_destroy(&board->lock);
}

void job_notify_announce(job_notify *board, const char *job_id)
{
    pthread_mutex_lock(&board->lock);
    board->counts[bucket_of(job_id)]++;
    pthread_cond_broadcast(&board->changed);
    pthread_mutex_unlock(&board->lock);
}

void job_notify_close(job_notify *board)
{
    pthread_mutex_lock(&board->lock);
    board->closed = true;
    pthread_cond_broadcast(&board->changed);
    pthread_mutex_unlock(&board->lock);
}

uint64_t job_notify_mark(job_notify *board, const char *job_id)
{
    pthread_mutex_lock(&board->lock);
    uint64_t mark = board->counts[bucket_of(job_id)];
    pthread_mutex_unlock(&board->lock);
    return mark;
}

bool job_notify_wait(job_notify *board, const char *job_id, uint64_t mark, double seconds)
{
    double until = process_clock() + seconds;
    struct timespec deadline = {.tv_sec = (time_t)until};
    deadline.tv_nsec = (long)((until - (double)deadline.tv_sec) * 1e9);
    pthread_mutex_lock(&board->lock);
    while (!board->closed && board->counts[bucket_of(job_id)] == mark)
        if (pthread_cond_timedwait(&board->changed, &board->lock, &deadline) != 0)
            break;
    bool is_open = !board->closed;
    pthread_mutex_unlock(&board->lock);
    return is_open;
}
