/* How lowering fails, and where it resumes. */
#include "worker/front/spirv/private.h"

#include <stdarg.h>

void spirv_fail(lowering *self, error_code code, const char *format, ...)
{
    source_pos at = ir_position(self->ir, self->op ? self->op->place : (ir_place){0});
    va_list arguments;
    va_start(arguments, format);
    error_vset(self->err, code, at, format, arguments);
    va_end(arguments);
    longjmp(*self->ir->escape, 1);
}

void spirv_malformed(lowering *self, const char *what)
{
    if (!self->op)
        spirv_fail(self, ERROR_SYNTAX, "malformed SPIR-V: %s", what);
    spirv_fail(self, ERROR_SYNTAX, "malformed SPIR-V at Op%s: %s", spvOpcodeString(self->op->code),
               what);
}

void spirv_unsupported(lowering *self, const spirv_op *op)
{
    spirv_fail(self, ERROR_UNSUPPORTED, "the instruction Op%s (opcode %u) is not supported",
               spvOpcodeString(op->code), (unsigned)op->code);
}

void spirv_descend(lowering *self)
{
    ir_step(self->ir);
    if (++self->depth > SPIRV_MAX_DEPTH)
        spirv_fail(self, ERROR_LIMIT,
                   "a type or constant contains itself, or is nested more than %d deep",
                   SPIRV_MAX_DEPTH);
}

bool spirv_attempt(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op)
{
    jmp_buf here;
    jmp_buf *const outer = self->ir->escape;
    const uint32_t depth = self->depth;
    self->ir->escape = &here;
    self->op = op;
    if (setjmp(here)) {
        self->ir->escape = outer;
        self->depth = depth;
        return false;
    }
    task(self, op);
    self->ir->escape = outer;
    return true;
}

bool spirv_try(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op)
{
    if (spirv_attempt(self, task, op))
        return true;
    if (self->err->code == ERROR_MEMORY || self->err->code == ERROR_TIMEOUT)
        longjmp(*self->ir->escape, 1);
    return false;
}
