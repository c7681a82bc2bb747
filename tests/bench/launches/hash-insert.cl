// Each item claims a slot of a table for its key by linear probing, and stores a value there.
// @Launch: global=262144 local=256
// @Input: in = iota(262144), keys = zeros(524288), values = zeros(524288), slots = 524288
kernel void hash_insert(global const uint *in, global uint *keys, global uint *values, uint slots)
{
    uint key = in[get_global_id(0)] + 1;
    for (uint at = (key * 2654435761u >> 7) % slots;; at = (at + 1) % slots) {
        uint old = atomic_cmpxchg(&keys[at], 0, key);
        if (old == 0)
            values[at] = get_global_id(0);
        if (old == 0 || old == key)
            break;
    }
}
