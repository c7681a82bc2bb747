/* Atomics, fences and barriers. */
#include "worker/front/llvm/opencl/opencl.h"
#include "worker/front/llvm/parts.h"

/* The numbers that clang's header gives to memory_order, memory_scope and cl_mem_fence_flags. */
static const builtin_meaning orders[] = {
    {UINT32_MAX, 5, ORDER_SEQ_CST}, {UINT32_MAX, 4, ORDER_ACQ_REL}, {UINT32_MAX, 2, ORDER_ACQUIRE},
    {UINT32_MAX, 3, ORDER_RELEASE}, {0, 0, ORDER_RELAXED},
};

static const builtin_meaning scopes[] = {
    {UINT32_MAX, 2, SCOPE_DEVICE},
    {UINT32_MAX, 1, SCOPE_WORK_GROUP},
    {UINT32_MAX, 3, SCOPE_ALL_DEVICES},
    {UINT32_MAX, 4, SCOPE_SUB_GROUP},
    {0, 0, SCOPE_WORK_ITEM},
};

static const builtin_meaning regions[] = {
    {7, 0, 0},
    {7, 1, REGION_LOCAL},
    {7, 2, REGION_GLOBAL},
    {7, 3, REGION_LOCAL | REGION_GLOBAL},
    {7, 4, REGION_IMAGE},
    {7, 5, REGION_IMAGE | REGION_LOCAL},
    {7, 6, REGION_IMAGE | REGION_GLOBAL},
    {0, 0, REGION_IMAGE | REGION_LOCAL | REGION_GLOBAL},
};

/* An instruction, and the fields of it that operands decide. */
typedef struct {
    instruction step;
    builtin_setting open[4];
    size_t count;
} ordered;

#define SETTLE(self, draft, rows, index, field)                                                    \
    ((draft)->open[(draft)->count++] = BUILTIN_SETTING(rows, llvm_scalar(self, index), field))

/* Besides the opcodes that combine, and OP_LOAD, OP_STORE and OP_COMPARE_EXCHANGE. */
enum { INCREMENTS = OPCODE_COUNT, DECREMENTS, SETS_FLAG, CLEARS_FLAG };

/* The operand, which is at `index` if it has one. */
static uint32_t operand_of(lowering *self, int64_t what, value_type type, uint32_t index)
{
    switch (what) {
    case OP_LOAD:
        return 0;
    case INCREMENTS:
    case SETS_FLAG:
        return ir_constant(self->ir, 1);
    case DECREMENTS:
        return ir_constant(self->ir, -1);
    case CLEARS_FLAG:
        return ir_constant(self->ir, 0);
    case OP_SUBTRACT:
        return number_is_float(type)
                   ? ir_function(self->ir, SpvOpFNegate, type, llvm_scalar(self, index),
                                 llvm_scalar(self, index))
                   : ir_binary(self->ir, OP_SUBTRACT, type, ir_constant(self->ir, 0),
                               llvm_scalar(self, index));
    default:
        return llvm_scalar(self, index);
    }
}

static void emit_access(lowering *self, ordered *draft)
{
    draft->step.a = llvm_pointer(self, 0);
    builtin_align(&draft->step, program_type_size(draft->step.type), 0);
    builtin_emit_ordered(self->ir, draft->step, draft->open, 0);
}

/* As an addition, a subtraction is seen to commute with other additions. */
static void lower_access(lowering *self, ordered *draft, int64_t what, uint32_t index)
{
    instruction *step = &draft->step;
    step->type = what == SETS_FLAG || what == CLEARS_FLAG ? TYPE_I32
                 : what == OP_STORE                       ? llvm_operand_type(self, index)->scalar
                                                          : llvm_result_type(self)->scalar;
    step->op = what == OP_LOAD                           ? OP_LOAD
               : what == OP_STORE || what == CLEARS_FLAG ? OP_STORE
                                                         : OP_UPDATE;
    if (step->op == OP_UPDATE)
        step->update = what == SETS_FLAG                           ? OP_MOVE
                       : what == OP_SUBTRACT || what >= INCREMENTS ? OP_ADD
                                                                   : what;
    llvm_check_pointer(self, 0, step->type, what != OP_LOAD);
    step->b = operand_of(self, what, step->type, index);
    if (step->op != OP_STORE)
        step->result = ir_register(self->ir);
    emit_access(self, draft);
    if (step->op != OP_STORE)
        llvm_give(self, what == SETS_FLAG
                            ? ir_binary_with(self->ir, OP_NOT_EQUAL, TYPE_I32, step->result, 0)
                            : step->result);
}

