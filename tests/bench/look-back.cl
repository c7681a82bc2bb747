// A prefix sum in one launch. A tile publishes its own sum, adds up those of the tiles before it
// until it meets one that has published a running total, and then publishes its own running total.
// @Launch: global=65536 local=64
// @Input: in = fill(65536, 1), out = zeros(65536), sums = zeros(1024), totals = zeros(1024)
// @Input: states = zeros(1024), next_tile = zeros(1)
// @Output: forall (out[65535] == 65536)
enum { EMPTY, HAS_SUM, HAS_TOTAL };

kernel void look_back(global const int *in, global int *out, global int *sums, global int *totals,
                      global atomic_int *states, global atomic_int *next_tile)
{
    local int tile, before;
    int id = get_local_id(0), size = get_local_size(0);
    if (id == 0)
        tile = atomic_fetch_add_explicit(next_tile, 1, memory_order_relaxed);
    barrier(CLK_LOCAL_MEM_FENCE);
    int partial = work_group_scan_inclusive_add(in[tile * size + id]);
    if (id == size - 1) {
        sums[tile] = partial;
        atomic_store_explicit(&states[tile], HAS_SUM, memory_order_release);
        int gathered = 0, state = EMPTY;
        for (int other = tile - 1; other >= 0 && state != HAS_TOTAL; other--) {
            while ((state = atomic_load_explicit(&states[other], memory_order_acquire)) == EMPTY)
                ;
            gathered += state == HAS_TOTAL ? totals[other] : sums[other];
        }
        totals[tile] = gathered + partial;
        atomic_store_explicit(&states[tile], HAS_TOTAL, memory_order_release);
        before = gathered;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[tile * size + id] = before + partial;
}
