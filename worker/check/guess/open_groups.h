/* A shader whose group size is a specialisation constant that nothing sets. Its arrays and other
 * constants may depend on that size, so each guess at it needs a lowering of its own. */
#ifndef WORKER_CHECK_GUESS_OPEN_GROUPS_H
#define WORKER_CHECK_GUESS_OPEN_GROUPS_H

#include "worker/front/directives/binding.h"

/* Makes a guessed group one that the shader can have. `global` is NULL if that is guessed too. */
void open_groups_fit(const kernel_entry *kernel, const uint32_t *global, uint32_t local[3]);

/* The binding for groups of these sizes, which is `bound` itself unless the shader leaves them
 * open. It has the same parameters, but other code. NULL on failure. */
const binding *open_groups_specialize(const binding *bound, const launch_sizes *sizes,
                                      double deadline, arena *mem, error_info *err);

/* Marks in `to` each instruction of `base` whose like, at its position in `variant`, ran. */
void open_groups_map_coverage(bool *const *to, const program *base, bool *const *from,
                              const program *variant);

#endif
