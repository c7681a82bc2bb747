/* The functions that a call through a pointer can reach: those of its type whose address the module
 * takes, and for a virtual call only those that a table has in its slot. */
#include "worker/front/llvm/parts.h"

static bool is_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) ||
            use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
            return true;
    }
    return false;
}

/* The last slots share one. */
static uint64_t slot_bit(uint64_t offset)
{
    uint64_t slot = offset / sizeof(int64_t);
    return UINT64_C(1) << (slot < 63 ? slot : 63);
}

/* A class's tables are a struct of arrays. An object points into one of them, past its header. */
static void note_slots(lowering *self, LLVMValueRef tables, uint64_t start)
{
    const llvm_type *type = llvm_type_of_value(self, tables);
    for (unsigned i = 0; type->members && i < type->count; i++) {
        llvm_part table = type->members[i];
        LLVMValueRef entries = LLVMGetAggregateElement(tables, i);
        if (!entries || !table.type->element || start < table.offset)
            continue;
        uint64_t first = (start - table.offset) / sizeof(int64_t);
        for (uint64_t k = first; k < table.type->count; k++) {
            LLVMValueRef entry = LLVMGetAggregateElement(entries, (unsigned)k);
            if (entry && LLVMIsAFunction(llvm_without_casts(entry)))
                llvm_global_of(self, llvm_without_casts(entry))->slots |=
                    slot_bit((k - first) * sizeof(int64_t));
        }
    }
}

static void read_tables(lowering *self, LLVMValueRef variable)
{
    for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
        int64_t start = 0;
        if (llvm_opcode(LLVMGetUser(use)) == LLVMGetElementPtr &&
            llvm_fixed_offset(self, LLVMGetUser(use), &start))
            note_slots(self, LLVMGetInitializer(variable), (uint64_t)start);
    }
}

/* Only `delete` calls a deleting destructor, and that is not supported. As a candidate, it would
 * make an error of each call of another class's function in the same slot. */
static bool deletes_object(LLVMValueRef function)
{
    static const char ending[] = "D0Ev";
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    return llvm_is_called(function, "_Z") && length > strlen(ending) &&
           strcmp(name + length - strlen(ending), ending) == 0;
}

static void index_callees(lowering *self)
{
    LLVMModuleRef code = self->request->code;
    for (LLVMValueRef each = LLVMGetFirstGlobal(code); each; each = LLVMGetNextGlobal(each))
        if ((llvm_is_called(each, "_ZTV") || llvm_is_called(each, "_ZTC")) &&
            LLVMGetInitializer(each))
            read_tables(self, each);
    for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each)) {
        if (LLVMIsDeclaration(each) || llvm_global_of(self, each)->is_kernel ||
            !is_address_taken(each) || deletes_object(each))
            continue;
        llvm_list *alike =
            READER_RECORD(self, &self->callees, llvm_list, LLVMGlobalGetValueType(each));
        READER_ADD(self, *alike, each);
    }
    self->has_callees = true;
}

/* The bit of the slot that the current call reads, or 0 if it is not seen to be virtual. Only
 * clang's name for the table tells that from any other row of pointers to functions. */
static uint64_t called_slot(lowering *self)
{
    LLVMValueRef callee = llvm_without_casts(LLVMGetCalledValue(self->op));
    LLVMValueRef entry = LLVMIsALoadInst(callee) ? LLVMGetOperand(callee, 0) : callee;
    int64_t offset = 0;
    if (entry != callee && llvm_is_called(entry, "vtable"))
        return slot_bit(0);
    bool is_virtual = LLVMIsAGetElementPtrInst(entry) && llvm_is_called(entry, "vfn") &&
                      llvm_is_called(LLVMGetOperand(entry, 0), "vtable") &&
                      llvm_fixed_offset(self, entry, &offset);
    return is_virtual ? slot_bit((uint64_t)offset) : 0;
}

llvm_list llvm_possible_callees(lowering *self)
{
    if (!self->has_callees)
        index_callees(self);
    const llvm_list *alike =
        READER_RECORD(self, &self->callees, llvm_list, LLVMGetCalledFunctionType(self->op));
    uint64_t slot = called_slot(self);
    llvm_list callees = {0};
    for (size_t i = 0; i < alike->count; i++)
        if (!slot || llvm_global_of(self, alike->items[i])->slots & slot)
            READER_ADD(self, callees, alike->items[i]);
    return callees;
}
