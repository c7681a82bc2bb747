/* The formulas that only kernels have: OP_FUNCTION, OP_SELECT, OP_DEFINED_IF, the minima and maxima
 * of updates, and those below. An operand that one lacks is formula 0. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_FORMULA_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_FORMULA_H

#include "worker/interp/parts.h"
#include "worker/search/axiomatic/paths/path.h"

enum {
    FORMULA_SPLICE = 0xf0, /* a, with some of its bytes taken from b; `value` says which */
    /* What another item contributes to a collective. `value` has the rendezvous in its high half
     * and the thread in its low half; a is filled in once that thread's path is chosen. */
    FORMULA_PEER,
    FORMULA_PRESENT, /* whether that item takes part; it becomes a constant at the same time */
    FORMULA_OFFSET,  /* pointer a, plus b times `value` bytes */
};

/* `count` bytes from byte `from` of b go to byte `to` of a result of `size` bytes. */
formula formula_splice(uint32_t size, uint32_t to, uint32_t from, uint32_t count);

/* For any formula that has operands. */
int64_t formula_apply(const formula *node, int64_t a, int64_t b, int64_t c);

/* Which of its bytes are unwritten, and whether it depends on a guess. */
uint32_t formula_taint(const formula *node, cell a, cell b, cell c);

#endif
