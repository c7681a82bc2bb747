/* Which registers hold each value, in the function that is being lowered. */
#include "worker/front/llvm/parts.h"

llvm_local *llvm_local_of(lowering *self, LLVMValueRef value)
{
    return READER_RECORD(self, &self->body.locals, llvm_local, value);
}

llvm_value llvm_blank(lowering *self, const llvm_type *type)
{
    uint32_t count = llvm_lane_count(self, type);
    llvm_value value = {type, READER_NEW(self, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++)
        value.registers[i] = self->body.undefined;
    return value;
}

llvm_value llvm_fresh(lowering *self, const llvm_type *type)
{
    llvm_value value = llvm_blank(self, type);
    for (uint32_t i = 0; i < value.count; i++)
        value.registers[i] = ir_register(self->ir);
    return value;
}

llvm_value llvm_value_of(lowering *self, LLVMValueRef value)
{
    llvm_local *local = llvm_local_of(self, value);
    if (local->value.type)
        return local->value;
    if (!LLVMIsConstant(value))
        llvm_fail(self, ERROR_UNSUPPORTED, "this kind of operand is not supported");
    llvm_value made = llvm_constant_value(self, value);
    /* Unoptimised, a scalar is undefined only where clang has folded an expression. It is made anew
     * at each use, so that a finding names the line of the use. */
    if (LLVMIsUndef(value) && made.count == 1 && !made.type->count && self->body.is_as_written)
        made.registers[0] =
            ir_undefined_by(self->ir, made.type->scalar, CAUSE_UNDEFINED_EXPRESSION);
    else
        local->value = made;
    return made;
}

uint32_t llvm_operand_count(const lowering *self)
{
    return LLVMIsACallInst(self->op) || LLVMIsAInvokeInst(self->op)
               ? LLVMGetNumArgOperands(self->op)
               : (uint32_t)LLVMGetNumOperands(self->op);
}

LLVMValueRef llvm_source(lowering *self, uint32_t index)
{
    if (index >= llvm_operand_count(self))
        llvm_mistyped(self);
    return LLVMGetOperand(self->op, index);
}

llvm_value llvm_operand(lowering *self, uint32_t index)
{
    return llvm_value_of(self, llvm_source(self, index));
}

const llvm_type *llvm_operand_type(lowering *self, uint32_t index)
{
    return llvm_type_of_value(self, llvm_source(self, index));
}

uint32_t llvm_scalar(lowering *self, uint32_t index)
{
    llvm_value value = llvm_operand(self, index);
    if (value.count != 1)
        llvm_mistyped(self);
    return value.registers[0];
}

uint32_t llvm_pointer(lowering *self, uint32_t index)
{
    if (llvm_operand_type(self, index)->scalar != TYPE_POINTER)
        llvm_mistyped(self);
    return llvm_scalar(self, index);
}

bool llvm_operand_is_constant(lowering *self, uint32_t index, int64_t *number)
{
    return llvm_integer_constant(llvm_source(self, index), number);
}

int64_t llvm_constant_operand(lowering *self, uint32_t index)
{
    int64_t number = 0;
    if (!llvm_operand_is_constant(self, index, &number))
        llvm_fail(self, ERROR_UNSUPPORTED, "argument %u of this call must be a constant",
                  index + 1);
    return number;
}

uint32_t llvm_at(lowering *self, llvm_value value, uint64_t lane)
{
    if (lane >= value.count)
        llvm_mistyped(self);
    return value.registers[lane];
}

uint32_t llvm_spread(lowering *self, llvm_value value, uint32_t lane)
{
    return llvm_at(self, value, value.count == 1 ? 0 : lane);
}

const llvm_type *llvm_result_type(lowering *self)
{
    return llvm_type_of_value(self, self->op);
}

llvm_value llvm_result(lowering *self)
{
    llvm_value value = llvm_blank(self, llvm_result_type(self));
    return llvm_local_of(self, self->op)->value = value;
}

void llvm_give(lowering *self, uint32_t scalar)
{
    llvm_give_all(self, (llvm_value){.registers = &scalar, .count = 1});
}

void llvm_give_all(lowering *self, llvm_value value)
{
    llvm_value result = llvm_result(self);
    if (result.count != value.count)
        llvm_mistyped(self);
    memcpy(result.registers, value.registers, value.count * sizeof *value.registers);
}

uint32_t llvm_gather_operands(lowering *self, uint32_t first, uint32_t *count)
{
    LIST(uint32_t) registers = {0};
    for (uint32_t i = first; i < llvm_operand_count(self); i++) {
        llvm_value value = llvm_operand(self, i);
        for (uint32_t k = 0; k < value.count; k++)
            READER_ADD(self, registers, value.registers[k]);
    }
    *count = (uint32_t)registers.count;
    return ir_gather(self->ir, registers.items, *count);
}

uint32_t llvm_ask(lowering *self, work_item_query query, value_type type, uint32_t dimension)
{
    return builtin_ask_in(self->ir, query, type, dimension);
}
