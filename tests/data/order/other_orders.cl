// Each kernel is clean in the order that the lock-step search runs, and fails in another.
#define G get_global_id(0)
#define L get_local_id(0)

// @Kernel: weak_exchange_with_no_rival
// @Launch: global=2 local=2
// @Input: x = zeros(2)
// @Output: forall (x[0] == 5)
kernel void weak_exchange_with_no_rival(global atomic_int *x)
{
    int expected = 0;
    atomic_compare_exchange_weak_explicit(&x[G], &expected, 5, memory_order_relaxed, memory_order_relaxed);
}

// @Kernel: loop_sets_what_it_adds
// @Launch: global=2 local=1
// @Input: sum = {0}, latest = {0}
// @Output: forall (sum[0] == 1)
kernel void loop_sets_what_it_adds(global int *sum, global int *latest)
{
    int owed = atomic_xchg(latest, G + 1), old = 0;
    for (;;) {
        int expected = old, amount = owed;
        owed = 0;
        old = atomic_cmpxchg(sum, expected, expected + amount);
        if (old == expected)
            break;
        owed = amount;
    }
}

// @Kernel: local_ticket_after_release
// @Launch: global=2 local=2
// @Input: done = {0}, out = zeros(2)
kernel void local_ticket_after_release(global atomic_int *done, global int *out)
{
    local int count;
    if (L == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 2; i++) {
        if (i == L && atomic_inc(&count) == 0)
            out[0] = 1;
        if (i == 0 && atomic_fetch_add_explicit(done, 1, memory_order_acq_rel) == 1)
            out[1] = out[0];
    }
}

// @Kernel: range_before_group_ticket
// @Launch: global=6 local=2
// @Input: next = {0}, out = zeros(8)
kernel void range_before_group_ticket(global int *next, global int *out)
{
    local int count, tile, stage[4];
    if (L == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (G >= 4) {
        stage[atomic_add(&count, L + 1)] = 1;
        if (L == 0)
            stage[0] = 2;
    }
    if (L == 0)
        tile = atomic_inc(next);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * (tile ^ 1) + L] = 1;
}

// @Kernel: read_after_covered_retry
// @Launch: global=2 local=2
// @Input: turn = {0}, x = zeros(2), out = zeros(2)
kernel void read_after_covered_retry(global int *turn, global int *x, global int *out)
{
    if (atomic_max(turn, G + 1) == 2) {
        int old = 0;
        for (bool done = false; !done;) {
            int expected = old;
            old = atomic_cmpxchg(&x[G], expected, 7);
            done = old == expected;
        }
        out[G + x[G]] = 1;
    }
}

// @Kernel: covered_retry_reserves_twice
// @Launch: global=2 local=2
// @Input: x = {0}, count = {0}, out = zeros(3)
kernel void covered_retry_reserves_twice(global int *x, global int *count, global int *out)
{
    int old = 0, amount = G + 1;
    if (atomic_max(x, 1) > 100)
        return;
    for (bool done = false;;) {
        bool was_done = done;
        if (!done) {
            int expected = old;
            old = atomic_cmpxchg(x, expected, 7);
            done = old == expected;
        }
        if (done)
            out[atomic_add(count, amount)] = 1;
        if (was_done)
            break;
    }
}
