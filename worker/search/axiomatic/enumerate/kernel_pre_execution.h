/* The parts of a pre-execution that only kernels need. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_KERNEL_PRE_EXECUTION_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_KERNEL_PRE_EXECUTION_H

#include "worker/search/axiomatic/enumerate/pre_execution.h"
#include "worker/search/axiomatic/paths/kernel_space.h"

void kernel_add_initial_writes(pre_execution *self);

/* Points each FORMULA_PEER at what the other item gives on its chosen path. If that path does
 * not have the shuffle, the value is undefined. */
void kernel_link_collectives(pre_execution *self);

/* Whether the choices so far take apart an atomic access that spans several locations. */
bool kernel_tears_atomic(const pre_execution *self);

/* An event that is no initial write, as its path has it. */
static inline const path_event *kernel_path_event(const pre_execution *self, uint32_t index)
{
    uint32_t thread = self->events[index].thread;
    return &self->paths[thread]->events.items[index - self->thread_starts[thread]];
}

/* The rest need a whole execution. This gives the final value of up to 8 bytes of global memory. */
int64_t kernel_final_value(pre_execution *self, uint32_t object, int64_t offset, uint32_t size);

/* Fills the taint of each formula. */
void kernel_find_taint(pre_execution *self, uint32_t *taint);

/* machine_guess_defines, for the formula that `step` has made. */
bool kernel_guess_defines(pre_execution *self, const uint32_t *taint, const instruction *step,
                          uint32_t index);

/* Whether a term ends open, and the taint of its first byte that is unwritten or undefined. */
uint32_t kernel_final_taint(const pre_execution *self, const uint32_t *taint,
                            const condition_term *term);

#endif
