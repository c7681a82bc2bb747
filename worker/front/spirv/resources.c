/* A shader's buffers and push constants become its parameters, so that they are stated and guessed
 * as a kernel's arguments are. Their names come from clspv's reflection, or else from OpName. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/NonSemanticClspvReflection.h>

enum { KERNEL_WORD = 5, NAME_WORD = 5 };

/* The operands that follow an argument's kernel and ordinal, up to its optional name. */
static uint32_t operand_count(const spirv_op *argument)
{
    switch (argument->words[4]) {
    case NonSemanticClspvReflectionArgumentStorageBuffer:
    case NonSemanticClspvReflectionArgumentUniform:
    case NonSemanticClspvReflectionArgumentPodPushConstant:
    case NonSemanticClspvReflectionArgumentWorkgroup:
        return 2;
    case NonSemanticClspvReflectionArgumentPodStorageBuffer:
    case NonSemanticClspvReflectionArgumentPodUniform:
        return 4;
    default:
        return 0;
    }
}

static const spirv_op *length_of_local(lowering *self, const spirv_op *variable)
{
    const spirv_op *array = spirv_pointee(self, spirv_type_of(self, variable->type))->op;
    return variable->words[3] == SpvStorageClassWorkgroup && array->code == SpvOpTypeArray
               ? spirv_source_of(self, array, 3)
               : NULL;
}

static bool describes(lowering *self, const spirv_op *argument, const spirv_op *variable)
{
    const spirv_decorations *notes = &spirv_entry(self, variable->result)->decorated;
    if (argument->words[4] == NonSemanticClspvReflectionArgumentPodPushConstant)
        return variable->words[3] == SpvStorageClassPushConstant;
    if (argument->words[4] != NonSemanticClspvReflectionArgumentWorkgroup)
        return operand_count(argument) > 0 && notes->has_binding &&
               notes->set == spirv_reflected(self, argument, 2) &&
               notes->binding == spirv_reflected(self, argument, 3);
    const spirv_op *length = length_of_local(self, variable);
    notes = length ? &spirv_entry(self, length->result)->decorated : NULL;
    return notes && notes->is_specializable && !notes->is_given &&
           notes->specialization == spirv_reflected(self, argument, 2);
}

bool spirv_is_open_local(lowering *self, const spirv_op *variable)
{
    for (size_t i = 0; variable->words[3] == SpvStorageClassWorkgroup && i < self->reflection.count;
         i++)
        if (describes(self, self->reflection.items[i], variable))
            return true;
    return false;
}

static const char *reflected_name(lowering *self, const spirv_op *argument)
{
    uint32_t word = KERNEL_WORD + 2 + operand_count(argument);
    if (word >= argument->count || !spirv_entry(self, argument->words[word])->op)
        return NULL;
    const spirv_op *info = spirv_source_of(self, argument, word);
    return spirv_entry(self, spirv_word(self, info, NAME_WORD))->name;
}

/* The current instruction is the parameter's variable. */
static void add_parameter(lowering *self, kernel_parameter parameter)
{
    const spirv_decorations *notes = &spirv_entry(self, self->op->result)->decorated;
    parameter.has_binding = notes->has_binding;
    parameter.set = notes->set;
    parameter.binding = notes->binding;
    kernel_entry *kernel = &self->module->kernels.items[self->module->kernels.count - 1];
    SPIRV_ADD(self, kernel->parameters, parameter);
}

/* clspv puts all of a kernel's values into one struct, which may be a member of another. */
static const data_type *value_at(lowering *self, const data_type *type, uint64_t offset,
                                 uint64_t size)
{
    while (type->kind == DATA_STRUCT && (offset > 0 || type->size > size || type->count == 1)) {
        uint32_t i = type->count;
        while (i > 0 && type->members[i - 1].offset > offset)
            i--;
        if (i == 0)
            break;
        offset -= type->members[i - 1].offset;
        type = type->members[i - 1].type;
    }
    if (offset > 0)
        spirv_malformed(self, "the reflection of an argument names no member");
    return type;
}

