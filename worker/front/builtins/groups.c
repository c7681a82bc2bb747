/* What a work-group or sub-group does together: collectives and asynchronous copies. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/spirv.h>

static void collect(ir_builder *self, instruction step, builtin_vector value, builtin_vector result)
{
    step.op = OP_COLLECTIVE;
    step.type = result.type;
    for (uint32_t i = 0; i < result.count; i++) {
        step.a = value.registers[i];
        result.registers[i] = ir_compute(self, step);
    }
}

void builtin_combine(ir_builder *self, memory_scope group, opcode update, collective_kind kind,
                     builtin_vector value, builtin_vector result)
{
    instruction step = {.update = update, .group = group, .immediate = kind};
    step.b = ir_constant(self, 0);
    collect(self, step, value, result);
}

static uint32_t group_size(ir_builder *self, memory_scope group)
{
    if (group == SCOPE_SUB_GROUP)
        return ir_query_in(self, QUERY_SUB_GROUP_SIZE, TYPE_I64, 0);
    uint32_t size = ir_query_in(self, QUERY_LOCAL_SIZE, TYPE_I64, 0);
    for (uint32_t i = 1; i < 3; i++)
        size = ir_binary(self, OP_MULTIPLY, TYPE_I64, size,
                         ir_query_in(self, QUERY_LOCAL_SIZE, TYPE_I64, i));
    return size;
}

/* What is taken through an undefined id is undefined in the same way. */
static uint32_t id_within(ir_builder *self, uint32_t id, uint32_t size)
{
    return ir_defined_if(self, TYPE_I64, id, ir_is_below(self, id, size), CAUSE_ID_OUTSIDE_GROUP);
}

static uint32_t linear_id(ir_builder *self, memory_scope group, builtin_vector id)
{
    if (group == SCOPE_SUB_GROUP)
        return id_within(self, id.registers[0], group_size(self, group));
    uint32_t linear = ir_constant(self, 0);
    for (uint32_t i = id.count; i-- > 0;) {
        uint32_t size = ir_query_in(self, QUERY_LOCAL_SIZE, TYPE_I64, i);
        linear =
            ir_binary(self, OP_ADD, TYPE_I64, ir_binary(self, OP_MULTIPLY, TYPE_I64, linear, size),
                      id_within(self, id.registers[i], size));
    }
    return linear;
}

static bool is_fixed(const ir_builder *self, builtin_vector vector)
{
    int64_t bits = 0;
    for (uint32_t i = 0; i < vector.count; i++)
        if (!ir_is_constant(self, vector.registers[i], &bits))
            return false;
    return true;
}

void builtin_broadcast(ir_builder *self, memory_scope group, builtin_vector value,
                       builtin_vector id, builtin_vector result)
{
    uint32_t source = linear_id(self, group, id);
    if (!is_fixed(self, id)) {
        uint32_t common = ir_compute(self, (instruction){.op = OP_COLLECTIVE,
                                                         .update = OP_COMMON,
                                                         .type = TYPE_I64,
                                                         .a = source,
                                                         .b = source,
                                                         .immediate = COLLECTIVE_REDUCE,
                                                         .group = group});
        source =
            ir_defined_if(self, TYPE_I64, common,
                          ir_binary(self, OP_EQUAL, TYPE_I64, common, source), CAUSE_UNEQUAL_IDS);
    }
    collect(self, (instruction){.group = group, .b = source, .immediate = COLLECTIVE_BROADCAST},
            value, result);
}

void builtin_exchange(ir_builder *self, memory_scope group, opcode op, builtin_vector value,
                      builtin_vector id, builtin_vector result)
{
    uint32_t source = id.registers[0];
    if (op != OP_MOVE) {
        uint32_t own = ir_query_in(self, QUERY_SUB_GROUP_LOCAL_ID, TYPE_I64, 0);
        source = ir_binary(self, op, TYPE_I64, own,
                           ir_convert(self, SpvOpUConvert, TYPE_I64, id.type, source));
    }
    instruction step = {.group = group, .immediate = COLLECTIVE_SHUFFLE};
    step.b = id_within(self, source, group_size(self, group));
    step.origin = ir_origin(self, CAUSE_INACTIVE_ITEM);
    collect(self, step, value, result);
}

uint32_t builtin_async_copy(ir_builder *self, const builtin_copy *copy)
{
    uint32_t extent[] = {
        copy->count, ir_defined_if(self, TYPE_I64, copy->stride, copy->stride, CAUSE_ZERO_STRIDE),
        copy->event};
    instruction step = {.op = OP_ASYNC_COPY,
                        .type = copy->type,
                        .group = copy->group,
                        .a = copy->to,
                        .b = copy->from,
                        .c = ir_gather(self, extent, 3),
                        .immediate = (int64_t)copy->size,
                        .copies_padding = copy->has_padding};
    builtin_align(&step, copy->alignment, 0);
    return ir_compute(self, step);
}

void builtin_wait(ir_builder *self, memory_scope group, uint32_t count, uint32_t events,
                  value_type type)
{
    instruction step = {.op = OP_ASYNC_WAIT, .group = group};
    int64_t known = 0;
    /* The items must meet even if they wait for no event, and 0 names none. */
    if (!ir_is_constant(self, count, &known) || known == 0) {
        step.a = ir_constant(self, 0);
        ir_emit(self, step);
    }
    ir_loop loop = ir_begin_loop(self, count);
    uint32_t event = ir_offset(self, events, loop.index, program_type_size(type));
    step.a = builtin_load(self, type, event, 0);
    ir_emit(self, step);
    ir_end_loop(self, loop);
}
