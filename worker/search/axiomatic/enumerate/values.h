/* The values of formulas under a choice of `rf`, which may be partial or cyclic. One per thread. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_VALUES_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_VALUES_H

#include "worker/search/axiomatic/paths/space.h"

typedef struct {
    uint64_t stamp; /* the memo is valid only if this equals the solver's */
    int64_t value;
    uint32_t guess; /* for a read: 0, or 1 plus the index of its value in `thin_air` */
    uint8_t state;
} formula_memo;

typedef struct {
    const search_space *space;
    /* Filled by the pre-execution. One array has all threads' formulas, and one their
     * constraints. */
    formula *formulas;
    constraint *constraints;
    uint32_t formula_count, constraint_count;
    uint32_t *of_event; /* the formula of each access's value */
    uint32_t *sources;  /* each read's write, or NO_INDEX */
    bool is_direct;     /* every write is a constant, and nothing can overflow */

    formula_memo *memos;
    uint32_t *stack;
    uint32_t *cyclic, *guessed; /* formulas of reads */
    uint32_t cyclic_count, guessed_count;
    uint64_t stamp;
    const instruction *overflow;
} value_solver;

bool values_create(value_solver *solver, const search_space *space, arena *mem);

/* False if the sources so far break one of the constraints in [first, end). */
bool values_admit(value_solver *solver, uint32_t first, uint32_t end);

typedef enum {
    VALUES_SOLVED,
    VALUES_REJECTED, /* this attempt was no solution, but another may be */
    VALUES_EXHAUSTED,
    VALUES_OVERFLOW, /* `overflow` is the instruction */
} values_answer;

/* With every source chosen and the constraints admitted, makes attempt number 0, 1, 2, ... at
 * values for all reads. There is one solution unless `rf` and data flow form a cycle. */
values_answer values_attempt(value_solver *solver, uint32_t attempt);

/* Forgets the last solution's guesses, if the attempts stopped before they were exhausted. */
void values_forget(value_solver *solver);

int64_t values_compute(value_solver *solver, uint32_t index);

/* A formula's value in the solution just found. */
static inline int64_t values_get(value_solver *solver, uint32_t index)
{
    const formula *node = &solver->formulas[index];
    if (node->op == OP_LOAD)
        node = &solver->formulas[solver->of_event[solver->sources[node->a]]];
    return node->known ? node->value : values_compute(solver, index);
}

#endif
