/* @Input: values, read into the bytes of the type that they are for. */
#include "worker/front/directives/binding.h"

#include "worker/ir/data.h"
#include "worker/ir/number.h"

#include <ctype.h>
#include <inttypes.h>

static const uint64_t MOST_BYTES = 1ULL << (POINTER_OFFSET_BITS - 2);

static void check_fits(line_reader *in, const data_type *type, written_number number)
{
    while (type->kind == DATA_VECTOR || type->kind == DATA_ARRAY)
        type = type->element;
    if (type->kind == DATA_SCALAR && !data_holds(type, number.value))
        reader_fail(in, number.at, "%.21Lg does not fit an integer of %u bits", number.value,
                    number_width(type->scalar));
    else if (type->kind == DATA_POINTER && number.value != 0)
        reader_fail(in, number.at, "a pointer in memory can only be given as 0");
}

/* A lone number goes into every scalar. As in C, parts that a list leaves out stay zero. */
static void read_value(line_reader *in, const data_type *type, uint8_t *bytes)
{
    if (!reader_accept(in, "{")) {
        written_number number = reader_number(in);
        check_fits(in, type, number);
        data_fill(type, number.value, bytes);
        return;
    }
    if (!reader_enter(in))
        return;
    uint32_t count = data_has_parts(type) ? type->count : 1;
    for (uint32_t i = 0; *in->at && *in->at != '}'; i++) {
        if (i == count) {
            reader_fail(in, in->at, "there is room for only %" PRIu32 " value%s in these braces",
                        count, count == 1 ? "" : "s");
            break;
        }
        uint64_t offset = 0;
        const data_type *part = data_has_parts(type) ? data_part(type, i, &offset) : type;
        read_value(in, part, bytes + offset);
        if (!reader_accept(in, ","))
            break;
    }
    reader_expect(in, "}");
    reader_leave(in);
}

static uint8_t *zeroed(line_reader *in, uint64_t size)
{
    uint8_t *bytes = in->failed ? NULL : ARENA_NEW(in->mem, uint8_t, size);
    return reader_allocated(in, bytes != NULL) ? bytes : NULL;
}

static uint64_t count_listed(const line_reader *in)
{
    uint64_t count = 0;
    bool awaits_item = true;
    long open = 0;
    for (const char *at = in->at; *at && (open > 0 || *at != '}'); at++) {
        if (awaits_item && !strchr(" \t\r\n", *at)) {
            count++;
            awaits_item = false;
        }
        open += (*at == '{') - (*at == '}');
        awaits_item |= open == 0 && *at == ',';
    }
    return count;
}

static void read_listed(line_reader *in, program_object *buffer)
{
    uint64_t count = count_listed(in);
    binding_size_buffer(buffer, count);
    buffer->initial = zeroed(in, buffer->size);
    for (uint64_t i = 0; !in->failed && i < count; i++) {
        read_value(in, buffer->type, buffer->initial + i * buffer->type->size);
        if (!reader_accept(in, ","))
            break;
    }
    reader_expect(in, "}");
}

static uint64_t read_length(line_reader *in, program_object *buffer)
{
    reader_expect(in, "(");
    uint64_t count = reader_count(in, 0, MOST_BYTES / buffer->type->size, "a length");
    binding_size_buffer(buffer, count);
    return count;
}

static void read_fill(line_reader *in, program_object *buffer)
{
    uint64_t count = read_length(in, buffer);
    uint64_t size = buffer->type->size;
    reader_expect(in, ",");
    buffer->initial = zeroed(in, count ? buffer->size : size);
    if (!buffer->initial)
        return;
    read_value(in, buffer->type, buffer->initial);
    for (uint64_t done = 1; !in->failed && done < count; done *= 2)
        memcpy(buffer->initial + done * size, buffer->initial,
               (done < count - done ? done : count - done) * size);
}

