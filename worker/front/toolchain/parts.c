/* Divides a module of very many kernels into parts, and translates each alone. For every kernel the
 * translator goes over its whole module, and so does each search.
 *
 * A part has its own kernels, every variable in global memory, and all that those refer to. This
 * works on IR as LLVM prints it, where each entity starts a line and only a function has more. */
#include "worker/front/toolchain/private.h"

#include "common/base/index_map.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    /* At about this size, starting the tools again costs as much as it saves. */
    KERNELS_IN_A_PART = 500,
    /* Smaller bitcode is not worth a run of clang to count its kernels. */
    LEAST_BITCODE_BYTES = 256 << 10,
};

static const char KERNEL_MARK[] = " spir_kernel ";

typedef struct {
    const char *start, *end;
    uint32_t part;      /* the last that has it, counted from 1 */
    uint32_t home;      /* of a kernel; 0 for anything else */
    uint32_t listed_in; /* one of the compile unit's lists, or NO_INDEX */
    bool is_unit;       /* a DICompileUnit, whose lists name what every kernel uses */
    bool is_cut;        /* such a list, of which this part has only the members that it needs */
} entity;

typedef LIST(uint32_t) entity_indices;

typedef struct {
    compilation *job;
    LIST(entity) entities;
    index_map names; /* numbers the entities; one with no name goes by its whole line */
    entity_indices roots, kernels;
    uint32_t part;
    entity_indices reached;
} splitter;

static bool line_has(const char *line, const char *end, const char *text)
{
    return memmem(line, (size_t)(source_line_end(line, end) - line), text, strlen(text)) != NULL;
}

static const char *after_quote(const char *at, const char *end)
{
    const char *close = memchr(at + 1, '"', (size_t)(end - at - 1));
    return close ? close + 1 : end;
}

/* The next word that may name an entity, such as `@f`, `%"struct.a b"` or `!12`; or none. */
static byte_span next_name(const char **at, const char *end)
{
    while (*at < end && **at != '@' && **at != '%' && **at != '!')
        *at = **at == '"' ? after_quote(*at, end) : *at + 1;
    const char *start = *at;
    if (start == end)
        return (byte_span){0};
    if (++*at < end && **at == '"')
        *at = after_quote(*at, end);
    while (*at < end && (isalnum((unsigned char)**at) || strchr("-$._", **at)))
        ++*at;
    return (byte_span){start, (size_t)(*at - start)};
}

static uint32_t next_reference(const splitter *self, const char **at, const char *end)
{
    for (byte_span name; (name = next_name(at, end)).size;) {
        uint32_t index = index_map_find(&self->names, name.data, name.size);
        if (index != NO_INDEX)
            return index;
    }
    return NO_INDEX;
}

/* Numbered globals must have no gaps, and a directive may name any variable in global memory. */
static bool is_in_every_part(const entity *each, byte_span name)
{
    if (!name.size || name.data[0] == '%')
        return !name.size;
    bool is_numbered = name.size > 1 && isdigit((unsigned char)name.data[1]);
    if (name.data[0] == '!')
        return !is_numbered;
    return is_numbered || (each->start[0] == '@' &&
                           (line_has(each->start, each->end, " addrspace(1) global ") ||
                            line_has(each->start, each->end, " addrspace(1) constant ") ||
                            line_has(each->start, each->end, " externally_initialized ")));
}

static bool add_entity(splitter *self, entity each)
{
    arena *mem = self->job->scratch;
    bool is_defined = starts_with(each.start, "define ");
    bool is_function = is_defined || starts_with(each.start, "declare ");
    const char *at = is_function ? strchr(each.start, '@') : each.start;
    byte_span name = at && strchr("@%!", *at) ? next_name(&at, each.end) : (byte_span){0};
    byte_span key = name.size ? name : (byte_span){each.start, (size_t)(each.end - each.start)};
    uint32_t index = index_map_add(&self->names, mem, key.data, key.size);
    if (index != self->entities.count)
        return index != NO_INDEX;
    each.is_unit = name.size && starts_with(at, " = distinct !DICompileUnit(");
    if (is_defined && line_has(each.start, name.data, KERNEL_MARK))
        each.home = (uint32_t)(self->kernels.count / KERNELS_IN_A_PART + 1);
    return LIST_ADD(mem, self->entities, each) &&
           (!each.home || LIST_ADD(mem, self->kernels, index)) &&
           (!is_in_every_part(&each, name) || LIST_ADD(mem, self->roots, index));
}

static bool is_list(const entity *each)
{
    const char *at = each->start;
    next_name(&at, each->end);
    return starts_with(at, " = !{");
}

static void note_lists(splitter *self, const entity *unit)
{
    const char *at = unit->start + 1;
    for (uint32_t list; (list = next_reference(self, &at, unit->end)) != NO_INDEX;) {
        const entity *each = &self->entities.items[list];
        const char *in = is_list(each) ? each->start + 1 : each->end;
        for (uint32_t member; (member = next_reference(self, &in, each->end)) != NO_INDEX;)
            self->entities.items[member].listed_in = list;
    }
}

