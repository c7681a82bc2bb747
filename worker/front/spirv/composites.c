/* Taking vectors, structs and arrays apart and putting them together. */
#include "worker/front/spirv/private.h"

#include <string.h>

static spirv_part part_at(lowering *self, const spirv_type *type, uint32_t first_index)
{
    spirv_part whole = {.type = type};
    for (uint32_t i = first_index; i < self->op->count; i++) {
        if (self->op->words[i] >= whole.type->count)
            spirv_malformed(self, "an index is outside its composite");
        spirv_part part = spirv_part_of(self, whole.type, self->op->words[i]);
        whole.type = part.type;
        whole.first_lane += part.first_lane;
    }
    return whole;
}

static void lower_extract(lowering *self)
{
    spirv_value whole = spirv_operand(self, 3);
    /* `.hi` and `.odd` of a 3-vector name a fourth component. */
    if (!self->is_shader && whole.type->kind == SpvOpTypeVector && whole.count == 3 &&
        spirv_word(self, self->op, 4) == 3) {
        spirv_give(self, ir_undefined_by(self->ir, whole.type->scalar, CAUSE_UNDEFINED_EXPRESSION));
        return;
    }
    spirv_part part = part_at(self, whole.type, 4);
    spirv_give_all(self, (spirv_value){part.type, whole.registers + part.first_lane,
                                       (uint32_t)part.type->lane_count});
}

static void lower_insert(lowering *self)
{
    spirv_value whole = spirv_operand(self, 4);
    spirv_part part = part_at(self, whole.type, 5);
    spirv_value piece = spirv_operand_like(self, 3, part.type);
    spirv_give_all(self, whole);
    memcpy(spirv_operand(self, 2).registers + part.first_lane, piece.registers,
           piece.count * sizeof *piece.registers);
}

static void lower_construct(lowering *self)
{
    spirv_value result = spirv_result(self);
    uint32_t filled = 0;
    for (uint32_t i = 3; i < self->op->count; i++) {
        spirv_value part = spirv_operand(self, i);
        if (part.count > result.count - filled)
            spirv_malformed(self, "it has too many parts");
        memmove(result.registers + filled, part.registers, part.count * sizeof *part.registers);
        filled += part.count;
    }
    if (filled != result.count)
        spirv_malformed(self, "it has too few parts");
}

static void lower_shuffle(lowering *self)
{
    spirv_value a = spirv_operand(self, 3), b = spirv_operand(self, 4), result = spirv_result(self);
    for (uint32_t i = 0; i < result.count; i++) {
        uint32_t index = spirv_word(self, self->op, 5 + i);
        if (index != UINT32_MAX)
            result.registers[i] =
                index < a.count ? a.registers[index] : spirv_at(self, b, index - a.count);
    }
}

static void lower_dynamic_extract(lowering *self)
{
    spirv_value from = spirv_operand(self, 3);
    bool is_fixed = spirv_is_constant(self, spirv_word(self, self->op, 4)) &&
                    (uint64_t)spirv_constant_operand(self, 4) < from.count;
    if (!is_fixed)
        spirv_check_component(self, spirv_scalar(self, 4), from.count, false);
    spirv_give(self, is_fixed ? from.registers[spirv_constant_operand(self, 4)]
                              : builtin_pick(self->ir, spirv_vector(self, from, 1),
                                             spirv_scalar(self, 4)));
}

static void lower_dynamic_insert(lowering *self)
{
    spirv_value old = spirv_operand(self, 3);
    uint32_t component = spirv_scalar(self, 4), index = spirv_scalar(self, 5);
    spirv_value result = spirv_result(self);
    spirv_check_component(self, index, result.count, true);
    for (uint32_t i = 0; i < result.count; i++) {
        result.registers[i] = ir_select(self->ir, result.type->scalar,
                                        ir_binary_with(self->ir, OP_EQUAL, TYPE_I64, index, i),
                                        component, spirv_at(self, old, i));
        ir_latest(self->ir)->only_if_used = true;
    }
}

static void lower_copy(lowering *self)
{
    spirv_give_all(self, spirv_operand(self, 3));
}

const spirv_rule spirv_composite_rules[] = {
    {SpvOpCopyObject, lower_copy},
    {SpvOpCopyLogical, lower_copy},
    {SpvOpExpectKHR, lower_copy},
    {SpvOpCompositeExtract, lower_extract},
    {SpvOpCompositeInsert, lower_insert},
    {SpvOpCompositeConstruct, lower_construct},
    {SpvOpSampledImage, lower_construct},
    {SpvOpVectorShuffle, lower_shuffle},
    {SpvOpVectorExtractDynamic, lower_dynamic_extract},
    {SpvOpVectorInsertDynamic, lower_dynamic_insert},
    {SpvOpNop},
};
