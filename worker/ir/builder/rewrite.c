#include "worker/ir/builder/rewrite.h"

#include "worker/ir/verify.h"

#include <assert.h>

bool rewrite_program(program *code, bool (*edit)(void *context, program *copy, arena *mem),
                     void *context, arena *mem)
{
    size_t count = code->functions.capacity = code->functions.count;
    program_function *bodies = arena_copy(mem, code->functions.items, count, sizeof *bodies);
    code->functions.items = bodies;
    for (size_t f = 0; bodies && f < count; f++)
        if (!(bodies[f].code =
                  arena_copy(mem, bodies[f].code, bodies[f].length, sizeof(instruction))))
            return false;
    if (!bodies || !edit(context, code, mem))
        return false;
    error_info defect;
    bool is_valid = verify_kernel_code(code, mem, &defect);
    assert(is_valid || defect.code == ERROR_MEMORY);
    return is_valid;
}

typedef struct {
    void (*edit)(const void *context, instruction *step);
    const void *context;
} instruction_edit;

static bool edit_each(void *context, program *copy, arena *mem)
{
    (void)mem;
    const instruction_edit *self = context;
    for (size_t f = 0; f < copy->functions.count; f++)
        for (uint32_t i = 0; i < copy->functions.items[f].length; i++)
            self->edit(self->context, (instruction *)&copy->functions.items[f].code[i]);
    return true;
}

bool rewrite_instructions(program *code, void (*edit)(const void *context, instruction *step),
                          const void *context, arena *mem)
{
    return rewrite_program(code, edit_each, &(instruction_edit){edit, context}, mem);
}
