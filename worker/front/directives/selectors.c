#include "worker/front/directives/selectors.h"

#include "common/base/index_map.h"
#include "worker/ir/data.h"

#include <ctype.h>
#include <inttypes.h>

static void extend_name(line_reader *in, selected_part *at, const char *longer)
{
    if (reader_allocated(in, longer != NULL))
        at->name = longer;
}

uint64_t selectors_read_index(line_reader *in, selected_part *at, uint64_t count)
{
    const char *start = in->at;
    uint64_t index = reader_count(in, 0, INT64_MAX, "an index");
    if (index >= count)
        reader_fail(in, start, "`%s` has %" PRIu64 " element%s, so there is no [%" PRIu64 "]",
                    at->name, count, count == 1 ? "" : "s", index);
    reader_expect(in, "]");
    extend_name(in, at, arena_format(in->mem, "%s[%" PRIu64 "]", at->name, index));
    return in->failed ? 0 : index;
}

static uint32_t part_called(const data_type *type, const char *name)
{
    static const char digits[] = "0123456789abcdef";
    static const char *const letters[] = {"xyzw", "rgba"};
    for (uint32_t i = 0; type->kind == DATA_STRUCT && i < type->count; i++)
        if (type->members[i].name && strcmp(type->members[i].name, name) == 0)
            return i;
    for (uint32_t i = 0; type->kind == DATA_VECTOR && i < type->count && i < 16; i++) {
        if (strlen(name) == 2 && tolower((unsigned char)name[0]) == 's' &&
            tolower((unsigned char)name[1]) == digits[i])
            return i;
        if (strlen(name) == 1 && i < 4 && (name[0] == letters[0][i] || name[0] == letters[1][i]))
            return i;
    }
    return NO_INDEX;
}

static void select_part(const line_reader *in, selected_part *at, uint32_t index)
{
    if (in->failed)
        return;
    uint64_t offset = 0;
    at->type = data_part(at->type, index, &offset);
    at->offset += offset;
}

void selectors_read_member(line_reader *in, selected_part *at)
{
    const char *start = in->at;
    const char *member = reader_name(in, "the name of a member");
    uint32_t index = part_called(at->type, member);
    if (index == NO_INDEX)
        reader_fail(in, start, "`%s` has no member `%s`", at->name, member);
    extend_name(in, at, arena_format(in->mem, "%s.%s", at->name, member));
    select_part(in, at, index);
}

bool selectors_read_scalar(line_reader *in, const char *start, selected_part *at)
{
    while (*in->at == '[' || *in->at == '.') {
        if (reader_accept(in, ".")) {
            selectors_read_member(in, at);
        } else if (data_has_parts(at->type)) {
            reader_expect(in, "[");
            select_part(in, at, (uint32_t)selectors_read_index(in, at, at->type->count));
        } else {
            reader_fail(in, in->at, "`%s` is a single value, and has no elements", at->name);
        }
    }
    if (at->type->kind != DATA_SCALAR)
        reader_fail(in, start,
                    "`%s` is not a single number; name an element, member or component of it",
                    at->name);
    return !in->failed;
}
