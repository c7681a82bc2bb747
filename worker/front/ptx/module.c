#include "worker/front/ptx/ptx.h"

bool ptx_lower(kernel_module *module, const source_text *source, double deadline, arena *mem,
               error_info *err)
{
    (void)module, (void)deadline, (void)mem;
    return error_set(err, ERROR_UNSUPPORTED, (source_pos){source->name}, "PTX is not supported");
}

void ptx_lower_inline(ir_builder *ir, ptx_scope **scope, const char *text,
                      const ptx_operand *operands, size_t count)
{
    (void)scope, (void)text, (void)operands, (void)count;
    error_set(ir->err, ERROR_UNSUPPORTED, ir_position(ir, ir->place),
              "inline assembly is not supported");
    longjmp(*ir->escape, 1);
}