static void read_iota(line_reader *in, program_object *buffer)
{
    uint64_t count = read_length(in, buffer);
    buffer->initial = zeroed(in, buffer->size);
    const data_type *type = buffer->type;
    /* The usual type need not go through a long double, which takes as long as a simple kernel. */
    bool is_int = type->kind == DATA_SCALAR && type->scalar == TYPE_I32 && !type->is_boolean &&
                  type->size == sizeof(uint32_t);
    for (uint64_t i = 0; buffer->initial && i < count; i++) {
        if (is_int)
            memcpy(buffer->initial + i * sizeof(uint32_t), &(uint32_t){(uint32_t)i},
                   sizeof(uint32_t));
        else
            data_fill(type, i, buffer->initial + i * type->size);
    }
}

/* exceptions = { (index : value ,)* } */
static void read_exceptions(line_reader *in, program_object *buffer)
{
    uint64_t size = buffer->type->size;
    reader_expect(in, "{");
    if (!buffer->initial)
        buffer->initial = zeroed(in, buffer->size);
    while (!in->failed && *in->at != '}') {
        uint64_t index = reader_count(in, 0, buffer->size / size - 1, "an index");
        reader_expect(in, ":");
        memset(buffer->initial + index * size, 0, size);
        read_value(in, buffer->type, buffer->initial + index * size);
        if (!reader_accept(in, ","))
            break;
    }
    reader_expect(in, "}");
}

static void read_buffer(line_reader *in, program_object *buffer)
{
    const char *start = in->at;
    bool is_local = buffer->space == SPACE_LOCAL;
    buffer->initial = NULL;
    if (reader_accept(in, "{")) {
        read_listed(in, buffer);
        return;
    }
    if (reader_accept(in, "zeros")) {
        read_length(in, buffer);
        if (buffer->space != SPACE_GLOBAL)
            buffer->initial = zeroed(in, buffer->size);
    } else if (reader_accept(in, "iota")) {
        read_iota(in, buffer);
    } else if (reader_accept(in, "fill")) {
        read_fill(in, buffer);
    } else if (reader_accept(in, "local")) {
        if (!is_local)
            reader_fail(in, start, "`%s` does not point to local memory; use zeros(N)",
                        buffer->name);
        read_length(in, buffer);
    } else {
        reader_fail_expected(
            in, is_local ? "local(N)"
                         : "a buffer: {...}, zeros(N), iota(N), fill(N, VALUE) or alias(NAME, N)");
    }
    reader_expect(in, ")");
    if (!is_local && buffer->size > 0 && reader_accept(in, "with"))
        read_exceptions(in, buffer);
}

static void read_alias(binder *self, bound_parameter *parameter)
{
    line_reader *in = &self->in;
    reader_expect(in, "(");
    named_thing other = binder_read_name(self);
    const data_type *type =
        other.kind == NAMES_PARAMETER ? self->bound->parameters[other.index].declared->type : NULL;
    if (!type || type->kind != DATA_POINTER ||
        (type->space == SPACE_LOCAL) != (parameter->declared->type->space == SPACE_LOCAL)) {
        reader_fail(in, other.at, "`%s` is no buffer that `%s` can point into", other.name,
                    parameter->name);
        return;
    }
    parameter->alias_of = other.index;
    uint64_t size = data_pointee(type)->size;
    if (reader_accept(in, ","))
        parameter->offset = size * reader_count(in, 0, MOST_BYTES / size, "an offset");
    reader_expect(in, ")");
}

/* A host can give a local pointer nothing but a size, and can create no empty buffer. */
static void read_pointer(binder *self, bound_parameter *parameter, launch_argument *argument)
{
    line_reader *in = &self->in;
    const char *start = in->at;
    program_object *buffer = &self->bound->base.code.objects.items[parameter->object];
    line_reader ahead = *in;
    bool is_local = buffer->space == SPACE_LOCAL;
    if (is_local && !binder_is_for_assembly(self) && !reader_accept(&ahead, "local"))
        reader_fail(in, start,
                    "`%s` points to local memory, of which a host gives only the size; write "
                    "local(N)",
                    parameter->name);
    argument->bits = reader_accept(in, "NULL") ? 0 : pointer_make(parameter->object, 0);
    if (in->at != start)
        return;
    if (reader_accept(in, "alias")) {
        read_alias(self, parameter);
        return;
    }
    read_buffer(in, buffer);
    if (buffer->size == 0)
        reader_fail(in, start, "OpenCL refuses %s",
                    is_local ? "local memory of size 0 (CL_INVALID_ARG_SIZE)"
                             : "a buffer of size 0 (CL_INVALID_BUFFER_SIZE); pass NULL instead");
}

