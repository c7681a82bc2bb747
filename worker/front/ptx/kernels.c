/* A kernel's parameters. Their names and types come from debug information, or else from the
 * kernel's mangled name, or else from how the code uses them. */
#include "worker/front/ptx/private.h"
#include "worker/ir/data.h"

enum { LARGEST_PARAMETER = 32768, MOST_FIELDS = 1024 };

static const data_type *pointer_to(ptx_reader *self, const data_type *element)
{
    return ptx_keep_data(self, (data_type){DATA_POINTER, sizeof(int64_t), TYPE_POINTER,
                                           .space = SPACE_GLOBAL, .element = element});
}

/* A scalar or a vector of CUDA, as the demangler spells it; or NULL. */
static const data_type *built_in_type(ptx_reader *self, const char *text, size_t length)
{
    static const struct {
        const char *name, *in_vector;
        value_type scalar;
        bool is_unsigned;
    } known[] = {{"float", "float", TYPE_F32},
                 {"double", "double", TYPE_F64},
                 {"__half", "__half", TYPE_F16},
                 {"bool", "", TYPE_I8, true},
                 {"char", "char", TYPE_I8},
                 {"signed char", "", TYPE_I8},
                 {"unsigned char", "uchar", TYPE_I8, true},
                 {"short", "short", TYPE_I16},
                 {"unsigned short", "ushort", TYPE_I16, true},
                 {"int", "int", TYPE_I32},
                 {"unsigned int", "uint", TYPE_I32, true},
                 {"long", "long", TYPE_I64},
                 {"unsigned long", "ulong", TYPE_I64, true},
                 {"long long", "longlong", TYPE_I64},
                 {"unsigned long long", "ulonglong", TYPE_I64, true}};
    uint32_t count =
        length > 1 && strchr("1234", text[length - 1]) ? (uint32_t)(text[--length] - '0') : 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const char *name = count ? known[i].in_vector : known[i].name;
        if (strlen(name) != length || strncmp(name, text, length) != 0)
            continue;
        const data_type *scalar = ptx_keep_data(
            self, (data_type){DATA_SCALAR, program_type_size(known[i].scalar), known[i].scalar,
                              known[i].is_unsigned, .is_boolean = strcmp(name, "bool") == 0});
        data_member *members = PTX_NEW(self, data_member, count);
        for (uint32_t k = 0; k < count; k++)
            members[k] =
                (data_member){ptx_copy_text(self, &"xyzw"[k], 1), k * scalar->size, scalar};
        return !count ? scalar
                      : ptx_keep_data(self, (data_type){DATA_STRUCT, count * scalar->size,
                                                        .count = count, .members = members});
    }
    return NULL;
}

static size_t without_qualifiers(const char *text, size_t length)
{
    static const char *const qualifiers[] = {" restrict", " volatile", " const"};
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++) {
        size_t size = strlen(qualifiers[i]);
        if (length > size && strncmp(text + length - size, qualifiers[i], size) == 0)
            length -= size;
    }
    return length;
}

static const data_type *spelt_type(ptx_reader *self, const char *text, int depth)
{
    size_t length = without_qualifiers(text, strlen(text));
    if (length == 0 || !strchr("*&", text[length - 1]))
        return built_in_type(self, text, length);
    return pointer_to(self, depth < PTX_MAX_DEPTH
                                ? spelt_type(self, ptx_copy_text(self, text, length - 1), depth + 1)
                                : NULL);
}

/* What the module says of each parameter, apart from the code. */
static ptx_description *describe_parameters(ptx_reader *self, const ptx_function *kernel)
{
    size_t count = kernel->parameters.count;
    ptx_description *all = PTX_NEW(self, ptx_description, count);
    ptx_signature signature = ptx_demangle(self, kernel->name);
    ptx_describe_parameters(self, kernel, all);
    for (size_t i = 0; i < count; i++) {
        const ptx_variable *variable = &self->variables.items[kernel->parameters.items[i]];
        if (!all[i].type && signature.parameters.count == count)
            all[i].type = spelt_type(self, signature.parameters.items[i], 0);
        if (!all[i].type && variable->is_pointer)
            all[i].type = pointer_to(self, NULL);
        if (all[i].type && all[i].type->size != variable->size)
            all[i].type = NULL;
    }
    return all;
}

