/* What a shader says beside its code: layouts, bindings, and clspv's reflection. */
#include "worker/front/spirv/private.h"

#include <string.h>

enum { MOST_MEMBERS = 16384, FIRST_REFLECTED = 5 };

static spirv_member_notes *notes_of(lowering *self, const spirv_op *op)
{
    spirv_decorations *target = &spirv_entry(self, spirv_word(self, op, 1))->decorated;
    uint32_t index = spirv_word(self, op, 2);
    if (index >= MOST_MEMBERS)
        spirv_malformed(self, "an index names no member");
    for (; target->members.count <= index; ir_step(self->ir))
        SPIRV_ADD(self, target->members, (spirv_member_notes){0});
    return &target->members.items[index];
}

void spirv_decorate_in_shader(lowering *self, spirv_decorations *target, const spirv_op *op)
{
    SpvDecoration kind = op->words[2];
    target->is_coherent |= kind == SpvDecorationCoherent || kind == SpvDecorationVolatile;
    target->is_specializable |= kind == SpvDecorationSpecId;
    target->is_block |= kind == SpvDecorationBlock || kind == SpvDecorationBufferBlock;
    target->is_read_only |= kind == SpvDecorationNonWritable;
    target->has_binding |= kind == SpvDecorationBinding;
    if (kind == SpvDecorationArrayStride)
        target->stride = spirv_word(self, op, 3);
    else if (kind == SpvDecorationSpecId)
        target->specialization = spirv_word(self, op, 3);
    else if (kind == SpvDecorationDescriptorSet)
        target->set = spirv_word(self, op, 3);
    else if (kind == SpvDecorationBinding)
        target->binding = spirv_word(self, op, 3);
}

void spirv_annotate_shader(lowering *self, const spirv_op *op)
{
    if (op->code == SpvOpMemberName) {
        notes_of(self, op)->name = spirv_text(self, op, 3);
    } else if (op->code == SpvOpMemberDecorate) {
        spirv_member_notes *notes = notes_of(self, op);
        SpvDecoration kind = spirv_word(self, op, 3);
        notes->is_coherent |= kind == SpvDecorationCoherent || kind == SpvDecorationVolatile;
        notes->is_read_only |= kind == SpvDecorationNonWritable;
        notes->has_offset |= kind == SpvDecorationOffset;
        if (kind == SpvDecorationOffset)
            notes->offset = spirv_word(self, op, 4);
    }
}

spirv_member_notes spirv_member(lowering *self, const spirv_op *structure, uint32_t index)
{
    const spirv_decorations *notes = &spirv_entry(self, structure->result)->decorated;
    return index < notes->members.count ? notes->members.items[index] : (spirv_member_notes){0};
}

uint32_t spirv_reflected(lowering *self, const spirv_op *op, uint32_t operand)
{
    return (uint32_t)spirv_constant_bits(self, spirv_word(self, op, FIRST_REFLECTED + operand));
}

static bool is_reflection(lowering *self, const spirv_op *op)
{
    static const char set[] = "NonSemantic.ClspvReflection";
    const spirv_id *import =
        op->code == SpvOpExtInst ? spirv_entry(self, spirv_word(self, op, 3)) : NULL;
    return import && import->name && op->count > 4 && strncmp(import->name, set, strlen(set)) == 0;
}

void spirv_read_shader(lowering *self)
{
    spirv_specialize(self);
    for (self->op = self->ops.items; self->op < self->ops.items + self->ops.count; self->op++) {
        const spirv_op *op = self->op;
        if (op->code == SpvOpMemoryBarrier)
            self->fence_semantics |= (uint32_t)spirv_constant_bits(self, spirv_word(self, op, 2));
        else if (is_reflection(self, op))
            SPIRV_ADD(self, self->reflection, op);
        /* clspv keeps the size in a private variable, which then serves as the built-in. */
        if (op->code == SpvOpVariable && op->count > 4 && op->words[3] != SpvStorageClassFunction &&
            spirv_is_group_size(self, spirv_source_of(self, op, 4))) {
            spirv_decorations *notes = &spirv_entry(self, op->result)->decorated;
            notes->is_builtin = true;
            notes->builtin = SpvBuiltInWorkgroupSize;
        }
    }
    self->op = NULL;
}