/* Floats are compared by their bits. */
static value_type compared_type(lowering *self, uint32_t desired)
{
    value_type type = llvm_integer_like(llvm_operand_type(self, desired)->scalar);
    llvm_check_pointer(self, 0, type, true);
    return type;
}

/* Gives the register of the old value. */
static uint32_t compare_exchange(lowering *self, ordered *draft, value_type type, uint32_t expected,
                                 uint32_t desired)
{
    draft->step.op = OP_COMPARE_EXCHANGE;
    draft->step.type = type;
    draft->step.b = expected;
    draft->step.c = llvm_scalar(self, desired);
    draft->step.result = ir_neighbours(self->ir, 2);
    emit_access(self, draft);
    return draft->step.result;
}

const llvm_type *llvm_opencl_expected_type(lowering *self, LLVMValueRef op)
{
    if (self->target != TARGET_SPIR || !LLVMIsACallInst(op) || LLVMGetNumArgOperands(op) < 3)
        return NULL;
    LLVMValueRef callee = LLVMIsAFunction(llvm_without_casts(LLVMGetCalledValue(op)));
    opencl_call call;
    if (!callee || !LLVMIsDeclaration(callee) ||
        !opencl_demangle(self, llvm_symbol(self, callee), &call) ||
        !opencl_take(&call.name, "atomic_compare_exchange_"))
        return NULL;
    const llvm_type *type = llvm_type_of_value(self, LLVMGetOperand(op, 2));
    return type->lane_count == 1 && !type->count ? type : NULL;
}

/* Only one that fails writes the expected value. In a register, nothing could tell. */
static void lower_exchange_through_pointer(lowering *self, ordered *draft)
{
    value_type type = compared_type(self, 2);
    llvm_check_pointer(self, 1, type, false);
    const llvm_local *variable = llvm_in_registers(self, llvm_source(self, 1));
    if (variable) {
        uint32_t home = llvm_register_at(self, variable, llvm_operand_type(self, 2)->lanes[0]);
        uint32_t old =
            compare_exchange(self, draft, type, ir_binary(self->ir, OP_MOVE, type, home, 0), 2);
        ir_move(self->ir, type, home, old);
        llvm_give(self, old + 1);
        return;
    }
    uint32_t pointer = llvm_pointer(self, 1), expected = builtin_load(self->ir, type, pointer, 0);
    llvm_demand_alignment(self, program_type_size(type), 0);
    uint32_t old = compare_exchange(self, draft, type, expected, 2), done = ir_label(self->ir);
    ir_jump_if_zero(self->ir, ir_binary_with(self->ir, OP_XOR, TYPE_I8, old + 1, 1), done);
    builtin_store(self->ir, type, pointer, 0, old);
    llvm_demand_alignment(self, program_type_size(type), 0);
    ir_place_label(self->ir, done);
    llvm_give(self, old + 1);
}

static int64_t with_sign(const opencl_call *call, int64_t what)
{
    if (!call->parameters[0].is_unsigned)
        return what;
    return what == OP_MIN ? OP_UNSIGNED_MIN : what == OP_MAX ? OP_UNSIGNED_MAX : what;
}

static const opencl_word updates[] = {
    {"add", OP_ADD}, {"sub", OP_SUBTRACT}, {"min", OP_MIN}, {"max", OP_MAX},
    {"and", OP_AND}, {"or", OP_OR},        {"xor", OP_XOR}, {NULL}};

/* atomic_add and atom_add. They are atomic for all that can reach the memory, and order nothing. */
static bool lower_legacy(lowering *self, const opencl_call *call, const char *name)
{
    static const opencl_word others[] = {{"inc", INCREMENTS},
                                         {"dec", DECREMENTS},
                                         {"xchg", OP_MOVE},
                                         {"cmpxchg", OP_COMPARE_EXCHANGE},
                                         {NULL}};
    int64_t what = 0;
    if (!(opencl_take_word(&name, updates, &what) || opencl_take_word(&name, others, &what)) ||
        *name)
        return false;
    llvm_pointer(self, 0);
    address_space space = SPACE_GLOBAL;
    llvm_space_of(self, LLVMGetPointerAddressSpace(llvm_operand_type(self, 0)->code), &space);
    ordered draft = {
        {.order = ORDER_RELAXED, .scope = space == SPACE_LOCAL ? SCOPE_WORK_GROUP : SCOPE_DEVICE}};
    if (what != OP_COMPARE_EXCHANGE) {
        lower_access(self, &draft, with_sign(call, what), 1);
        return true;
    }
    draft.step.failure_order = ORDER_RELAXED;
    llvm_give(self,
              compare_exchange(self, &draft, compared_type(self, 2), llvm_scalar(self, 1), 2));
    return true;
}

