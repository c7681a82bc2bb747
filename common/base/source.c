#include "common/base/source.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

void source_make_printable(char *text)
{
    uint8_t *at = (uint8_t *)text;
    for (size_t left = strlen(text); left > 0;) {
        ucs4_t character = 0;
        int length = u8_mbtoucr(&character, at, left);
        bool is_control = character < 0x20 || (character >= 0x7f && character < 0xa0);
        if (length < 0 || is_control) {
            *at = '?';
            length = 1;
        }
        at += length;
        left -= (size_t)length;
    }
}

void source_normalize_path(char *path)
{
    char *root = path + (path[0] == '/');
    char *floor = root; /* what lies before this is `..` steps, which cannot be taken back */
    char *out = root;
    for (const char *in = root; *in;) {
        size_t length = strcspn(in, "/");
        const char *next = in + length + (in[length] == '/');
        bool is_up = length == 2 && in[0] == '.' && in[1] == '.';
        if (is_up && out > floor) {
            while (out > floor && *--out != '/')
                continue;
        } else if (length > 1 || (length == 1 && in[0] != '.')) {
            if (out > root)
                *out++ = '/';
            memmove(out, in, length);
            out += length;
            if (is_up)
                floor = out;
        }
        in = next;
    }
    *out = '\0';
}

char *source_normal_folder(const char *path, size_t length, arena *mem)
{
    char *folder = arena_format(mem, "%.*s%sx", (int)length, path, length ? "/" : "");
    if (folder) {
        source_normalize_path(folder);
        *basename(folder) = '\0';
    }
    return folder;
}

bool source_lies_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] != '/' &&
           strncmp(path + length, "../", 3) != 0;
}

size_t source_shared_folders(const char *one, const char *other)
{
    size_t length = 0;
    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        length = one[i] == '/' ? i + 1 : length;
    return length;
}

char *source_relative_path(const char *from, const char *to, arena *mem)
{
    size_t shared = source_shared_folders(from, to);
    char *path = arena_format(mem, "%s", to + shared);
    for (const char *at = from + shared; path && (at = strchr(at, '/')); at++)
        path = arena_format(mem, "../%s", path);
    return path;
}

bool source_has_extension(const char *name, const char *extension)
{
    size_t length = strlen(name);
    size_t tail = strlen(extension);
    return length >= tail && strcasecmp(name + length - tail, extension) == 0;
}

const source_text *source_find_header(source_headers headers, uint32_t archive, const char *name)
{
    const source_text *other = NULL;
    for (size_t i = headers.count; i-- > 0;) {
        const source_header *each = &headers.items[i];
        if (strcmp(each->source.name, name) != 0)
            continue;
        if (each->archive == archive)
            return &each->source;
        other = other ? other : &each->source;
    }
    return other;
}

bool source_is_opencl(const char *name)
{
    return source_has_extension(name, ".cl");
}

bool source_is_glsl(const char *name)
{
    return source_has_extension(name, ".comp");
}

bool source_is_cuda(const char *name)
{
    return source_has_extension(name, ".cu") || source_has_extension(name, ".hip");
}

bool source_is_ptx(const char *name)
{
    return source_has_extension(name, ".ptx");
}

bool source_may_include(const char *name)
{
    return source_is_opencl(name) || source_is_cuda(name);
}

bool source_is_compiled(const char *name)
{
    return source_may_include(name) || source_has_extension(name, ".ll") ||
           source_has_extension(name, ".bc");
}

bool source_needs_compiler(const char *name)
{
    return source_is_compiled(name) || source_is_glsl(name);
}

bool source_is_kernel(const char *name)
{
    return source_needs_compiler(name) || source_is_ptx(name) ||
           source_has_extension(name, ".spv") || source_has_extension(name, ".spvasm");
}

const char *source_comment_sign(const char *name)
{
    if (source_may_include(name) || source_is_glsl(name) || source_is_ptx(name))
        return "//";
    return source_has_extension(name, ".spvasm") || source_has_extension(name, ".ll") ? ";" : NULL;
}

source_text source_without_bom(const source_text *source)
{
    if (source->size < 3 || memcmp(source->text, "\xef\xbb\xbf", 3) != 0)
        return *source;
    return (source_text){source->name, source->text + 3, source->size - 3};
}

const char *source_line_end(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

const char *source_next_line(const char *at, const char *end)
{
    at = source_line_end(at, end);
    return at + (at < end) + (end - at >= 2 && at[0] == '\r' && at[1] == '\n');
}

bool source_check_fetched(const source_text *source, error_info *err)
{
    static const char *const starts[] = {"version https://git-lfs.github.com/spec/",
                                         "version https://hawser.github.com/spec/"};
    source_text body = source_without_bom(source);
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (body.size >= strlen(starts[i]) && memcmp(body.text, starts[i], strlen(starts[i])) == 0)
            return error_set(
                err, ERROR_SYSTEM, (source_pos){source->name, 1, 1},
                "this is a Git LFS pointer, and not the file itself; run `git lfs pull`");
    return true;
}

static const source_text *find_among(void *files, const char *name)
{
    return source_find_header(*(const source_headers *)files, 0, name);
}

source_finder source_finder_among(const source_headers *files)
{
    return (source_finder){find_among, (void *)files};
}

void source_format_printable(char *text, size_t room, const char *format, va_list args)
{
    vsnprintf(text, room, format, args);
    source_make_printable(text);
}

size_t source_replace_no_break_spaces(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        bool is_space = strncmp(text + i, "\xc2\xa0", 2) == 0;
        i += is_space;
        text[kept++] = (char)(is_space ? ' ' : text[i]);
    }
    text[kept] = '\0';
    return kept;
}

bool source_same_position(source_pos a, source_pos b)
{
    return a.line == b.line && a.column == b.column &&
           (a.file && b.file ? strcmp(a.file, b.file) == 0 : a.file == b.file);
}
