// Each block publishes its sum, and whichever counts itself last adds them all up.
// @Launch: grid=4096 block=256
// @Input: in = fill(1048576, 1), sums = zeros(4096), done = zeros(1), total = zeros(1)
// @Output: forall (total[0] == 1048576)
__global__ void last_group(const unsigned *in, unsigned *sums, unsigned *done, unsigned *total)
{
    __shared__ unsigned part[256];
    unsigned id = threadIdx.x;
    part[id] = in[blockIdx.x * blockDim.x + id];
    for (unsigned step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (id < step)
            part[id] += part[id + step];
    }
    if (id != 0)
        return;
    sums[blockIdx.x] = part[0];
    __threadfence();
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        __threadfence();
        for (unsigned block = 0; block < gridDim.x; block++)
            total[0] += sums[block];
    }
}
