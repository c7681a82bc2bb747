/* Turns integer arithmetic on addresses back into OP_OFFSET, which the analyses can follow. A
 * result that would have strayed into another object is then out of bounds of its own. */
#include "worker/ir/optimizer/ssa.h"
#include "worker/ir/short_address.h"

#include <spirv/unified1/spirv.h>

/* The pointer into an object that its short address 0 would stand for. */
static int64_t short_origin(uint32_t object)
{
    return pointer_make(object, -short_address_of_object(object));
}

static bool has_short_addresses(const ssa_view *view, value_fact fact)
{
    return fact.object && fact.object - 1 < SHORT_ADDRESS_OBJECTS &&
           view->owner->code->objects.items[fact.object - 1].space == SPACE_LOCAL;
}

static bool is_offset(value_fact fact)
{
    return !fact.object && fact.kind == KIND_NUMBER;
}

void addresses_follow(const ssa_view *view, const node *at, value_fact *fact)
{
    const instruction *step = &at->step;
    value_fact a = values_fact(view, at->values[0]), b = values_fact(view, at->values[1]);
    const known_value *second = body_constant(view->owner, b.constant);
    bool is_pointer = !a.is_short && has_short_addresses(view, a);
    bool shortens = is_pointer && (node_is_function(at, SpvOpConvertPtrToU) ||
                                   (step->op == OP_SUBTRACT && second && second->is_pointer &&
                                    second->bits == short_origin(a.object - 1)));
    bool commutes = step->op == OP_ADD || step->op == OP_OR || step->op == OP_XOR;
    bool keeps_first =
        values_is_resize(step) || ((commutes || step->op == OP_SUBTRACT) && is_offset(b));
    if (step->op == OP_OFFSET && !a.is_short) {
        fact->object = a.object;
        fact->space = a.space;
    } else if (step->type != TYPE_I32 && step->type != TYPE_I64) {
        return;
    } else if (shortens || (a.is_short && keeps_first) ||
               (b.is_short && commutes && is_offset(a))) {
        fact->object = a.object ? a.object : b.object;
        fact->is_short = true;
    }
}

static bool become_offset(node *at, uint32_t pointer, uint32_t index, int64_t stride)
{
    instruction step = body_step_at(&at->step, OP_OFFSET, TYPE_POINTER);
    step.immediate = stride;
    return ssa_replace(at, step, (uint32_t[]){pointer, index}, 2);
}

/* A sum that is accessed has a pointer in it, and a number is not that pointer. */
static bool add_as_offset(const ssa_view *view, node *at)
{
    bool is_first = values_fact(view, at->values[0]).kind == KIND_NUMBER;
    bool is_second = values_fact(view, at->values[1]).kind == KIND_NUMBER;
    return is_first != is_second && view->values.items[at->values[2]].is_address &&
           (at->step.type == TYPE_I64 || at->step.type == TYPE_POINTER) &&
           become_offset(at, at->values[is_first], at->values[!is_first], 1);
}

static bool take_stride(const ssa_view *view, node *at)
{
    const node *product = ssa_maker(view, at->values[1]);
    int64_t stride = 0;
    uint32_t index = 0;
    return at->step.immediate == 1 && product && product->step.type == TYPE_I64 &&
           values_is_scaling(view, product, &index, &stride) &&
           ssa_is_available(view, product->values[index]) &&
           become_offset(at, at->values[0], product->values[index], stride);
}

static const node *past_resizes(const ssa_view *view, uint32_t value)
{
    const node *maker = ssa_maker(view, value);
    while (maker && values_is_resize(&maker->step) && program_type_size(maker->step.type) >= 4 &&
           program_type_size(maker->step.operand_type) >= 4)
        maker = ssa_maker(view, maker->values[0]);
    return maker;
}

static bool is_shortened(const ssa_view *view, const node *maker)
{
    return node_is_function(maker, SpvOpConvertPtrToU) && ssa_is_available(view, maker->values[0]);
}

static bool widen(const ssa_view *view, node *at)
{
    value_fact address = values_fact(view, at->values[0]);
    const node *maker = past_resizes(view, at->values[0]);
    if (is_shortened(view, maker))
        return become_offset(at, maker->values[0], body_number(view->owner, 0), 1);
    for (uint32_t side = 0; maker && node_is(maker, OP_ADD) && side < 2; side++) {
        const node *base = past_resizes(view, maker->values[side]);
        if (is_shortened(view, base) && ssa_is_available(view, maker->values[!side]))
            return become_offset(at, base->values[0], maker->values[!side], 1);
    }
    return address.is_short &&
           become_offset(at, body_pointer(view->owner, short_origin(address.object - 1)),
                         at->values[0], 1);
}

static bool shorten(const ssa_view *view, node *at)
{
    value_fact pointer = values_fact(view, at->values[0]);
    if (pointer.is_short || !has_short_addresses(view, pointer))
        return false;
    operand origin = body_pointer(view->owner, short_origin(pointer.object - 1));
    return ssa_replace(at, body_step_at(&at->step, OP_SUBTRACT, TYPE_I64),
                       (uint32_t[]){at->values[0], origin}, 2);
}

bool addresses_restore(const ssa_view *view, node *at)
{
    if (at->step.op == OP_ADD)
        return add_as_offset(view, at);
    if (at->step.op == OP_OFFSET)
        return take_stride(view, at);
    if (node_is_function(at, SpvOpConvertUToPtr))
        return widen(view, at);
    return node_is_function(at, SpvOpConvertPtrToU) && shorten(view, at);
}
