/* What a waiting loop, or spinloop, is. Every search uses this definition.
 *
 * An iteration of a loop is a wait if it has no effect, and leaves the thread's live registers and
 * private memory as they were. A rendezvous is an effect, and so is a write, unless it is an atomic
 * update that puts back the value that it read. An execution keeps its outcome when a wait is taken
 * out of it, and keeps each finding in which the wait's own accesses have no part. So a search need
 * not follow a thread that waits again and again. */
#ifndef WORKER_IR_SPINLOOP_H
#define WORKER_IR_SPINLOOP_H

#include "worker/ir/final_condition.h"

/* Whether a write keeps its iteration from being a wait. A search on symbolic values asks with
 * `keeps_value` set, and then requires the two values to be equal. */
static inline bool spinloop_write_is_effect(bool is_update, bool keeps_value)
{
    return !is_update || !keeps_value;
}

/* The rest is for litmus tests, whose loops are cut at a bound. `repeat` is an OP_LOOP_REPEAT. */

/* Whether the loop's guard has an access that `&&` or `||` may skip. */
static inline bool spinloop_guard_may_skip(const instruction *repeat)
{
    return repeat->b != 0;
}

/* Whether the test that ends the loop is sure to make an iteration's accesses again. */
static inline bool spinloop_exit_repeats(const instruction *repeat, bool body_has_accesses)
{
    return !spinloop_guard_may_skip(repeat) && !body_has_accesses;
}

/* Counts one more wait of a loop, and tells whether a cut now loses nothing. A race has at most one
 * access of a thread, so one wait is spare if there are two, or if its accesses are made again. */
static inline bool spinloop_cut_is_harmless(uint32_t *waits, bool is_repeated)
{
    return is_repeated || ++*waits == 2;
}

/* How often the guard is tested at most. One that may skip an access needs room for two waits. */
static inline uint32_t spinloop_bound(const instruction *repeat, uint32_t bound)
{
    return bound == 1 && spinloop_guard_may_skip(repeat) ? 2 : bound;
}

/* Whether some path from instruction `guard` reads `reg` before it writes it. The final condition
 * reads the registers that it names for `thread`, which is NO_INDEX in a function that was called.
 * `scratch` has room for twice the function's length. */
bool spinloop_register_is_live(const program_function *function, uint32_t guard, uint32_t reg,
                               const final_condition *asked, uint32_t thread, uint32_t *scratch);

#endif
