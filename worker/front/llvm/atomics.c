/* LLVM's own atomic instructions and fences. */
#include "worker/front/cuda/operations.h"
#include "worker/front/llvm/parts.h"

static memory_ordering order_of(LLVMAtomicOrdering order)
{
    switch (order) {
    case LLVMAtomicOrderingAcquire:
        return ORDER_ACQUIRE;
    case LLVMAtomicOrderingRelease:
        return ORDER_RELEASE;
    case LLVMAtomicOrderingAcquireRelease:
        return ORDER_ACQ_REL;
    case LLVMAtomicOrderingSequentiallyConsistent:
        return ORDER_SEQ_CST;
    default:
        return ORDER_RELAXED;
    }
}

/* The C API gives a scope's name only in an instruction's text. A copy that refers to nothing is
 * printed without numbering the whole module. */
static const char *bare_text(lowering *self)
{
    LLVMValueRef copy = LLVMInstructionClone(self->op);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, LLVMGetPoison(LLVMTypeOf(LLVMGetOperand(copy, i))));
    char *text = LLVMPrintValueToString(copy);
    LLVMDeleteInstruction(copy);
    return llvm_take_message(self, text);
}

/* SCOPE_NONE if it names none. A launch has no clusters, so each block is one. */
static memory_scope named_scope(lowering *self)
{
    static const char opening[] = " syncscope(\"";
    static const struct {
        const char *name;
        memory_scope scope;
    } scopes[] = {
        {"singlethread", SCOPE_WORK_ITEM}, {"wavefront", SCOPE_SUB_GROUP},
        {"subgroup", SCOPE_SUB_GROUP},     {"workgroup", SCOPE_WORK_GROUP},
        {"block", SCOPE_WORK_GROUP},       {"cluster", SCOPE_WORK_GROUP},
        {"agent", SCOPE_DEVICE},           {"device", SCOPE_DEVICE},
        {"one-as", SCOPE_ALL_DEVICES},     {"all_svm_devices", SCOPE_ALL_DEVICES},
    };
    const char *name = strstr(bare_text(self), opening);
    if (!name)
        return SCOPE_NONE;
    name += strlen(opening);
    for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i++) {
        size_t length = strlen(scopes[i].name);
        if (strncmp(name, scopes[i].name, length) == 0 && strchr("\"-", name[length]))
            return scopes[i].scope;
    }
    llvm_fail(self, ERROR_UNSUPPORTED, "the scope \"%.*s\" is not supported",
              (int)strcspn(name, "\""), name);
}

/* clang writes both CUDA's relaxed updates, __nvvm_atom_*, and those of C++ that ask for seq_cst as
 * seq_cst. Only the latter go through its temporaries and blocks for atomics. */
static bool is_cuda_builtin(lowering *self)
{
    if (self->target != TARGET_NVPTX)
        return false;
    if (LLVMIsAAtomicRMWInst(self->op)) {
        LLVMValueRef operand = llvm_source(self, 1);
        return !LLVMIsALoadInst(operand) ||
               !llvm_is_called(LLVMGetOperand(operand, 0), ".atomictmp");
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(self->op));
    return LLVMIsAAtomicCmpXchgInst(self->op) &&
           (LLVMGetNumSuccessors(end) == 0 ||
            !llvm_is_called(LLVMBasicBlockAsValue(LLVMGetSuccessor(end, 0)), "cmpxchg.continue"));
}

static cuda_ordering ordering_of(lowering *self)
{
    bool compares = LLVMIsAAtomicCmpXchgInst(self->op);
    cuda_ordering how = {
        order_of(compares ? LLVMGetCmpXchgSuccessOrdering(self->op) : LLVMGetOrdering(self->op)),
        compares ? order_of(LLVMGetCmpXchgFailureOrdering(self->op)) : ORDER_RELAXED,
        named_scope(self)};
    if (how.scope != SCOPE_NONE)
        return how;
    if (how.order == ORDER_SEQ_CST && is_cuda_builtin(self))
        return (cuda_ordering){ORDER_RELAXED, ORDER_RELAXED, SCOPE_DEVICE};
    how.scope = self->target == TARGET_SPIR ? SCOPE_DEVICE : SCOPE_ALL_DEVICES;
    return how;
}

