/* An object is promoted if its address is only ever loaded from, stored to or copied, at places
 * that are in bounds and aligned. Any other keeps its memory, and with that its faults. */
#include "worker/ir/optimizer/slots.h"

#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <stdlib.h>

enum { LARGEST_OBJECT = 4096, LONGEST_COPY = 512 };

typedef struct {
    slot_place to, from;
    uint32_t length;
} private_copy;

typedef struct {
    optimizer *owner;
    candidate_list candidates;
    LIST(private_copy) copies; /* between two objects that are promoted */
} survey;

static candidate *candidate_for(survey *self, uint32_t index)
{
    optimizer *owner = self->owner;
    if (!owner->is_promotable[index] || owner->code->objects.items[index].size > LARGEST_OBJECT)
        return NULL;
    if (!owner->candidates[index]) {
        owner->candidates[index] = OPTIMIZER_NEW(owner, scratch, candidate, 0);
        *owner->candidates[index] = (candidate){index, &owner->code->objects.items[index]};
        OPTIMIZER_ADD(owner, scratch, self->candidates, owner->candidates[index]);
    }
    return owner->candidates[index];
}

slot_place slots_place(const optimizer *self, operand address)
{
    const known_value *known = body_constant(self, address);
    candidate *in =
        known && known->is_pointer ? self->candidates[pointer_object(known->bits)] : NULL;
    return (slot_place){in, in ? (uint32_t)pointer_offset(known->bits) : 0};
}

uint32_t slots_copy_length(const optimizer *self, const node *copy)
{
    const known_value *length = body_constant(self, copy->operands[2]);
    return length && (uint64_t)length->bits <= LONGEST_COPY ? (uint32_t)length->bits : 0;
}

static bool may_be_shared(const optimizer *self, operand address)
{
    const program_object *object = body_pointee(self, address);
    return !object || object->space == SPACE_GLOBAL || object->space == SPACE_LOCAL;
}

/* A copy to global memory takes padding from the types on both sides. A store has to be told. */
static bool copy_can_split(const optimizer *self, const node *copy, uint32_t side)
{
    const known_value *to = body_constant(self, copy->operands[0]);
    const known_value *from = body_constant(self, copy->operands[1]);
    uint32_t length = slots_copy_length(self, copy);
    if (to && from && to->bits != from->bits &&
        pointer_object(to->bits) == pointer_object(from->bits))
        return llabs(pointer_offset(to->bits) - pointer_offset(from->bits)) >= length;
    return side == 0 || !copy->step.copies_padding || !may_be_shared(self, copy->operands[0]) ||
           data_holds_structs(body_pointee(self, copy->operands[1]));
}

uint32_t slots_accessed_size(const optimizer *self, const node *at, uint32_t k)
{
    const instruction *step = &at->step;
    bool is_access = (step->op == OP_LOAD || step->op == OP_STORE) && k == 0;
    uint32_t size = is_access                      ? program_type_size(step->type)
                    : step->op == OP_COPY && k < 2 ? slots_copy_length(self, at)
                                                   : 0;
    bool is_plain =
        step->order == ORDER_NONE && !step->is_asynchronous &&
        body_access_is_sound(body_pointee(self, at->operands[k]), step,
                             pointer_offset(body_constant(self, at->operands[k])->bits), size);
    return is_plain ? size : 0;
}

static bool use_can_be_promoted(const optimizer *self, const node *at, uint32_t k)
{
    return slots_accessed_size(self, at, k) > 0 &&
           (at->step.op != OP_COPY || copy_can_split(self, at, k));
}

static void find_candidates(survey *self, const node *at)
{
    const optimizer *owner = self->owner;
    if (node_is(at, OP_PRIVATE))
        candidate_for(self, (uint32_t)at->step.immediate);
    for (uint32_t k = 0; k < at->reads; k++) {
        const known_value *known = body_constant(owner, at->operands[k]);
        candidate *used =
            known && known->is_pointer ? candidate_for(self, pointer_object(known->bits)) : NULL;
        if (used && !used->must_stay)
            used->must_stay = !use_can_be_promoted(owner, at, k);
    }
}

static void note_bytes(slot_place place, uint32_t size, uint32_t piece)
{
    slot_byte *bytes = place.in->bytes + place.offset;
    for (uint32_t i = 0; i < size; i++) {
        bytes[i].is_used = true;
        bytes[i].starts_slot |= i % piece == 0;
    }
    bytes[size].starts_slot = true;
}

static void note_scalar(slot_place place, value_type type)
{
    slot_byte *bytes = place.in->bytes + place.offset;
    uint32_t size = program_type_size(type);
    note_bytes(place, size, size);
    for (uint32_t i = 1; i < size; i++)
        bytes[i].is_inside_scalar = true;
    if (!bytes->has_type || size < program_type_size(bytes->type) ||
        (type == TYPE_POINTER && bytes->type == TYPE_I64))
        bytes->type = type;
    bytes->has_type = true;
}

/* No access to shared memory may become wider than the pieces of the copy that made it. */
static void note_copy(survey *self, const node *at)
{
    optimizer *owner = self->owner;
    slot_place sides[2] = {slots_place(owner, at->operands[0]),
                           slots_place(owner, at->operands[1])};
    uint32_t length = slots_copy_length(owner, at);
    for (int side = 0; side < 2; side++)
        if (sides[side].in)
            note_bytes(sides[side], length,
                       may_be_shared(owner, at->operands[!side]) ? program_type_size(at->step.type)
                                                                 : length);
    if (sides[0].in && sides[1].in)
        OPTIMIZER_ADD(owner, scratch, self->copies, (private_copy){sides[0], sides[1], length});
}

