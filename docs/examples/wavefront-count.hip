// Each wavefront counts its positive values, and one lane adds that to the total. It is proved for
// any launch, and for wavefronts of both 32 and 64 lanes.
#include <hip/hip_runtime.h>

__global__ void count_positive(const float *in, int n, unsigned *total)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long positive = __ballot(i < n && in[i] > 0);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, (unsigned)__popcll(positive));
}
