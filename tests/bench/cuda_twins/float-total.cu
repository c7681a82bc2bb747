// Each block adds its sum to one float, with a compare-exchange that it retries.
// @Launch: grid=4096 block=256
// @Input: in = fill(1048576, 1), total = zeros(1)
__global__ void float_total(const float *in, unsigned *total)
{
    __shared__ float part[256];
    unsigned id = threadIdx.x;
    part[id] = in[blockIdx.x * blockDim.x + id];
    for (unsigned step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (id < step)
            part[id] += part[id + step];
    }
    if (id == 0) {
        unsigned seen = 0, expected;
        do {
            expected = seen;
            seen = atomicCAS(total, expected, __float_as_uint(__uint_as_float(expected) + part[0]));
        } while (seen != expected);
    }
}
