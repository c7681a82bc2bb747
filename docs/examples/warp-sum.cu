// Each block adds up its part of the input. The last five steps lean on `volatile`, as much old code
// does. Since Volta the lanes of a warp need not run together, so those steps race.
__global__ void block_sums(const int *in, int *sums)
{
    __shared__ volatile int part[64];
    unsigned t = threadIdx.x;
    part[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    if (t < 32)
        for (unsigned step = 32; step > 0; step /= 2)
            part[t] = part[t] + part[t + step];
    if (t == 0)
        sums[blockIdx.x] = part[0];
}

void sum_blocks(const int *in, int *sums)
{
    block_sums<<<4, 64>>>(in, sums);
}
