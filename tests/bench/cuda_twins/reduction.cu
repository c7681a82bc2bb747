// Sums a buffer: a tree in each block, then one atomic addition per block.
// @Launch: grid=4096 block=256
// @Input: values = fill(1048576, 3), total = zeros(1)
// @Output: forall (total[0] == 3145728)
__global__ void reduction(const unsigned *values, unsigned *total)
{
    __shared__ unsigned partial[256];
    unsigned id = threadIdx.x;
    partial[id] = values[blockIdx.x * blockDim.x + id];
    for (unsigned stride = 128; stride > 0; stride /= 2) {
        __syncthreads();
        if (id < stride)
            partial[id] += partial[id + stride];
    }
    if (id == 0)
        atomicAdd(total, partial[0]);
}
