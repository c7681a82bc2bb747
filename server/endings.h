/* Lets requests sleep until a job may have ended. A wake-up is only a hint: the sleeper takes a
 * mark, reads the job, and sleeps on the mark, so that an ending between the two is not missed. */
#ifndef SERVER_ENDINGS_H
#define SERVER_ENDINGS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Jobs share a bucket by the first two digits of their ids. */
enum { ENDING_BUCKETS = 256 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t counts[ENDING_BUCKETS];
    bool closed;
} endings;

void endings_init(endings *board);
void endings_destroy(endings *board);

void endings_announce(endings *board, const char *job_id);

/* Wakes every sleeper, now and from now on. */
void endings_close(endings *board);

uint64_t endings_mark(endings *board, const char *job_id);

/* False if the board is closed. */
bool endings_wait(endings *board, const char *job_id, uint64_t mark, double seconds);

#endif
