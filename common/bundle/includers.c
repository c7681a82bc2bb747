/* Finds the inputs that may include each OpenCL C input, and packs them into its task. If the file
 * turns out not to compile alone, the checker compiles them to see whether one does include it.
 * Each task also learns which included files are inputs, whose directives are then not lost.
 *
 * A file counts as including every file whose name, without folders, stands in one of its
 * preprocessor lines. Counting too many is harmless, and counting too few gives an `error`. */
#include "common/bundle/private.h"

#include "common/base/index_map.h"

#include <ctype.h>
#include <string.h>

enum { MOST_INCLUDER_BYTES = 1 << 20 };

typedef LIST(uint32_t) index_list;

/* All the files of one name. */
typedef struct {
    index_list inputs;
    index_list mentioned_by; /* indexes of names */
    size_t last_walk;
} name_node;

typedef struct {
    arena *mem;
    index_map names;
    LIST(name_node) nodes;
    bool failed;
} include_graph;

static bool takes_part(const bundle_input *input)
{
    return !input->problem && source_is_opencl(input->source.name) &&
           !task_is_packed(&input->source);
}

/* NO_INDEX if memory is out. */
static uint32_t node_of(include_graph *graph, const char *path)
{
    const char *name = basename(path);
    uint32_t index = index_map_add(&graph->names, graph->mem, name, strlen(name));
    if (index == graph->nodes.count && !LIST_ADD(graph->mem, graph->nodes, (name_node){0}))
        index = NO_INDEX;
    graph->failed |= index == NO_INDEX;
    return index;
}

static void note_words(include_graph *graph, uint32_t from, byte_span line, const char *separators)
{
    for (size_t start = 0, end = 0; start < line.size; start = ++end) {
        while (end < line.size && !strchr(separators, line.data[end]))
            end++;
        uint32_t to = index_map_find(&graph->names, line.data + start, end - start);
        if (to == NO_INDEX)
            continue;
        index_list *list = &graph->nodes.items[to].mentioned_by;
        if (list->count == 0 || list->items[list->count - 1] != from)
            graph->failed |= !LIST_ADD(graph->mem, *list, from);
    }
}

/* A name in quotes may have blanks, and one that a macro puts in quotes has none around it. */
static void note_line(include_graph *graph, uint32_t from, byte_span line)
{
    note_words(graph, from, line, "\"<>/\\");
    note_words(graph, from, line, "\"<>/\\ \t(),='");
}

/* A line with `@` may be an @Options that defines a macro. */
static void note_mentions(include_graph *graph, const source_text *file)
{
    uint32_t from = node_of(graph, file->name);
    for (size_t at = 0; !graph->failed && at < file->size; at++) {
        if (file->text[at] != '#' && file->text[at] != '@')
            continue;
        size_t start = at;
        while (at < file->size && (file->text[at] != '\n' || file->text[at - 1] == '\\'))
            at++;
        note_line(graph, from,
                  (byte_span){file->text + start, at - start - (file->text[at - 1] == '\r')});
    }
}

static void add_nodes(include_graph *graph, const bundle *files)
{
    for (size_t i = 0; !graph->failed && i < files->inputs.count; i++) {
        const bundle_input *input = bundle_input_at(files, i);
        uint32_t index = takes_part(input) ? node_of(graph, input->source.name) : NO_INDEX;
        if (index != NO_INDEX)
            graph->failed = !LIST_ADD(graph->mem, graph->nodes.items[index].inputs, (uint32_t)i);
    }
    for (size_t i = 0; !graph->failed && i < files->headers.count; i++)
        node_of(graph, files->headers.items[i].source.name);
}

static void add_edges(include_graph *graph, const bundle *files, const check_options *options)
{
    for (size_t i = 0; !graph->failed && i < files->headers.count; i++) {
        bundle_note_read(files, files->headers.items[i].source.size);
        note_mentions(graph, &files->headers.items[i].source);
    }
    for (size_t i = 0; !graph->failed && i < files->inputs.count; i++) {
        const bundle_input *input = bundle_input_at(files, i);
        if (!takes_part(input))
            continue;
        note_mentions(graph, &input->source);
        for (const char *text = NULL;
             !graph->failed && (text = options_next_text(options, TEXT_DEFINE, text));)
            note_line(graph, node_of(graph, input->source.name), (byte_span){text, strlen(text)});
    }
}