/* C11's functions. An explicit one has its orders after its values, and then perhaps a scope. */
static bool lower_modern(lowering *self, const opencl_call *call, const char *name)
{
    static const opencl_word others[] = {{"load", OP_LOAD},
                                         {"store", OP_STORE},
                                         {"exchange", OP_MOVE},
                                         {"flag_test_and_set", SETS_FLAG},
                                         {"flag_clear", CLEARS_FLAG},
                                         {"compare_exchange_", OP_COMPARE_EXCHANGE},
                                         {NULL}};
    int64_t what = 0;
    if (!opencl_take_word(&name, opencl_take(&name, "fetch_") ? updates : others, &what))
        return false;
    bool compares = what == OP_COMPARE_EXCHANGE;
    ordered draft = {{.order = ORDER_SEQ_CST,
                      .failure_order = compares ? ORDER_SEQ_CST : ORDER_NONE,
                      .scope = SCOPE_DEVICE}};
    draft.step.may_fail = compares && opencl_take(&name, "weak");
    if (compares && !draft.step.may_fail && !opencl_take(&name, "strong"))
        return false;
    bool is_explicit = opencl_take(&name, "_explicit");
    if (*name)
        return false;
    uint32_t order = compares ? 3 : what == OP_LOAD || what >= SETS_FLAG ? 1 : 2;
    if (is_explicit && llvm_operand_count(self) > order + 1 + compares)
        SETTLE(self, &draft, scopes, order + 1 + compares, scope);
    if (is_explicit)
        SETTLE(self, &draft, orders, order, order);
    if (is_explicit && compares)
        SETTLE(self, &draft, orders, order + 1, failure_order);
    if (compares)
        lower_exchange_through_pointer(self, &draft);
    else
        lower_access(self, &draft, with_sign(call, what), 1);
    return true;
}

static void lower_init(lowering *self, const opencl_call *call, int64_t detail)
{
    (void)call;
    (void)detail;
    lower_access(self, &(ordered){0}, OP_STORE, 1);
}

/* With ORDER_NONE, the order and the scope follow the flags. */
static void lower_fence(lowering *self, const opencl_call *call, int64_t order)
{
    (void)call;
    ordered draft = {{.op = OP_FENCE, .order = order, .scope = SCOPE_WORK_GROUP}};
    if (order == ORDER_NONE) {
        SETTLE(self, &draft, scopes, 2, scope);
        SETTLE(self, &draft, orders, 1, order);
    }
    SETTLE(self, &draft, regions, 0, regions);
    builtin_emit_ordered(self->ir, draft.step, draft.open, 0);
}

/* OpenCL C ignores the scope of a work-group's barrier for local memory. */
static void lower_barrier(lowering *self, const opencl_call *call, int64_t group)
{
    (void)call;
    ordered draft = {{.op = OP_BARRIER, .order = ORDER_ACQ_REL, .scope = group, .group = group}};
    if (llvm_operand_count(self) > 1)
        SETTLE(self, &draft, scopes, 1, scope);
    SETTLE(self, &draft, regions, 0, regions);
    builtin_emit_ordered(self->ir, draft.step, draft.open, REGION_LOCAL);
}

static const opencl_rule rules[] = {
    {"barrier", lower_barrier, SCOPE_WORK_GROUP},
    {"work_group_barrier", lower_barrier, SCOPE_WORK_GROUP},
    {"sub_group_barrier", lower_barrier, SCOPE_SUB_GROUP},
    {"atomic_work_item_fence", lower_fence, ORDER_NONE},
    {"mem_fence", lower_fence, ORDER_ACQ_REL},
    {"read_mem_fence", lower_fence, ORDER_ACQUIRE},
    {"write_mem_fence", lower_fence, ORDER_RELEASE},
    {"atomic_init", lower_init},
    {NULL},
};

