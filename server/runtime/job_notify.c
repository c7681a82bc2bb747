#include "server/runtime/job_notify.h"

#include "common/os/process.h"
#include "common/os/wait.h"

#include <stdlib.h>
#include <string.h>

static size_t bucket_of(const char *job_id)
{
    char digits[3] = {0};
    memcpy(digits, job_id, strnlen(job_id, 2));
    return strtoul(digits, NULL, 16) % ENDING_BUCKETS;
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
    double deadline = process_clock() + seconds;
    pthread_mutex_lock(&board->lock);
    while (!board->closed && board->counts[bucket_of(job_id)] == mark)
        if (!wait_until(&board->changed, &board->lock, deadline))
            break;
    bool is_open = !board->closed;
    pthread_mutex_unlock(&board->lock);
    return is_open;
}