void ptx_declare_parameters(ptx_reader *self, const ptx_function *kernel)
{
    const ptx_description *described = describe_parameters(self, kernel);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        if (described[i].type && !data_has_parts(described[i].type))
            ptx_flow_declare(self, (ptx_place){kernel->parameters.items[i], 0},
                             described[i].type->kind == DATA_POINTER);
}

static const data_type *used_type(ptx_reader *self, ptx_use use, const ptx_type *type)
{
    if (!use.is_pointer || type->bits != 64 || type->kind == KIND_FLOAT)
        return ptx_scalar_data(self, type->lanes == 1 ? type : ptx_bits_type(type->bits));
    return pointer_to(self, use.element ? ptx_scalar_data(self, use.element) : NULL);
}

/* A member for each place that the code loads, named by its offset. Where the code takes the
 * struct's address, it may load the other bytes too. */
static const data_type *used_struct(ptx_reader *self, uint32_t index)
{
    const ptx_variable *variable = &self->variables.items[index];
    LIST(data_member) members = {0};
    ptx_use array = {0};
    for (uint64_t offset = 0, size = 1; offset < variable->size; offset += size) {
        ptx_use use = ptx_flow_use(self, (ptx_place){index, (int64_t)offset});
        /* An array goes on until the code loads something else. */
        if (use.is_array || (use.type && array.type && use.type->bits != array.type->bits))
            array = use.is_array ? use : (ptx_use){0};
        use = use.type || !array.type ? use : array;
        const ptx_type *type = use.type;
        ir_step(self->ir);
        if (type && offset + type->bits / 8U > variable->size)
            type = NULL;
        if (!type && variable->is_address_taken)
            type = ptx_bits_type(offset % 4 == 0 && offset + 4 <= variable->size ? 32 : 8);
        size = type ? type->bits / 8U : 1;
        if (type)
            PTX_ADD(self, members,
                    (data_member){PTX_FORMAT(self, "at%llu", (unsigned long long)offset), offset,
                                  used_type(self, use, type)});
        /* A load that starts within this one may reach past it. */
        for (uint64_t k = 1; k < size && !variable->is_address_taken; k++) {
            const ptx_type *inner =
                ptx_flow_use(self, (ptx_place){index, (int64_t)(offset + k)}).type;
            if (inner && k + inner->bits / 8U > size)
                ptx_fail(self, ERROR_UNSUPPORTED, "the loads of `%.200s` overlap", variable->name);
        }
    }
    return ptx_keep_data(self,
                         (data_type){DATA_STRUCT, variable->size, .count = (uint32_t)members.count,
                                     .members = members.items});
}

typedef struct {
    uint32_t variable, reg;
    uint64_t offset;
    value_type type;
} field;

typedef struct {
    ptx_reader *reader;
    kernel_entry *entry;
    uint32_t variable;
    bool *is_covered; /* for each of its bytes */
    LIST(field) fields;
} parameter_list;

static uint32_t add_parameter(parameter_list *list, const char *name, const char *id,
                              const data_type *type)
{
    uint32_t reg = ir_register(list->reader->ir);
    PTX_ADD(list->reader, list->entry->parameters, (kernel_parameter){name, id, type, reg});
    return reg;
}

static void add_field(parameter_list *list, const char *name, const char *id, const data_type *type,
                      uint64_t offset)
{
    ptx_reader *self = list->reader;
    ptx_use use = ptx_flow_use(self, (ptx_place){list->variable, (int64_t)offset});
    static const data_type image = {DATA_IMAGE, sizeof(int64_t), TYPE_POINTER, .count = 3};
    if (use.is_handle && type->size == image.size)
        type = &image;
    if (type->kind == DATA_POINTER && !type->element && use.element)
        type = pointer_to(self, ptx_scalar_data(self, use.element));
    memset(list->is_covered + offset, true, type->size);
    field added = {list->variable, add_parameter(list, name, id, type), offset, type->scalar};
    PTX_ADD(self, list->fields, added);
}

/* Of a union, the first member counts, and then those bytes of the others that lie past it. */
static void add_fields(parameter_list *list, const char *name, const data_type *type,
                       uint64_t offset)
{
    ptx_reader *self = list->reader;
    ir_step(self->ir);
    for (uint32_t i = 0; data_has_parts(type) && i < type->count; i++) {
        uint64_t start = 0;
        const data_type *part = data_part(type, i, &start);
        const char *member = type->kind == DATA_STRUCT ? type->members[i].name : NULL;
        add_fields(list,
                   member                      ? PTX_FORMAT(self, "%s.%.200s", name, member)
                   : type->kind == DATA_STRUCT ? name
                                               : PTX_FORMAT(self, "%s[%u]", name, i),
                   part, offset + start);
    }
    if (data_has_parts(type))
        return;
    if (!memchr(list->is_covered + offset, true, type->size)) {
        add_field(list, name, NULL, type, offset);
        return;
    }
    for (uint32_t i = 0; i < type->size; i++)
        if (!list->is_covered[offset + i])
            add_field(list, PTX_FORMAT(self, "%s[%u]", name, i), NULL,
                      ptx_scalar_data(self, ptx_bits_type(8)), offset + i);
}

