/* Finds the global id in `blockIdx.x * blockDim.x + threadIdx.x`, and the global size in
 * `gridDim.x * blockDim.x`. A kernel that asks only for those does not depend on the size of its
 * groups, which spares the prover and the guesses much work. */
#include "worker/ir/number.h"
#include "worker/ir/optimizer/ssa.h"

/* The node that makes a value, but for extensions, which change no id or size. */
static const node *source_of(const ssa_view *view, uint32_t value)
{
    const node *maker = ssa_maker(view, value);
    bool extends = maker && values_is_resize(&maker->step) && maker->step.type == TYPE_I64 &&
                   maker->step.operand_type == TYPE_I32;
    return extends ? ssa_maker(view, maker->values[0]) : maker;
}

/* The dimension in which a value answers the query, as a constant; or 0. */
static operand dimension_of(const ssa_view *view, uint32_t value, work_item_query query)
{
    const node *maker = source_of(view, value);
    return maker && node_is(maker, OP_QUERY) && maker->step.immediate == query &&
                   number_width(maker->step.type) >= 32
               ? values_fact(view, maker->values[0]).constant
               : 0;
}

/* Likewise, for the product of the query and the size of a group. */
static operand dimension_of_product(const ssa_view *view, const node *product, value_type type,
                                    work_item_query query)
{
    if (!product || !node_is(product, OP_MULTIPLY) || product->step.type != type)
        return 0;
    for (uint32_t side = 0; side < 2; side++) {
        operand dimension = dimension_of(view, product->values[side], query);
        if (dimension && dimension == dimension_of(view, product->values[!side], QUERY_LOCAL_SIZE))
            return dimension;
    }
    return 0;
}

operand ids_find_global(const ssa_view *view, const node *at, work_item_query *query)
{
    value_type type = at->step.type;
    if (!view->owner->module->uniform_groups_reason || (type != TYPE_I32 && type != TYPE_I64))
        return 0;
    *query = at->step.op == OP_ADD ? QUERY_GLOBAL_ID : QUERY_GLOBAL_SIZE;
    if (at->step.op != OP_ADD)
        return dimension_of_product(view, at, type, QUERY_GROUP_COUNT);
    for (uint32_t side = 0; side < 2; side++) {
        operand dimension =
            dimension_of_product(view, ssa_maker(view, at->values[side]), type, QUERY_GROUP_ID);
        if (dimension && dimension == dimension_of(view, at->values[!side], QUERY_LOCAL_ID))
            return dimension;
    }
    return 0;
}