static void read_parameter(binder *self, bound_parameter *parameter)
{
    line_reader *in = &self->in;
    launch *base = &self->bound->base;
    const data_type *type = parameter->declared->type;
    launch_argument *argument = &base->arguments.items[parameter->declared->first_register];
    parameter->is_stated = true;
    parameter->stated_at = reader_position(in, in->at);
    parameter->alias_of = NO_INDEX;
    parameter->offset = 0;
    if (type->kind == DATA_SAMPLER) {
        argument->bits = binder_read_sampler(self);
    } else if (type->kind == DATA_IMAGE) {
        binder_read_image(self, &base->code.objects.items[parameter->object]);
    } else if (type->kind == DATA_POINTER) {
        read_pointer(self, parameter, argument);
    } else {
        uint8_t *bytes = zeroed(in, type->size);
        if (!bytes)
            return;
        read_value(in, type, bytes);
        parameter->value = bytes;
        if (parameter->object == NO_INDEX)
            binding_set_value(base->arguments.items, parameter->declared, bytes, false);
        else
            base->code.objects.items[parameter->object].initial = bytes;
    }
}

static void read_variable(binder *self, const named_thing *thing)
{
    line_reader *in = &self->in;
    program_object *variable = &self->bound->base.code.objects.items[thing->index];
    program_object given = *variable;
    if (!variable->type || !variable->type->size) {
        reader_fail(in, thing->at, "`%s` cannot be given a value", thing->name);
        return;
    }
    bool is_buffer =
        variable->is_array || (variable->type->kind == DATA_ARRAY && !variable->type->stride);
    if (!variable->is_array && is_buffer)
        given.type = variable->type->element;
    uint8_t *bytes = zeroed(in, variable->size);
    if (!bytes)
        return;
    if (is_buffer) {
        read_buffer(in, &given);
        if (given.size > variable->size)
            reader_fail(in, thing->at, "this is longer than the variable `%s`", thing->name);
        else if (given.initial)
            memcpy(bytes, given.initial, given.size);
    } else {
        read_value(in, variable->type, bytes);
    }
    variable->initial = bytes;
    for (size_t i = 0; i < self->bound->parameter_count; i++)
        self->bound->parameters[i].is_stated |= self->bound->parameters[i].object == thing->index;
}

/* block = { (value ,)* buffer } | buffer, which is the array at its end after a head of zeros */
static void read_open_ended(line_reader *in, program_object *block)
{
    const data_type *type = block->type;
    const data_member *tail = &type->members[type->count - 1];
    uint8_t *head = zeroed(in, type->size);
    bool is_listed = reader_accept(in, "{");
    for (const data_member *each = type->members; head && is_listed && each < tail; each++) {
        read_value(in, each->type, head + each->offset);
        reader_expect(in, ",");
    }
    program_object elements = {block->name, .type = tail->type->element};
    if (elements.type->size == 0)
        reader_fail(in, in->at, "`%s` cannot be given a value", block->name);
    else
        read_buffer(in, &elements);
    if (is_listed)
        reader_expect(in, "}");
    if (in->failed ||
        !reader_allocated(in, binding_size_block(block, elements.element_count, in->mem)) ||
        !(block->initial = zeroed(in, block->size)))
        return;
    memcpy(block->initial, head, tail->offset);
    for (uint64_t i = 0; elements.initial && i < elements.element_count; i++)
        memcpy(block->initial + tail->offset + i * data_stride(tail->type),
               elements.initial + i * elements.type->size, elements.type->size);
}

