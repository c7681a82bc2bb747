// Each thread takes the next job from one queue, until none is left.
// @Launch: grid=1024 block=256
// @Input: jobs = iota(1048576), done = zeros(1048576), head = zeros(1), n = 1048576
// @Output: forall (done[1048575] == 1048576)
__global__ void work_queue(const unsigned *jobs, unsigned *done, unsigned *head, unsigned n)
{
    unsigned i;
    while ((i = atomicAdd(head, 1)) < n)
        done[i] = jobs[i] + 1;
}
