/* What a work-group or sub-group does together: collectives and asynchronous copies. */
#include "worker/front/llvm/opencl/opencl.h"

/* In each of these, `first` is the first operand after those that name the group and the kind. */

static void combine(lowering *self, memory_scope group, opcode update, collective_kind kind,
                    uint32_t first)
{
    builtin_vector result = opencl_result(self);
    builtin_combine(self->ir, group, update, kind, opencl_vector(self, first, result.count),
                    result);
}

static void vote(lowering *self, memory_scope group, opcode update, uint32_t first)
{
    builtin_vector predicate = opencl_vector(self, first, 1);
    uint32_t test = ir_binary_with(self->ir, OP_NOT_EQUAL, llvm_integer_like(predicate.type),
                                   predicate.registers[0], 0);
    uint32_t answer = 0;
    builtin_combine(self->ir, group, update, COLLECTIVE_REDUCE, (builtin_vector){&test, 1, TYPE_I8},
                    (builtin_vector){&answer, 1, TYPE_I8});
    llvm_give(self, answer);
}

/* The id is a vector, or an operand for each dimension. */
static void broadcast(lowering *self, memory_scope group, uint32_t first)
{
    builtin_vector result = opencl_result(self), id = opencl_vector(self, first + 1, 0);
    uint32_t ids[3], count = llvm_operand_count(self) - first - 1;
    if (count > 3 || id.count > 3)
        llvm_mistyped(self);
    for (uint32_t i = 0; count > 1 && i < count; i++)
        ids[i] = llvm_scalar(self, first + 1 + i);
    if (count > 1)
        id = (builtin_vector){ids, count, id.type};
    builtin_broadcast(self->ir, group, opencl_vector(self, first, result.count), id, result);
}

static void exchange(lowering *self, memory_scope group, opcode op, uint32_t first)
{
    builtin_vector result = opencl_result(self), value = opencl_vector(self, first, result.count);
    builtin_exchange(self->ir, group, op, value, opencl_vector(self, first + 1, 1), result);
}

static void copy(lowering *self, memory_scope group, const opencl_parameter *element,
                 uint32_t first, bool is_strided)
{
    if (element->count == 0 || element->count > 16)
        llvm_mistyped(self);
    uint64_t size =
        (uint64_t)(element->count == 3 ? 4 : element->count) * program_type_size(element->scalar);
    builtin_copy copy = {group, .type = element->scalar, .size = size, .alignment = size,
                         .has_padding = element->count == 3};
    copy.count = llvm_scalar(self, first + 2);
    copy.stride = is_strided ? llvm_scalar(self, first + 3) : ir_constant(self->ir, 1);
    copy.event = llvm_scalar(self, first + 3 + is_strided);
    copy.to = llvm_pointer(self, first);
    copy.from = llvm_pointer(self, first + 1);
    llvm_give(self, builtin_async_copy(self->ir, &copy));
}

/* An event takes the room of a pointer. */
static void wait(lowering *self, memory_scope group, uint32_t first)
{
    uint32_t events = llvm_pointer(self, first + 1);
    builtin_wait(self->ir, group, llvm_scalar(self, first), events,
                 number_integer_type(LLVMPointerSize(self->layout)));
}

static void lower_copy(lowering *self, const opencl_call *call, int64_t is_strided)
{
    copy(self, SCOPE_WORK_GROUP, &call->parameters[0], 0, is_strided);
}

static void lower_wait(lowering *self, const opencl_call *call, int64_t group)
{
    (void)call;
    wait(self, group, 0);
}

static void lower_sub_group_shuffle(lowering *self, const opencl_call *call, int64_t op)
{
    (void)call;
    exchange(self, SCOPE_SUB_GROUP, op, 0);
}

static const opencl_rule rules[] = {
    {"async_work_group_copy", lower_copy, false},
    {"async_work_group_strided_copy", lower_copy, true},
    {"wait_group_events", lower_wait, SCOPE_WORK_GROUP},
    {"sub_group_shuffle", lower_sub_group_shuffle, OP_MOVE},
    {"sub_group_shuffle_xor", lower_sub_group_shuffle, OP_XOR},
    {"sub_group_shuffle_up", lower_sub_group_shuffle, OP_SUBTRACT},
    {"sub_group_shuffle_down", lower_sub_group_shuffle, OP_ADD},
    {"intel_sub_group_shuffle", lower_sub_group_shuffle, OP_MOVE},
    {"intel_sub_group_shuffle_xor", lower_sub_group_shuffle, OP_XOR},
    {NULL},
};

static bool lower_reduction(lowering *self, const opencl_call *call, memory_scope group,
                            const char *name)
{
    static const opencl_word kinds[] = {{"reduce_", COLLECTIVE_REDUCE},
                                        {"scan_inclusive_", COLLECTIVE_INCLUSIVE_SCAN},
                                        {"scan_exclusive_", COLLECTIVE_EXCLUSIVE_SCAN},
                                        {NULL}};
    bool is_unsigned = call->parameters[0].is_unsigned;
    const opencl_word updates[] = {{"add", OP_ADD},
                                   {"min", is_unsigned ? OP_UNSIGNED_MIN : OP_MIN},
                                   {"max", is_unsigned ? OP_UNSIGNED_MAX : OP_MAX},
                                   {NULL}};
    int64_t kind = 0, update = 0;
    if (!opencl_take_word(&name, kinds, &kind) || !opencl_take_word(&name, updates, &update) ||
        *name)
        return false;
    combine(self, group, update, kind, 0);
    return true;
}

