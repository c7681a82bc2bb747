/* Parses the sections that hold debug information as data. */
#include "worker/front/ptx/private.h"

static uint32_t take_any_name(ptx_reader *self)
{
    if (self->next.kind != PTX_WORD && self->next.kind != PTX_DIRECTIVE)
        ptx_expected(self, "a name");
    ptx_token word = ptx_take_token(self);
    return ptx_intern(self, word.text, word.length);
}

/* datum = constant | name ["+" constant | "-" name]. No reader needs the last, which is a length.
 */
static void parse_datum(ptx_reader *self, ptx_section *section, size_t size)
{
    uint32_t name = NO_INDEX;
    uint64_t value = 0;
    if (self->next.kind != PTX_WORD && self->next.kind != PTX_DIRECTIVE) {
        value = (uint64_t)ptx_parse_integer(self);
    } else {
        name = take_any_name(self);
        if (ptx_accept(self, "+"))
            value = (uint64_t)ptx_parse_integer(self);
        else if (ptx_accept(self, "-"))
            take_any_name(self);
    }
    if (!section)
        return;
    if (name != NO_INDEX) {
        uint64_t offset = section->bytes.count;
        ptx_index(self, &section->referring, &offset, sizeof offset);
        PTX_ADD(self, section->names, name);
    }
    for (size_t i = 0; i < size; i++)
        PTX_ADD(self, section->bytes, (uint8_t)(value >> 8 * i));
}

static size_t take_size(ptx_reader *self)
{
    static const char *const directives[] = {".b8", ".b16", ".b32", ".b64"};
    for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
        if (ptx_accept(self, directives[i]))
            return (size_t)1 << i;
    return 0;
}

void ptx_parse_section(ptx_reader *self)
{
    static const char *const names[SECTION_COUNT] = {".debug_info", ".debug_abbrev", ".debug_str"};
    ptx_section *section = NULL;
    for (int i = 0; i < SECTION_COUNT; i++)
        if (ptx_sees(self, names[i]))
            section = &self->sections[i];
    take_any_name(self);
    ptx_expect(self, "{");
    while (!ptx_accept(self, "}")) {
        size_t size = take_size(self);
        if (size) {
            do
                parse_datum(self, section, size);
            while (ptx_accept(self, ","));
            continue;
        }
        uint32_t label = take_any_name(self);
        ptx_expect(self, ":");
        if (section)
            self->names.items[label].data_offset = (uint32_t)section->bytes.count;
    }
}
