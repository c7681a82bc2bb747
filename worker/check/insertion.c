#include "worker/check/insertion.h"

#include "common/base/bytes.h"

#include <ctype.h>

typedef LIST(const char *) line_list;

typedef struct {
    const char *start;
    uint32_t number;
} line_start;

/* Whether the line may be the first of a declaration that goes on, as an attribute's is. */
static bool is_unfinished(const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    while (end > at && isspace((unsigned char)end[-1]))
        end--;
    return at < end && *at != '#' && !strchr(";}/", end[-1]) &&
           !memmem(at, (size_t)(end - at), "//", 2);
}

/* The last line up to `wanted` that continues no other, or the one after the file's last. */
static line_start find_line(const source_text *source, uint32_t wanted, bool is_c)
{
    const char *end = source->text + source->size;
    line_start line = {source_without_bom(source).text, 1};
    line_start found = line;
    while (line.number < wanted && line.start < end) {
        const char *line_end = source_line_end(line.start, end);
        bool is_joined = is_c && (is_unfinished(line.start, line_end) ||
                                  (line_end > line.start && line_end[-1] == '\\'));
        line = (line_start){source_next_line(line.start, end), line.number + 1};
        if (!is_joined || line.start == end)
            found = line;
    }
    return found;
}

/* Tries it out, since only the reader of directives knows where block comments and strings end. */
static bool takes_directive(const source_text *source, line_start line, size_t count, arena *mem)
{
    size_t before = (size_t)(line.start - source->text);
    byte_buffer text = {0};
    bytes_add(&text, source->text, before);
    bytes_add_format(&text, "%s @Kernel: k\n", source_comment_sign(source->name));
    bytes_add(&text, line.start, source->size - before);
    directive_list lines = {0};
    error_info unused;
    bool takes = !text.failed &&
                 directives_in_comments(&lines, &(source_text){source->name, text.data, text.size},
                                        mem, &unused) &&
                 lines.count == count + 1;
    bytes_free(&text);
    return takes;
}

/* A new @Kernel would take the directives that follow it, up to the next @Kernel. */
static bool would_take_others(const directive_list *lines, uint32_t line)
{
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].at.line >= line)
            return lines->items[i].kind != DIRECTIVE_KERNEL;
    return false;
}

/* Above the kernel if that is safe, and otherwise at the file's end, which always is. */
static uint32_t choose_line(const source_text *source, const kernel_entry *kernel, bool has_heading,
                            arena *mem)
{
    bool is_c = source_is_opencl(source->name) || source_is_glsl(source->name);
    directive_list lines = {0};
    error_info unused;
    if (kernel->at.file && kernel->at.line && strcmp(kernel->at.file, source->name) == 0 &&
        directives_in_comments(&lines, source, mem, &unused)) {
        line_start above = find_line(source, kernel->at.line, is_c);
        if (!(has_heading && would_take_others(&lines, above.number)) &&
            takes_directive(source, above, lines.count, mem))
            return above.number;
    }
    return find_line(source, UINT32_MAX, is_c).number;
}

static bool add_line(line_list *heading, directive_kind kind, const char *text, arena *mem)
{
    char *line = arena_format(mem, "@%s: %s", directive_name(kind), text + strspn(text, " \t"));
    for (char *tab = line; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    if (line)
        source_make_printable(line);
    return line && LIST_ADD(mem, *heading, line);
}

/* Spells out a configuration that no @Kernel lists, with the @Options that it borrows. */
static bool add_listing(line_list *heading, const configured_kernel *each, arena *mem)
{
    bool ok = add_line(heading, DIRECTIVE_KERNEL, each->name, mem);
    for (size_t i = 0; ok && i < each->config->lines.count; i++) {
        const directive *line = &each->config->lines.items[i];
        if (line->kind == DIRECTIVE_OPTIONS && !line->is_shared && !line->option)
            ok = add_line(heading, line->kind, line->text, mem);
    }
    return ok;
}

/* Once a kernel is listed it borrows no options, so its other configurations are listed too. */
static bool make_heading(line_list *heading, const configured_kernel_list *all,
                         const configured_kernel *chosen, arena *mem)
{
    for (size_t i = 0; i < all->count; i++) {
        const configured_kernel *each = &all->items[i];
        if (each != chosen && each->name && strcmp(each->name, chosen->name) == 0 &&
            !add_listing(heading, each, mem))
            return false;
    }
    return add_listing(heading, chosen, mem);
}

bool insertion_find(result_insertion *found, const configured_kernel_list *all,
                    const configured_kernel *chosen, const compilation_unit_maker *maker)
{
    if (chosen->config->at.line) {
        *found = (result_insertion){chosen->config->at.line + 1};
        return true;
    }
    line_list heading = {0};
    bool is_alone = chosen->unit->module.kernels.count == 1 && !chosen->has_listed_peers;
    if (!is_alone && !make_heading(&heading, all, chosen, maker->report))
        return false;
    *found = (result_insertion){0, heading.items, heading.count};
    if (!source_comment_sign(maker->source.name))
        return true;
    arena *scratch = arena_create(NULL);
    if (scratch)
        found->line = choose_line(&maker->source, chosen->kernel, !is_alone, scratch);
    arena_destroy(scratch);
    return found->line > 0;
}
