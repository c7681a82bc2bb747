#include "common/os/thread_pool.h"

void thread_pool_grow(thread_pool *pool, void *(*help)(void *), void *work)
{
    int spare = pool->spare_cores ? atomic_load(pool->spare_cores) : 0;
    if (spare <= 0 || pool->count == MAX_POOL_THREADS ||
        !atomic_compare_exchange_strong(pool->spare_cores, &spare, spare - 1))
        return;
    if (pthread_create(&pool->threads[pool->count], NULL, help, work) == 0)
        pool->count++;
    else
        atomic_fetch_add(pool->spare_cores, 1);
}

void thread_pool_join(thread_pool *pool)
{
    for (; pool->count > 0; pool->count--) {
        pthread_join(pool->threads[pool->count - 1], NULL);
        atomic_fetch_add(pool->spare_cores, 1);
    }
}
