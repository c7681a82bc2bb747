// Each warp scans its part of a tile, ordered by __syncwarp alone.
// @Launch: grid=4096 block=256
// @Input: in = fill(1048576, 1), out = zeros(1048576)
// @Output: forall (out[1048575] == 32)
__global__ void sub_group_scan(const unsigned *in, unsigned *out)
{
    __shared__ unsigned tile[256];
    unsigned id = threadIdx.x, lane = id % warpSize;
    tile[id] = in[blockIdx.x * blockDim.x + id];
    for (unsigned step = 1; step < 32; step *= 2) {
        __syncwarp();
        unsigned before = lane >= step ? tile[id - step] : 0;
        __syncwarp();
        tile[id] += before;
    }
    out[blockIdx.x * blockDim.x + id] = tile[id];
}
