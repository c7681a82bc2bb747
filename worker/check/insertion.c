#include "worker/check/insertion.h"

#include "common/base/bytes.h"

#include <ctype.h>

typedef LIST(const char *) line_list;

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

/* Adds the file's lines and the one after its last. `probed` gets the file with a directive above
 * each of them, since only the reader of directives knows where block comments and strings end. */
static bool add_lines(insertion_lines *lines, byte_buffer *probed, const source_text *source,
                      arena *mem)
{
    bool is_c = source_may_include(source->name) || source_is_glsl(source->name);
    const char *end = source->text + source->size;
    insertion_line line = {1};
    for (const char *at = source_without_bom(source).text; LIST_ADD(mem, *lines, line);) {
        bytes_add_format(probed, "%s @Kernel: k\n", source_comment_sign(source->name));
        if (at == end)
            return !probed->failed;
        const char *line_end = source_line_end(at, end);
        bytes_add(probed, at, (size_t)(line_end - at));
        bytes_add_text(probed, "\n");
        bool is_joined =
            is_c && (is_unfinished(at, line_end) || (line_end > at && line_end[-1] == '\\'));
        at = source_next_line(at, end);
        if (!is_joined || at == end)
            line.first = (uint32_t)lines->count + 1;
    }
    return false;
}

/* In the probed text, the file's own lines have the even numbers. */
static void note_directives(insertion_lines *lines, const directive_list *found)
{
    size_t next = 0;
    for (size_t i = 0; i < found->count; i++) {
        const directive *each = &found->items[i];
        size_t index = (each->at.line - 1) / 2;
        if (each->at.line % 2)
            lines->items[index].takes_directive = true;
        for (; each->at.line % 2 == 0 && next <= index; next++)
            lines->items[next].would_take_others = each->kind != DIRECTIVE_KERNEL;
    }
}

static bool read_lines(insertion_lines *lines, const source_text *source, arena *mem)
{
    arena *scratch = arena_create(NULL);
    byte_buffer probed = {0};
    directive_list found = {0};
    error_info unused;
    bool ok = scratch && add_lines(lines, &probed, source, mem);
    if (ok && directives_in_comments(&found, &(source_text){source->name, probed.data, probed.size},
                                     scratch, &unused))
        note_directives(lines, &found);
    bytes_free(&probed);
    arena_destroy(scratch);
    return ok;
}

/* Above the kernel if that is safe, and otherwise at the file's end, which always is. */
static uint32_t choose_line(const insertion_lines *lines, const char *file, source_pos kernel,
                            bool has_heading)
{
    uint32_t last = (uint32_t)lines->count;
    if (!kernel.file || !kernel.line || kernel.line > last || strcmp(kernel.file, file) != 0)
        return last;
    uint32_t above = lines->items[kernel.line - 1].first;
    const insertion_line *line = &lines->items[above - 1];
    return line->takes_directive && !(has_heading && line->would_take_others) ? above : last;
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
    for (uint32_t i = chosen->first_namesake; i != NO_INDEX; i = all->items[i].next_namesake)
        if (&all->items[i] != chosen && !add_listing(heading, &all->items[i], mem))
            return false;
    return add_listing(heading, chosen, mem);
}

bool insertion_find(result_insertion *found, const configured_kernel_list *all,
                    const configured_kernel *chosen, const compilation_unit_maker *maker,
                    insertion_lines *lines)
{
    if (chosen->config->at.line) {
        *found = (result_insertion){chosen->config->at.line + 1};
        return true;
    }
    line_list heading = {0};
    bool is_alone = chosen->unit->index.kernels.count == 1 && !chosen->has_listed_peers;
    if (!is_alone && !make_heading(&heading, all, chosen, maker->report))
        return false;
    *found = (result_insertion){0, heading.items, heading.count};
    if (!source_comment_sign(maker->source.name))
        return true;
    if (lines->count == 0 && !read_lines(lines, &maker->source, maker->report))
        return false;
    found->line = choose_line(lines, maker->source.name, chosen->kernel->at, !is_alone);
    return true;
}
