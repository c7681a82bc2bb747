/* What a work-group or sub-group does together: collectives and asynchronous copies. */
#include "worker/front/spirv/private.h"

static builtin_vector value_for(lowering *self, builtin_vector result, uint32_t word)
{
    return spirv_vector(self, spirv_operand(self, word), result.count);
}

static void combine(lowering *self, opcode update, collective_kind kind, uint32_t value_word)
{
    builtin_vector result = spirv_vector(self, spirv_result(self), 1);
    builtin_combine(self->ir, spirv_group_operand(self, 3), update, kind,
                    value_for(self, result, value_word), result);
}

static collective_kind kind_of_operation(lowering *self)
{
    static const collective_kind kinds[] = {
        [SpvGroupOperationReduce] = COLLECTIVE_REDUCE,
        [SpvGroupOperationInclusiveScan] = COLLECTIVE_INCLUSIVE_SCAN,
        [SpvGroupOperationExclusiveScan] = COLLECTIVE_EXCLUSIVE_SCAN};
    if (spirv_word(self, self->op, 4) >= sizeof kinds / sizeof *kinds)
        spirv_unsupported(self, self->op);
    return kinds[self->op->words[4]];
}

static void lower_broadcast(lowering *self)
{
    builtin_vector result = spirv_vector(self, spirv_result(self), 1);
    builtin_vector id = spirv_vector(self, spirv_operand(self, 5), 1);
    builtin_broadcast(self->ir, spirv_group_operand(self, 3), value_for(self, result, 4), id,
                      result);
}

/* Intel's forms have no operand for the group. */
static void lower_shuffle(lowering *self)
{
    SpvOp code = self->op->code;
    bool is_intel = code == SpvOpSubgroupShuffleINTEL || code == SpvOpSubgroupShuffleXorINTEL;
    memory_scope group = is_intel ? SCOPE_SUB_GROUP : spirv_group_operand(self, 3);
    uint32_t value_word = is_intel ? 3 : 4;
    opcode op = code == SpvOpGroupNonUniformShuffle || code == SpvOpSubgroupShuffleINTEL ? OP_MOVE
                : code == SpvOpGroupNonUniformShuffleUp   ? OP_SUBTRACT
                : code == SpvOpGroupNonUniformShuffleDown ? OP_ADD
                                                          : OP_XOR;
    uint32_t id = spirv_scalar(self, value_word + 1);
    builtin_vector result = spirv_vector(self, spirv_result(self), 1);
    builtin_exchange(self->ir, group, op, value_for(self, result, value_word),
                     (builtin_vector){&id, 1, spirv_operand_type(self, value_word + 1)->scalar},
                     result);
}

static void lower_async_copy(lowering *self)
{
    const spirv_type *element = spirv_pointee(self, spirv_operand_type(self, 4));
    if (!element->size)
        spirv_malformed(self, "it copies elements that have no size");
    builtin_copy copy = {.group = spirv_group_operand(self, 3),
                         .type = element->scalar,
                         .size = element->size,
                         .alignment = self->is_shader ? 1 : element->alignment,
                         .has_padding = element->kind == SpvOpTypeVector && element->count == 3};
    copy.count = spirv_scalar(self, 6);
    copy.stride = spirv_scalar(self, 7);
    copy.event = spirv_scalar(self, 8);
    copy.to = spirv_pointer(self, 4);
    copy.from = spirv_pointer(self, 5);
    spirv_give(self, builtin_async_copy(self->ir, &copy));
}

static void lower_wait(lowering *self)
{
    memory_scope group = spirv_group_operand(self, 1);
    uint32_t events = spirv_pointer(self, 3);
    builtin_wait(self->ir, group, spirv_scalar(self, 2), events, TYPE_I64);
}

static void lower_vote(lowering *self)
{
    combine(self, self->op->code == SpvOpGroupAll ? OP_AND : OP_OR, COLLECTIVE_REDUCE, 4);
}

static const spirv_rule rules[] = {
    {SpvOpGroupAll, lower_vote},
    {SpvOpGroupAny, lower_vote},
    {SpvOpGroupBroadcast, lower_broadcast},
    {SpvOpGroupNonUniformShuffle, lower_shuffle},
    {SpvOpGroupNonUniformShuffleXor, lower_shuffle},
    {SpvOpGroupNonUniformShuffleUp, lower_shuffle},
    {SpvOpGroupNonUniformShuffleDown, lower_shuffle},
    {SpvOpSubgroupShuffleINTEL, lower_shuffle},
    {SpvOpSubgroupShuffleXorINTEL, lower_shuffle},
    {SpvOpGroupAsyncCopy, lower_async_copy},
    {SpvOpGroupWaitEvents, lower_wait},
    {SpvOpNop},
};

bool spirv_lower_group(lowering *self)
{
    static const spirv_native reductions[] = {
        {SpvOpGroupIAdd, OP_ADD},
        {SpvOpGroupFAdd, OP_ADD},
        {SpvOpGroupSMin, OP_MIN},
        {SpvOpGroupSMax, OP_MAX},
        {SpvOpGroupFMin, OP_MIN},
        {SpvOpGroupFMax, OP_MAX},
        {SpvOpGroupUMin, OP_UNSIGNED_MIN},
        {SpvOpGroupUMax, OP_UNSIGNED_MAX},
        {SpvOpNop},
    };
    const spirv_native *found = spirv_find_native(reductions, self->op->code);
    if (found)
        combine(self, found->op, kind_of_operation(self), 5);
    return found || spirv_lower_by(self, rules);
}
