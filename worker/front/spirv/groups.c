/* What a work-group or sub-group does together: collectives and asynchronous copies. */
#include "worker/front/spirv/private.h"

static void collect(lowering *self, instruction step, uint32_t value_word)
{
    spirv_value value = spirv_operand(self, value_word), result = spirv_result(self);
    step.op = OP_COLLECTIVE;
    step.type = result.type->scalar;
    for (uint32_t i = 0; i < result.count; i++) {
        step.a = spirv_at(self, value, i);
        result.registers[i] = ir_compute(self->ir, step);
    }
}

static void combine(lowering *self, opcode update, collective_kind kind, uint32_t value_word)
{
    instruction step = {.update = update, .group = spirv_group_operand(self, 3), .immediate = kind};
    step.b = ir_constant(self->ir, 0);
    collect(self, step, value_word);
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

static uint32_t group_size(lowering *self, memory_scope group)
{
    if (group == SCOPE_SUB_GROUP)
        return ir_query_in(self->ir, QUERY_SUB_GROUP_SIZE, TYPE_I64, 0);
    uint32_t size = ir_query_in(self->ir, QUERY_LOCAL_SIZE, TYPE_I64, 0);
    for (uint32_t i = 1; i < 3; i++)
        size = ir_binary(self->ir, OP_MULTIPLY, TYPE_I64, size,
                         ir_query_in(self->ir, QUERY_LOCAL_SIZE, TYPE_I64, i));
    return size;
}

/* What is taken through an undefined id is undefined in the same way. */
static uint32_t id_within(lowering *self, uint32_t id, uint32_t size)
{
    return ir_defined_if(self->ir, TYPE_I64, id, ir_is_below(self->ir, id, size),
                         CAUSE_ID_OUTSIDE_GROUP);
}

static uint32_t linear_id(lowering *self, memory_scope group, spirv_value id)
{
    if (group == SCOPE_SUB_GROUP)
        return id_within(self, spirv_at(self, id, 0), group_size(self, group));
    uint32_t linear = ir_constant(self->ir, 0);
    for (uint32_t i = id.count; i-- > 0;) {
        uint32_t size = ir_query_in(self->ir, QUERY_LOCAL_SIZE, TYPE_I64, i);
        linear = ir_binary(self->ir, OP_ADD, TYPE_I64,
                           ir_binary(self->ir, OP_MULTIPLY, TYPE_I64, linear, size),
                           id_within(self, id.registers[i], size));
    }
    return linear;
}

static void lower_broadcast(lowering *self)
{
    memory_scope group = spirv_group_operand(self, 3);
    uint32_t source = linear_id(self, group, spirv_operand(self, 5));
    if (!spirv_is_constant(self, self->op->words[5])) {
        uint32_t common = ir_compute(self->ir, (instruction){.op = OP_COLLECTIVE,
                                                             .update = OP_COMMON,
                                                             .type = TYPE_I64,
                                                             .a = source,
                                                             .b = source,
                                                             .immediate = COLLECTIVE_REDUCE,
                                                             .group = group});
        source = ir_defined_if(self->ir, TYPE_I64, common,
                               ir_binary(self->ir, OP_EQUAL, TYPE_I64, common, source),
                               CAUSE_UNEQUAL_IDS);
    }
    collect(self, (instruction){.group = group, .b = source, .immediate = COLLECTIVE_BROADCAST}, 4);
}

static uint32_t relative_id(lowering *self, uint32_t word)
{
    SpvOp code = self->op->code;
    opcode op = code == SpvOpGroupNonUniformShuffleUp     ? OP_SUBTRACT
                : code == SpvOpGroupNonUniformShuffleDown ? OP_ADD
                                                          : OP_XOR;
    uint32_t own = ir_query_in(self->ir, QUERY_SUB_GROUP_LOCAL_ID, TYPE_I64, 0);
    uint32_t distance =
        ir_convert(self->ir, SpvOpUConvert, TYPE_I64, spirv_operand_type(self, word)->scalar,
                   spirv_scalar(self, word));
    return ir_binary(self->ir, op, TYPE_I64, own, distance);
}

/* Intel's forms have no operand for the group. */
static void lower_shuffle(lowering *self)
{
    SpvOp code = self->op->code;
    bool is_intel = code == SpvOpSubgroupShuffleINTEL || code == SpvOpSubgroupShuffleXorINTEL;
    memory_scope group = is_intel ? SCOPE_SUB_GROUP : spirv_group_operand(self, 3);
    uint32_t value_word = is_intel ? 3 : 4;
    uint32_t source = code == SpvOpGroupNonUniformShuffle || code == SpvOpSubgroupShuffleINTEL
                          ? spirv_scalar(self, value_word + 1)
                          : relative_id(self, value_word + 1);
    instruction step = {.group = group, .immediate = COLLECTIVE_SHUFFLE};
    step.b = id_within(self, source, group_size(self, group));
    step.origin = ir_origin(self->ir, CAUSE_INACTIVE_ITEM);
    collect(self, step, value_word);
}

static void lower_async_copy(lowering *self)
{
    uint32_t extent[3];
    for (uint32_t i = 0; i < 3; i++)
        extent[i] = spirv_scalar(self, 6 + i);
    extent[1] = ir_defined_if(self->ir, TYPE_I64, extent[1], extent[1], CAUSE_ZERO_STRIDE);
    const spirv_type *element = spirv_pointee(self, spirv_operand_type(self, 4));
    instruction step = {.op = OP_ASYNC_COPY,
                        .type = element->scalar,
                        .group = spirv_group_operand(self, 3),
                        .immediate = (int64_t)element->size,
                        .copies_padding = element->kind == SpvOpTypeVector && element->count == 3};
    spirv_set_alignment(self, &step, element->alignment, 0);
    if (!step.immediate)
        spirv_malformed(self, "it copies elements that have no size");
    step.a = spirv_pointer(self, 4);
    step.b = spirv_pointer(self, 5);
    step.c = ir_gather(self->ir, extent, 3);
    spirv_give(self, ir_compute(self->ir, step));
}

static void lower_wait(lowering *self)
{
    instruction step = {.op = OP_ASYNC_WAIT, .group = spirv_group_operand(self, 1)};
    uint32_t events = spirv_pointer(self, 3);
    uint32_t count = spirv_scalar(self, 2);
    /* The items must meet even if they wait for no event, and 0 names none. */
    if (!spirv_is_constant(self, self->op->words[2]) || spirv_constant_operand(self, 2) == 0) {
        step.a = ir_constant(self->ir, 0);
        ir_emit(self->ir, step);
    }
    ir_loop loop = ir_begin_loop(self->ir, count);
    uint32_t event = ir_offset(self->ir, events, loop.index, program_type_size(TYPE_I64));
    step.a = spirv_load(self, TYPE_I64, event, 0);
    ir_emit(self->ir, step);
    ir_end_loop(self->ir, loop);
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
