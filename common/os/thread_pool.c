#include "common/os/thread_pool.h"

void thread_pool_grow(thread_pool *team, void *(*help)(void *), void *work)
{
    int spare = team->spare_cores ? atomic_load(team->spare_cores) : 0;
    if (spare <= 0 || team->count == MAX_POOL_THREADS ||
        !atomic_compare_exchange_strong(team->spare_cores, &spare, spare - 1))
        return;
    if (pthread_create(&team->threads[team->count], NULL, help, work) == 0)
        team->count++;
    else
        atomic_fetch_add(team->spare_cores, 1);
}

void thread_pool_join(thread_pool *team)
{
    for (; team->count > 0; team->count--) {
        pthread_join(team->threads[team->count - 1], NULL);
        atomic_fetch_add(team->spare_cores, 1);
    }
}