bool opencl_lower_group(lowering *self, const opencl_call *call)
{
    static const opencl_word groups[] = {{"work_group_", SCOPE_WORK_GROUP},
                                         {"sub_group_", SCOPE_SUB_GROUP},
                                         {"intel_sub_group_", SCOPE_SUB_GROUP},
                                         {NULL}};
    const char *name = call->name;
    int64_t group = 0;
    if (opencl_lower_by(self, rules, call))
        return true;
    if (!opencl_take_word(&name, groups, &group))
        return false;
    if (strcmp(name, "all") == 0 || strcmp(name, "any") == 0)
        vote(self, group, strcmp(name, "all") == 0 ? OP_AND : OP_OR, 0);
    else if (strcmp(name, "broadcast") == 0)
        broadcast(self, group, 0);
    else
        return lower_reduction(self, call, group, name);
    return true;
}

static void lower_spirv_reduction(lowering *self, const opencl_call *call, int64_t update)
{
    (void)call;
    static const collective_kind kinds[] = {
        [SpvGroupOperationReduce] = COLLECTIVE_REDUCE,
        [SpvGroupOperationInclusiveScan] = COLLECTIVE_INCLUSIVE_SCAN,
        [SpvGroupOperationExclusiveScan] = COLLECTIVE_EXCLUSIVE_SCAN};
    uint64_t operation = (uint64_t)llvm_constant_operand(self, 1);
    if (operation >= sizeof kinds / sizeof *kinds)
        llvm_mistyped(self);
    combine(self, opencl_spirv_group(self, 0), update, kinds[operation], 2);
}

static void lower_spirv_shuffle(lowering *self, const opencl_call *call, int64_t op)
{
    (void)call;
    exchange(self, opencl_spirv_group(self, 0), op, 1);
}

static void lower_spirv_other(lowering *self, const opencl_call *call, int64_t code)
{
    memory_scope group = opencl_spirv_group(self, 0);
    if (code == SpvOpGroupBroadcast)
        broadcast(self, group, 1);
    else if (code == SpvOpGroupAsyncCopy)
        copy(self, group, &call->parameters[1], 1, true);
    else if (code == SpvOpGroupWaitEvents)
        wait(self, group, 1);
    else
        vote(self, group, code == SpvOpGroupAll ? OP_AND : OP_OR, 1);
}

static const opencl_rule spirv_rules[] = {
    {"GroupAll", lower_spirv_other, SpvOpGroupAll},
    {"GroupAny", lower_spirv_other, SpvOpGroupAny},
    {"GroupBroadcast", lower_spirv_other, SpvOpGroupBroadcast},
    {"GroupAsyncCopy", lower_spirv_other, SpvOpGroupAsyncCopy},
    {"GroupWaitEvents", lower_spirv_other, SpvOpGroupWaitEvents},
    {"GroupIAdd", lower_spirv_reduction, OP_ADD},
    {"GroupFAdd", lower_spirv_reduction, OP_ADD},
    {"GroupSMin", lower_spirv_reduction, OP_MIN},
    {"GroupSMax", lower_spirv_reduction, OP_MAX},
    {"GroupFMin", lower_spirv_reduction, OP_MIN},
    {"GroupFMax", lower_spirv_reduction, OP_MAX},
    {"GroupUMin", lower_spirv_reduction, OP_UNSIGNED_MIN},
    {"GroupUMax", lower_spirv_reduction, OP_UNSIGNED_MAX},
    {"GroupNonUniformShuffle", lower_spirv_shuffle, OP_MOVE},
    {"GroupNonUniformShuffleXor", lower_spirv_shuffle, OP_XOR},
    {"GroupNonUniformShuffleUp", lower_spirv_shuffle, OP_SUBTRACT},
    {"GroupNonUniformShuffleDown", lower_spirv_shuffle, OP_ADD},
    {"SubgroupShuffleINTEL", lower_sub_group_shuffle, OP_MOVE},
    {"SubgroupShuffleXorINTEL", lower_sub_group_shuffle, OP_XOR},
    {NULL},
};

bool opencl_lower_spirv_group(lowering *self, const opencl_call *call)
{
    return opencl_lower_by(self, spirv_rules, call);
}

bool llvm_opencl_has_shuffles(lowering *self)
{
    LLVMValueRef function = LLVMGetFirstFunction(self->request->code);
    for (; function; function = LLVMGetNextFunction(function)) {
        const char *name = LLVMIsDeclaration(function) ? llvm_symbol(self, function) : "";
        if (strstr(name, "sub_group_shuffle") || strstr(name, "NonUniformShuffle") ||
            strstr(name, "SubgroupShuffle"))
            return true;
    }
    return false;
}
