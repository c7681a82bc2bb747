/* Plain loads, stores and copies. */
#include "worker/front/spirv/private.h"

#include <string.h>

/* Of the access that was just emitted, which lies `offset` bytes into the one that the source
 * makes. A shader cannot misalign a pointer. */
static void demand_alignment(lowering *self, uint64_t alignment, uint64_t offset)
{
    if (!self->is_shader)
        builtin_align(&ir_latest(self->ir)->step, alignment, offset);
}

static bool is_in_packed_struct(lowering *self, const spirv_op *pointer)
{
    for (int i = 0; i < SPIRV_MAX_DEPTH && spirv_is_chain(pointer->code); i++) {
        pointer = spirv_source_of(self, pointer, 3);
        const spirv_type *whole = spirv_pointee(self, spirv_type_of(self, pointer->type));
        while (whole->element)
            whole = whole->element;
        if (spirv_entry(self, whole->op->result)->decorated.is_packed)
            return true;
    }
    return false;
}

/* What a load or store states in the operands from word `mask`, or else its type's. */
static uint64_t alignment_of(lowering *self, uint32_t pointer, uint32_t mask,
                             const spirv_type *type)
{
    const spirv_op *op = self->op;
    if (self->is_shader)
        return 1;
    if (op->count > mask + 1 && op->words[mask] & SpvMemoryAccessAlignedMask)
        return op->words[mask + 1];
    return is_in_packed_struct(self, spirv_source_of(self, op, pointer)) ? 1 : type->alignment;
}

void spirv_store(lowering *self, value_type type, uint32_t pointer, uint64_t offset, uint32_t value)
{
    builtin_store(self->ir, type, pointer, offset, value);
    ir_latest(self->ir)->step.tags = self->access_tags;
}

void spirv_copy(lowering *self, uint32_t to, uint32_t from, uint64_t size, uint64_t alignment)
{
    uint64_t both = size | alignment;
    value_type piece = both & 1 ? TYPE_I8 : both & 2 ? TYPE_I16 : both & 4 ? TYPE_I32 : TYPE_I64;
    uint32_t bytes = ir_constant(self->ir, (int64_t)size);
    ir_emit(self->ir, (instruction){.op = OP_COPY, .type = piece, .a = to, .b = from, .c = bytes});
    demand_alignment(self, alignment, 0);
}

static void load_from_registers(lowering *self, uint32_t pointer)
{
    spirv_value result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        spirv_lane lane = result.type->lanes[i];
        uint32_t home = spirv_register_at(self, pointer, lane);
        if (home != NO_INDEX)
            result.registers[i] = ir_binary(self->ir, OP_MOVE, lane.scalar, home, 0);
    }
}

static void lower_load(lowering *self)
{
    if (spirv_is_in_registers(self, spirv_word(self, self->op, 3))) {
        load_from_registers(self, self->op->words[3]);
        return;
    }
    uint32_t pointer = spirv_pointer(self, 3);
    spirv_value result = spirv_result(self);
    uint64_t alignment = alignment_of(self, 3, 4, result.type);
    for (uint32_t i = 0; i < result.count; i++) {
        spirv_lane lane = result.type->lanes[i];
        result.registers[i] = builtin_load(self->ir, lane.scalar, pointer, lane.offset);
        ir_latest(self->ir)->step.tags = self->access_tags;
        demand_alignment(self, alignment, lane.offset);
    }
}

/* The store writes the lane, though the program has given it no value. That is no fault until
 * something uses what is there. */
static void store_undefined(lowering *self, uint32_t pointer, spirv_lane lane, bool is_fourth)
{
    uint32_t value = ir_undefined_by(self->ir, lane.scalar,
                                     is_fourth ? CAUSE_FOURTH_COMPONENT : CAUSE_UNDEFINED_PART);
    spirv_store(self, lane.scalar, pointer, lane.offset, value);
    ir_latest(self->ir)->step.stores_padding = true;
}

static void store_to_memory(lowering *self, spirv_value value)
{
    uint32_t pointer = spirv_pointer(self, 1);
    uint64_t alignment = alignment_of(self, 1, 3, value.type);
    bool is_vector = value.type->kind == SpvOpTypeVector;
    for (uint32_t i = 0; i < value.count; i++) {
        spirv_lane lane = value.type->lanes[i];
        if (value.count > 1 && value.registers[i] == self->body.undefined)
            store_undefined(self, pointer, lane, is_vector && value.count == 4 && i == 3);
        else
            spirv_store(self, lane.scalar, pointer, lane.offset, value.registers[i]);
        demand_alignment(self, alignment, lane.offset);
    }
    /* In OpenCL, a vector of three takes the room of four. */
    if (is_vector && value.count == 3 && !self->is_shader)
        store_undefined(self, pointer, (spirv_lane){3 * value.type->stride, value.type->scalar},
                        true);
}

