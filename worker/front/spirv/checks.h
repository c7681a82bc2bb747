/* The code that lowering adds so that the searches see what a language leaves undefined. */
#ifndef WORKER_FRONT_SPIRV_CHECKS_H
#define WORKER_FRONT_SPIRV_CHECKS_H

#include "worker/front/spirv/private.h"

/* spirv_undefined.c */

/* Makes `result`, that of the OP_FUNCTION `step`, undefined outside the function's domain. */
uint32_t spirv_restrict_to_domain(lowering *self, const instruction *step, uint32_t result);

/* Whether an operation on constants is outside its domain, and why. */
bool spirv_is_outside_domain(const lowering *self, const instruction *step, int64_t a, int64_t b,
                             undefined_cause *cause);

/* spirv_subscripts.c */

/* Whether no optimiser has changed the current function. */
bool spirv_is_as_written(lowering *self);

/* As a function starts. */
void spirv_prepare_subscripts(lowering *self);

/* Before any instruction is lowered. If it is an access, this checks each subscript on the way to
 * its address. */
void spirv_check_subscripts(lowering *self);

/* The same for the pointer at this word of a built-in function that accesses it. */
void spirv_check_pointer(lowering *self, uint32_t word, bool is_write);

/* A negative coordinate is outside an image even if its size is not stated. */
void spirv_check_coordinate(lowering *self, uint32_t image, uint32_t coordinate, bool is_write);

/* For a component of a vector in registers. */
void spirv_check_component(lowering *self, uint32_t index, uint32_t count, bool is_write);

/* spirv_memory.c */

/* Demands an alignment of the access that was just emitted, which lies `offset` bytes into the one
 * that the source makes. */
void spirv_demand_alignment(lowering *self, uint64_t alignment, uint64_t offset);
void spirv_set_alignment(const lowering *self, instruction *step, uint64_t alignment,
                         uint64_t offset);

#endif
