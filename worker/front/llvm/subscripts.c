/* Checks that a subscript stays within its own array, where that array is part of something larger
 * and so the object's bounds do not tell. An optimiser turns pointer arithmetic into subscripts,
 * which LLVM lets leave their arrays, so only code that is as written is checked.
 *
 * The check is made at the access, since forming the address one past the end is allowed. Pointer
 * arithmetic ends it: a pointer may walk through a whole nested array. */
#include "worker/front/llvm/parts.h"

enum { MOST_STEPS = 32, BASE = 0, STEP = 1, FIRST_INDEX = 2 };

typedef struct {
    uint32_t index, count; /* registers */
} subscript;

typedef LIST(subscript) subscript_list;

static bool is_chain(LLVMValueRef value)
{
    return llvm_opcode(value) == LLVMGetElementPtr &&
           LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static unsigned operand_count(LLVMValueRef chain)
{
    return (unsigned)LLVMGetNumOperands(chain);
}

static int64_t member_at(LLVMValueRef chain, unsigned operand, const llvm_type *type)
{
    int64_t member = 0;
    if (type->members)
        llvm_integer_constant(LLVMGetOperand(chain, operand), &member);
    return member;
}

static bool moves_pointer(LLVMValueRef chain)
{
    int64_t step = 0;
    return operand_count(chain) > STEP &&
           (!llvm_integer_constant(LLVMGetOperand(chain, STEP), &step) || step != 0);
}

/* In C, an array of one element may end a struct that is allocated with room for more. A cast
 * hides what the array is a member of. */
static bool may_end_struct(lowering *self, LLVMValueRef array, const llvm_type *own)
{
    /* The constant address of a variable's first part is that of the variable. */
    const llvm_type *part = LLVMIsAGlobalVariable(array) ? llvm_type_at(self, array) : NULL;
    while (part && part != own && part->count)
        part = llvm_part_of(part, 0).type;
    if (!is_chain(array))
        return part != own;
    const llvm_type *type = llvm_type_of(self, LLVMGetGEPSourceElementType(array));
    bool is_last = false;
    for (unsigned i = FIRST_INDEX; i < operand_count(array); i++) {
        int64_t member = member_at(array, i, type);
        is_last = type->members && (uint64_t)member + 1 == type->count;
        type = llvm_part_of(type, member).type;
    }
    return is_last;
}

/* The length to hold an index against, or 0 for none. */
static int64_t checked_length(lowering *self, LLVMValueRef base, const llvm_type *array,
                              LLVMValueRef index)
{
    int64_t number = 0;
    bool is_inside = llvm_integer_constant(index, &number) && (uint64_t)number < array->count;
    return is_inside || (array->count == 1 && may_end_struct(self, base, array))
               ? 0
               : (int64_t)array->count;
}

/* Tells whether a chain has subscripts to check, and lists them unless `found` is NULL. */
static bool list_in_chain(lowering *self, LLVMValueRef chain, subscript_list *found)
{
    LLVMValueRef base = llvm_without_casts(LLVMGetOperand(chain, BASE));
    const llvm_type *type = llvm_type_of(self, LLVMGetGEPSourceElementType(chain));
    bool is_variable = LLVMIsAAllocaInst(base) || LLVMIsAGlobalVariable(base);
    /* Unoptimised, clang gives each subscript a chain of its own. In a constant address, older
     * versions fold them together with any casts and pointer arithmetic. */
    if (operand_count(chain) > FIRST_INDEX + 1 && (!self->request->is_as_written || is_variable))
        return false;
    bool has_any = false, is_whole_object = is_variable && llvm_type_at(self, base) == type;
    for (unsigned i = FIRST_INDEX; i < operand_count(chain); i++, is_whole_object = false) {
        LLVMValueRef index = LLVMGetOperand(chain, i);
        int64_t length =
            type->element && !is_whole_object ? checked_length(self, base, type, index) : 0;
        if (length && found)
            READER_ADD(self, *found,
                       (subscript){llvm_value_of(self, index).registers[0],
                                   ir_constant(self->ir, length)});
        has_any |= length != 0;
        type = llvm_part_of(type, member_at(chain, i, type)).type;
    }
    return has_any;
}

/* The variable in registers that a load or store of a whole pointer names, or NULL. */
static llvm_variable *pointer_variable(const lowering *self, LLVMValueRef address)
{
    const llvm_local *local = llvm_in_registers(self, address);
    return local && local->variable->type->kind == LLVMPointerTypeKind ? local->variable : NULL;
}

/* Likewise for all the subscripts that lead to a pointer, the last one first. */
static bool list_subscripts(lowering *self, LLVMValueRef pointer, subscript_list *found)
{
    bool has_any = false;
    pointer = llvm_without_casts(pointer);
    for (int i = 0; i < MOST_STEPS && is_chain(pointer); i++) {
        has_any |= list_in_chain(self, pointer, found);
        if (moves_pointer(pointer))
            return has_any;
        pointer = llvm_without_casts(LLVMGetOperand(pointer, BASE));
    }
    const llvm_variable *carrier =
        LLVMIsALoadInst(pointer) ? pointer_variable(self, LLVMGetOperand(pointer, 0)) : NULL;
    if (carrier && carrier->subscript && found)
        READER_ADD(self, *found, (subscript){carrier->subscript, carrier->subscript + 1});
    return has_any;
}

static void carry(lowering *self, const llvm_variable *carrier, const subscript_list *found)
{
    subscript last = found->count ? found->items[0]
                                  : (subscript){ir_constant(self->ir, 0), ir_constant(self->ir, 1)};
    ir_move(self->ir, TYPE_I64, carrier->subscript, last.index);
    ir_move(self->ir, TYPE_I64, carrier->subscript + 1, last.count);
}

/* After `p = &s.a[i]`, the variable p carries the subscript to the accesses through it. */
void llvm_prepare_subscripts(lowering *self)
{
    if (!self->body.is_as_written)
        return;
    EACH_INSTRUCTION (op, self->body.code) {
        llvm_variable *carrier =
            LLVMIsAStoreInst(op) ? pointer_variable(self, LLVMGetOperand(op, 1)) : NULL;
        if (!carrier || carrier->subscript || !list_subscripts(self, LLVMGetOperand(op, 0), NULL))
            continue;
        carrier->subscript = ir_neighbours(self->ir, 2);
        carry(self, carrier, &(subscript_list){0});
    }
}

void llvm_carry_subscript(lowering *self)
{
    const llvm_variable *carrier = pointer_variable(self, llvm_source(self, 1));
    if (!carrier || !carrier->subscript)
        return;
    subscript_list found = {0};
    list_subscripts(self, llvm_source(self, 0), &found);
    carry(self, carrier, &found);
}

/* A variable in registers has an address only so that the finding can name it. */
static uint32_t address_to_show(lowering *self, uint32_t index)
{
    const llvm_local *local = llvm_in_registers(self, llvm_source(self, index));
    if (!local)
        return llvm_pointer(self, index);
    return ir_constant(self->ir,
                       pointer_make(llvm_variable_object(self, local->variable), local->offset));
}

void llvm_check_pointer(lowering *self, uint32_t index, value_type type, bool is_write)
{
    subscript_list found = {0};
    if (self->body.is_as_written)
        list_subscripts(self, llvm_source(self, index), &found);
    for (size_t i = 0; i < found.count; i++)
        builtin_check_index(self->ir, address_to_show(self, index), type, found.items[i].index,
                            found.items[i].count, is_write);
}

void llvm_check_component(lowering *self, uint32_t index, uint32_t count, bool is_write)
{
    if (!self->body.is_as_written)
        return;
    uint32_t nowhere = ir_constant(self->ir, 0);
    builtin_check_index(self->ir, nowhere, TYPE_I8, index, ir_constant(self->ir, count), is_write);
}
