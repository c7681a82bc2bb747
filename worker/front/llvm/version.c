/* What differs between versions of LLVM. Only this file is compiled for each. */
#include "worker/front/llvm/parts.h"

#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR >= 22

void llvm_prepare_notes(LLVMModuleRef code)
{
    (void)code;
}

void llvm_each_note(lowering *self, LLVMValueRef op, void (*visit)(lowering *, llvm_note))
{
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(op); record;
         record = LLVMGetNextDbgRecord(record)) {
        LLVMDbgRecordKind kind = LLVMDbgRecordGetKind(record);
        LLVMValueRef value = kind == LLVMDbgRecordDeclare || kind == LLVMDbgRecordValue
                                 ? LLVMDbgVariableRecordGetValue(record, 0)
                                 : NULL;
        if (value)
            visit(self,
                  (llvm_note){
                      value,
                      LLVMMetadataAsValue(self->context, LLVMDbgVariableRecordGetVariable(record)),
                      LLVMDbgRecordGetDebugLoc(record), kind == LLVMDbgRecordDeclare});
    }
}

LLVMValueRef llvm_case_value(LLVMValueRef op, unsigned successor)
{
    return LLVMGetSwitchCaseValue(op, successor);
}

/* A type's size and offset have become operands. */
unsigned llvm_base_type_operand(void)
{
    return 5;
}

#elif LLVM_VERSION_MAJOR <= 20

/* The C API cannot read debug records yet, but can still turn them into calls. */
void llvm_prepare_notes(LLVMModuleRef code)
{
    LLVMSetIsNewDbgInfoFormat(code, false);
}

void llvm_each_note(lowering *self, LLVMValueRef op, void (*visit)(lowering *, llvm_note))
{
    if (!LLVMIsADbgVariableIntrinsic(op) || !LLVMIsAValueAsMetadata(LLVMGetOperand(op, 0)))
        return;
    llvm_note note = {NULL, LLVMGetOperand(op, 1), LLVMInstructionGetDebugLoc(op),
                      LLVMIsADbgDeclareInst(op) != NULL};
    LLVMGetMDNodeOperands(LLVMGetOperand(op, 0), &note.value);
    visit(self, note);
}

LLVMValueRef llvm_case_value(LLVMValueRef op, unsigned successor)
{
    return LLVMGetOperand(op, 2 * successor);
}

unsigned llvm_base_type_operand(void)
{
    return 3;
}

#else
#error "The C API of LLVM 21 can read neither debug records nor the calls that they replaced."
#endif

LLVMOpcode llvm_opcode(LLVMValueRef value)
{
    LLVMOpcode code =
        LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
#if LLVM_VERSION_MAJOR >= 22
    if (code == LLVMPtrToAddr)
        return LLVMPtrToInt;
#endif
    return code;
}