static bool is_pointer_variable(const program *code, const kernel_parameter *declared)
{
    return code->family == FAMILY_PTX && declared->type->kind == DATA_POINTER &&
           !code->objects.items[declared->variable - 1].is_array;
}

/* A variable of the device that holds a pointer is stated as a pointer argument is. The parameter
 * then stands for the buffer. */
static void read_pointer_variable(binder *self, bound_parameter *parameter)
{
    line_reader *in = &self->in;
    program *code = &self->bound->base.code;
    int64_t pointer = pointer_make((uint32_t)code->objects.count, 0);
    program_object buffer = {.name = parameter->name,
                             .type = data_pointee(parameter->declared->type),
                             .space = SPACE_GLOBAL,
                             .regions = REGION_GLOBAL,
                             .is_array = true};
    read_buffer(in, &buffer);
    uint8_t *bytes = arena_copy(in->mem, &pointer, 1, sizeof pointer);
    if (in->failed || !reader_allocated(in, bytes && LIST_ADD(in->mem, code->objects, buffer)))
        return;
    parameter->object = pointer_object(pointer);
    code->objects.items[parameter->declared->variable - 1].initial = bytes;
}

/* Named by its id, as in published tests, a buffer is written with the block around its array. */
static void read_resource(binder *self, bound_parameter *parameter, const named_thing *thing)
{
    line_reader *in = &self->in;
    const kernel_parameter *declared = parameter->declared;
    program_object *object = &self->bound->base.code.objects.items[parameter->object];
    parameter->is_stated = true;
    if (declared->is_part) {
        uint8_t *bytes = zeroed(in, declared->type->size);
        if (!bytes)
            return;
        read_value(in, declared->type, bytes);
        reader_allocated(in, binding_set_part(object, declared, bytes, in->mem));
    } else if (is_pointer_variable(&self->bound->base.code, declared)) {
        read_pointer_variable(self, parameter);
    } else if (declared->type->kind == DATA_POINTER) {
        bool is_wrapped = declared->wrapped_as && thing->name[0] == '%' && reader_accept(in, "{");
        read_buffer(in, object);
        if (is_wrapped)
            reader_expect(in, "}");
    } else if (declared->type->is_open_ended) {
        read_open_ended(in, object);
    } else if (declared->type->kind == DATA_IMAGE) {
        binder_read_image(self, object);
    } else {
        read_variable(self,
                      &(named_thing){NAMES_VARIABLE, parameter->object, thing->name, thing->at});
    }
}

/* A compiler folds a constant's value into the code that reads it, so an input would be ignored. */
static void check_settable(binder *self, const named_thing *thing)
{
    const program_object *variable = &self->bound->base.code.objects.items[thing->index];
    bool is_for_host = variable->space == SPACE_CONSTANT && variable->symbol;
    if (variable->space != SPACE_GLOBAL && !is_for_host && !binder_is_for_assembly(self))
        reader_fail(&self->in, thing->at, "no host can give a value to the %s variable `%s`",
                    variable->space == SPACE_LOCAL ? "local" : "constant", thing->name);
}

static bool is_same_text(const struct given_input *a, const struct given_input *b)
{
    return a->length == b->length && memcmp(a->value, b->value, a->length) == 0;
}

/* `value` is where the input's value started. */
static void check_given_once(binder *self, const named_thing *thing, const char *value)
{
    line_reader *in = &self->in;
    struct given_input given = {in->line, thing->kind == NAMES_VARIABLE, thing->index, value,
                                (size_t)(in->at - value)};
    while (given.length && isspace((unsigned char)value[given.length - 1]))
        given.length--;
    for (size_t i = 0; i < self->inputs.count; i++) {
        struct given_input *earlier = &self->inputs.items[i];
        if (earlier->is_variable != given.is_variable || earlier->index != given.index)
            continue;
        if (directives_are_peers(earlier->line, given.line) && !is_same_text(earlier, &given))
            reader_fail(in, thing->at,
                        "line %" PRIu32 " gives `%s` another value; " ANOTHER_CONFIGURATION,
                        earlier->line->at.line, thing->name);
        *earlier = given;
        return;
    }
    reader_allocated(in, LIST_ADD(in->mem, self->inputs, given));
}

