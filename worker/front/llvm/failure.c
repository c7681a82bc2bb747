/* How lowering fails and where it resumes, and the tables that remember its work. */
#include "worker/front/llvm/parts.h"

void llvm_fail(lowering *self, error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset(self->err, code, ir_position(self->ir, self->ir->place), format, arguments);
    va_end(arguments);
    longjmp(*self->ir->escape, 1);
}

void llvm_mistyped(lowering *self)
{
    LLVMValueRef callee = LLVMIsACallInst(self->op) ? LLVMGetCalledValue(self->op) : self->op;
    llvm_fail(self, ERROR_UNSUPPORTED,
              "%s is not supported with operands or a result of these types",
              llvm_demangled(self, llvm_symbol(self, callee)));
}

void llvm_descend(lowering *self)
{
    if (++self->depth > READER_MAX_DEPTH)
        llvm_fail(self, ERROR_LIMIT,
                  "a type or constant contains itself, or is nested more than %d deep",
                  READER_MAX_DEPTH);
}

const error_info *llvm_try(lowering *self, void (*task)(lowering *, void *), void *argument)
{
    jmp_buf here;
    jmp_buf *const outer = self->ir->escape;
    const uint32_t depth = self->depth;
    self->ir->escape = &here;
    if (setjmp(here) == 0) {
        task(self, argument);
        self->ir->escape = outer;
        return NULL;
    }
    self->ir->escape = outer;
    self->depth = depth;
    if (self->err->code == ERROR_MEMORY || self->err->code == ERROR_TIMEOUT)
        longjmp(*outer, 1);
    return ir_allocated(self->ir, arena_copy(self->mem, self->err, 1, sizeof *self->err));
}

void *llvm_record(lowering *self, llvm_table *table, const void *key, size_t size)
{
    uint32_t index = index_map_add(&table->keys, self->mem, (const void *)&key, sizeof key);
    if (index == NO_INDEX)
        ir_allocated(self->ir, NULL);
    if (index == table->records.count)
        READER_ADD(self, table->records, ir_allocated(self->ir, arena_alloc(self->mem, 1, size)));
    return table->records.items[index];
}

void *llvm_find_record(const llvm_table *table, const void *key)
{
    uint32_t index = index_map_find(&table->keys, (const void *)&key, sizeof key);
    return index == NO_INDEX ? NULL : table->records.items[index];
}