/* Returns whether the reflection splits the variable into values. */
static bool add_reflected(lowering *self, const spirv_op *variable, uint32_t function,
                          kernel_parameter *whole)
{
    bool is_split = variable->words[3] == SpvStorageClassPushConstant && self->reflection.count > 0;
    for (size_t i = 0; i < self->reflection.count; i++) {
        const spirv_op *argument = self->reflection.items[i];
        if (!describes(self, argument, variable))
            continue;
        const spirv_op *owner = spirv_entry(self, spirv_word(self, argument, KERNEL_WORD))->op;
        if (!owner || spirv_word(self, owner, KERNEL_WORD) != function)
            continue;
        const char *name = reflected_name(self, argument);
        uint32_t count = operand_count(argument);
        if (count == 2 && argument->words[4] != NonSemanticClspvReflectionArgumentPodPushConstant) {
            whole->name = name ? name : whole->name;
            continue;
        }
        uint32_t offset = spirv_reflected(self, argument, count);
        add_parameter(self, (kernel_parameter){
                                name,
                                .type = value_at(self, whole->type, offset,
                                                 spirv_reflected(self, argument, count + 1)),
                                .variable = whole->variable, .is_part = true, .offset = offset});
        is_split = true;
    }
    return is_split;
}

static void point_at_elements(lowering *self, kernel_parameter *whole, const data_type *array)
{
    program_object *object = &self->module->code.objects.items[whole->variable - 1];
    data_type *types = SPIRV_NEW(self, data_type, 2);
    types[1] = *array->element;
    types[1].size = array->stride ? array->stride : types[1].size;
    types[0] = (data_type){DATA_POINTER, sizeof(int64_t), TYPE_POINTER, .space = object->space,
                           .element = &types[1]};
    whole->type = &types[0];
    object->type = &types[1];
    object->is_array = object->has_any_length = true;
    object->size = 0;
}

static bool is_mere_array(const data_type *block)
{
    if (!block->is_open_ended || block->count != 1 || block->members[0].offset > 0)
        return false;
    const data_type *array = block->members[0].type;
    return !array->stride || array->element->kind == DATA_STRUCT ||
           array->element->kind == DATA_VECTOR;
}

static void add_resource(lowering *self, const spirv_op *variable, uint32_t function)
{
    const spirv_id *entry = spirv_entry(self, variable->result);
    const spirv_type *type = spirv_pointee(self, spirv_type_of(self, variable->type));
    const data_type *data = spirv_variable_data(self, variable->result, type);
    if (data->kind == DATA_ARRAY && data->element->is_open_ended)
        spirv_fail(self, ERROR_UNSUPPORTED,
                   "`%s` is an array of buffers of any length, which is not supported",
                   spirv_source_name(self, variable->result));
    kernel_parameter whole = {spirv_source_name(self, variable->result),
                              spirv_assembly_name(self, variable->result), data,
                              .variable = entry->number};
    /* GLSL knows the members of a block with no instance name by their own names. */
    bool is_open_block = entry->name && !entry->name[0] && data->kind == DATA_STRUCT &&
                         data->count > 0 && data->members[0].name;
    if (is_open_block)
        whole.name =
            is_mere_array(data) ? data->members[0].name : spirv_source_name(self, type->op->result);
    if (add_reflected(self, variable, function, &whole))
        return;
    self->module->code.objects.items[entry->number - 1].name = whole.name;
    for (uint32_t i = 0; is_open_block && !data->is_open_ended && i < data->count; i++)
        add_parameter(self, (kernel_parameter){data->members[i].name, .type = data->members[i].type,
                                               .variable = whole.variable, .is_part = true,
                                               .offset = data->members[i].offset});
    if (is_open_block && !data->is_open_ended)
        return;
    if (variable->words[3] == SpvStorageClassWorkgroup || type->kind == SpvOpTypeRuntimeArray) {
        point_at_elements(self, &whole, data);
    } else if (is_mere_array(data)) {
        whole.wrapped_as = data->members[0].name ? data->members[0].name : "";
        point_at_elements(self, &whole, data->members[0].type);
    }
    add_parameter(self, whole);
}

static bool is_listed(const spirv_op *entry_point, const spirv_op *variable)
{
    for (uint32_t i = 4; i < entry_point->count; i++)
        if (entry_point->words[i] == variable->result)
            return true;
    return false;
}

void spirv_add_resources(lowering *self, const spirv_op *entry_point)
{
    uint64_t user = spirv_user_bit(self->module->kernels.count - 1);
    for (self->op = self->ops.items; self->op->code != SpvOpFunction; self->op++) {
        const spirv_op *op = self->op;
        uint32_t number = op->code == SpvOpVariable ? spirv_entry(self, op->result)->number : 0;
        if (!number || op->count > 4 ||
            !(spirv_entry(self, op->result)->users & user || is_listed(entry_point, op)))
            continue;
        if (self->module->code.objects.items[number - 1].space < SPACE_LOCAL ||
            spirv_is_open_local(self, op))
            add_resource(self, op, entry_point->words[2]);
    }
}
