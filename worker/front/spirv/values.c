/* Which registers hold each id's value, in the function that is being lowered. */
#include "worker/front/spirv/private.h"

#include <string.h>

spirv_id *spirv_local(lowering *self, uint32_t id)
{
    spirv_id *entry = spirv_entry(self, id);
    if (entry->owner != self->body.function + 1) {
        entry->owner = self->body.function + 1;
        entry->value = (spirv_value){0};
        entry->variable = NULL;
        entry->is_used = entry->is_tested = false;
    }
    return entry;
}

spirv_value spirv_blank(lowering *self, const spirv_type *type)
{
    uint32_t count = spirv_lane_count(self, type);
    spirv_value value = {type, SPIRV_NEW(self, uint32_t, count), count};
    for (uint32_t i = 0; i < count; i++)
        value.registers[i] = self->body.undefined;
    return value;
}

spirv_value spirv_fresh(lowering *self, const spirv_type *type)
{
    spirv_value value = spirv_blank(self, type);
    for (uint32_t i = 0; i < value.count; i++)
        value.registers[i] = ir_register(self->ir);
    return value;
}

/* A constant's bytes cannot tell which of its parts are OpUndef, as the fourth of a 3-vector is. */
static void clear_undefined_parts(lowering *self, const spirv_op *constant, const spirv_type *type,
                                  uint32_t *registers)
{
    for (uint64_t i = 0; constant->code == SpvOpUndef && i < type->lane_count; i++)
        registers[i] = self->body.undefined;
    for (uint32_t i = 0; constant->code == SpvOpConstantComposite && i < type->count; i++) {
        spirv_part part = spirv_part_of(self, type, i);
        if (part.type->lane_count > 0)
            clear_undefined_parts(self, spirv_source_of(self, constant, 3 + i), part.type,
                                  registers + part.first_lane);
    }
}

/* Marks the parts that a specialisation leaves undefined, and tells whether there are any. */
static bool undefine_parts(lowering *self, const spirv_op *constant, const spirv_type *type,
                           uint32_t *registers)
{
    uint8_t undefined = spirv_entry(self, constant->result)->undefined;
    if (undefined)
        registers[0] = ir_defined_if(self->ir, type->scalar, registers[0], ir_constant(self->ir, 0),
                                     undefined);
    bool has_any = undefined;
    for (uint32_t i = 0; constant->code == SpvOpSpecConstantComposite && i < type->count; i++) {
        spirv_part part = spirv_part_of(self, type, i);
        has_any |= part.type->lane_count > 0 &&
                   undefine_parts(self, spirv_source_of(self, constant, 3 + i), part.type,
                                  registers + part.first_lane);
    }
    return has_any;
}

static spirv_value constant_value(lowering *self, uint32_t id)
{
    spirv_value value = spirv_blank(self, spirv_type_of_value(self, id));
    const uint8_t *bytes = spirv_constant_bytes(self, id, value.type);
    for (uint32_t i = 0; i < value.count; i++) {
        spirv_lane lane = value.type->lanes[i];
        uint64_t raw = 0;
        memcpy(&raw, bytes + lane.offset, program_type_size(lane.scalar));
        int64_t bits = number_wrap(raw, lane.scalar);
        value.registers[i] =
            lane.scalar == TYPE_POINTER ? ir_address(self->ir, bits) : ir_constant(self->ir, bits);
    }
    clear_undefined_parts(self, spirv_definition(self, id), value.type, value.registers);
    return value;
}

