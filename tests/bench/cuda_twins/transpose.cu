// Transposes a square matrix through 16 x 16 tiles of shared memory.
// @Launch: grid=64,64 block=16,16
// @Input: in = iota(1048576), out = zeros(1048576), side = 1024
// @Output: forall (out[1] == 1024 and out[1024] == 1)
__global__ void transpose(const unsigned *in, unsigned *out, unsigned side)
{
    __shared__ unsigned tile[16][17];
    unsigned x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * blockDim.y + y) * side + (blockIdx.x * blockDim.x + x)];
    __syncthreads();
    out[(blockIdx.x * 16 + y) * side + blockIdx.y * 16 + x] = tile[x][y];
}
