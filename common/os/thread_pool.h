/* Threads that join a piece of work for as long as there are cores to spare. */
#ifndef COMMON_OS_THREAD_POOL_H
#define COMMON_OS_THREAD_POOL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum { MAX_POOL_THREADS = 255 };

/* It belongs to the thread that began the work. */
typedef struct {
    atomic_int *spare_cores; /* shared by all work in the process; NULL for none */
    size_t count;
    pthread_t threads[MAX_POOL_THREADS];
} thread_pool;

/* Starts one more thread if a core is spare. Failing to start it is no error. */
void thread_pool_grow(thread_pool *pool, void *(*help)(void *), void *work);

/* Waits for them all, and gives their cores back. */
void thread_pool_join(thread_pool *pool);

#endif
