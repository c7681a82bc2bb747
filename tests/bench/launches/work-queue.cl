// Each item takes the next job from one queue, until none is left.
// @Launch: global=262144 local=256
// @Input: jobs = iota(1048576), done = zeros(1048576), head = zeros(1), n = 1048576
// @Output: forall (done[1048575] == 1048576)
kernel void work_queue(global const uint *jobs, global uint *done, global uint *head, uint n)
{
    uint i;
    while ((i = atomic_inc(head)) < n)
        done[i] = jobs[i] + 1;
}