static bool read_entities(splitter *self, const source_text *text)
{
    const char *end = text->text + text->size;
    for (const char *at = text->text, *next; at < end; at = next) {
        const char *last =
            starts_with(at, "define ") ? memmem(at, (size_t)(end - at), "\n}\n", 3) : NULL;
        next = source_next_line(last ? last + 1 : at, end);
        if (*at != '\n' && *at != ';' &&
            !add_entity(self, (entity){at, next, .listed_in = NO_INDEX}))
            return false;
    }
    for (size_t i = 0; i < self->entities.count; i++)
        if (self->entities.items[i].is_unit)
            note_lists(self, &self->entities.items[i]);
    return true;
}

static bool reach(splitter *self, uint32_t index, bool may_be_cut)
{
    entity *each = &self->entities.items[index];
    bool is_cut = may_be_cut && is_list(each);
    if (each->part == self->part && (is_cut || !each->is_cut))
        return true;
    each->part = self->part;
    each->is_cut = is_cut;
    return LIST_ADD(self->job->scratch, self->reached, index);
}

static int by_index(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Fills `reached`, in the module's order. A list that was cut and then needed whole is there twice.
 */
static bool gather_part(splitter *self)
{
    size_t first = (size_t)self->part++ * KERNELS_IN_A_PART;
    self->reached.count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < self->roots.count; i++)
        ok = reach(self, self->roots.items[i], false);
    for (size_t i = first; ok && i < first + KERNELS_IN_A_PART && i < self->kernels.count; i++)
        ok = reach(self, self->kernels.items[i], false);
    for (size_t i = 0; ok && i < self->reached.count; i++) {
        const entity *each = &self->entities.items[self->reached.items[i]];
        const char *at = each->is_cut ? each->end : each->start;
        for (uint32_t other; ok && (other = next_reference(self, &at, each->end)) != NO_INDEX;)
            ok = reach(self, other, each->is_unit);
    }
    if (ok)
        qsort(self->reached.items, self->reached.count, sizeof *self->reached.items, by_index);
    return ok;
}

static void write_name(const splitter *self, uint32_t index, byte_buffer *out)
{
    const index_key *name = &self->names.keys.items[index];
    bytes_add(out, name->bytes, name->size);
}

static void write_cut_list(const splitter *self, uint32_t list, byte_buffer *out)
{
    write_name(self, list, out);
    bytes_add_text(out, " = !{");
    const char *separator = "";
    for (size_t i = 0; i < self->reached.count; i++) {
        if (self->entities.items[self->reached.items[i]].listed_in != list)
            continue;
        bytes_add_text(out, separator);
        write_name(self, self->reached.items[i], out);
        separator = ", ";
    }
    bytes_add_text(out, "}\n");
}

static void write_entity(const splitter *self, uint32_t index, byte_buffer *out)
{
    const entity *each = &self->entities.items[index];
    if (each->is_cut) {
        write_cut_list(self, index, out);
        return;
    }
    const char *rest = each->start;
    /* A kernel that one of this part calls is a plain function here. */
    if (each->home && each->home != self->part) {
        const char *mark = strstr(rest, KERNEL_MARK);
        bytes_add(out, rest, (size_t)(mark - rest));
        bytes_add_text(out, " spir_func ");
        rest = mark + strlen(KERNEL_MARK);
    }
    bytes_add(out, rest, (size_t)(each->end - rest));
}

static bool translate_next_part(splitter *self, spirv_binary *binary, const char *target)
{
    if (!gather_part(self))
        return error_no_memory(self->job->err);
    byte_buffer text = {0};
    for (size_t i = 0; i < self->reached.count; i++)
        if (i == 0 || self->reached.items[i] != self->reached.items[i - 1])
            write_entity(self, self->reached.items[i], &text);
    source_text module = {"", text.data, text.size};
    bool ok = (!text.failed || error_no_memory(self->job->err)) &&
              compiler_convert_llvm(self->job, &module, target, "-emit-llvm-bc") &&
              compiler_translate(self->job, binary, &module);
    bytes_free(&text);
    return ok;
}

bool compiler_translate_in_parts(compilation *job, spirv_binary *binary, const source_text *bitcode,
                                 const char *target)
{
    spirv_binary_list *later = job->request->later_parts;
    if (!later || bitcode->size < LEAST_BITCODE_BYTES)
        return compiler_translate(job, binary, bitcode);
    later->count = 0;
    splitter self = {job};
    source_text text = *bitcode;
    if (!compiler_convert_llvm(job, &text, target, "-emit-llvm"))
        return false;
    if (!read_entities(&self, &text))
        return error_no_memory(job->err);
    if (self.kernels.count <= KERNELS_IN_A_PART)
        return compiler_translate(job, binary, bitcode);
    bool ok = translate_next_part(&self, binary, target);
    while (ok && (size_t)self.part * KERNELS_IN_A_PART < self.kernels.count) {
        spirv_binary part = {0};
        ok = translate_next_part(&self, &part, target) &&
             (LIST_ADD(job->mem, *later, part) || error_no_memory(job->err));
    }
    return ok;
}
