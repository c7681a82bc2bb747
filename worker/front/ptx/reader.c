/* The reader's state, its failures, and its table of names. */
#include "worker/front/ptx/private.h"

void ptx_start(ptx_reader *self, ir_builder *ir)
{
    *self = (ptx_reader){.ir = ir};
    self->function = self->block = self->location = NO_INDEX;
    self->dynamic_shared = self->reserved_shared = self->grid_workspace = NO_INDEX;
    self->selector = self->carry = NO_INDEX;
    self->is_short[STATE_SHARED] = true;
    ptx_open_block(self);
}

void ptx_fail(ptx_reader *self, error_code code, const char *format, ...)
{
    ir_builder *ir = self->ir;
    char message[sizeof ir->err->message];
    va_list arguments;
    va_start(arguments, format);
    source_format_printable(message, sizeof message, format, arguments);
    va_end(arguments);
    if (self->module)
        error_set(ir->err, code, (source_pos){ir->code->file, self->at.line, self->at.column}, "%s",
                  message);
    else
        error_set(ir->err, code, ir_position(ir, ir->place), "in inline assembly, %s", message);
    longjmp(*ir->escape, 1);
}

const error_info *ptx_try(ptx_reader *self, void (*work)(ptx_reader *, uint32_t), uint32_t index)
{
    ir_builder *ir = self->ir;
    jmp_buf here, *outer = ir->escape;
    ir->escape = &here;
    if (!setjmp(here)) {
        work(self, index);
        ir->escape = outer;
        return NULL;
    }
    ir->escape = outer;
    if (ir->err->code == ERROR_MEMORY || ir->err->code == ERROR_TIMEOUT)
        longjmp(*outer, 1);
    return ir_allocated(ir, arena_copy(ir->mem, ir->err, 1, sizeof *ir->err));
}

uint32_t ptx_index(ptx_reader *self, index_map *map, const void *key, size_t size)
{
    uint32_t index = index_map_add(map, self->ir->mem, key, size);
    if (index == NO_INDEX)
        ir_allocated(self->ir, NULL);
    return index;
}

char *ptx_copy_text(ptx_reader *self, const char *text, size_t length)
{
    char *copy = ir_allocated(self->ir, arena_string(self->ir->mem, text, length));
    source_make_printable(copy);
    return copy;
}

uint32_t ptx_intern(ptx_reader *self, const char *text, size_t length)
{
    uint32_t index = ptx_index(self, &self->name_indices, text, length);
    if (index == self->names.count) {
        ptx_name added = {
            ptx_copy_text(self, text, length), NULL, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX};
        PTX_ADD(self, self->names, added);
    }
    return index;
}

bool ptx_is_among(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}