void binder_read_inputs(binder *self)
{
    line_reader *in = &self->in;
    do {
        named_thing thing = binder_read_name(self);
        reader_expect(in, "=");
        const char *value = in->at;
        if (thing.kind == NAMES_VARIABLE)
            check_settable(self, &thing);
        if (thing.kind == NAMES_PARAMETER &&
            self->bound->parameters[thing.index].declared->variable)
            read_resource(self, &self->bound->parameters[thing.index], &thing);
        else if (thing.kind == NAMES_PARAMETER)
            read_parameter(self, &self->bound->parameters[thing.index]);
        else if (thing.kind == NAMES_VARIABLE)
            read_variable(self, &thing);
        else
            reader_skip_item(in);
        if (thing.kind == NAMES_PARAMETER || thing.kind == NAMES_VARIABLE)
            check_given_once(self, &thing, value);
    } while (reader_accept(in, ",") && *in->at);
}

/* A packed struct has alignment 1. It is recognised by a misaligned member or size. */
static uint64_t alignment_of(const data_type *type)
{
    if (type->kind == DATA_ARRAY)
        return alignment_of(type->element);
    if (type->kind != DATA_STRUCT)
        return type->size ? type->size : 1;
    uint64_t most = 1;
    for (uint32_t i = 0; i < type->count; i++) {
        uint64_t member = alignment_of(type->members[i].type);
        if (type->members[i].offset % member != 0)
            return 1;
        most = member > most ? member : most;
    }
    return type->size % most == 0 ? most : 1;
}

static bool check_alias(const binding *bound, const bound_parameter *alias,
                        const bound_parameter *owner, error_info *err)
{
    uint64_t alignment = alignment_of(data_pointee(alias->declared->type));
    if (bound->base.arguments.items[owner->declared->first_register].bits == 0)
        return error_set(err, ERROR_SYNTAX, alias->stated_at,
                         "the alias `%s` points into `%s`, which is NULL", alias->name,
                         owner->name);
    if (owner->is_stated && alias->offset > bound->base.code.objects.items[owner->object].size)
        return error_set(err, ERROR_SYNTAX, alias->stated_at,
                         "the alias `%s` points past the end of `%s`", alias->name, owner->name);
    return alias->offset % alignment == 0 ||
           error_set(err, ERROR_SYNTAX, alias->stated_at,
                     "the alias `%s` points to byte %" PRIu64 " of `%s`, but OpenCL requires a "
                     "pointer of its type to be aligned to %" PRIu64 " bytes",
                     alias->name, alias->offset, owner->name, alignment);
}

bool binder_settle_aliases(binder *self, error_info *err)
{
    binding *bound = self->bound;
    for (bound_parameter *each = bound->parameters;
         each < bound->parameters + bound->parameter_count; each++) {
        if (each->alias_of == NO_INDEX)
            continue;
        const bound_parameter *owner = &bound->parameters[each->alias_of];
        for (size_t steps = 0; owner->alias_of != NO_INDEX; steps++) {
            if (steps == bound->parameter_count)
                return error_set(err, ERROR_SYNTAX, each->stated_at,
                                 "the alias `%s` leads round in a circle", each->name);
            each->offset += owner->offset;
            owner = &bound->parameters[owner->alias_of];
        }
        program_object *buffer = &bound->base.code.objects.items[owner->object];
        if (!check_alias(bound, each, owner, err))
            return false;
        /* Constant memory is read without events, which would hide a write through the alias. */
        if (buffer->space == SPACE_CONSTANT && each->declared->type->space == SPACE_GLOBAL)
            buffer->space = SPACE_GLOBAL;
        each->alias_of = (uint32_t)(owner - bound->parameters);
        each->object = owner->object;
        bound->base.arguments.items[each->declared->first_register].bits =
            pointer_make(owner->object, (int64_t)each->offset);
    }
    return true;
}