static uint32_t emit_in_opencl(lowering *self, cuda_ordering how, instruction step)
{
    bool compares = step.op == OP_COMPARE_EXCHANGE;
    step.order = how.order;
    step.failure_order = compares ? how.failure_order : ORDER_NONE;
    step.scope = how.scope;
    step.result = compares ? ir_neighbours(self->ir, 2) : ir_register(self->ir);
    builtin_align(&step, program_type_size(step.type), 0);
    ir_emit(self->ir, step);
    return step.result;
}

/* Gives the first register of any result. */
static uint32_t emit(lowering *self, cuda_ordering how, instruction step)
{
    if (self->target == TARGET_SPIR)
        return emit_in_opencl(self, how, step);
    switch (step.op) {
    case OP_LOAD:
        return cuda_atomic_load(self->ir, how, step.type, step.a);
    case OP_STORE:
        cuda_atomic_store(self->ir, how, step.type, step.a, step.b);
        return 0;
    case OP_UPDATE:
        return cuda_atomic_update(self->ir, how, step.update, step.type, step.a, step.b);
    default:
        return cuda_compare_exchange(self->ir, how, step.type, step.a, step.b, step.c);
    }
}

/* An access through the operand `address`, of a value like `sample`. */
static instruction access(lowering *self, opcode op, uint32_t address, LLVMValueRef sample)
{
    const llvm_type *type = llvm_type_of_value(self, sample);
    if (type->lane_count != 1 || llvm_is_odd(type) ||
        type->lanes[0].size != program_type_size(type->scalar))
        llvm_fail(self, ERROR_UNSUPPORTED, "an atomic access of the type %.100s is not supported",
                  llvm_take_message(self, LLVMPrintTypeToString(type->code)));
    llvm_check_pointer(self, address, type->scalar, op != OP_LOAD);
    return (instruction){op, .type = type->scalar == TYPE_POINTER ? TYPE_I64 : type->scalar,
                         .a = llvm_pointer(self, address)};
}

static uint32_t updated(lowering *self, LLVMAtomicRMWBinOp kind, value_type type, uint32_t old,
                        uint32_t operand)
{
    static const int64_t on_reals[] = {
        [LLVMAtomicRMWBinOpFAdd] = SpvOpFAdd,
        [LLVMAtomicRMWBinOpFSub] = SpvOpFSub,
        [LLVMAtomicRMWBinOpFMax] = SCALAR_OPENCL + OpenCLstd_Fmax,
        [LLVMAtomicRMWBinOpFMin] = SCALAR_OPENCL + OpenCLstd_Fmin,
    };
    if (kind == LLVMAtomicRMWBinOpNand)
        return ir_binary_with(self->ir, OP_XOR, type,
                              ir_binary(self->ir, OP_AND, type, old, operand), -1);
    if (kind >= sizeof on_reals / sizeof *on_reals || !on_reals[kind])
        llvm_fail(self, ERROR_UNSUPPORTED, "this kind of atomicrmw is not supported");
    uint32_t real = llvm_from_bfloat(self, old);
    return llvm_to_bfloat(self, ir_function(self->ir, on_reals[kind], TYPE_F32, real,
                                            llvm_from_bfloat(self, operand)));
}

/* For an update that the bytecode lacks. */
static uint32_t retry(lowering *self, cuda_ordering how, instruction step)
{
    ir_builder *ir = self->ir;
    uint32_t again = ir_label(ir), operand = step.b;
    uint32_t seen = emit(self, (cuda_ordering){ORDER_RELAXED, .scope = how.scope},
                         (instruction){OP_LOAD, .type = step.type, .a = step.a});
    step.op = OP_COMPARE_EXCHANGE;
    step.b = ir_binary(ir, OP_MOVE, step.type, seen, 0);
    ir_place_label(ir, again);
    step.c = updated(self, LLVMGetAtomicRMWBinOp(self->op), step.type, step.b, operand);
    uint32_t result = emit(self, how, step);
    ir_move(ir, step.type, step.b, result);
    ir_jump_if_zero(ir, result + 1, again);
    return step.b;
}

