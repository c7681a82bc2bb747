// Each work-group writes a slot, waits for all the others, and reads the next slot.
// @Launch: global=4 local=1
// @Input: arrived = zeros(1), slots = zeros(4096), seen = zeros(4096)
// @Output: forall (seen[0] == 1)
kernel void grid_barrier(global atomic_int *arrived, global int *slots, global int *seen)
{
    int me = get_group_id(0), count = get_num_groups(0);
    slots[me] = 1;
    atomic_fetch_add_explicit(arrived, 1, memory_order_acq_rel, memory_scope_device);
    while (atomic_load_explicit(arrived, memory_order_acquire, memory_scope_device) != count)
        ;
    seen[me] = slots[(me + 1) % count];
}
