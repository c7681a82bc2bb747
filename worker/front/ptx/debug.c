/* The names and types that DWARF gives variables and parameters. A type that is malformed, too deep
 * or too large is simply not known. */
#include "worker/front/ptx/dwarf.h"

enum {
    DWARF_ARRAY = 0x01,
    DWARF_CLASS = 0x02,
    DWARF_ENUMERATION = 0x04,
    DWARF_PARAMETER = 0x05,
    DWARF_MEMBER = 0x0d,
    DWARF_POINTER = 0x0f,
    DWARF_REFERENCE = 0x10,
    DWARF_STRUCTURE = 0x13,
    DWARF_TYPEDEF = 0x16,
    DWARF_UNION = 0x17,
    DWARF_INHERITANCE = 0x1c,
    DWARF_SUBRANGE = 0x21,
    DWARF_BASE = 0x24,
    DWARF_CONST = 0x26,
    DWARF_SUBPROGRAM = 0x2e,
    DWARF_VOLATILE = 0x35,
    DWARF_RESTRICT = 0x37,
    DWARF_RVALUE_REFERENCE = 0x42,

    ENCODING_BOOLEAN = 0x02,
    ENCODING_FLOAT = 0x04,
    ENCODING_UNSIGNED = 0x07,
    ENCODING_UNSIGNED_CHAR = 0x08,

    MOST_PARTS = 1 << 16, /* of a type, with one element for each array */
};

typedef struct {
    const data_type *data;
    uint32_t height, parts;
    bool is_visited;
} known_type;

struct ptx_debug {
    dwarf_entries entries;
    known_type *types; /* for each entry */
    index_map places;  /* by name and displacement, which is -1 for a function */
    ptx_indices placed;
};

#define EACH_CHILD(child, debug, index)                                                            \
    for (uint32_t child = (index) + 1; (child) < (debug)->entries.items[index].end;                \
         (child) = (debug)->entries.items[child].end)

static uint32_t entry_at(const ptx_debug *debug, uint64_t offset)
{
    for (size_t low = 0, high = debug->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t found = debug->entries.items[middle].offset;
        if (found == offset)
            return (uint32_t)middle;
        *(found < offset ? &low : &high) = middle + (found < offset);
    }
    return NO_INDEX;
}

static known_type type_at(ptx_reader *self, uint64_t offset, uint32_t depth);

static known_type scalar_type(ptx_reader *self, uint64_t size, uint64_t encoding)
{
    bool is_float = encoding == ENCODING_FLOAT;
    if (size > 8 || size < 1U + is_float || size & (size - 1))
        return (known_type){0};
    value_type scalar = !is_float   ? number_integer_type((uint32_t)size)
                        : size == 2 ? TYPE_F16
                        : size == 4 ? TYPE_F32
                                    : TYPE_F64;
    data_type made = {DATA_SCALAR, size, scalar, .is_boolean = encoding == ENCODING_BOOLEAN};
    made.is_unsigned =
        made.is_boolean || encoding == ENCODING_UNSIGNED || encoding == ENCODING_UNSIGNED_CHAR;
    return (known_type){ptx_keep_data(self, made), 1, 1};
}

static known_type array_type(ptx_reader *self, uint32_t index, uint32_t depth)
{
    const ptx_debug *debug = self->debug;
    known_type made = type_at(self, debug->entries.items[index].type, depth);
    uint64_t counts[PTX_MAX_DEPTH];
    uint32_t dimensions = 0;
    EACH_CHILD(child, debug, index)
    if (debug->entries.items[child].tag == DWARF_SUBRANGE && dimensions < PTX_MAX_DEPTH)
        counts[dimensions++] = debug->entries.items[child].count;
    for (; made.data && dimensions > 0; made.height++) {
        uint64_t count = counts[--dimensions], size = count * made.data->size;
        if (!made.data->size || (count | size) >> PTX_MAX_VARIABLE_BITS)
            return (known_type){0};
        made.data = ptx_keep_data(
            self, (data_type){DATA_ARRAY, size, .count = (uint32_t)count, .element = made.data});
    }
    return made;
}

static known_type struct_type(ptx_reader *self, uint32_t index, uint32_t depth)
{
    const ptx_debug *debug = self->debug;
    const dwarf_entry *entry = &debug->entries.items[index];
    if (entry->is_declaration || !entry->size || entry->size >> PTX_MAX_VARIABLE_BITS)
        return (known_type){0};
    if (entry->name && strcmp(entry->name, "__half") == 0)
        return scalar_type(self, entry->size, ENCODING_FLOAT);
    known_type made = {NULL, 1, 1};
    LIST(data_member) members = {0};
    EACH_CHILD(child, debug, index)
    {
        const dwarf_entry *member = &debug->entries.items[child];
        if ((member->tag != DWARF_MEMBER && member->tag != DWARF_INHERITANCE) ||
            member->is_declaration)
            continue;
        known_type part = type_at(self, member->type, depth);
        if (!part.data || member->displacement > entry->size ||
            part.data->size > entry->size - member->displacement ||
            (made.parts += part.parts) > MOST_PARTS)
            return (known_type){0};
        made.height = part.height < made.height ? made.height : part.height + 1;
        /* nvcc lists a base class as a member whose name is this, and then the class's symbol. */
        bool is_base = !member->name || strncmp(member->name, "__b_", strlen("__b_")) == 0;
        if (part.data->kind <= DATA_POINTER || part.data->count)
            PTX_ADD(self, members,
                    (data_member){is_base ? NULL : member->name, member->displacement, part.data,
                                  is_base});
    }
    made.data =
        ptx_keep_data(self, (data_type){DATA_STRUCT, entry->size, .count = (uint32_t)members.count,
                                        .members = members.items});
    return made;
}

