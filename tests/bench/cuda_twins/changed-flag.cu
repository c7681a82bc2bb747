// Every thread that changes its cell raises one flag, a race that its author accepts.
// @Launch: grid=4096 block=256
// @Input: cells = iota(1048576), changed = zeros(1)
// @Allow: data_race changed
__global__ void changed_flag(unsigned *cells, unsigned *changed)
{
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    if (cells[id] > 100) {
        cells[id] = 100;
        changed[0] = 1;
    }
}
