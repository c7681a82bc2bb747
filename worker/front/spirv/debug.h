/* Reads instructions of OpenCL.DebugInfo.100. Operands count from 0, and a missing one is 0. */
#ifndef WORKER_FRONT_SPIRV_DEBUG_H
#define WORKER_FRONT_SPIRV_DEBUG_H

#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCLDebugInfo100.h>

enum { DEBUG_OPERANDS = 5 };

static inline uint32_t spirv_debug_kind(const spirv_op *op)
{
    return op->words[DEBUG_OPERANDS - 1];
}

uint32_t spirv_debug_word(const spirv_op *op, uint32_t operand);

/* The debug instruction that an operand names, or NULL. */
const spirv_op *spirv_debug_link(lowering *self, const spirv_op *op, uint32_t operand);

/* Its first operand as a name, or NULL. */
const char *spirv_debug_name(lowering *self, const spirv_op *op);

#endif
