// A tiled product of two 512 by 512 matrices.
// @Launch: grid=32,32 block=16,16
// @Input: a = fill(262144, 1), b = fill(262144, 2), c = zeros(262144), n = 512
// @Output: forall (c[262143] == 1024)
__global__ void matrix_product(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * blockDim.x + x, row = blockIdx.y * blockDim.y + y;
    float sum = 0;
    for (int base = 0; base < n; base += 16) {
        left[y][x] = a[row * n + base + x];
        right[y][x] = b[(base + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
