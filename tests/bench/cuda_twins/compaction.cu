// Each thread that holds an odd value takes a slot with a ticket.
// @Launch: grid=4096 block=256
// @Input: in = iota(1048576), kept = zeros(524288), count = zeros(1)
// @Output: forall (count[0] == 524288)
__global__ void compaction(const unsigned *in, unsigned *kept, unsigned *count)
{
    unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x];
    if (value & 1)
        kept[atomicAdd(count, 1)] = value;
}
