// Each work-group adds its share to a total, with a compare-exchange that it retries.
// @Launch: global=5 local=1
// @Input: total = zeros(1)
// @Output: forall (total[0] == 15)
kernel void cas_retry(global atomic_int *total)
{
    int share = get_global_id(0) + 1;
    int seen = atomic_load_explicit(total, memory_order_relaxed, memory_scope_device);
    while (!atomic_compare_exchange_strong_explicit(total, &seen, seen + share, memory_order_relaxed,
                                                    memory_order_relaxed, memory_scope_device))
        ;
}
