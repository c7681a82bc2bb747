// Each group counts its odd values in local memory, and then reserves slots for all of them at once.
// @Launch: global=262144 local=256
// @Input: in = iota(262144), kept = zeros(131072), count = zeros(1)
// @Output: forall (count[0] == 131072)
kernel void group_slots(global const uint *in, global uint *kept, global uint *count)
{
    local uint found, base;
    uint value = in[get_global_id(0)], rank = 0;
    if (get_local_id(0) == 0)
        found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value & 1)
        rank = atomic_inc(&found);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        base = atomic_add(count, found);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value & 1)
        kept[base + rank] = value;
}