spirv_value spirv_value_of(lowering *self, uint32_t id)
{
    spirv_id *entry = spirv_local(self, id);
    if (entry->value.type)
        return entry->value;
    const spirv_op *op = spirv_definition(self, id);
    spirv_value computed;
    if (self->is_shader && spirv_shader_value(self, id, &computed))
        return computed;
    bool is_outside = op < self->body.start || op > self->body.end;
    /* An undefined value is made anew at each use, so that a finding names the line of the use. */
    if (op->code == SpvOpUndef) {
        computed = spirv_blank(self, spirv_type_of(self, op->type));
        /* Unoptimised, a scalar is undefined only where clang has folded an expression. */
        if (computed.count == 1 && !self->is_shader && spirv_is_as_written(self))
            computed.registers[0] =
                ir_undefined_by(self->ir, computed.type->scalar, CAUSE_UNDEFINED_EXPRESSION);
        return computed;
    }
    if (!spirv_is_constant(self, id) && (op->code != SpvOpVariable || !is_outside))
        spirv_fail(self, ERROR_SYNTAX, "malformed SPIR-V: %s has no value where it is used",
                   spirv_assembly_name(self, id));
    computed = constant_value(self, id);
    if (!undefine_parts(self, op, computed.type, computed.registers))
        entry->value = computed;
    return computed;
}

spirv_value spirv_operand(lowering *self, uint32_t index)
{
    return spirv_value_of(self, spirv_word(self, self->op, index));
}

const spirv_type *spirv_operand_type(lowering *self, uint32_t index)
{
    return spirv_type_of_value(self, spirv_word(self, self->op, index));
}

spirv_value spirv_operand_like(lowering *self, uint32_t index, const spirv_type *type)
{
    spirv_value value = spirv_operand(self, index);
    bool agrees = value.count == type->lane_count;
    for (uint32_t i = 0; agrees && i < value.count; i++)
        agrees = value.type->lanes[i].scalar == type->lanes[i].scalar;
    if (!agrees)
        spirv_malformed(self, "an operand has the wrong type");
    return value;
}

uint32_t spirv_scalar(lowering *self, uint32_t index)
{
    spirv_value value = spirv_operand(self, index);
    if (value.count != 1)
        spirv_malformed(self, "an operand is not a scalar");
    return value.registers[0];
}

uint32_t spirv_pointer(lowering *self, uint32_t index)
{
    spirv_storage(self, spirv_operand_type(self, index));
    return spirv_scalar(self, index);
}

int64_t spirv_constant_operand(lowering *self, uint32_t index)
{
    return spirv_constant_bits(self, spirv_word(self, self->op, index));
}

uint32_t spirv_at(lowering *self, spirv_value value, uint64_t lane)
{
    if (lane >= value.count)
        spirv_malformed(self, "an operand has too few components");
    return value.registers[lane];
}

uint32_t spirv_spread(lowering *self, spirv_value value, uint32_t lane)
{
    return spirv_at(self, value, value.count == 1 ? 0 : lane);
}

builtin_vector spirv_vector(lowering *self, spirv_value value, uint32_t count)
{
    spirv_at(self, value, count ? count - 1 : 0);
    return (builtin_vector){value.registers, value.count, value.type->scalar};
}

builtin_vector spirv_spreadable(lowering *self, spirv_value value, uint32_t count)
{
    return spirv_vector(self, value, value.count == 1 ? 1 : count);
}

spirv_value spirv_result(lowering *self)
{
    spirv_value value = spirv_blank(self, spirv_type_of(self, self->op->type));
    return spirv_local(self, self->op->result)->value = value;
}

void spirv_give(lowering *self, uint32_t scalar)
{
    spirv_give_all(self, (spirv_value){.registers = &scalar, .count = 1});
}

void spirv_give_all(lowering *self, spirv_value value)
{
    spirv_value result = spirv_result(self);
    if (result.count != value.count)
        spirv_malformed(self, "its result has the wrong type");
    memcpy(result.registers, value.registers, value.count * sizeof *value.registers);
}

uint32_t spirv_gather_operands(lowering *self, uint32_t first, uint32_t *count)
{
    LIST(uint32_t) registers = {0};
    for (uint32_t i = first; i < self->op->count; i++) {
        spirv_value value = spirv_operand(self, i);
        for (uint32_t k = 0; k < value.count; k++)
            SPIRV_ADD(self, registers, value.registers[k]);
    }
    *count = (uint32_t)registers.count;
    return ir_gather(self->ir, registers.items, *count);
}
