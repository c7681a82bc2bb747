#include "server/runtime/job_notify.h"

#include "common/os/process.h"
#include "common/os/wait.h"

#include <stdlib.h>
#include <string.h>

static size_t bucket_of(const char *job_id)
{
    char digits[3] = {0};
    memcpy(digits, job_id, strnlen(job_id, 2));
    return strtoul(digits, NULL, 16) % JOB_NOTIFY_BUCKETS;
}

void job_notify_announce(job_notify *notifier, const char *job_id)
{
    pthread_mutex_lock(&notifier->lock);
    notifier->counts[bucket_of(job_id)]++;
    pthread_cond_broadcast(&notifier->changed);
    pthread_mutex_unlock(&notifier->lock);
}

void job_notify_close(job_notify *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    notifier->closed = true;
    pthread_cond_broadcast(&notifier->changed);
    pthread_mutex_unlock(&notifier->lock);
}

uint64_t job_notify_mark(job_notify *notifier, const char *job_id)
{
    pthread_mutex_lock(&notifier->lock);
    uint64_t mark = notifier->counts[bucket_of(job_id)];
    pthread_mutex_unlock(&notifier->lock);
    return mark;
}

bool job_notify_wait(job_notify *notifier, const char *job_id, uint64_t mark, double seconds)
{
    double deadline = process_clock() + seconds;
    pthread_mutex_lock(&notifier->lock);
    while (!notifier->closed && notifier->counts[bucket_of(job_id)] == mark)
        if (!wait_until(&notifier->changed, &notifier->lock, deadline))
            break;
    bool is_open = !notifier->closed;
    pthread_mutex_unlock(&notifier->lock);
    return is_open;
}
