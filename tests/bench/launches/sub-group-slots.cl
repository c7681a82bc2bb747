// The first lane of each sub-group reserves slots for all of the sub-group's odd values.
// @Launch: global=262144 local=256 subgroup=32
// @Input: in = iota(262144), kept = zeros(131072), count = zeros(1)
// @Output: forall (count[0] == 131072)
kernel void sub_group_slots(global const uint *in, global uint *kept, global uint *count)
{
    uint value = in[get_global_id(0)], base = 0;
    uint rank = sub_group_scan_exclusive_add(value & 1), found = sub_group_reduce_add(value & 1);
    if (get_sub_group_local_id() == 0)
        base = atomic_add(count, found);
    base = sub_group_broadcast(base, 0);
    if (value & 1)
        kept[base + rank] = value;
}
