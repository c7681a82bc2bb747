/* Whether a register's value can still matter. */
#ifndef WORKER_PROGRAM_LIVENESS_H
#define WORKER_PROGRAM_LIVENESS_H

#include "worker/program/program.h"

/* Whether some way on from instruction `from` reads `reg` before it writes it. `observed` says
 * that it is read after the function returns. `scratch` has room for twice the function's length.
 */
bool liveness_matters(const program_function *function, uint32_t from, uint32_t reg, bool observed,
                      uint32_t *scratch);

#endif
