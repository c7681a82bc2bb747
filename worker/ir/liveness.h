/* Whether a register's value can still matter. */
#ifndef WORKER_IR_LIVENESS_H
#define WORKER_IR_LIVENESS_H

#include "worker/ir/program.h"

typedef struct {
    uint32_t first, count;
} register_range;

typedef struct {
    register_range ranges[3];
} instruction_operands;

/* The registers that an instruction reads, and those that it writes. What a call writes depends on
 * the function called, and is left out. */
instruction_operands liveness_operands(const instruction *step);
register_range liveness_results(const instruction *step);

/* Whether some way on from instruction `from` reads `reg` before it writes it. `observed` says
 * that it is read after the function returns. `scratch` has room for twice the function's length.
 */
bool liveness_matters(const program_function *function, uint32_t from, uint32_t reg, bool observed,
                      uint32_t *scratch);

#endif