/* OPCODE_COUNT if the bytecode has none. */
static opcode update_of(LLVMAtomicRMWBinOp kind, const llvm_type *type)
{
    static const struct {
        LLVMAtomicRMWBinOp kind;
        opcode op;
    } updates[] = {
        {LLVMAtomicRMWBinOpAdd, OP_ADD},
        {LLVMAtomicRMWBinOpSub, OP_SUBTRACT},
        {LLVMAtomicRMWBinOpAnd, OP_AND},
        {LLVMAtomicRMWBinOpOr, OP_OR},
        {LLVMAtomicRMWBinOpXor, OP_XOR},
        {LLVMAtomicRMWBinOpMax, OP_MAX},
        {LLVMAtomicRMWBinOpMin, OP_MIN},
        {LLVMAtomicRMWBinOpUMax, OP_UNSIGNED_MAX},
        {LLVMAtomicRMWBinOpUMin, OP_UNSIGNED_MIN},
        {LLVMAtomicRMWBinOpFAdd, OP_ADD},
        {LLVMAtomicRMWBinOpFSub, OP_SUBTRACT},
        {LLVMAtomicRMWBinOpFMax, OP_MAX},
        {LLVMAtomicRMWBinOpFMin, OP_MIN},
        {LLVMAtomicRMWBinOpUIncWrap, OP_WRAPPING_INCREMENT},
        {LLVMAtomicRMWBinOpUDecWrap, OP_WRAPPING_DECREMENT},
    };
    for (size_t i = 0; i < sizeof updates / sizeof *updates && !type->is_bfloat; i++)
        if (updates[i].kind == kind)
            return updates[i].op;
    return kind == LLVMAtomicRMWBinOpXchg ? OP_MOVE : OPCODE_COUNT;
}

/* As an addition, a subtraction is seen to commute with other additions. */
static void lower_update(lowering *self)
{
    instruction step = access(self, OP_UPDATE, 0, self->op);
    opcode update = update_of(LLVMGetAtomicRMWBinOp(self->op), llvm_result_type(self));
    step.b = llvm_scalar(self, 1);
    if (update == OPCODE_COUNT) {
        llvm_give(self, retry(self, ordering_of(self), step));
        return;
    }
    step.update = update == OP_SUBTRACT ? OP_ADD : update;
    if (update == OP_SUBTRACT)
        step.b =
            number_is_float(step.type)
                ? ir_function(self->ir, SpvOpFNegate, step.type, step.b, step.b)
                : ir_binary(self->ir, OP_SUBTRACT, step.type, ir_constant(self->ir, 0), step.b);
    llvm_give(self, emit(self, ordering_of(self), step));
}

static void lower_compare_exchange(lowering *self)
{
    instruction step = access(self, OP_COMPARE_EXCHANGE, 0, llvm_source(self, 1));
    step.may_fail = LLVMGetWeak(self->op);
    step.b = llvm_scalar(self, 1);
    step.c = llvm_scalar(self, 2);
    uint32_t first = emit(self, ordering_of(self), step), both[] = {first, first + 1};
    llvm_give_all(self, (llvm_value){.registers = both, .count = 2});
}

static void lower_store(lowering *self)
{
    instruction step = access(self, OP_STORE, 1, llvm_source(self, 0));
    step.b = llvm_scalar(self, 0);
    emit(self, ordering_of(self), step);
}

static void lower_load(lowering *self)
{
    instruction step = access(self, OP_LOAD, 0, self->op);
    llvm_give(self, emit(self, ordering_of(self), step));
}

static void lower_fence(lowering *self)
{
    cuda_ordering how = ordering_of(self);
    if (self->target == TARGET_SPIR)
        ir_emit(self->ir, (instruction){OP_FENCE, .order = how.order, .scope = how.scope,
                                        .regions = REGION_GLOBAL | REGION_LOCAL});
    else
        cuda_fence(self->ir, how);
}

bool llvm_lower_atomic(lowering *self, LLVMOpcode code)
{
    if (code == LLVMLoad || code == LLVMStore) {
        if (LLVMGetOrdering(self->op) == LLVMAtomicOrderingNotAtomic)
            return false;
        (code == LLVMLoad ? lower_load : lower_store)(self);
    } else if (code == LLVMAtomicRMW) {
        lower_update(self);
    } else if (code == LLVMAtomicCmpXchg) {
        lower_compare_exchange(self);
    } else if (code == LLVMFence) {
        lower_fence(self);
    } else {
        return false;
    }
    return true;
}
