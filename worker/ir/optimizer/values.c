/* Finds the constants, and the blocks that can run, together. Only an instruction whose operands
 * are all constants is folded: `x * 0` stays, since x may be unwritten or open. */
#include "worker/ir/number.h"
#include "worker/ir/optimizer/ssa.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

#define NEAR_OFFSET (1LL << (POINTER_OFFSET_BITS - 2))

static value_fact constant_fact(const optimizer *owner, operand constant)
{
    const known_value *known = body_constant(owner, constant);
    int64_t bits = known->bits;
    const program_object *object = body_pointee(owner, constant);
    bool is_near = bits > -NEAR_OFFSET && bits < NEAR_OFFSET;
    return (value_fact){true,
                        constant,
                        (uint64_t)bits <= 1 ? WIDTH_OF_BOOLEAN
                        : bits == -1        ? 8
                                            : 64 - __builtin_clrsbll(bits),
                        object    ? KIND_WHOLE
                        : is_near ? KIND_NUMBER
                                  : KIND_DERIVED,
                        object ? object->space : NO_SPACE,
                        known->short_of != 0,
                        object ? pointer_object(bits) + 1 : known->short_of};
}

value_fact values_fact(const ssa_view *view, uint32_t value)
{
    return operand_is_constant(value) ? constant_fact(view->owner, value)
                                      : view->values.items[value].fact;
}

bool values_is_number(const ssa_view *view, uint32_t value, int64_t *number)
{
    const known_value *known = body_constant(view->owner, values_fact(view, value).constant);
    *number = known ? known->bits : 0;
    return known && !known->is_pointer;
}

bool values_is_resize(const instruction *step)
{
    return step->op == OP_FUNCTION && step->update == 0 &&
           (step->immediate == SpvOpUConvert || step->immediate == SpvOpSConvert);
}

