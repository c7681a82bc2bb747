/* PTX: reading and lowering it, as a module and as inline assembly, and checking the module. */
#include "tests/fuzz/harness.h"
#include "worker/front/ptx/ptx.h"
#include "worker/ir/verify.h"

#include <math.h>
#include <stdlib.h>

enum { MEMORY_LIMIT = 256 << 20, OPERANDS = 4 };

/* False if the text is refused. It is emitted twice, as two statements that share their scope. */
static bool build_function(ir_builder *ir, const char *text, program_function *function)
{
    static const value_type types[OPERANDS] = {TYPE_I32, TYPE_I64, TYPE_F32, TYPE_I16};
    if (setjmp(*ir->escape))
        return false;
    ir_begin(ir);
    ptx_operand operands[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        operands[i] = (ptx_operand){types[i], ir_register(ir), i == 0};
    ir_end_parameters(ir);
    ptx_scope *scope = NULL;
    ptx_lower_inline(ir, &scope, text, operands, OPERANDS);
    ptx_lower_inline(ir, &scope, text, operands, OPERANDS);
    ir_simplify(ir, true);
    ir_finish(ir, function);
    return true;
}

static void lower_inline(const char *data, size_t size)
{
    memory_budget budget = {.limit = MEMORY_LIMIT};
    arena *mem = arena_create(&budget);
    const char *text = mem ? arena_string(mem, data, size) : NULL;
    error_info err = {0};
    program code = {.file = "k.cu", .family = FAMILY_PTX};
    program_function function = {0};
    jmp_buf escape;
    ir_builder ir = {&code, mem, &err, &escape, INFINITY};
    if (text && build_function(&ir, text, &function) && LIST_ADD(mem, code.functions, function) &&
        !verify_kernel_code(&code, mem, &err) && err.code != ERROR_MEMORY)
        abort();
    arena_destroy(mem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static checker *check;
    if (!check) {
        error_info err;
        check_options options = harness_options();
        options_set(&options, "global", "2", &err);
        options_set(&options, "local", "2", &err);
        check = checker_create((const char *[]){"ptx-7.5"}, 1, &options, NULL, &err);
    }
    lower_inline((const char *)data, size);
    harness_check(check, &(source_text){"module.ptx", (const char *)data, size});
    return 0;
}
