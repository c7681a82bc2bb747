/* Inline assembly: its operands, from their constraints. */
#include "worker/front/cuda/operations.h"
#include "worker/front/llvm/parts.h"

#include <ctype.h>
#include <stdlib.h>

typedef LIST(ptx_operand) operand_list;

static ptx_operand input(lowering *self, uint32_t argument, char letter)
{
    llvm_value value = llvm_operand(self, argument);
    if (value.count != 1)
        llvm_fail(self, ERROR_UNSUPPORTED, "an operand of inline assembly must be a scalar");
    if (value.type->scalar == TYPE_POINTER && letter == 'r' && self->target == TARGET_NVPTX)
        return (ptx_operand){TYPE_I32, cuda_shorten_address(self->ir, value.registers[0])};
    return (ptx_operand){value.type->scalar, value.registers[0]};
}

/* Each constraint, such as "=r", "l" or "~{memory}", but for the last kind is an operand. One that
 * is a number gives that output its first value. Outputs come first, unless they are in memory. */
static operand_list read_operands(lowering *self, const char *constraints, llvm_value result)
{
    operand_list operands = {0};
    uint32_t outputs = 0, arguments = 0;
    for (const char *at = constraints; *at; at += strcspn(at, ","), at += *at == ',') {
        if (*at == '~')
            continue;
        if (*at == '=' && at[1] != '*') {
            uint32_t reg = llvm_at(self, result, outputs);
            ir_move(self->ir, TYPE_I64, reg, self->body.undefined);
            READER_ADD(self, operands,
                       (ptx_operand){result.type->lanes[outputs++].scalar, reg, true});
            continue;
        }
        ptx_operand operand = input(self, arguments++, *at);
        unsigned long tied = isdigit((unsigned char)*at) ? strtoul(at, NULL, 10) : operands.count;
        if (tied < operands.count && operands.items[tied].is_output)
            ir_move(self->ir, operand.type, operands.items[tied].reg, operand.reg);
        READER_ADD(self, operands, operand);
    }
    if (outputs != result.count)
        llvm_fail(self, ERROR_UNSUPPORTED, "an operand of inline assembly must be a scalar");
    return operands;
}

void llvm_lower_assembly(lowering *self, LLVMValueRef assembly)
{
    size_t length = 0;
    const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
    text = ir_allocated(self->ir, arena_string(self->mem, text, length));
    bool is_empty = !text[strspn(text, " \t\n")];
    if (!is_empty && self->target != TARGET_NVPTX)
        llvm_fail(self, ERROR_UNSUPPORTED, "inline assembly is supported only in CUDA, as PTX");
    const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
    llvm_value result = llvm_fresh(self, llvm_result_type(self));
    operand_list operands = read_operands(self, llvm_keep_text(self, constraints, length), result);
    if (!is_empty)
        ptx_lower_inline(self->ir, &self->body.assembly, text, operands.items, operands.count);
    llvm_give_all(self, result);
}
