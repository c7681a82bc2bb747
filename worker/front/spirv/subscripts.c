/* Checks that a subscript stays within its own array, where that array is part of something larger
 * and so the object's bounds do not tell.
 *
 * The check is made at the access, since forming the address one past the end is allowed. Pointer
 * arithmetic ends it: a pointer may walk through a whole nested array. */
#include "worker/front/spirv/private.h"

enum { MOST_STEPS = 32, BASE = 3, FIRST_INDEX = 4 };

typedef struct {
    uint32_t index, count; /* registers */
} subscript;

typedef LIST(subscript) subscript_list;

/* An optimiser turns pointer arithmetic into subscripts, which LLVM lets leave their arrays. Clang
 * marks each function that it has not optimised as one not to inline. */
bool spirv_is_as_written(lowering *self)
{
    return self->is_shader ||
           spirv_word(self, self->body.start, 3) & SpvFunctionControlDontInlineMask;
}

static bool moves_pointer(lowering *self, const spirv_op *chain)
{
    if (!spirv_chain_steps(chain->code))
        return false;
    uint32_t step = spirv_word(self, chain, FIRST_INDEX);
    return !spirv_is_constant(self, step) || spirv_constant_bits(self, step) != 0;
}

/* In C, an array of one element may end a struct that is allocated with room for more. A cast
 * hides what the array is a member of. */
static bool may_end_struct(lowering *self, const spirv_op *array)
{
    if (!spirv_is_chain(array->code))
        return array->code == SpvOpBitcast;
    const spirv_type *type =
        spirv_pointee(self, spirv_type_of_value(self, spirv_word(self, array, BASE)));
    bool is_last = false;
    for (uint32_t i = FIRST_INDEX + spirv_chain_steps(array->code); i < array->count; i++) {
        int64_t member = type->element ? 0 : spirv_constant_bits(self, array->words[i]);
        is_last = !type->element && (uint64_t)member + 1 == type->count;
        type = spirv_part_of(self, type, member).type;
    }
    return is_last;
}

/* The length to hold an index against, or 0 for none. A buffer's own bounds catch a negative index,
 * unless the array follows other members. */
static int64_t checked_length(lowering *self, const spirv_op *base, const spirv_type *array,
                              uint32_t index, bool follows_members)
{
    int64_t length = (int64_t)array->count;
    if (array->kind == SpvOpTypeRuntimeArray)
        length = follows_members ? ANY_LENGTH : 0;
    else if (length == 1 && !self->is_shader && may_end_struct(self, base))
        length = 0;
    bool is_inside = spirv_is_constant(self, index) &&
                     (uint64_t)spirv_constant_bits(self, index) < (uint64_t)length;
    return is_inside ? 0 : length;
}

/* Tells whether a chain has subscripts to check, and lists them unless `found` is NULL. */
static bool list_in_chain(lowering *self, const spirv_op *chain, subscript_list *found)
{
    const spirv_op *base = spirv_source_of(self, chain, BASE);
    const spirv_type *pointer = spirv_type_of_value(self, base->result);
    const spirv_type *type = spirv_pointee(self, pointer);
    uint32_t first = FIRST_INDEX + spirv_chain_steps(chain->code);
    /* Unoptimised, clang gives each subscript a chain of its own. In a constant address it folds
     * them together with any casts and pointer arithmetic. */
    bool is_folded = !self->is_shader && chain->count > first + 1;
    if (is_folded || spirv_storage(self, pointer) == SpvStorageClassInput)
        return false;
    bool has_any = false;
    bool follows_members = base->code != SpvOpVariable;
    for (uint32_t i = first; i < chain->count; i++) {
        uint32_t index = chain->words[i];
        bool is_whole_object = i == first && base->code == SpvOpVariable;
        int64_t length = type->element && !is_whole_object
                             ? checked_length(self, base, type, index, follows_members)
                             : 0;
        if (length && found)
            SPIRV_ADD(self, *found,
                      (subscript){spirv_at(self, spirv_value_of(self, index), 0),
                                  ir_constant(self->ir, length)});
        has_any |= length != 0;
        spirv_part part =
            spirv_part_of(self, type, type->element ? 0 : spirv_constant_bits(self, index));
        follows_members |= part.offset > 0;
        type = part.type;
    }
    return has_any;
}

/* The variable in registers that a load or store of a whole pointer names, or NULL. */
static spirv_variable *pointer_variable(lowering *self, uint32_t address)
{
    spirv_variable *variable = spirv_local(self, address)->variable;
    return variable && !variable->escapes && variable->type->kind == SpvOpTypePointer ? variable
                                                                                      : NULL;
}

