/* How lowering fails, and where it resumes. */
#include "common/base/deadline.h"
#include "worker/front/spirv/private.h"

#include <stdarg.h>
#include <stdio.h>

/* From SPIRV-Tools, whose header defines a variable, so that only one C file can include it. */
const char *spvOpcodeString(uint32_t opcode);

source_pos spirv_position(const lowering *self, spirv_place place)
{
    instruction at = {.file = place.file, .line = place.line, .column = place.column};
    return program_position(&self->module->code, &at);
}

void spirv_fail(lowering *self, error_code code, const char *format, ...)
{
    char message[sizeof self->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    spirv_place place = self->op ? self->op->place : (spirv_place){0};
    error_set(self->err, code, spirv_position(self, place), "%s", message);
    longjmp(*self->escape, 1);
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

void *spirv_allocated(lowering *self, void *memory)
{
    if (memory)
        return memory;
    error_no_memory(self->err);
    longjmp(*self->escape, 1);
}

void spirv_step(lowering *self)
{
    enum { STEPS_PER_LOOK = 1024 };
    if (self->steps++ % STEPS_PER_LOOK == 0 && !deadline_check(self->deadline, self->err))
        longjmp(*self->escape, 1);
}

void spirv_descend(lowering *self)
{
    spirv_step(self);
    if (++self->depth > SPIRV_MAX_DEPTH)
        spirv_fail(self, ERROR_LIMIT,
                   "a type or constant contains itself, or is nested more than %d deep",
                   SPIRV_MAX_DEPTH);
}

bool spirv_attempt(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op)
{
    jmp_buf here;
    jmp_buf *const outer = self->escape;
    const uint32_t depth = self->depth;
    self->escape = &here;
    self->op = op;
    if (setjmp(here)) {
        self->escape = outer;
        self->depth = depth;
        return false;
    }
    task(self, op);
    self->escape = outer;
    return true;
}

bool spirv_try(lowering *self, void (*task)(lowering *, const spirv_op *), const spirv_op *op)
{
    if (spirv_attempt(self, task, op))
        return true;
    if (self->err->code == ERROR_MEMORY || self->err->code == ERROR_TIMEOUT)
        longjmp(*self->escape, 1);
    return false;
}