static known_type pointer_type(ptx_reader *self, const dwarf_entry *entry, uint32_t depth)
{
    known_type element = type_at(self, entry->type, depth);
    data_type made = {DATA_POINTER, sizeof(int64_t), TYPE_POINTER, .space = SPACE_GLOBAL,
                      .element = element.data && element.data->size ? element.data : NULL};
    return (known_type){ptx_keep_data(self, made), element.height + 1, element.parts + 1};
}

static known_type make_type(ptx_reader *self, uint32_t index, uint32_t depth)
{
    const dwarf_entry *entry = &self->debug->entries.items[index];
    switch (entry->tag) {
    case DWARF_BASE:
        return scalar_type(self, entry->size, entry->encoding);
    case DWARF_ENUMERATION:
        return entry->type ? type_at(self, entry->type, depth) : scalar_type(self, entry->size, 0);
    case DWARF_TYPEDEF:
    case DWARF_CONST:
    case DWARF_VOLATILE:
    case DWARF_RESTRICT:
        return type_at(self, entry->type, depth);
    case DWARF_POINTER:
    case DWARF_REFERENCE:
    case DWARF_RVALUE_REFERENCE:
        return pointer_type(self, entry, depth);
    case DWARF_ARRAY:
        return array_type(self, index, depth);
    case DWARF_CLASS:
    case DWARF_STRUCTURE:
    case DWARF_UNION:
        return struct_type(self, index, depth);
    default:
        return (known_type){0};
    }
}

/* A type is not known while it is being made, so a list's link points to `void`. */
static known_type type_at(ptx_reader *self, uint64_t offset, uint32_t depth)
{
    uint32_t index = entry_at(self->debug, offset);
    if (index == NO_INDEX || depth == PTX_MAX_DEPTH)
        return (known_type){0};
    known_type *known = &self->debug->types[index];
    if (!known->is_visited) {
        known->is_visited = true;
        known_type made = make_type(self, index, depth + 1);
        *known = made.height <= PTX_MAX_DEPTH ? made : (known_type){0};
        known->is_visited = true;
    }
    return *known;
}

/* An inlined variable, or the definition of a declared one, leaves its name and type to another. */
static ptx_description describe(ptx_reader *self, uint32_t index)
{
    if (index == NO_INDEX)
        return (ptx_description){0};
    const dwarf_entry *entry = &self->debug->entries.items[index];
    uint32_t origin = entry_at(self->debug, entry->origin);
    const dwarf_entry *other = origin == NO_INDEX ? entry : &self->debug->entries.items[origin];
    return (ptx_description){entry->name ? entry->name : other->name,
                             type_at(self, entry->type ? entry->type : other->type, 0).data};
}

static uint64_t described_size(ptx_reader *self, uint32_t entry)
{
    const data_type *type = describe(self, entry).type;
    return type ? type->size : UINT64_MAX;
}

/* Variables with separate lifetimes may share a place in a frame, and then the largest counts. */
static void add_place(ptx_reader *self, uint32_t name, uint64_t displacement, uint32_t entry)
{
    const uint64_t key[] = {name, displacement};
    ptx_indices *placed = &self->debug->placed;
    if (name == NO_INDEX)
        return;
    uint32_t index = ptx_index(self, &self->debug->places, key, sizeof key);
    if (index == placed->count)
        PTX_ADD(self, *placed, entry);
    else if (displacement != UINT64_MAX &&
             described_size(self, entry) > described_size(self, placed->items[index]))
        placed->items[index] = entry;
}

static uint32_t name_index(const ptx_reader *self, const char *text)
{
    return index_map_find(&self->name_indices, text, strlen(text));
}

static uint32_t find_place(const ptx_reader *self, const char *symbol, uint64_t displacement)
{
    const uint64_t key[] = {name_index(self, symbol), displacement};
    uint32_t index = self->debug ? index_map_find(&self->debug->places, key, sizeof key) : NO_INDEX;
    return index == NO_INDEX ? NO_INDEX : self->debug->placed.items[index];
}

void ptx_read_debug(ptx_reader *self)
{
    ptx_debug *debug = self->debug = PTX_NEW(self, ptx_debug, 0);
    debug->entries = dwarf_read(self);
    debug->types = PTX_NEW(self, known_type, debug->entries.count);
    for (uint32_t i = 0; i < debug->entries.count; i++) {
        const dwarf_entry *entry = &debug->entries.items[i];
        const char *symbol = entry->linkage ? entry->linkage : entry->name;
        if (entry->tag == DWARF_SUBPROGRAM && symbol && !entry->is_declaration)
            add_place(self, name_index(self, symbol), UINT64_MAX, i);
        else
            add_place(self, entry->symbol, entry->displacement, i);
    }
}

ptx_description ptx_describe(ptx_reader *self, const char *symbol, uint64_t offset)
{
    return describe(self, find_place(self, symbol, offset));
}

/* Where a parameter's own place is not given, it is told by its rank, if all of them are listed. */
void ptx_describe_parameters(ptx_reader *self, const ptx_function *kernel, ptx_description *all)
{
    const ptx_debug *debug = self->debug;
    uint32_t function = find_place(self, kernel->name, UINT64_MAX);
    ptx_indices listed = {0};
    if (function != NO_INDEX)
        EACH_CHILD(child, debug, function)
    if (debug->entries.items[child].tag == DWARF_PARAMETER)
        PTX_ADD(self, listed, child);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        uint32_t entry =
            find_place(self, self->variables.items[kernel->parameters.items[i]].name, 0);
        all[i] = describe(self, entry == NO_INDEX && listed.count == kernel->parameters.count
                                    ? listed.items[i]
                                    : entry);
    }
}
