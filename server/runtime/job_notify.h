/* Lets requests sleep until a job may have ended. A wake-up is only a hint: a request takes a mark,
 * reads the job, and then waits on the mark, so that it does not miss a job that ends in
 * between. */
#ifndef SERVER_RUNTIME_JOB_NOTIFY_H
#define SERVER_RUNTIME_JOB_NOTIFY_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Jobs share a bucket by the first two digits of their ids. */
enum { JOB_NOTIFY_BUCKETS = 256 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t counts[JOB_NOTIFY_BUCKETS];
    bool closed;
} job_notify;

#define JOB_NOTIFY_INITIALIZER                                                                     \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                        \
    }

void job_notify_announce(job_notify *notifier, const char *job_id);

/* Ends every wait, now and later. */
void job_notify_close(job_notify *notifier);

uint64_t job_notify_mark(job_notify *notifier, const char *job_id);

/* False after job_notify_close. */
bool job_notify_wait(job_notify *notifier, const char *job_id, uint64_t mark, double seconds);

#endif
