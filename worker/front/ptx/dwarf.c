/* Reads `.debug_info`, as in sections 7.5 and 7.6 of DWARF 2 to 4. */
#include "worker/front/ptx/dwarf.h"

enum {
    AT_LOCATION = 0x02,
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_UPPER_BOUND = 0x2f,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007,

    OPERATION_ADDRESS = 0x03,
    OPERATION_PLUS_CONSTANT = 0x23,
    ADDRESS_SIZE = 8,
    OFFSET_SIZE = 4,
    MOST_ATTRIBUTES = 64,
};

/* How a form's value is laid out. A size of 0 stands for a number of variable length. */
typedef enum {
    NO_FORM,
    NUMBER,
    BLOCK,
    TEXT,
    TEXT_OFFSET,
    REFERENCE,
    UNIT_REFERENCE,
    PRESENT
} form_kind;

static const struct {
    form_kind kind;
    uint8_t size;
} forms[] = {
    [0x01] = {NUMBER, ADDRESS_SIZE},
    [0x03] = {BLOCK, 2},
    [0x04] = {BLOCK, 4},
    [0x05] = {NUMBER, 2},
    [0x06] = {NUMBER, 4},
    [0x07] = {NUMBER, 8},
    [0x08] = {TEXT},
    [0x09] = {BLOCK},
    [0x0a] = {BLOCK, 1},
    [0x0b] = {NUMBER, 1},
    [0x0c] = {NUMBER, 1},
    [0x0d] = {NUMBER},
    [0x0e] = {TEXT_OFFSET, OFFSET_SIZE},
    [0x0f] = {NUMBER},
    [0x10] = {REFERENCE, OFFSET_SIZE},
    [0x11] = {UNIT_REFERENCE, 1},
    [0x12] = {UNIT_REFERENCE, 2},
    [0x13] = {UNIT_REFERENCE, 4},
    [0x14] = {UNIT_REFERENCE, 8},
    [0x15] = {UNIT_REFERENCE},
    [0x17] = {NUMBER, OFFSET_SIZE},
    [0x18] = {BLOCK},
    [0x19] = {PRESENT},
};

typedef struct {
    ptx_reader *reader;
    const ptx_section *section;
    uint64_t at, end;
    bool *failed;
} cursor;

typedef struct {
    uint64_t tag;
    bool has_children;
    LIST(uint64_t) attributes; /* each name, and then its form */
} abbreviation;

typedef struct {
    cursor in;
    uint64_t start, version, table; /* of the unit */
    index_map codes;                /* by table and code, for `abbreviations` */
    LIST(abbreviation) abbreviations;
    dwarf_entries entries;
} dwarf_reader;

static cursor cursor_at(ptx_reader *reader, ptx_section_id section, uint64_t offset, bool *failed)
{
    return (cursor){reader, &reader->sections[section], offset,
                    reader->sections[section].bytes.count, failed};
}

static uint8_t take_byte(cursor *in)
{
    *in->failed |= in->at >= in->end;
    return *in->failed ? 0 : in->section->bytes.items[in->at++];
}

static uint64_t take_number(cursor *in, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)take_byte(in) << 8 * i;
    for (unsigned shift = 0, byte = 0x80; !size && byte & 0x80; shift += shift < 64 ? 7 : 0) {
        byte = take_byte(in);
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
    }
    return value;
}

/* The name that was written for the value here, or NO_INDEX. */
static uint32_t name_here(const cursor *in)
{
    uint32_t index = index_map_find(&in->section->referring, &in->at, sizeof in->at);
    return index == NO_INDEX ? NO_INDEX : in->section->names.items[index];
}

static uint64_t take_offset(cursor *in, unsigned size)
{
    uint32_t name = name_here(in);
    uint32_t label = name == NO_INDEX ? NO_INDEX : in->reader->names.items[name].data_offset;
    return take_number(in, size) + (label == NO_INDEX ? 0 : label);
}

static const char *take_text(cursor *in, size_t longest)
{
    uint64_t start = in->at;
    while (in->at - start <= longest && take_byte(in))
        continue;
    if (*in->failed || in->at - start <= 1 || in->at - start > longest)
        return NULL;
    return ptx_copy_text(in->reader, (const char *)in->section->bytes.items + start,
                         in->at - start - 1);
}

/* Units may share a table, or start within one another's. Either ends the reading early. */
static void read_abbreviations(dwarf_reader *self)
{
    ptx_reader *reader = self->in.reader;
    cursor in = cursor_at(reader, SECTION_ABBREVIATIONS, self->table, self->in.failed);
    for (uint64_t code; (code = take_number(&in, 0));) {
        const uint64_t key[] = {self->table, code};
        if (ptx_index(reader, &self->codes, key, sizeof key) < self->abbreviations.count)
            return;
        *in.failed |= self->abbreviations.count > in.end;
        abbreviation added = {.tag = take_number(&in, 0)};
        added.has_children = take_byte(&in);
        for (uint64_t name; (name = take_number(&in, 0));) {
            PTX_ADD(reader, added.attributes, name);
            PTX_ADD(reader, added.attributes, take_number(&in, 0));
            *in.failed |= added.attributes.count / 2 > MOST_ATTRIBUTES;
        }
        take_byte(&in);
        PTX_ADD(reader, self->abbreviations, added);
    }
}

