/* Which of a bundle's files its kernels may include. */
#include "common/bundle/private.h"

#include "common/base/index_map.h"

#include <string.h>

/* The file names, without folders, that `#include` lines give. */
typedef struct {
    index_map names;
    bool has_computed; /* some #include uses a macro, and so may name any file */
} included_names;

static bool is_utf16(const char *text, size_t size)
{
    return size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

bool bundle_is_text(const char *text, size_t size)
{
    return size == 0 || !memchr(text, '\0', size) || is_utf16(text, size);
}

bool bundle_add_header(bundle *files, const source_text *file, error_info *err)
{
    char *copy = bundle_hold_name(files, file->name);
    if (!copy)
        return error_no_memory(err);
    source_normalize_path(copy);
    source_header header = {{copy, file->text, file->size}, files->archive};
    return HEAP_LIST_ADD(files->headers, header) || error_no_memory(err);
}

static bool note_include(included_names *found, const char *at, const char *end, bool is_directive,
                         arena *mem)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '('))
        at++;
    if (at == end || (*at != '"' && *at != '<')) {
        found->has_computed |= is_directive;
        return true;
    }
    const char *last = ++at;
    for (; at < end && !strchr("\">\r\n", *at); at++)
        if (*at == '/' || *at == '\\')
            last = at + 1;
    return index_map_add(&found->names, mem, last, (size_t)(at - last)) != NO_INDEX;
}

static bool note_includes(included_names *found, const source_text *source, bundle *files)
{
    bundle_note_read(files, source->size);
    static const char keyword[] = "include";
    const char *end = source->text + source->size;
    found->has_computed |= is_utf16(source->text, source->size);
    for (const char *at = source->text;
         (at = memmem(at, (size_t)(end - at), keyword, strlen(keyword)));) {
        const char *before = at;
        while (before > source->text && (before[-1] == ' ' || before[-1] == '\t'))
            before--;
        at += strlen(keyword);
        if (!note_include(found, at, end, before > source->text && before[-1] == '#', files->mem))
            return false;
    }
    return true;
}

static bool is_included(const included_names *found, const char *name)
{
    return index_map_find(&found->names, basename(name), strlen(basename(name))) != NO_INDEX;
}

static bool has_opencl(const bundle *files)
{
    for (size_t i = 0; i < files->inputs.count; i++)
        if (task_has_name(&bundle_input_at(files, i)->source, source_may_include))
            return true;
    return false;
}

/* A named file of no known kind is an error, unless it turns out to be a header. */
static void settle_inputs(bundle *files, const included_names *found)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->inputs.count; i++) {
        bundle_input input = files->inputs.items[i];
        bool is_header = is_included(found, input.source.name);
        input.may_lack_kernels |= is_header;
        if (input.problem && input.problem->code == ERROR_UNSUPPORTED &&
            bundle_named_kind(input.source.name) == KIND_OTHER &&
            (is_header || source_has_extension(input.source.name, ".h")))
            files->skipped++;
        else
            files->inputs.items[kept++] = input;
    }
    files->inputs.count = kept;
}

bool bundle_settle_headers(bundle *files, error_info *err)
{
    included_names found = {0};
    if (!has_opencl(files)) {
        files->headers.count = 0;
        return true;
    }
    for (size_t i = 0; i < files->headers.count; i++)
        if (!note_includes(&found, &files->headers.items[i].source, files))
            return error_no_memory(err);
    for (size_t i = 0; i < files->inputs.count; i++) {
        const source_text *input = &bundle_input_at(files, i)->source;
        if (task_is_packed(input) && !note_includes(&found, input, files))
            return error_no_memory(err);
    }
    settle_inputs(files, &found);
    size_t kept = 0;
    for (size_t i = 0; i < files->headers.count; i++)
        if (found.has_computed || is_included(&found, files->headers.items[i].source.name))
            files->headers.items[kept++] = files->headers.items[i];
    files->headers.count = kept;
    return true;
}

source_headers bundle_headers(const bundle *files)
{
    return (source_headers){files->headers.items, files->headers.count};
}
