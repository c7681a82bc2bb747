#include "cli/input/fragments.h"

#include "common/base/bytes.h"

#include <string.h>

enum { LONGEST_DELIMITER = 16 };

/* Line endings stay, and a character becomes one space, so that no position moves. */
static void add_blanks(byte_buffer *out, const char *from, const char *to)
{
    for (; from < to; from++)
        if ((*from & 0xc0) != 0x80)
            bytes_add(out, *from == '\n' || *from == '\r' ? from : " ", 1);
}

static const char *after(const char *at, const char *end, const char *closing, size_t length)
{
    const char *found = memmem(at, (size_t)(end - at), closing, length);
    return found ? found + length : end;
}

/* Past the next `R"`, which comments, strings and character constants do not hold. */
static const char *find_raw_string(const char *at, const char *end)
{
    while (at + 1 < end && (at[0] != 'R' || at[1] != '"')) {
        char first = *at++;
        if (first == '/' && (*at == '/' || *at == '*')) {
            at = *at == '/' ? after(at, end, "\n", 1) : after(at + 1, end, "*/", 2);
        } else if (first == '"' || first == '\'') {
            while (at < end && *at != first && *at != '\n')
                at += *at == '\\' && at + 1 < end ? 2 : 1;
            at += at < end;
        }
    }
    return at + 1 < end ? at + 2 : NULL;
}

/* Where a file has C++ raw strings, only their contents are code. */
static bool keep_raw_strings(byte_buffer *out, const source_text *file, error_info *err)
{
    const char *at = source_without_bom(file).text;
    const char *end = file->text + file->size;
    for (const char *delimiter = NULL; (delimiter = find_raw_string(at, end));) {
        const char *code = after(delimiter, end, "(", 1);
        char closing[LONGEST_DELIMITER + sizeof ")\""];
        int length =
            snprintf(closing, sizeof closing, ")%.*s\"", (int)(code - 1 - delimiter), delimiter);
        const char *stop = code > delimiter && length < (int)sizeof closing
                               ? memmem(code, (size_t)(end - code), closing, (size_t)length)
                               : NULL;
        if (!stop)
            return error_set(err, ERROR_SYNTAX, (source_pos){file->name},
                             "a raw string in this fragment never ends");
        add_blanks(out, at, code);
        bytes_add(out, code, (size_t)(stop - code));
        at = stop + length;
        add_blanks(out, stop, at);
    }
    if (out->size == 0)
        bytes_add(out, file->text, file->size);
    return true;
}

static bool add_piece(const char *path, bundle *files, arena *mem, error_info *err)
{
    const source_text *file = bundle_read_file(files, path, err);
    byte_buffer code = {0};
    bool ok = file && keep_raw_strings(&code, file, err);
    source_text piece = {
        path, code.failed ? NULL : arena_string(mem, bytes_span(&code).data, code.size), code.size};
    bytes_free(&code);
    return ok && bundle_add_header(files, &piece, err);
}

bool fragments_join(const section *from, bundle *files, arena *mem, error_info *err)
{
    byte_buffer joined = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < from->fragments.count; i++) {
        const char *path = source_relative_path(from->title, from->fragments.items[i], mem);
        bytes_add_format(&joined, "#include \"%s\"\n", path ? path : "");
        joined.failed |= !path;
        ok = add_piece(from->fragments.items[i], files, mem, err);
    }
    ok = ok && (!joined.failed || error_no_memory(err)) &&
         bundle_add_bytes(files, from->title, joined.data, joined.size, err);
    bytes_free(&joined);
    return ok;
}