static uint8_t larger(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

static value_fact join(value_fact a, value_fact b)
{
    if (!a.is_computed || !b.is_computed)
        return a.is_computed ? a : b;
    bool is_same = a.object == b.object && a.is_short == b.is_short;
    return (value_fact){true,
                        a.constant == b.constant ? a.constant : 0,
                        larger(a.width, b.width),
                        larger(a.kind, b.kind),
                        a.space == b.space ? a.space : NO_SPACE,
                        is_same && a.is_short,
                        is_same ? a.object : 0};
}

static value_fact any_of_width(unsigned width)
{
    return (value_fact){true, 0, width, width < 64 ? KIND_NUMBER : KIND_WHOLE, NO_SPACE};
}

/* A value that a test may leave unwritten as a whole. */
static value_fact tested(value_fact fact)
{
    fact.constant = 0;
    fact.width = larger(fact.width, 8);
    return fact;
}

static bool is_test(const instruction *step)
{
    return opcode_has(step->op, OPCODE_BOOLEAN) ||
           (step->op == OP_FUNCTION && step->immediate >= SpvOpIEqual &&
            step->immediate <= SpvOpFUnordGreaterThanEqual);
}

/* A constant that has lost sight of its object could be turned back into a pointer unseen, so only
 * what stays in the object, or says nothing of where that is, is folded. 0 for the rest. */
static operand from_pointers(optimizer *owner, const instruction *step, const known_value *a,
                             const known_value *b, int64_t bits)
{
    const known_value *pointer = a->is_pointer ? a : b, *other = a->is_pointer ? b : a;
    bool is_same =
        a->is_pointer && b->is_pointer && pointer_object(a->bits) == pointer_object(b->bits);
    bool masks = step->op == OP_AND && !other->is_pointer && (uint64_t)other->bits < NEAR_OFFSET;
    bool is_remainder = step->op == OP_FUNCTION && step->immediate == SpvOpUMod && !b->is_pointer &&
                        (uint64_t)b->bits < NEAR_OFFSET;
    if (is_test(step) || masks || is_remainder || (step->op == OP_SUBTRACT && is_same))
        return body_number(owner, bits);
    return pointer_object(bits) == pointer_object(pointer->bits) ? body_pointer(owner, bits) : 0;
}

/* A device rounds the functions of OpenCL.std in its own way, so a later step may look for them. */
static bool is_inexact(const instruction *step)
{
    return step->op == OP_FUNCTION && step->immediate >= SCALAR_OPENCL &&
           (number_is_float(step->type) || number_is_float(step->operand_type));
}

/* Of a binary instruction, an offset or a function. 0 if it is no constant. */
static operand fold(const ssa_view *view, const node *at)
{
    optimizer *owner = view->owner;
    const instruction *step = &at->step;
    const known_value *known[OPERAND_COUNT];
    for (uint32_t k = 0; k < OPERAND_COUNT; k++)
        if (!(known[k] =
                  body_constant(owner, values_fact(view, at->values[k % at->reads]).constant)))
            return 0;
    if (is_inexact(step))
        return 0;
    int64_t bits = 0;
    if (step->op == OP_OFFSET)
        bits = pointer_move(known[0]->bits, known[1]->bits, step->immediate);
    else if (step->op == OP_FUNCTION)
        bits = scalar_apply(step, known[0]->bits, known[1]->bits, known[2]->bits);
    else
        program_compute(step->op, step->type, known[0]->bits, known[1]->bits, &bits);
    if (known[0]->is_pointer || known[1]->is_pointer)
        return from_pointers(owner, step, known[0], known[1], bits);
    if (known[2]->is_pointer)
        return 0;
    bool widens = step->op == OP_FUNCTION && step->immediate == SpvOpConvertUToPtr;
    return (widens ? body_pointer : body_number)(owner, bits);
}

bool values_is_scaling(const ssa_view *view, const node *at, uint32_t *scaled, int64_t *factor)
{
    *scaled = 0;
    if (node_is(at, OP_FUNCTION) && at->step.immediate == SpvOpShiftLeftLogical) {
        if (!values_is_number(view, at->values[1], factor) || *factor <= 0 || *factor >= 31)
            return false;
        *factor = 1LL << *factor;
        return true;
    }
    if (!node_is(at, OP_MULTIPLY))
        return false;
    *scaled = !values_is_number(view, at->values[1], factor);
    return values_is_number(view, at->values[!*scaled], factor) && *factor > 1 &&
           *factor <= INT32_MAX;
}

static value_kind computed_kind(const ssa_view *view, const node *at)
{
    const instruction *step = &at->step;
    value_kind most = KIND_NUMBER;
    for (uint32_t k = 0; k < at->reads; k++)
        most = larger(most, values_fact(view, at->values[k]).kind);
    uint32_t scaled = 0;
    int64_t factor = 0;
    if (values_is_scaling(view, at, &scaled, &factor))
        return values_fact(view, at->values[scaled]).kind == KIND_DERIVED ? KIND_DERIVED
                                                                          : KIND_NUMBER;
    if (step->type == TYPE_POINTER)
        return larger(most, KIND_WHOLE);
    if (step->op == OP_ADD || step->op == OP_SUBTRACT || values_is_resize(step))
        return most;
    bool may_join_halves =
        step->op == OP_FUNCTION &&
        (step->immediate == SpvOpShiftLeftLogical ||
         step->immediate == SCALAR_OPENCL + OpenCLstd_U_Upsample ||
         step->immediate == SCALAR_OPENCL + OpenCLstd_S_Upsample ||
         step->immediate == SpvOpConvertUToPtr || number_is_float(step->operand_type));
    return most == KIND_NUMBER && !may_join_halves ? KIND_NUMBER : KIND_DERIVED;
}

static unsigned computed_width(const ssa_view *view, const node *at)
{
    const instruction *step = &at->step;
    unsigned a = values_fact(view, at->values[0]).width, b = values_fact(view, at->values[1]).width;
    unsigned whole = number_width(step->type), from = number_width(step->operand_type);
    bool is_logic = step->op == OP_OR || step->op == OP_XOR || values_is_resize(step);
    if (is_test(step) || (is_logic && a == WIDTH_OF_BOOLEAN && b == WIDTH_OF_BOOLEAN) ||
        (step->op == OP_AND && (a == WIDTH_OF_BOOLEAN || b == WIDTH_OF_BOOLEAN)))
        return WIDTH_OF_BOOLEAN;
    if (!values_is_resize(step) || from >= whole)
        return whole;
    return step->immediate == SpvOpUConvert ? from + 1 : a > whole ? whole : larger(a, from);
}

static value_fact computed(const ssa_view *view, const node *at)
{
    value_fact fact = any_of_width(computed_width(view, at));
    addresses_follow(view, at, &fact);
    operand constant = fold(view, at);
    if (constant && fact.is_short)
        constant =
            body_intern(view->owner, (known_value){body_constant(view->owner, constant)->bits,
                                                   false, fact.object});
    if (constant)
        return constant_fact(view->owner, constant);
    if (fact.width == 64)
        fact.kind = computed_kind(view, at);
    return fact;
}

/* The host can fill constant memory that has a symbol. */
static value_fact loaded(const ssa_view *view, const node *at)
{
    const instruction *step = &at->step;
    operand address = values_fact(view, at->values[0]).constant;
    const program_object *object = body_pointee(view->owner, address);
    if (!object || object->space != SPACE_CONSTANT || !object->initial || object->symbol ||
        object->is_open || object->is_unbounded || step->order != ORDER_NONE)
        return any_of_width(number_width(step->type));
    int64_t offset = pointer_offset(body_constant(view->owner, address)->bits);
    if (!body_access_is_sound(object, step, offset, program_type_size(step->type)))
        return any_of_width(number_width(step->type));
    return constant_fact(view->owner,
                         body_initial_value(view->owner, object, (uint64_t)offset, step->type));
}

static value_fact queried(const ssa_view *view, const node *at)
{
    uint8_t space = values_fact(view, at->values[0]).space;
    if (at->step.immediate == QUERY_POINTER_SPACE && space != NO_SPACE)
        return constant_fact(view->owner, body_number(view->owner, space));
    value_fact fact = any_of_width(number_width(at->step.type));
    fact.kind = KIND_NUMBER;
    return fact;
}

static value_fact result_of(const ssa_view *view, const node *at)
{
    const uint32_t *values = at->values;
    int64_t test = 0;
    switch (at->step.op) {
    case OP_MOVE:
        return values_fact(view, values[0]);
    case OP_SELECT:
        if (values_is_number(view, values[0], &test))
            return values_fact(view, values[test ? 1 : 2]);
        return tested(join(values_fact(view, values[1]), values_fact(view, values[2])));
    case OP_DEFINED_IF:
        if (values_is_number(view, values[1], &test) && test)
            return values_fact(view, values[0]);
        return tested(values_fact(view, values[0]));
    case OP_UNDEFINED:
        return any_of_width(8);
    case OP_QUERY:
        return queried(view, at);
    case OP_LOAD:
        return loaded(view, at);
    case OP_UPDATE:
    case OP_COMPARE_EXCHANGE:
    case OP_COLLECTIVE:
    case OP_IMAGE_READ:
        return any_of_width(number_width(at->step.type));
    case OP_OFFSET:
    case OP_FUNCTION:
        return computed(view, at);
    default:
        return opcode_has(at->step.op, OPCODE_BINARY) ? computed(view, at) : any_of_width(64);
    }
}

static bool learn(ssa_value *value, value_fact fact)
{
    value_fact old = value->fact;
    fact = value->fact = join(old, fact);
    return old.is_computed != fact.is_computed || old.constant != fact.constant ||
           old.width != fact.width || old.kind != fact.kind || old.space != fact.space ||
           old.object != fact.object;
}

static bool leave(ssa_view *view, ssa_block *block)
{
    const node *last = block->end ? &view->nodes[block->end - 1] : NULL;
    const known_value *test =
        last && node_is(last, OP_JUMP_IF_ZERO)
            ? body_constant(view->owner, values_fact(view, last->values[0]).constant)
            : NULL;
    bool changes = false;
    for (int side = 0; side < 2; side++) {
        if (block->can_leave[side] || block->successors[side] == NO_INDEX ||
            (test && (test->bits == 0) != side))
            continue;
        block->can_leave[side] = view->blocks.items[block->successors[side]].can_run = true;
        changes = true;
    }
    return changes;
}

static bool visit_block(ssa_view *view, ssa_block *block)
{
    bool changes = false;
    for (size_t i = 0; i < block->phis.count; i++) {
        ssa_value *phi = &view->values.items[block->phis.items[i]];
        for (size_t k = 0; k < block->edges_in.count; k++)
            if (ssa_can_take(view, block->edges_in.items[k]))
                changes |= learn(phi, values_fact(view, phi->inputs[k]));
    }
    for (const node *at = view->nodes + block->first; at < view->nodes + block->end; at++) {
        ir_step(&view->owner->ir);
        for (uint32_t k = 0; k < at->writes; k++)
            changes |= learn(&view->values.items[at->values[at->reads + k]], result_of(view, at));
    }
    return leave(view, block) || changes;
}

static void start_registers(ssa_view *view)
{
    const function_body *body = view->owner->body;
    for (uint32_t reg = 0; reg < body->register_count; reg++)
        view->values.items[reg].fact = any_of_width(64);
    for (size_t i = 0; body->kernel && i < body->kernel->parameters.count; i++) {
        const kernel_parameter *each = &body->kernel->parameters.items[i];
        if (each->variable)
            continue;
        value_fact *fact = &view->values.items[each->first_register].fact;
        if (each->type->kind == DATA_SCALAR)
            *fact = (value_fact){true, 0, number_width(each->type->scalar), KIND_NUMBER, NO_SPACE};
        else if (each->type->kind == DATA_POINTER && each->type->space == SPACE_GLOBAL)
            fact->space = SPACE_GLOBAL;
    }
}

static bool has_back_edge(const ssa_view *view, const ssa_block *block)
{
    for (int side = 0; side < 2; side++)
        if (block->can_leave[side] &&
            view->blocks.items[block->successors[side]].rank <= block->rank)
            return true;
    return false;
}

void values_find_facts(ssa_view *view)
{
    start_registers(view);
    view->blocks.items[0].can_run = true;
    for (bool changes = true, loops = true; changes && loops;) {
        changes = loops = false;
        for (uint32_t rank = 0; rank < view->reached; rank++) {
            ssa_block *block = &view->blocks.items[view->in_order[rank]];
            changes |= block->can_run && visit_block(view, block);
            loops |= has_back_edge(view, block);
        }
    }
}