static void note_node(survey *self, const node *at)
{
    if (node_is(at, OP_COPY)) {
        note_copy(self, at);
    } else if (node_is(at, OP_LOAD) || node_is(at, OP_STORE)) {
        slot_place place = slots_place(self->owner, at->operands[0]);
        if (place.in)
            note_scalar(place, at->step.type);
    }
}

static bool learn_from(slot_byte *byte, const slot_byte *other)
{
    slot_byte old = *byte;
    byte->starts_slot |= other->starts_slot;
    byte->is_inside_scalar |= other->is_inside_scalar;
    byte->type = byte->has_type ? byte->type : other->type;
    byte->has_type |= other->has_type;
    return old.starts_slot != byte->starts_slot || old.has_type != byte->has_type ||
           old.is_inside_scalar != byte->is_inside_scalar;
}

/* Both sides of a copy get the same slots. The passes alternate in direction, so that a chain of
 * copies takes few of them. */
static void match_copies(survey *self)
{
    size_t count = self->copies.count;
    for (bool changes = true, is_backward = false; changes; is_backward = !is_backward) {
        changes = false;
        for (size_t i = 0; i < count; i++) {
            const private_copy *copy = &self->copies.items[is_backward ? count - 1 - i : i];
            slot_byte *to = copy->to.in->bytes + copy->to.offset;
            slot_byte *from = copy->from.in->bytes + copy->from.offset;
            ir_step(&self->owner->ir);
            for (uint32_t k = 0; k < copy->length; k++) {
                changes |= learn_from(&to[k], &from[k]);
                changes |= learn_from(&from[k], &to[k]);
            }
        }
    }
}

/* The scalar or pointer that starts at an offset, or NULL. A union counts as its last member. */
static const data_type *leaf_at(const data_type *type, uint64_t offset)
{
    while (type && offset < type->size && data_has_parts(type)) {
        uint32_t part = type->count;
        if (type->kind == DATA_STRUCT) {
            while (part > 0 && type->members[part - 1].offset > offset)
                part--;
            offset -= part ? type->members[part - 1].offset : 0;
            type = part ? type->members[part - 1].type : NULL;
        } else {
            offset = type->element && data_stride(type) ? offset % data_stride(type) : 0;
            type = type->element;
        }
    }
    return type && offset == 0 && (type->kind == DATA_SCALAR || type->kind == DATA_POINTER) ? type
                                                                                            : NULL;
}

/* Bytes that are only copied are cut as they are declared, since the function that the body is
 * inlined in is likely to access them so. */
static void cut_as_declared(candidate *each)
{
    const data_type *type = each->object->type;
    for (uint32_t at = 0; type && type->size && at < each->object->size; at++) {
        slot_byte *byte = &each->bytes[at];
        const data_type *leaf =
            byte->is_used && !byte->is_inside_scalar ? leaf_at(type, at % type->size) : NULL;
        if (!leaf || leaf->size > each->object->size - at)
            continue;
        byte->starts_slot = true;
        byte[leaf->size].starts_slot |= !byte[leaf->size].is_inside_scalar;
        if (!byte->has_type)
            byte->type = leaf->kind == DATA_POINTER ? TYPE_POINTER : leaf->scalar;
        byte->has_type = true;
    }
}

/* Whether any slot did not fit a register. */
static bool cut_to_registers(candidate *each)
{
    bool changes = false;
    for (uint32_t at = 0; at < each->object->size;) {
        uint32_t size = slots_size_at(each, at);
        if (!each->bytes[at].is_used || (size <= sizeof(int64_t) && (size & (size - 1)) == 0)) {
            at += size;
            continue;
        }
        for (uint32_t end = at + size; at < end; each->bytes[at].starts_slot = changes = true) {
            uint32_t piece = sizeof(int64_t);
            while (piece > end - at || at % piece)
                piece /= 2;
            at += piece;
        }
    }
    return changes;
}

static void give_registers(optimizer *owner, candidate *each)
{
    for (uint32_t at = 0, size; at < each->object->size; at += size) {
        slot_byte *slot = &each->bytes[at];
        size = slots_size_at(each, at);
        if (!slot->is_used)
            continue;
        if (!slot->has_type || program_type_size(slot->type) != size)
            slot->type = number_integer_type(size);
        slot->reg = owner->body->register_count++;
    }
}

candidate_list slots_find(optimizer *owner)
{
    survey self = {owner};
    const node *first = owner->body->nodes.items, *end = first + owner->body->nodes.count;
    for (const node *at = first; at < end; at++)
        find_candidates(&self, at);
    candidate **promoted = OPTIMIZER_NEW(owner, scratch, candidate *, self.candidates.count);
    size_t count = 0;
    for (size_t i = 0; i < self.candidates.count; i++) {
        candidate *each = self.candidates.items[i];
        if (each->must_stay) {
            owner->candidates[each->index] = NULL;
            continue;
        }
        each->bytes = OPTIMIZER_NEW(owner, scratch, slot_byte, each->object->size);
        each->bytes[each->object->size].starts_slot = true;
        promoted[count++] = each;
    }
    for (const node *at = first; count > 0 && at < end; at++)
        note_node(&self, at);
    match_copies(&self);
    for (size_t i = 0; i < count; i++)
        cut_as_declared(promoted[i]);
    for (bool changes = true; changes;) {
        changes = false;
        match_copies(&self);
        for (size_t i = 0; i < count; i++)
            changes |= cut_to_registers(promoted[i]);
    }
    for (size_t i = 0; i < count; i++)
        give_registers(owner, promoted[i]);
    return (candidate_list){promoted, count, count};
}
