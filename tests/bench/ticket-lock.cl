// Each work-group adds its share to a total when its ticket is served.
// @Launch: global=4 local=1
// @Input: issued = zeros(1), serving = zeros(1), total = zeros(1)
// @Output: forall (total[0] != 0)
#ifndef SHARE
#define SHARE 1
#endif
kernel void ticket_lock(global atomic_int *issued, global atomic_int *serving, global int *total)
{
    int ticket = atomic_fetch_add_explicit(issued, 1, memory_order_relaxed, memory_scope_device);
    while (atomic_load_explicit(serving, memory_order_acquire, memory_scope_device) != ticket)
        ;
    *total += SHARE;
    atomic_store_explicit(serving, ticket + 1, memory_order_release, memory_scope_device);
}
