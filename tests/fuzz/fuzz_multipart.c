/* A Content-Type on the first line, and then a form. It must read the same whole and in pieces. */
#include "server/http/multipart.h"
#include "tests/fuzz/harness.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    byte_buffer content, parts;
} transcript;

static bool note_data(void *context, const multipart_part *part, byte_span piece)
{
    assert(part->name && piece.size > 0);
    bytes_add(&((transcript *)context)->content, piece.data, piece.size);
    return true;
}

static bool note_end(void *context, const multipart_part *part)
{
    transcript *seen = context;
    bytes_add_format(&seen->parts, "%s|%s|%zu|", part->name, part->filename ? part->filename : "-",
                     seen->content.size);
    bytes_add(&seen->parts, bytes_span(&seen->content).data, seen->content.size);
    bytes_free(&seen->content);
    return true;
}

/* A refused form is only noted as such, since two faults in one piece may come in either order. */
static byte_buffer parse(const char *type, byte_span body, size_t piece_size)
{
    transcript seen = {0};
    error_info err = {0};
    multipart *form = multipart_create(type, (multipart_sink){&seen, note_data, note_end}, &err);
    bool ok = form != NULL;
    for (size_t at = 0; ok && at < body.size; at += piece_size) {
        size_t size = body.size - at < piece_size ? body.size - at : piece_size;
        ok = multipart_feed(form, (byte_span){body.data + at, size}, &err);
    }
    if (!ok || !multipart_finish(form, &err)) {
        assert(err.code == ERROR_SYNTAX);
        bytes_free(&seen.parts);
        bytes_add_text(&seen.parts, "refused");
    }
    multipart_destroy(form);
    bytes_free(&seen.content);
    return seen.parts;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *newline = memchr(text, '\n', size);
    if (!newline)
        return 0;
    char *type = strndup(text, (size_t)(newline - text));
    byte_span body = {newline + 1, (size_t)(text + size - newline - 1)};
    byte_buffer whole = parse(type, body, size);
    for (size_t piece_size = 1; piece_size < 100; piece_size *= 7) {
        byte_buffer split = parse(type, body, piece_size);
        assert(split.size == whole.size &&
               memcmp(bytes_span(&split).data, bytes_span(&whole).data, whole.size) == 0);
        bytes_free(&split);
    }
    bytes_free(&whole);
    free(type);
    return 0;
}