/* Likewise for all the subscripts that lead to a pointer, the last one first. */
static bool list_subscripts(lowering *self, uint32_t pointer, subscript_list *found)
{
    bool has_any = false;
    const spirv_op *op = spirv_definition(self, pointer);
    for (int i = 0; i < MOST_STEPS && spirv_derives_pointer(op->code); i++) {
        has_any |= spirv_is_chain(op->code) && list_in_chain(self, op, found);
        if (moves_pointer(self, op))
            return has_any;
        op = spirv_source_of(self, op, BASE);
    }
    const spirv_variable *carrier =
        op->code == SpvOpLoad ? pointer_variable(self, spirv_word(self, op, 3)) : NULL;
    if (carrier && carrier->subscript && found)
        SPIRV_ADD(self, *found, (subscript){carrier->subscript, carrier->subscript + 1});
    return has_any;
}

static void carry(lowering *self, const spirv_variable *carrier, const subscript_list *found)
{
    subscript last = found->count ? found->items[0]
                                  : (subscript){ir_constant(self->ir, 0), ir_constant(self->ir, 1)};
    ir_move(self->ir, TYPE_I64, carrier->subscript, last.index);
    ir_move(self->ir, TYPE_I64, carrier->subscript + 1, last.count);
}

/* After `p = &s.a[i]`, the variable p carries the subscript to the accesses through it. */
void spirv_prepare_subscripts(lowering *self)
{
    if (!spirv_is_as_written(self))
        return;
    for (self->op = self->body.start; self->op < self->body.end; self->op++) {
        spirv_variable *carrier = self->op->code == SpvOpStore
                                      ? pointer_variable(self, spirv_word(self, self->op, 1))
                                      : NULL;
        if (!carrier || carrier->subscript ||
            !list_subscripts(self, spirv_word(self, self->op, 2), NULL))
            continue;
        spirv_enter(self, self->op);
        carrier->subscript = ir_neighbours(self->ir, 2);
        carry(self, carrier, &(subscript_list){0});
    }
    spirv_enter(self, self->body.start);
}

/* A variable in registers has an address only so that the finding can name it. */
static uint32_t address_to_show(lowering *self, uint32_t word)
{
    uint32_t pointer = self->op->words[word];
    if (!spirv_is_in_registers(self, pointer))
        return spirv_pointer(self, word);
    const spirv_id *entry = spirv_local(self, pointer);
    return ir_constant(self->ir,
                       pointer_make(spirv_variable_object(self, entry->variable), entry->offset));
}

void spirv_check_pointer(lowering *self, uint32_t word, bool is_write)
{
    subscript_list found = {0};
    if (spirv_is_as_written(self))
        list_subscripts(self, spirv_word(self, self->op, word), &found);
    for (size_t i = 0; i < found.count; i++)
        builtin_check_index(self->ir, address_to_show(self, word),
                            spirv_pointee(self, spirv_operand_type(self, word))->scalar,
                            found.items[i].index, found.items[i].count, is_write);
}

static void check_store(lowering *self)
{
    spirv_check_pointer(self, 1, true);
    const spirv_variable *carrier = pointer_variable(self, self->op->words[1]);
    if (!carrier || !carrier->subscript)
        return;
    subscript_list found = {0};
    list_subscripts(self, spirv_word(self, self->op, 2), &found);
    carry(self, carrier, &found);
}

static bool is_update(SpvOp code)
{
    return (code >= SpvOpAtomicExchange && code <= SpvOpAtomicXor) ||
           code == SpvOpAtomicFlagTestAndSet || code == SpvOpAtomicFAddEXT ||
           code == SpvOpAtomicFMinEXT || code == SpvOpAtomicFMaxEXT;
}

void spirv_check_subscripts(lowering *self)
{
    SpvOp code = self->op->code;
    if (!spirv_is_as_written(self))
        return;
    if (code == SpvOpStore)
        check_store(self);
    else if (code == SpvOpLoad || code == SpvOpAtomicLoad || is_update(code))
        spirv_check_pointer(self, 3, is_update(code));
    else if (code == SpvOpAtomicStore || code == SpvOpAtomicFlagClear)
        spirv_check_pointer(self, 1, true);
    else if (code == SpvOpCopyMemory || code == SpvOpCopyMemorySized)
        for (uint32_t word = 1; word <= 2; word++)
            spirv_check_pointer(self, word, word == 1);
}

void spirv_check_component(lowering *self, uint32_t index, uint32_t count, bool is_write)
{
    if (spirv_is_as_written(self))
        builtin_check_index(self->ir, ir_constant(self->ir, 0), TYPE_I8, index,
                            ir_constant(self->ir, count), is_write);
}
