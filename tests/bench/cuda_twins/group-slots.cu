// Each block counts its odd values in shared memory, and then reserves slots for all of them at once.
// @Launch: grid=1024 block=256
// @Input: in = iota(262144), kept = zeros(131072), count = zeros(1)
// @Output: forall (count[0] == 131072)
__global__ void group_slots(const unsigned *in, unsigned *kept, unsigned *count)
{
    __shared__ unsigned found, base;
    unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x], rank = 0;
    if (threadIdx.x == 0)
        found = 0;
    __syncthreads();
    if (value & 1)
        rank = atomicAdd(&found, 1);
    __syncthreads();
    if (threadIdx.x == 0)
        base = atomicAdd(count, found);
    __syncthreads();
    if (value & 1)
        kept[base + rank] = value;
}
