/* The capabilities, extensions and built-in variables that a module says it needs. */
#include "worker/front/spirv/private.h"
#include "worker/front/spirv/supported.h"

enum { MOST_DECLARATIONS = 256 };

static char *name_declaration(lowering *self, const spirv_op *op)
{
    const char *name = NULL;
    if (op->code == SpvOpCapability && op->count > 1) {
        name = spirv_find_feature(spirv_capabilities, op->words[1])->name;
        return ir_allocated(self->ir, name ? arena_format(self->mem, "spirv:%s", name)
                                           : arena_format(self->mem, "spirv:%u", op->words[1]));
    }
    if (op->code == SpvOpExtension)
        return ir_allocated(self->ir,
                            arena_format(self->mem, "extension:%.100s", spirv_text(self, op, 1)));
    if (op->code == SpvOpDecorate && op->count > 3 && op->words[2] == SpvDecorationBuiltIn)
        name = spirv_find_feature(spirv_builtins, op->words[3])->name;
    return name ? ir_allocated(self->ir, arena_format(self->mem, "builtin:%s", name)) : NULL;
}

void spirv_note_declarations(lowering *self)
{
    kernel_module *module = self->module;
    for (size_t i = 0; i < self->ops.count && module->declared.count < MOST_DECLARATIONS; i++) {
        char *name = name_declaration(self, &self->ops.items[i]);
        if (name) {
            source_make_printable(name);
            SPIRV_ADD(self, module->declared, name);
        }
    }
}