/* Only a fixed place is of use: an address, a displacement, or one after the other. */
static void read_expression(cursor in, dwarf_entry *entry)
{
    bool failed = false;
    uint32_t symbol = NO_INDEX;
    uint64_t displacement = 0;
    in.failed = &failed;
    while (in.at < in.end && !failed) {
        uint8_t operation = take_byte(&in);
        if (operation == OPERATION_ADDRESS)
            symbol = name_here(&in);
        failed |= operation != OPERATION_ADDRESS && operation != OPERATION_PLUS_CONSTANT;
        displacement += take_number(&in, operation == OPERATION_ADDRESS ? ADDRESS_SIZE : 0);
    }
    entry->symbol = failed ? NO_INDEX : symbol;
    entry->displacement = failed ? UINT64_MAX : displacement;
}

static void set_attribute(dwarf_entry *entry, uint64_t name, uint64_t value)
{
    switch (name) {
    case AT_BYTE_SIZE:
        entry->size = value;
        break;
    case AT_UPPER_BOUND:
    case AT_COUNT:
        entry->count = value + (name == AT_UPPER_BOUND);
        break;
    case AT_ABSTRACT_ORIGIN:
    case AT_SPECIFICATION:
        entry->origin = value;
        break;
    case AT_MEMBER_LOCATION:
        entry->displacement = value;
        break;
    case AT_DECLARATION:
        entry->is_declaration = value;
        break;
    case AT_ENCODING:
        entry->encoding = value;
        break;
    case AT_TYPE:
        entry->type = value;
        break;
    default:
        break;
    }
}

static void read_attribute(dwarf_reader *self, dwarf_entry *entry, uint64_t name, uint64_t form)
{
    enum { LONGEST_SHARED_TEXT = 4096 };
    cursor *in = &self->in;
    form_kind kind = form < sizeof forms / sizeof *forms ? forms[form].kind : NO_FORM;
    *in->failed |= kind == NO_FORM;
    if (*in->failed)
        return;
    unsigned size = kind == REFERENCE && self->version == 2 ? ADDRESS_SIZE : forms[form].size;
    uint64_t value = kind == TEXT || kind == PRESENT ? 1 : take_offset(in, size);
    if (kind == BLOCK) {
        cursor block = *in;
        *in->failed |= value > in->end - in->at;
        block.end = in->at += *in->failed ? 0 : value;
        if (name == AT_LOCATION || name == AT_MEMBER_LOCATION)
            read_expression(block, entry);
    } else if (kind == TEXT || kind == TEXT_OFFSET) {
        cursor shared = cursor_at(in->reader, SECTION_STRINGS, value, in->failed);
        const char *text =
            kind == TEXT ? take_text(in, SIZE_MAX) : take_text(&shared, LONGEST_SHARED_TEXT);
        if (name == AT_NAME)
            entry->name = text;
        else if (name == AT_LINKAGE_NAME || name == AT_MIPS_LINKAGE_NAME)
            entry->linkage = text;
    } else {
        set_attribute(entry, name, value + (kind == UNIT_REFERENCE ? self->start : 0));
    }
}

static void read_entries(dwarf_reader *self)
{
    cursor *in = &self->in;
    uint32_t parent = NO_INDEX;
    while (in->at < in->end && !*in->failed) {
        uint32_t index = (uint32_t)self->entries.count;
        dwarf_entry entry = {
            .offset = in->at, .parent = parent, .end = index + 1, .symbol = NO_INDEX};
        const uint64_t key[] = {self->table, take_number(in, 0)};
        ir_step(in->reader->ir);
        if (!key[1] && parent != NO_INDEX) {
            self->entries.items[parent].end = index;
            parent = self->entries.items[parent].parent;
        }
        uint32_t found = key[1] ? index_map_find(&self->codes, key, sizeof key) : NO_INDEX;
        *in->failed |= key[1] && found == NO_INDEX;
        if (found == NO_INDEX)
            continue;
        const abbreviation *layout = &self->abbreviations.items[found];
        entry.tag = (uint32_t)layout->tag;
        for (size_t i = 0; i < layout->attributes.count; i += 2)
            read_attribute(self, &entry, layout->attributes.items[i],
                           layout->attributes.items[i + 1]);
        PTX_ADD(in->reader, self->entries, entry);
        parent = layout->has_children ? index : parent;
    }
}

dwarf_entries dwarf_read(ptx_reader *reader)
{
    bool failed = false;
    dwarf_reader self = {cursor_at(reader, SECTION_INFO, 0, &failed)};
    for (uint64_t size = self.in.end; self.in.at < size && !failed; self.in.end = size) {
        self.start = self.in.at;
        bool is_computed = name_here(&self.in) != NO_INDEX;
        uint64_t length = take_number(&self.in, OFFSET_SIZE);
        if (!is_computed && length < size - self.in.at)
            self.in.end = self.in.at + length;
        self.version = take_number(&self.in, 2);
        self.table = take_offset(&self.in, OFFSET_SIZE);
        failed |= take_byte(&self.in) != ADDRESS_SIZE || self.version < 2 || self.version > 4;
        read_abbreviations(&self);
        read_entries(&self);
    }
    return failed ? (dwarf_entries){0} : self.entries;
}
