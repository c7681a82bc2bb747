// Counts values into 64 bins. Each shared bin is plain, then atomic, then plain again.
// @Launch: grid=4096 block=256
// @Input: values = iota(1048576), bins = zeros(64)
// @Output: forall (bins[0] == 16384 and bins[63] == 16384)
__global__ void histogram(const unsigned *values, unsigned *bins)
{
    __shared__ unsigned counts[64];
    unsigned id = threadIdx.x;
    if (id < 64)
        counts[id] = 0;
    __syncthreads();
    atomicAdd(&counts[values[blockIdx.x * blockDim.x + id] % 64], 1);
    __syncthreads();
    if (id < 64)
        atomicAdd(&bins[id], counts[id]);
}
