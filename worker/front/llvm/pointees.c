/* Without debug information, a pointer has no type. This finds one in how the code uses it. */
#include "worker/front/llvm/parts.h"

enum { MOST_VISITS = 4096 };

typedef struct {
    LLVMValueRef value;
    bool is_holder; /* a variable that the pointer was stored in, and not the pointer */
} alias;

typedef struct {
    LIST(alias) found;
    llvm_table seen;
    const llvm_type *indexed, *accessed; /* the first of each kind of use */
} search;

static void add(lowering *self, search *work, LLVMValueRef value, bool is_holder)
{
    bool *is_seen = READER_RECORD(self, &work->seen, bool, value);
    if (!*is_seen)
        READER_ADD(self, work->found, (alias){value, is_holder});
    *is_seen = true;
}

/* Bytes are what a pointer is taken for when nothing else is known. */
static void propose(lowering *self, const llvm_type **best, LLVMTypeRef code)
{
    const llvm_type *type = llvm_type_of(self, code);
    if (type->size && (!*best || (*best)->size == 1))
        *best = type;
}

static void follow_call(lowering *self, search *work, LLVMValueRef call, LLVMValueRef pointer)
{
    LLVMValueRef callee = llvm_without_casts(LLVMGetCalledValue(call));
    if (!LLVMIsAFunction(callee) || LLVMIsDeclaration(callee))
        return;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < LLVMCountParams(callee); i++)
        if (LLVMGetOperand(call, i) == pointer)
            add(self, work, LLVMGetParam(callee, i), false);
}

static void follow_pointer(lowering *self, search *work, LLVMValueRef user, LLVMValueRef pointer)
{
    LLVMOpcode code = llvm_opcode(user);
    if (code == LLVMGetElementPtr) {
        propose(self, &work->indexed, LLVMGetGEPSourceElementType(user));
        add(self, work, user, false);
    } else if (code == LLVMLoad || code == LLVMAtomicRMW) {
        propose(self, &work->accessed, LLVMTypeOf(user));
    } else if (code == LLVMAtomicCmpXchg) {
        propose(self, &work->accessed, LLVMTypeOf(LLVMGetOperand(user, 1)));
    } else if (code == LLVMStore && LLVMGetOperand(user, 1) == pointer) {
        propose(self, &work->accessed, LLVMTypeOf(LLVMGetOperand(user, 0)));
    } else if (code == LLVMStore) {
        LLVMValueRef holder = llvm_without_casts(LLVMGetOperand(user, 1));
        if (LLVMIsAAllocaInst(holder))
            add(self, work, holder, true);
    } else if (code == LLVMCall) {
        follow_call(self, work, user, pointer);
    } else if (code == LLVMPHI || code == LLVMSelect || llvm_is_pointer_cast(user)) {
        add(self, work, user, false);
    }
}

/* LLVM lists the latest use first. */
static void follow_uses(lowering *self, search *work, alias from)
{
    LIST(LLVMValueRef) users = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(from.value); use; use = LLVMGetNextUse(use))
        READER_ADD(self, users, LLVMGetUser(use));
    for (size_t i = users.count; i-- > 0;) {
        LLVMValueRef user = users.items[i];
        if (!from.is_holder)
            follow_pointer(self, work, user, from.value);
        else if (LLVMIsALoadInst(user) || llvm_is_pointer_cast(user))
            add(self, work, user, !LLVMIsALoadInst(user));
    }
}

const llvm_type *llvm_used_pointee(lowering *self, LLVMValueRef parameter)
{
    search work = {0};
    add(self, &work, parameter, false);
    for (size_t i = 0; i < work.found.count && i < MOST_VISITS; i++) {
        follow_uses(self, &work, work.found.items[i]);
        if (work.indexed && work.indexed->size > 1)
            return work.indexed;
    }
    return work.accessed ? work.accessed : work.indexed;
}
