// Each item takes the next free slot of a buffer.
// @Launch: global=65536 local=256
// @Input: slots = zeros(65536), count = zeros(1)
// @Output: forall (count[0] == 65536)
kernel void take_slot(global uint *slots, global uint *count)
{
    slots[atomic_inc(count)] = get_global_id(0);
}
