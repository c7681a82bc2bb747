// The first lane of each warp reserves slots for all of the warp's odd values.
// @Launch: grid=1024 block=256
// @Input: in = iota(262144), kept = zeros(131072), count = zeros(1)
// @Output: forall (count[0] == 131072)
__global__ void sub_group_slots(const unsigned *in, unsigned *kept, unsigned *count)
{
    unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x], lane = threadIdx.x % warpSize, base = 0;
    unsigned odd = __ballot_sync(0xffffffff, value & 1), rank = __popc(odd & ((1u << lane) - 1));
    if (lane == 0)
        base = atomicAdd(count, __popc(odd));
    base = __shfl_sync(0xffffffff, base, 0);
    if (value & 1)
        kept[base + rank] = value;
}