bool opencl_lower_atomic(lowering *self, const opencl_call *call)
{
    const char *name = call->name;
    if (opencl_lower_by(self, rules, call))
        return true;
    if (opencl_take(&name, "atomic_"))
        return lower_modern(self, call, name) || lower_legacy(self, call, name);
    return opencl_take(&name, "atom_") && lower_legacy(self, call, name);
}

memory_scope opencl_spirv_group(lowering *self, uint32_t index)
{
    memory_scope group =
        builtin_meaning_of(builtin_spirv_scopes, llvm_constant_operand(self, index));
    if (group != SCOPE_WORK_GROUP && group != SCOPE_SUB_GROUP)
        llvm_fail(self, ERROR_UNSUPPORTED,
                  "only a work-group or a sub-group can meet at a barrier or collective");
    return group;
}

/* The scope and the semantics follow the pointer. */
static void lower_spirv_access(lowering *self, const opencl_call *call, int64_t what)
{
    (void)call;
    ordered draft = {0};
    SETTLE(self, &draft, builtin_spirv_scopes, 1, scope);
    SETTLE(self, &draft, builtin_spirv_orders, 2, order);
    if (what != OP_COMPARE_EXCHANGE) {
        lower_access(self, &draft, what, 3);
        return;
    }
    SETTLE(self, &draft, builtin_spirv_orders, 3, failure_order);
    llvm_give(self,
              compare_exchange(self, &draft, compared_type(self, 4), llvm_scalar(self, 5), 4));
}

static void lower_spirv_barrier(lowering *self, const opencl_call *call, int64_t op)
{
    (void)call;
    bool meets = op == OP_BARRIER;
    ordered draft = {{.op = op, .order = ORDER_ACQ_REL}};
    SETTLE(self, &draft, builtin_spirv_scopes, meets, scope);
    if (meets)
        draft.step.group = opencl_spirv_group(self, 0);
    else
        SETTLE(self, &draft, builtin_spirv_orders, 1, order);
    SETTLE(self, &draft, builtin_spirv_regions, meets + 1, regions);
    builtin_emit_ordered(self->ir, draft.step, draft.open, REGION_LOCAL);
}

/* A weak compare-exchange that gives back only the old value cannot be seen to fail spuriously. */
static const opencl_rule spirv_rules[] = {
    {"ControlBarrier", lower_spirv_barrier, OP_BARRIER},
    {"MemoryBarrier", lower_spirv_barrier, OP_FENCE},
    {"AtomicLoad", lower_spirv_access, OP_LOAD},
    {"AtomicStore", lower_spirv_access, OP_STORE},
    {"AtomicExchange", lower_spirv_access, OP_MOVE},
    {"AtomicCompareExchange", lower_spirv_access, OP_COMPARE_EXCHANGE},
    {"AtomicCompareExchangeWeak", lower_spirv_access, OP_COMPARE_EXCHANGE},
    {"AtomicIIncrement", lower_spirv_access, INCREMENTS},
    {"AtomicIDecrement", lower_spirv_access, DECREMENTS},
    {"AtomicIAdd", lower_spirv_access, OP_ADD},
    {"AtomicISub", lower_spirv_access, OP_SUBTRACT},
    {"AtomicSMin", lower_spirv_access, OP_MIN},
    {"AtomicSMax", lower_spirv_access, OP_MAX},
    {"AtomicUMin", lower_spirv_access, OP_UNSIGNED_MIN},
    {"AtomicUMax", lower_spirv_access, OP_UNSIGNED_MAX},
    {"AtomicAnd", lower_spirv_access, OP_AND},
    {"AtomicOr", lower_spirv_access, OP_OR},
    {"AtomicXor", lower_spirv_access, OP_XOR},
    {"AtomicFAddEXT", lower_spirv_access, OP_ADD},
    {"AtomicFMinEXT", lower_spirv_access, OP_MIN},
    {"AtomicFMaxEXT", lower_spirv_access, OP_MAX},
    {"AtomicFlagTestAndSet", lower_spirv_access, SETS_FLAG},
    {"AtomicFlagClear", lower_spirv_access, CLEARS_FLAG},
    {NULL},
};

bool opencl_lower_spirv_atomic(lowering *self, const opencl_call *call)
{
    return opencl_lower_by(self, spirv_rules, call);
}