static uint64_t count_scalars(const data_type *type, bool *has_pointer)
{
    *has_pointer |= type->kind == DATA_POINTER;
    if (type->kind != DATA_STRUCT)
        return data_has_parts(type) ? type->count * count_scalars(type->element, has_pointer) : 1;
    uint64_t count = 0;
    for (uint32_t i = 0; i < type->count; i++)
        count += count_scalars(type->members[i].type, has_pointer);
    return count;
}

/* A compiler calls a parameter `kernel_param_0`, which is `param_0` for short. */
static const char *short_name(const ptx_function *kernel, const char *name)
{
    size_t length = strlen(kernel->name);
    bool is_numbered = strncmp(name, kernel->name, length) == 0 &&
                       strncmp(name + length, "_param_", strlen("_param_")) == 0;
    return is_numbered ? name + length + 1 : name;
}

/* A struct that holds pointers is a parameter for each of its scalars, so that each pointer can be
 * given a buffer. An empty one is none at all, and an iterator is simply its pointer. */
static void add_variable(parameter_list *list, const ptx_function *kernel,
                         ptx_description described)
{
    ptx_reader *self = list->reader;
    ptx_variable *variable = &self->variables.items[list->variable];
    const char *name = described.name ? described.name : short_name(kernel, variable->name);
    self->at = variable->at;
    if (!variable->type || !variable->size || variable->size > LARGEST_PARAMETER)
        ptx_fail(self, ERROR_UNSUPPORTED, "the parameter `%.200s` must have from 1 to %d bytes",
                 name, LARGEST_PARAMETER);
    const data_type *type = described.type;
    if (!variable->is_array && (!type || data_has_parts(type))) {
        ptx_use use = ptx_flow_use(self, (ptx_place){list->variable, 0});
        bool is_float = use.type && ptx_is_real(use.type) && use.type->bits == variable->type->bits;
        type = used_type(self, use, is_float ? use.type : variable->type);
    }
    type = type ? type : used_struct(self, list->variable);
    list->is_covered = PTX_NEW(self, bool, variable->size);
    bool has_pointer = false;
    uint64_t scalars = count_scalars(type, &has_pointer);
    for (int64_t at = 0; (uint64_t)at < variable->size; at += sizeof(int64_t))
        has_pointer |= ptx_flow_use(self, (ptx_place){list->variable, at}).is_handle;
    if (!data_has_parts(type))
        add_field(list, name, variable->name, type, 0);
    else if (!scalars || (has_pointer && scalars <= MOST_FIELDS))
        add_fields(list, name, type, 0);
    else
        variable->pointer = add_parameter(list, name, variable->name, type);
    if (data_has_parts(type) && has_pointer && scalars == 1) {
        kernel_parameter *only = &list->entry->parameters.items[list->entry->parameters.count - 1];
        only->id = only->name;
        only->name = name;
    }
    if (variable->is_array && variable->pointer == NO_INDEX)
        variable->initial = PTX_NEW(self, uint8_t, variable->size);
}

void ptx_begin_kernel(ptx_reader *self, const ptx_function *kernel, kernel_entry *entry)
{
    const ptx_description *described = describe_parameters(self, kernel);
    parameter_list list = {self, entry};
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        list.variable = kernel->parameters.items[i];
        add_variable(&list, kernel, described[i]);
    }
    ir_end_parameters(self->ir);
    ptx_declare_variables(self, kernel);
    for (size_t i = 0; i < list.fields.count; i++) {
        field each = list.fields.items[i];
        const ptx_variable *variable = &self->variables.items[each.variable];
        if (!variable->is_array)
            ptx_take_parameter(self, each.variable, each.reg);
        else if (variable->is_used)
            ptx_store(self, each.type,
                      ptx_variable_pointer(self, (ptx_place){each.variable, (int64_t)each.offset}),
                      1, 0, each.reg);
    }
}
