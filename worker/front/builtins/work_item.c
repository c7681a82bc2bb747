/* Queries about the work-item. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/spirv.h>

uint32_t builtin_ask_in(ir_builder *self, work_item_query query, value_type type,
                        uint32_t dimension)
{
    uint32_t answer = ir_query_in(self, query, type, dimension);
    ir_latest(self)->dimensions = query < QUERY_DIMENSIONS && dimension < 3 ? dimension + 1 : 1;
    return answer;
}

uint32_t builtin_ask_at(ir_builder *self, work_item_query query, value_type type, uint32_t reg)
{
    int64_t dimension = 0;
    if (ir_is_constant(self, reg, &dimension))
        return builtin_ask_in(self, query, type, (uint32_t)dimension);
    uint32_t answer = ir_query(self, query, type, reg);
    ir_latest(self)->dimensions = 3;
    return answer;
}

uint32_t builtin_enqueued_sub_groups(ir_builder *self, value_type type)
{
    uint32_t items = ir_constant(self, 1);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t size = ir_query_in(self, QUERY_ENQUEUED_LOCAL_SIZE, type, i);
        items = ir_binary(self, OP_MULTIPLY, type, items, size);
    }
    uint32_t width = builtin_ask_in(self, QUERY_MAX_SUB_GROUP_SIZE, type, 0),
             one = ir_constant(self, 1);
    uint32_t last = ir_binary(self, OP_SUBTRACT, type, items, one);
    return ir_binary(self, OP_ADD, type, ir_function(self, SpvOpUDiv, type, last, width), one);
}
