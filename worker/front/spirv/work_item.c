/* The built-in variables, whose loads are queries about the work-item. */
#include "worker/front/spirv/private.h"
#include "worker/front/spirv/supported.h"

static work_item_query query_of(lowering *self, const spirv_op *variable)
{
    SpvBuiltIn builtin = spirv_entry(self, variable->result)->decorated.builtin;
    const spirv_feature *known = spirv_find_feature(spirv_builtins, builtin);
    if (known->name)
        return known->query;
    spirv_fail(self, ERROR_UNSUPPORTED, "the built-in variable %s is not supported",
               spirv_source_name(self, variable->result));
}

/* The built-in variable that a pointer is derived from, or NULL; and the last chain on the way. */
static const spirv_op *builtin_under(lowering *self, const spirv_op *op, const spirv_op **chain)
{
    enum { MAX_STEPS = 4 };
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        if (op->code == SpvOpVariable)
            return spirv_entry(self, op->result)->decorated.is_builtin ? op : NULL;
        if (spirv_is_chain(op->code) && !*chain)
            *chain = op;
        else if (!spirv_is_pointer_cast(op->code))
            return NULL;
        op = spirv_source_of(self, op, 3);
    }
    return NULL;
}

static uint32_t register_of(lowering *self, uint32_t id)
{
    return spirv_at(self, spirv_value_of(self, id), 0);
}

static void load_builtin(lowering *self, const spirv_op *variable, const spirv_op *chain)
{
    value_type type = spirv_type_of(self, self->op->type)->scalar;
    if (spirv_entry(self, variable->result)->decorated.builtin == SpvBuiltInNumEnqueuedSubgroups) {
        spirv_give(self, builtin_enqueued_sub_groups(self->ir, type));
        return;
    }
    if (spirv_entry(self, variable->result)->decorated.builtin == SpvBuiltInDeviceIndex) {
        spirv_give(self, ir_constant(self->ir, 0));
        return;
    }
    work_item_query query = query_of(self, variable);
    /* In a shader, SubgroupSize does not shrink in a last, partial sub-group. */
    if (self->is_shader && query == QUERY_SUB_GROUP_SIZE)
        query = QUERY_MAX_SUB_GROUP_SIZE;
    if (!chain) {
        spirv_value result = spirv_result(self);
        for (uint32_t i = 0; i < result.count; i++)
            result.registers[i] = builtin_ask_in(self->ir, query, type, i);
        return;
    }
    uint32_t index = chain->words[chain->count - 1];
    if (self->is_shader &&
        (!spirv_is_constant(self, index) || (uint64_t)spirv_constant_bits(self, index) >= 3))
        spirv_check_component(self, register_of(self, index), 3, false);
    spirv_give(self, builtin_ask_at(self->ir, query, type, register_of(self, index)));
}

/* llvm-spirv turns get_global_id(d) into a component of a vector of three, though OpenCL C also
 * defines the result past those. */
static bool lower_component(lowering *self)
{
    const spirv_op *load = spirv_source_of(self, self->op, 3), *chain = NULL;
    const spirv_op *variable = load->code == SpvOpLoad
                                   ? builtin_under(self, spirv_source_of(self, load, 3), &chain)
                                   : NULL;
    if (!variable || chain || self->is_shader)
        return false;
    work_item_query query = query_of(self, variable);
    value_type type = spirv_type_of(self, self->op->type)->scalar;
    uint32_t index = spirv_word(self, self->op, 4);
    spirv_give(self, self->op->code == SpvOpCompositeExtract
                         ? builtin_ask_in(self->ir, query, type, index)
                         : builtin_ask_at(self->ir, query, type, register_of(self, index)));
    return true;
}

bool spirv_lower_work_item(lowering *self)
{
    const spirv_op *op = self->op, *chain = NULL;
    if (op->code == SpvOpVectorExtractDynamic || op->code == SpvOpCompositeExtract)
        return lower_component(self);
    if (spirv_derives_pointer(op->code))
        return builtin_under(self, op, &chain) != NULL;
    if (op->code != SpvOpLoad)
        return false;
    const spirv_op *variable = builtin_under(self, spirv_source_of(self, op, 3), &chain);
    if (variable)
        load_builtin(self, variable, chain);
    return variable != NULL;
}