static void lower_store(lowering *self)
{
    spirv_value value = spirv_operand(self, 2);
    uint32_t pointer = self->op->words[1];
    if (spirv_is_in_registers(self, pointer)) {
        for (uint32_t i = 0; i < value.count; i++) {
            spirv_lane lane = value.type->lanes[i];
            uint32_t home = spirv_register_at(self, pointer, lane);
            if (home != NO_INDEX)
                ir_move(self->ir, lane.scalar, home, value.registers[i]);
        }
    } else {
        store_to_memory(self, value);
    }
}

/* Clang spells out an empty struct, and the padding before an over-aligned member, as bytes. Only
 * the name of its type tells a union. */
bool spirv_may_be_padding(lowering *self, const spirv_type *structure, uint32_t member)
{
    const char *name = spirv_entry(self, structure->op->result)->name;
    const spirv_type *type = structure->members[member].type;
    if (type->kind == SpvOpTypeArray)
        type = type->element;
    return !name || strncmp(name, "struct.", strlen("struct.")) != 0 ||
           (type->size == 1 && (member > 0 || structure->count == 1));
}

static bool has_padding(lowering *self, const spirv_type *type)
{
    spirv_descend(self);
    uint64_t filled = type->element ? type->count * type->element->size : 0;
    bool found = type->element && has_padding(self, type->element);
    for (uint32_t i = 0; type->members && i < type->count && !found; i++) {
        found = spirv_may_be_padding(self, type, i) || has_padding(self, type->members[i].type);
        filled += type->members[i].type->size;
    }
    self->depth--;
    return found || ((type->element || type->members) && filled != type->size);
}

/* A copy's pointers have been cast to bytes, so its type is the one from before that cast. */
static void note_copied_type(lowering *self)
{
    const spirv_op *source = spirv_source_of(self, self->op, 2);
    if (self->op->code == SpvOpCopyMemorySized && source->code == SpvOpBitcast &&
        spirv_type_of_value(self, spirv_word(self, source, 3))->kind == SpvOpTypePointer)
        source = spirv_source_of(self, source, 3);
    const spirv_type *type = spirv_pointee(self, spirv_type_of_value(self, source->result));
    /* An optimiser may copy the padding alone, as an array of bytes. */
    bool is_known = self->op->code == SpvOpCopyMemory ||
                    (spirv_is_as_written(self) && !spirv_is_constant(self, source->result));
    ir_latest(self->ir)->step.copies_padding = !is_known || has_padding(self, type);
}

static void lower_copy(lowering *self)
{
    const spirv_op *op = self->op;
    uint32_t to = spirv_pointer(self, 1), from = spirv_pointer(self, 2);
    if (op->code == SpvOpCopyMemory) {
        const spirv_type *type = spirv_pointee(self, spirv_operand_type(self, 1));
        spirv_copy(self, to, from, type->size, type->alignment);
    } else if (spirv_is_constant(self, spirv_word(self, op, 3))) {
        bool is_aligned = op->count > 5 && (op->words[4] & SpvMemoryAccessAlignedMask);
        spirv_copy(self, to, from, (uint64_t)spirv_constant_operand(self, 3),
                   is_aligned ? op->words[5] : 1);
    } else {
        uint32_t size = spirv_scalar(self, 3);
        ir_emit(self->ir, (instruction){OP_COPY, .type = TYPE_I8, .a = to, .b = from, .c = size});
    }
    note_copied_type(self);
}

static void lower_lifetime_start(lowering *self)
{
    spirv_declare(self, spirv_word(self, self->op, 1));
}

const spirv_rule spirv_memory_rules[] = {
    {SpvOpLoad, lower_load},
    {SpvOpStore, lower_store},
    {SpvOpVariable, spirv_lower_variable},
    {SpvOpLifetimeStart, lower_lifetime_start},
    {SpvOpCopyMemory, lower_copy},
    {SpvOpCopyMemorySized, lower_copy},
    {SpvOpNop},
};