/* The names from which a chain of mentions leads to `target`, the nearest first. */
static void walk_up(include_graph *graph, uint32_t target, size_t walk, index_list *reached)
{
    reached->count = 0;
    for (size_t next = 0; !graph->failed && next <= reached->count; next++) {
        const index_list *above =
            &graph->nodes.items[next ? reached->items[next - 1] : target].mentioned_by;
        for (size_t i = 0; i < above->count; i++) {
            name_node *node = &graph->nodes.items[above->items[i]];
            if (node->last_walk != walk)
                graph->failed |= !LIST_ADD(graph->mem, *reached, above->items[i]);
            node->last_walk = walk;
        }
    }
}

/* Those that nothing includes come first, since they are the likeliest to compile. */
static void pack_includers(byte_buffer *out, const include_graph *graph, const index_list *reached,
                           const bundle_input *inputs, size_t target, uint64_t room)
{
    for (int is_included = 0; is_included < 2; is_included++) {
        for (size_t i = 0; i < reached->count; i++) {
            const name_node *node = &graph->nodes.items[reached->items[i]];
            if ((node->mentioned_by.count > 0) != is_included)
                continue;
            for (size_t k = 0; k < node->inputs.count && out->size < MOST_INCLUDER_BYTES; k++) {
                const source_text *includer = &inputs[node->inputs.items[k]].source;
                if (node->inputs.items[k] != target &&
                    out->size + includer->size + strlen(includer->name) < room)
                    task_add_file(out, includer);
            }
        }
    }
}

static bool may_have_directives(const source_text *file)
{
    for (size_t i = 1; i < file->size; i++)
        if (file->text[i - 1] == '@' && isupper((unsigned char)file->text[i]))
            return true;
    return false;
}

static void list_directed(byte_buffer *out, const include_graph *graph, const bundle *files)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const name_node *node = &graph->nodes.items[i];
        for (size_t k = 0; node->mentioned_by.count > 0 && k < node->inputs.count; k++) {
            const source_text *file = &bundle_input_at(files, node->inputs.items[k])->source;
            if (may_have_directives(file))
                task_add_file(out, &(source_text){file->name, "", 0});
        }
    }
}

/* A server holds a packed task to the limit on one file, so one that would not fit stays plain. */
static bool pack_all(bundle *files, include_graph *graph, const bundle_input *inputs,
                     error_info *err)
{
    index_list reached = {0};
    byte_buffer includers = {0};
    byte_buffer directed = {0};
    byte_buffer packed = {0};
    list_directed(&directed, graph, files);
    bool ok = true;
    for (size_t i = 0; ok && !graph->failed && i < files->inputs.count; i++) {
        const source_text *file = &inputs[i].source;
        bundle_note_read(files, file->size + includers.size);
        uint64_t used = file->size + directed.size + TASK_PACKING_BYTES;
        if (!takes_part(&inputs[i]) || used > files->limits.file_bytes)
            continue;
        walk_up(graph, node_of(graph, file->name), i + 1, &reached);
        includers.size = 0;
        pack_includers(&includers, graph, &reached, inputs, i, files->limits.file_bytes - used);
        graph->failed |= includers.failed || directed.failed;
        if (includers.size == 0 && directed.size == 0)
            continue;
        task_pack_with_others(&packed,
                              (other_inputs){bytes_span(&includers), bytes_span(&directed)}, file);
        ok = bundle_hold_task(files, &files->inputs.items[i], &packed, err);
    }
    bytes_free(&includers);
    bytes_free(&directed);
    bytes_free(&packed);
    return ok;
}

bool bundle_may_include_inputs(const bundle *files)
{
    size_t count = 0;
    for (size_t i = 0; count < 2 && i < files->inputs.count; i++)
        count += takes_part(bundle_input_at(files, i));
    return count > 1;
}

bool bundle_find_includers(bundle *files, const check_options *options, error_info *err)
{
    if (!bundle_may_include_inputs(files))
        return true;
    include_graph graph = {arena_create(NULL)};
    const bundle_input *plain =
        graph.mem ? arena_copy(graph.mem, files->inputs.items, files->inputs.count, sizeof *plain)
                  : NULL;
    graph.failed = !plain;
    add_nodes(&graph, files);
    add_edges(&graph, files, options);
    bool ok = graph.failed || pack_all(files, &graph, plain, err);
    arena_destroy(graph.mem);
    return ok && (graph.failed ? error_no_memory(err) : bundle_flush(files, err));
}
