/* PTX, lowered to bytecode: whole modules, and inline assembly. Nothing in the text is trusted. */
#ifndef WORKER_FRONT_PTX_PTX_H
#define WORKER_FRONT_PTX_PTX_H

#include "common/base/source.h"
#include "worker/ir/builder/builder.h"
#include "worker/ir/module.h"

/* The module lives in `mem`, and borrows the source's name. */
bool ptx_lower(kernel_module *module, const source_text *source, double deadline, arena *mem,
               error_info *err);

typedef struct {
    value_type type; /* a predicate is a TYPE_I8 that holds 0 or 1 */
    uint32_t reg;    /* an output's is written, and may have been given a value */
    bool is_output;
} ptx_operand;

/* What the `asm` statements of one function share: the registers and labels that they declare
 * outside braces. It starts as NULL. */
typedef struct ptx_scope ptx_scope;

/* Emits an `asm` statement into the function that is being built, at the builder's place. In
 * `text`, as in LLVM IR, `$0` or `${0}` is the first operand. It fails as the builder's functions
 * do. */
void ptx_lower_inline(ir_builder *ir, ptx_scope **scope, const char *text,
                      const ptx_operand *operands, size_t count);

#endif
