/* Gives a shader's specialisation constants their values, and finds the size of its groups.
 *
 * The host sets a constant by its SpecId, so all declarations with one SpecId are one constant.
 * glslang declares `local_size_x_id` as a constant of its own, whose default of 1 is no real size.
 */
#include "worker/front/spirv/private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const spirv_op *first; /* declaration */
    bool has_value;        /* from an input, or from the launch */
    bool is_size;          /* of a group, and with no such value; `bits` are then its default */
    int64_t bits;
    const char *given_as; /* the input that set it, or NULL */
    /* Of the defaults other than 1: the last, and whether they disagree. */
    int64_t usual_size;
    bool has_several_sizes;
} spec_constant;

typedef struct {
    index_map numbers; /* by SpecId */
    LIST(spec_constant) constants;
} spec_table;

static bool is_spec_constant(const spirv_op *op)
{
    return op->code >= SpvOpSpecConstantTrue && op->code <= SpvOpSpecConstant;
}

/* A declaration with no SpecId is a constant by itself. */
static uint64_t key_of(lowering *self, const spirv_op *op)
{
    const spirv_decorations *notes = &spirv_entry(self, op->result)->decorated;
    return notes->is_specializable ? notes->specialization : (uint64_t)op->result << 32;
}

static spec_constant *constant_of(lowering *self, spec_table *table, const spirv_op *op)
{
    uint64_t key = key_of(self, op);
    uint32_t index = index_map_add(&table->numbers, self->mem, &key, sizeof key);
    ir_allocated(self->ir, index == NO_INDEX ? NULL : table);
    if (index == table->constants.count)
        SPIRV_ADD(self, table->constants, (spec_constant){op});
    return &table->constants.items[index];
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

static bool is_for(const specialization *given, const spirv_decorations *notes, const char *name)
{
    return given->goes_by_id ? notes->is_specializable && notes->specialization == given->spec_id
                             : strcmp(given->name, name) == 0;
}

/* Of several values for one name, the last counts. */
static void apply_input(lowering *self, spec_constant *constant, const char *name)
{
    const specialization_list *inputs = &self->binary->specializations;
    const spirv_decorations *notes = &spirv_entry(self, self->op->result)->decorated;
    const specialization *given = NULL;
    for (size_t i = 0; i < inputs->count; i++, ir_step(self->ir))
        given = is_for(&inputs->items[i], notes, name) ? &inputs->items[i] : given;
    if (!given)
        return;
    int64_t bits = read_value(self, spirv_type_of(self, self->op->type), given);
    if (constant->has_value && constant->bits != bits)
        spirv_fail(self, ERROR_USAGE,
                   "`%.80s` and `%.80s` are one specialisation constant, and cannot be given "
                   "different values",
                   constant->given_as, name);
    constant->has_value = true;
    constant->bits = bits;
    constant->given_as = given->name;
    SPIRV_ADD(self, self->module->given_constants,
              (specialization){given->name, given->value, notes->is_specializable,
                               notes->specialization});
}

static void declare(lowering *self, spec_table *table, const spirv_op *op)
{
    spec_constant *constant = constant_of(self, table, op);
    int64_t usual = spirv_constant_bits(self, op->result);
    if (usual != 1) {
        constant->has_several_sizes |= constant->usual_size && constant->usual_size != usual;
        constant->usual_size = usual;
    }
    apply_input(self, constant, spirv_assembly_name(self, op->result));
    apply_input(self, constant, spirv_source_name(self, op->result));
}

bool spirv_is_group_size(lowering *self, const spirv_op *op)
{
    if (op->code != SpvOpSpecConstantComposite && op->code != SpvOpConstantComposite)
        return false;
    const spirv_decorations *notes = &spirv_entry(self, op->result)->decorated;
    return notes->is_builtin && notes->builtin == SpvBuiltInWorkgroupSize;
}

/* Published tests stand for the launch's size by constants of 0 that no host could set. */
static bool is_placeholder(lowering *self, const spirv_op *op)
{
    if (!self->binary->id_names || !spirv_is_group_size(self, op))
        return false;
    const spirv_op *first = spirv_source_of(self, op, 3);
    return first->code == SpvOpSpecConstant && !spirv_constant_bits(self, first->result) &&
           !spirv_entry(self, first->result)->decorated.is_specializable;
}

/* The instruction whose words from the fourth on are the constants for the size of an entry point's
 * groups, or NULL. A WorkgroupSize constant wins over an execution mode. */
static const spirv_op *size_declaration(lowering *self, uint32_t function)
{
    const spirv_op *found = NULL, *end = self->ops.items + self->ops.count;
    for (const spirv_op *op = self->ops.items; op < end && op->code != SpvOpFunction; op++) {
        ir_step(self->ir);
        if (spirv_is_group_size(self, op) && op != self->launch_group_size)
            return op;
        if (op->code == SpvOpExecutionModeId && spirv_word(self, op, 1) == function &&
            spirv_word(self, op, 2) == SpvExecutionModeLocalSizeId)
            found = op;
    }
    return found;
}

static void apply_local_size(lowering *self, spec_constant *constant, uint32_t size)
{
    if (constant->given_as && constant->bits != size)
        spirv_fail(self, ERROR_USAGE,
                   "`%.80s` is also a size of the work-group, so it cannot be %" PRId64
                   " where `local` has %" PRIu32,
                   constant->given_as, constant->bits, size);
    if (!constant->has_value)
        constant->bits = size;
    constant->has_value = true;
}

/* A size that stays open gets a likely value, so that the module can be lowered before any guess.
 */
static void settle_group_size(lowering *self, spec_table *table, const spirv_op *entry_point)
{
    enum { LIKELY_SIZE = 16 };
    const spirv_binary *binary = self->binary;
    const spirv_op *sizes = size_declaration(self, spirv_word(self, entry_point, 2));
    if (binary->entry_point && strcmp(binary->entry_point, spirv_text(self, entry_point, 3)) != 0)
        return;
    for (uint32_t i = 0; sizes && i < 3; i++) {
        const spirv_op *op = spirv_source_of(self, sizes, 3 + i);
        if (!is_spec_constant(op) || !spirv_entry(self, op->result)->decorated.is_specializable)
            continue;
        spec_constant *constant = constant_of(self, table, op);
        if (binary->local[0])
            apply_local_size(self, constant, binary->local[i]);
        if (constant->has_value)
            continue;
        bool is_open = !constant->usual_size || constant->has_several_sizes;
        spirv_entry(self, op->result)->decorated.is_open_size = is_open;
        constant->is_size = true;
        constant->bits = is_open ? LIKELY_SIZE : constant->usual_size;
    }
}

static void list_constant(lowering *self, const spirv_op *op, const char *name)
{
    const spirv_type *type = spirv_type_of(self, op->type);
    const spirv_id *entry = spirv_entry(self, op->result);
    bool is_unsigned = type->kind == SpvOpTypeInt && spirv_word(self, type->op, 3) == 0;
    SPIRV_ADD(self, self->module->constants,
              (module_constant){name, entry->bits, type->scalar, is_unsigned,
                                entry->decorated.is_specializable,
                                entry->decorated.specialization});
}

static void give_value(lowering *self, spec_table *table, const spirv_op *op)
{
    const spec_constant *constant = constant_of(self, table, op);
    const spirv_type *type = spirv_type_of(self, op->type);
    int64_t bits = constant->has_value || constant->is_size
                       ? constant->bits
                       : spirv_constant_bits(self, constant->first->result);
    spirv_entry(self, op->result)->decorated.is_given = constant->given_as != NULL;
    spirv_entry(self, op->result)->bits =
        type->kind == SpvOpTypeBool ? bits != 0 : spirv_literal(type, (uint64_t)bits);
    list_constant(self, op, spirv_assembly_name(self, op->result));
    list_constant(self, op, spirv_source_name(self, op->result));
}

void spirv_specialize(lowering *self)
{
    spec_table table = {0};
    const spirv_op *end = self->ops.items + self->ops.count;
    for (self->op = self->ops.items; self->op < end; self->op++)
        if (is_spec_constant(self->op))
            declare(self, &table, self->op);
        else if (is_placeholder(self, self->op))
            self->launch_group_size = self->op;
    for (self->op = self->ops.items; self->op < end; self->op++)
        if (self->op->code == SpvOpEntryPoint)
            settle_group_size(self, &table, self->op);
    for (self->op = self->ops.items; self->op < end; self->op++)
        if (is_spec_constant(self->op))
            give_value(self, &table, self->op);
    self->op = NULL;
}

void spirv_read_group_size(lowering *self, const spirv_op *function, kernel_entry *kernel)
{
    const spirv_op *sizes = size_declaration(self, function->result);
    for (uint32_t i = 0; sizes && i < 3; i++) {
        const spirv_op *op = spirv_source_of(self, sizes, 3 + i);
        kernel->required_local[i] = (uint32_t)spirv_constant_bits(self, op->result);
        if (!kernel->required_local[i])
            spirv_fail(self, ERROR_USAGE, "a size of the work-group is 0, which Vulkan refuses");
        if (!spirv_entry(self, op->result)->decorated.is_open_size)
            continue;
        uint32_t same = 0;
        while (key_of(self, spirv_source_of(self, sizes, 3 + same)) != key_of(self, op))
            same++;
        kernel->open_local[i] = (uint8_t)(same + 1);
        kernel->open_spec_ids[i] = spirv_entry(self, op->result)->decorated.specialization;
    }
}
