/* Addresses: getelementptr, and casts between pointers and integers. */
#include "worker/front/cuda/operations.h"
#include "worker/front/llvm/parts.h"

/* A member's number is a constant, or for a vector of pointers the same one in each component. */
static int64_t member_number(LLVMValueRef index)
{
    int64_t number = 0;
    if (!llvm_integer_constant(index, &number))
        llvm_integer_constant(LLVMGetAggregateElement(index, 0), &number);
    return number;
}

static uint32_t follow_chain(lowering *self, uint32_t component)
{
    uint32_t pointer = llvm_spread(self, llvm_operand(self, 0), component);
    const llvm_type *type = llvm_type_of(self, LLVMGetGEPSourceElementType(self->op));
    uint64_t fixed = 0;
    for (uint32_t i = 1; i < llvm_operand_count(self); i++) {
        if (i > 1 && type->members) {
            llvm_part member = llvm_part_of(type, member_number(llvm_source(self, i)));
            fixed += member.offset;
            type = member.type;
            continue;
        }
        type = i > 1 ? type->element : type;
        llvm_value index = llvm_operand(self, i);
        uint32_t steps = llvm_integer_at(self, index, index.type->count ? component : 0, true).low;
        int64_t number = 0;
        if (ir_is_constant(self->ir, steps, &number))
            fixed += (uint64_t)number * type->size;
        else
            pointer = ir_offset(self->ir, pointer, steps, type->size);
    }
    return ir_advance(self->ir, pointer, (int64_t)fixed);
}

void llvm_lower_chain(lowering *self)
{
    llvm_value result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = follow_chain(self, i);
}

static bool is_short(const llvm_type *pointer)
{
    return pointer->lanes[0].size < sizeof(int64_t);
}

bool llvm_is_in_window(const lowering *self, const llvm_type *pointer)
{
    address_space space;
    llvm_space_of(self,
                  LLVMGetPointerAddressSpace((pointer->element ? pointer->element : pointer)->code),
                  &space);
    return self->target != TARGET_SPIR && space == SPACE_LOCAL;
}

void llvm_lower_to_integer(lowering *self)
{
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    for (uint32_t i = 0; i < from.count; i++) {
        uint32_t address = from.registers[i];
        if (llvm_is_in_window(self, from.type))
            address = cuda_shorten_address(self->ir, address);
        else if (is_short(from.type))
            address = builtin_shorten_address(self->ir, address);
        builtin_integer number = {address, 0, READER_REGISTER_BITS};
        llvm_set_integer(self, result, i,
                         llvm_is_wide(result.type)
                             ? builtin_integer_resize(self->ir, number, result.type->width, false)
                             : number);
    }
}

void llvm_lower_from_integer(lowering *self)
{
    llvm_value from = llvm_operand(self, 0), result = llvm_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t address =
            llvm_resize(self, llvm_integer_at(self, from, i, false), READER_REGISTER_BITS, false)
                .low;
        if (llvm_is_in_window(self, result.type))
            address = cuda_widen_address(self->ir, address);
        else if (is_short(result.type))
            address = builtin_widen_address(self->ir, address);
        result.registers[i] = address;
    }
}

static const llvm_type *passed_type(lowering *self, LLVMValueRef parameter)
{
    static const char *const attributes[] = {"byval", "byref", "sret"};
    LLVMValueRef function = LLVMGetParamParent(parameter);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != parameter)
        index++;
    const llvm_type *type = NULL;
    for (size_t i = 0; !type && i < sizeof attributes / sizeof *attributes; i++)
        type = llvm_attribute_type(self, function, index, attributes[i]);
    return type;
}

const llvm_type *llvm_type_at(lowering *self, LLVMValueRef pointer)
{
    pointer = llvm_without_casts(pointer);
    if (LLVMIsAAllocaInst(pointer))
        return llvm_type_of(self, LLVMGetAllocatedType(pointer));
    if (LLVMIsAGlobalVariable(pointer))
        return llvm_type_of(self, LLVMGlobalGetValueType(pointer));
    if (LLVMIsAArgument(pointer))
        return passed_type(self, pointer);
    if (llvm_opcode(pointer) != LLVMGetElementPtr)
        return NULL;
    const llvm_type *type = llvm_type_of(self, LLVMGetGEPSourceElementType(pointer));
    for (unsigned i = 2; i < (unsigned)LLVMGetNumOperands(pointer); i++)
        type =
            llvm_part_of(type, type->members ? member_number(LLVMGetOperand(pointer, i)) : 0).type;
    return type;
}
