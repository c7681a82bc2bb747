// Each work-group adds its share to a total while it holds a compare-exchange lock.
// @Launch: global=4 local=1
// @Input: lock = zeros(1), total = zeros(1)
// @Output: forall (lock[0] == 0 and total[0] != 0)
#ifndef SHARE
#define SHARE 1
#endif
kernel void cas_lock(global atomic_int *lock, global int *total)
{
    int open = 0;
    while (!atomic_compare_exchange_strong_explicit(lock, &open, 1, memory_order_acquire,
                                                    memory_order_relaxed, memory_scope_device))
        open = 0;
    *total += SHARE;
    atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
}
