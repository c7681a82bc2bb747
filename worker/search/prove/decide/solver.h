/* z3 as a confined child, which is spoken to in SMT-LIB. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_SOLVER_H
#define WORKER_SEARCH_PROVE_DECIDE_SOLVER_H

#include "common/os/sandbox.h"
#include "worker/search/prove/decide/decide.h"

typedef struct {
    sandbox_program program;
    double deadline;
    uint64_t memory_mib;
    sandbox_session session;
    byte_buffer commands; /* that have no reply, and go with the next one that has */
    byte_buffer reply;
    uint64_t resources; /* that the running child has counted */
    unsigned breakdowns;
    error_info failure; /* once it has a code, nothing more is asked */
} smt_solver;

/* Starts a formula, with nothing declared or asserted. */
void solver_begin(smt_solver *self);

/* Whether the formula can hold together with the Boolean constant `assumed`, which may be NULL.
 * The solver gives up after about `limit` units of work, and those it spent are added to `*work`.
 * After an unknown answer the formula may be lost. */
decision solver_check(smt_solver *self, const char *assumed, uint64_t limit, uint64_t *work);

/* The values, after a possible answer, of the integer constants named "t" and these numbers. */
bool solver_values(smt_solver *self, const term *names, wide *values, size_t count);

void solver_end(smt_solver *self);

#endif
