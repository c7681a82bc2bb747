/* What a shader says beside its code: layouts, bindings, specialisation constants, the size of its
 * groups, and clspv's reflection. */
#include "worker/front/spirv_private.h"
#include "worker/program/number.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MEMBERS = 16384, FIRST_REFLECTED = 5 };

static spirv_member_notes *notes_of(lowering *self, const spirv_op *op)
{
    spirv_decorations *target = &spirv_entry(self, spirv_word(self, op, 1))->decorated;
    uint32_t index = spirv_word(self, op, 2);
    if (index >= MOST_MEMBERS)
        spirv_malformed(self, "an index names no member");
    for (; target->members.count <= index; spirv_step(self))
        SPIRV_ADD(self, target->members, (spirv_member_notes){0});
    return &target->members.items[index];
}

static void decorate(lowering *self, const spirv_op *op)
{
    spirv_decorations *target = &spirv_entry(self, op->words[1])->decorated;
    SpvDecoration kind = op->words[2];
    target->is_coherent |= kind == SpvDecorationCoherent || kind == SpvDecorationVolatile;
    target->is_specializable |= kind == SpvDecorationSpecId;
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
    if (op->code == SpvOpDecorate) {
        decorate(self, op);
    } else if (op->code == SpvOpMemberName) {
        notes_of(self, op)->name = spirv_text(self, op, 3);
    } else if (op->code == SpvOpMemberDecorate) {
        spirv_member_notes *notes = notes_of(self, op);
        SpvDecoration kind = spirv_word(self, op, 3);
        notes->is_coherent |= kind == SpvDecorationCoherent || kind == SpvDecorationVolatile;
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

static int64_t read_value(lowering *self, const spirv_type *type, const specialization *given)
{
    bool is_truth = strcmp(given->value, "true") == 0;
    if (is_truth || strcmp(given->value, "false") == 0)
        return is_truth;
    char *rest = NULL;
    int64_t bits = number_is_float(type->scalar)
                       ? number_bits(strtod(given->value, &rest), type->scalar)
                       : spirv_literal(type, strtoull(given->value, &rest, 0));
    if (*rest || rest == given->value)
        spirv_fail(self, ERROR_SYNTAX,
                   "`%.80s` is no value for the specialisation constant `%.80s`", given->value,
                   given->name);
    return bits;
}

static void specialize(lowering *self, const spirv_op *op)
{
    spirv_id *entry = spirv_entry(self, op->result);
    const char *names[] = {spirv_assembly_name(self, op->result),
                           spirv_source_name(self, op->result)};
    const specialization_list *given = &self->binary->specializations;
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        SPIRV_ADD(self, self->module->constant_names, names[n]);
        for (size_t i = 0; i < given->count; i++, spirv_step(self)) {
            if (strcmp(given->items[i].name, names[n]) == 0) {
                entry->bits = read_value(self, spirv_type_of(self, op->type), &given->items[i]);
                entry->has_bits = true;
                entry->decorated.is_specializable = false;
            }
        }
    }
}

static bool is_group_size(lowering *self, const spirv_op *op)
{
    const spirv_decorations *notes = &spirv_entry(self, op->result)->decorated;
    return (op->code == SpvOpSpecConstantComposite || op->code == SpvOpConstantComposite) &&
           notes->is_builtin && notes->builtin == SpvBuiltInWorkgroupSize;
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
    bool has_fixed_size = false;
    for (self->op = self->ops.items; self->op < self->ops.items + self->ops.count; self->op++) {
        const spirv_op *op = self->op;
        if (op->code == SpvOpExecutionMode || op->code == SpvOpExecutionModeId)
            has_fixed_size |= spirv_word(self, op, 2) == SpvExecutionModeLocalSize ||
                              op->words[2] == SpvExecutionModeLocalSizeId;
        else if (op->code >= SpvOpSpecConstantTrue && op->code <= SpvOpSpecConstant)
            specialize(self, op);
        else if (is_reflection(self, op))
            SPIRV_ADD(self, self->reflection, op);
        else if (op->code == SpvOpSpecConstantComposite && is_group_size(self, op) &&
                 !has_fixed_size)
            self->open_group_size = op;
        /* clspv keeps the size in a private variable, which then serves as the built-in. */
        if (op->code == SpvOpVariable && op->count > 4 && op->words[3] != SpvStorageClassFunction &&
            is_group_size(self, spirv_source_of(self, op, 4))) {
            spirv_decorations *notes = &spirv_entry(self, op->result)->decorated;
            notes->is_builtin = true;
            notes->builtin = SpvBuiltInWorkgroupSize;
        }
    }
    self->op = NULL;
}

/* A WorkgroupSize constant wins over an execution mode. */
void spirv_read_shader_modes(lowering *self, const spirv_op *function, kernel_entry *kernel)
{
    for (const spirv_op *op = self->ops.items; op < function && !self->open_group_size; op++) {
        bool is_mode = op->code == SpvOpExecutionModeId && op->words[1] == function->result &&
                       op->words[2] == SpvExecutionModeLocalSizeId;
        for (uint32_t i = 0; i < 3 && (is_mode || (op->type && is_group_size(self, op))); i++)
            kernel->required_local[i] =
                (uint32_t)spirv_constant_bits(self, spirv_word(self, op, 3 + i));
    }
}
