/* The scalars, buffers and specialisation constants that @Requires names. */
#include "worker/front/directives/requires.h"

#include "worker/front/directives/selectors.h"
#include "worker/ir/data.h"
#include "worker/ir/number.h"

static void refuse_float(line_reader *in, const char *at, const char *name)
{
    reader_fail(in, at, "`%s` is a floating-point number, and a contract speaks only of integers",
                name);
}

/* NULL if it names none of this kernel's arguments. */
static const kernel_parameter *read_parameter(binder *self, argument_names *names,
                                              named_thing *thing)
{
    *thing = binder_read_name(self);
    binder_note_argument(self, names, thing);
    if (thing->kind == NAMES_VARIABLE)
        reader_fail(&self->in, thing->at,
                    "`%s` is a variable, and a contract speaks only of arguments", thing->name);
    if (thing->kind == NAMES_PARAMETER && !self->in.failed)
        return self->bound->parameters[thing->index].declared;
    reader_skip_selectors(&self->in);
    return NULL;
}

static const data_member *tail_of(const data_type *block)
{
    return &block->members[block->count - 1];
}

/* The array that makes a shader's block a buffer may be named or left out. */
static void skip_array_name(line_reader *in, const kernel_parameter *declared)
{
    const char *name =
        declared->type->is_open_ended ? tail_of(declared->type)->name : declared->wrapped_as;
    if (name && *name && reader_accept(in, "."))
        reader_expect(in, name);
}

static void refuse_local(line_reader *in, const named_thing *thing, const data_type *type)
{
    if (type->kind == DATA_POINTER && type->space == SPACE_LOCAL)
        reader_fail(in, thing->at,
                    "`%s` points to local memory, of which a host gives only the length",
                    thing->name);
}

static void read_pointee(line_reader *in, const named_thing *thing,
                         const kernel_parameter *declared, selected_part *at)
{
    refuse_local(in, thing, declared->type);
    skip_array_name(in, declared);
    at->type = data_pointee(declared->type);
    if (reader_accept(in, "[")) {
        uint64_t count = SELECTORS_MOST_OPEN_BYTES / at->type->size + 1;
        at->offset = selectors_read_index(in, at, count) * at->type->size;
    } else if (reader_accept(in, "->")) {
        const char *first = arena_format(in->mem, "%s[0]", at->name);
        at->name = reader_allocated(in, first != NULL) ? first : "";
        selectors_read_member(in, at);
    } else {
        reader_fail(in, thing->at, "`%s` is a buffer; write %s[0], each(%s) or length(%s)",
                    thing->name, thing->name, thing->name, thing->name);
    }
}

/* Gives the array at the end of a block a length, so that its elements can be selected. */
static const data_type *with_long_tail(line_reader *in, const data_type *block)
{
    program_object sized = {.type = block};
    uint64_t stride = data_stride(tail_of(block)->type);
    uint64_t count = stride ? SELECTORS_MOST_OPEN_BYTES / stride : 0;
    reader_allocated(in, binding_size_block(&sized, count, in->mem) != NULL);
    return sized.type;
}

static const module_constant *accept_constant(binder *self)
{
    line_reader ahead = self->in;
    const char *name = reader_name(&ahead, "a name");
    const module_constant *constant = binder_find_constant(self, name);
    if (!constant || binder_has_parameter(self->request->kernel, name))
        return NULL;
    self->in = ahead;
    return constant;
}

/* The module has a constant's value already, unless that is a size which the launch may choose. */
static contract_node constant_node(const kernel_entry *kernel, const module_constant *constant)
{
    for (uint32_t i = 0; i < 3; i++)
        if (kernel->open_local[i] && constant->has_id && kernel->open_spec_ids[i] == constant->id)
            return (contract_node){CONTRACT_LOCAL_SIZE, .number = i};
    return (contract_node){CONTRACT_NUMBER,
                           .number = constant->is_unsigned
                                         ? (__int128)number_unsigned(constant->bits, constant->type)
                                         : constant->bits,
                           .name = constant->name};
}

contract_node requires_read_scalar(binder *self, argument_names *names)
{
    line_reader *in = &self->in;
    const char *start = in->at;
    const module_constant *constant = accept_constant(self);
    if (constant && number_is_float(constant->type))
        refuse_float(in, start, constant->name);
    if (constant)
        return constant_node(self->request->kernel, constant);
    named_thing thing;
    const kernel_parameter *declared = read_parameter(self, names, &thing);
    if (!declared)
        return (contract_node){CONTRACT_SCALAR};
    selected_part at = {declared->type, 0, thing.name};
    if (at.type->kind == DATA_POINTER)
        read_pointee(in, &thing, declared, &at);
    else if (at.type->is_open_ended)
        at.type = with_long_tail(in, at.type);
    else if (at.type->kind == DATA_IMAGE || at.type->kind == DATA_SAMPLER)
        reader_fail(in, start, "a contract cannot speak of the image or sampler `%s`", at.name);
    if (selectors_read_scalar(in, start, &at) && data_is_real(at.type))
        refuse_float(in, start, at.name);
    return (contract_node){CONTRACT_SCALAR, .parameter = thing.index, .offset = at.offset,
                           .type = at.type, .name = at.name};
}

contract_node requires_read_buffer(binder *self, argument_names *names, contract_operator op)
{
    line_reader *in = &self->in;
    named_thing thing;
    const kernel_parameter *declared = read_parameter(self, names, &thing);
    contract_node node = {op, .parameter = thing.index, .name = thing.name};
    if (!declared)
        return node;
    skip_array_name(in, declared);
    const data_type *type = declared->type;
    node.type = type->kind == DATA_POINTER ? data_pointee(type) : NULL;
    if (!node.type && !type->is_open_ended)
        reader_fail(in, thing.at,
                    "%s needs a buffer whose length the host chooses, which `%s` is not",
                    contract_operator_name(op), thing.name);
    if (op == CONTRACT_LENGTH)
        return node;
    refuse_local(in, &thing, type);
    if (!node.type || node.type->kind != DATA_SCALAR || data_is_real(node.type))
        reader_fail(in, thing.at, "%s needs a buffer that holds only integers, which `%s` is not",
                    contract_operator_name(op), thing.name);
    return node;
}
