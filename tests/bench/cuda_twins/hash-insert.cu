// Each thread claims a slot of a table for its key by linear probing, and stores a value there.
// @Launch: grid=1024 block=256
// @Input: in = iota(262144), keys = zeros(524288), values = zeros(524288), slots = 524288
__global__ void hash_insert(const unsigned *in, unsigned *keys, unsigned *values, unsigned slots)
{
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x, key = in[id] + 1;
    for (unsigned at = (key * 2654435761u >> 7) % slots;; at = (at + 1) % slots) {
        unsigned old = atomicCAS(&keys[at], 0, key);
        if (old == 0)
            values[at] = id;
        if (old == 0 || old == key)
            break;
    }
}
