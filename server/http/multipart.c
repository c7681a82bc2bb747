/* A delimiter is a line break, `--` and the boundary. The first one, and one that ends an empty
 * part, may lack that line break, so the parser puts one in front of the preamble and of each
 * part's content, and does not count it as content. */
#include "server/http/multipart.h"

#include "server/http/mime_header.h"
#include "server/http/transfer_encoding.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CRLF "\r\n"
#define MALFORMED(err, ...) error_set(err, ERROR_SYNTAX, NO_POS, __VA_ARGS__)

/* RFC 2046 allows a boundary 70 bytes. */
enum { MAX_BOUNDARY_BYTES = 256, MAX_HEADER_BYTES = 16 << 10, WINDOW_BYTES = 16 << 10 };
enum { CRLF_BYTES = 2, DASHES_BYTES = 2 };

typedef enum { IN_PREAMBLE, IN_PADDING, IN_HEADERS, IN_CONTENT, IN_EPILOGUE } parser_state;

struct multipart {
    multipart_sink sink;
    const char *outer_name; /* if this is a multipart/mixed within a form, the name of that part */
    char delimiter[CRLF_BYTES + DASHES_BYTES + MAX_BOUNDARY_BYTES + 1];
    parser_state state;
    bool is_closed;    /* the last delimiter has been seen */
    bool awaits_lf;    /* a delimiter's line has had its CR */
    size_t skipped;    /* how many more bytes of the content were put in front of it */
    size_t start, end; /* of what is in the window and not yet parsed */
    char window[WINDOW_BYTES];

    arena *mem; /* this and the rest are the current part's */
    byte_buffer headers, decoded;
    multipart_part part;
    transfer_decoder decoder;
    multipart *inner;
};

static bool read_boundary(multipart *form, const char *content_type, error_info *err)
{
    const char *boundary = NULL;
    if (!mime_parameter(content_type, "boundary", form->mem, &boundary, err))
        return false;
    if (!boundary || !*boundary || strlen(boundary) > MAX_BOUNDARY_BYTES || strpbrk(boundary, CRLF))
        return MALFORMED(err, "the Content-Type has no usable boundary");
    stpcpy(stpcpy(form->delimiter, CRLF "--"), boundary);
    return true;
}

multipart *multipart_create(const char *content_type, multipart_sink sink, error_info *err)
{
    multipart *form = calloc(1, sizeof *form);
    if (!form || !(form->mem = arena_create(NULL))) {
        error_no_memory(err);
    } else if (read_boundary(form, content_type, err)) {
        form->sink = sink;
        form->end = (size_t)(stpcpy(form->window, CRLF) - form->window);
        return form;
    }
    multipart_destroy(form);
    return NULL;
}

void multipart_destroy(multipart *form)
{
    if (!form)
        return;
    multipart_destroy(form->inner);
    arena_destroy(form->mem);
    bytes_free(&form->headers);
    bytes_free(&form->decoded);
    free(form);
}

/* A part's headers */

typedef struct {
    const char *disposition, *type, *encoding;
} part_headers;

static char *trim(char *text)
{
    for (size_t length = strlen(text); length > 0 && isblank((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static bool take_header(char *line, part_headers *found, error_info *err)
{
    char *colon = strchr(line, ':');
    if (!colon)
        return MALFORMED(err, "'%.80s' is no header; an empty line must end a part's headers",
                         line);
    *colon = '\0';
    const char *name = trim(line);
    const char **value = strcasecmp(name, "Content-Disposition") == 0         ? &found->disposition
                         : strcasecmp(name, "Content-Type") == 0              ? &found->type
                         : strcasecmp(name, "Content-Transfer-Encoding") == 0 ? &found->encoding
                                                                              : NULL;
    if (value && *value)
        return MALFORMED(err, "a part has two %s headers", name);
    if (value)
        *value = trim(colon + 1);
    return true;
}

/* `text` is lines that end in CRLF. One that starts with a blank continues the one before. */
static bool split_headers(char *text, part_headers *found, error_info *err)
{
    char *line = text;
    char *written = text;
    for (const char *next = text; *next;) {
        if (strncmp(next, CRLF, CRLF_BYTES) != 0) {
            *written++ = *next++;
            continue;
        }
        next += CRLF_BYTES;
        if (isblank((unsigned char)*next))
            continue;
        *written++ = '\0';
        if (*line && !take_header(line, found, err))
            return false;
        line = written;
    }
    return true;
}

static bool read_names(multipart *form, const part_headers *found, error_info *err)
{
    multipart_part *part = &form->part;
    const char *disposition = found->disposition ? found->disposition : "";
    if (!mime_text_parameter(disposition, "name", form->mem, &part->name, err) ||
        !mime_text_parameter(disposition, "filename", form->mem, &part->filename, err) ||
        !mime_parameter(found->type ? found->type : "", "charset", form->mem, &part->charset, err))
        return false;
    if (form->outer_name)
        part->name = form->outer_name;
    return part->name || MALFORMED(err, "a part has no Content-Disposition with a name");
}

static bool begin_part(multipart *form, error_info *err)
{
    byte_buffer *headers = &form->headers;
    if (memchr(headers->data, '\0', headers->size))
        return MALFORMED(err, "a part's headers hold a NUL");
    bytes_add(headers, "", 1);
    part_headers found = {0};
    if (headers->failed)
        return error_no_memory(err);
    if (!split_headers(headers->data, &found, err) || !read_names(form, &found, err))
        return false;
    if (!transfer_decoder_start(&form->decoder, found.encoding ? found.encoding : "binary"))
        return MALFORMED(err, "the Content-Transfer-Encoding '%.80s' is unknown", found.encoding);
    /* This is how RFC 2388 sent several files under one name, and how curl still can. */
    if (form->outer_name || form->part.filename || !mime_has_type(found.type, "multipart/mixed"))
        return true;
    form->inner = multipart_create(found.type, form->sink, err);
    if (form->inner)
        form->inner->outer_name = form->part.name;
    return form->inner != NULL;
}

/* A part's content */

static bool refuse_encoding(const multipart *form, error_info *err)
{
    return MALFORMED(err, "the part '%.80s' is not in its Content-Transfer-Encoding",
                     form->part.name);
}

static bool pass_content(multipart *form, byte_span piece, error_info *err)
{
    size_t skip = piece.size < form->skipped ? piece.size : form->skipped;
    form->skipped -= skip;
    piece = (byte_span){piece.data + skip, piece.size - skip};
    if (form->decoder.encoding != TRANSFER_IDENTITY) {
        form->decoded.size = 0;
        if (!transfer_decode(&form->decoder, piece, &form->decoded))
            return refuse_encoding(form, err);
        if (form->decoded.failed)
            return error_no_memory(err);
        piece = bytes_span(&form->decoded);
    }
    if (form->inner)
        return multipart_feed(form->inner, piece, err);
    return piece.size == 0 || form->sink.data(form->sink.context, &form->part, piece);
}

static bool end_part(multipart *form, error_info *err)
{
    if (!transfer_is_whole(&form->decoder))
        return refuse_encoding(form, err);
    bool ok = form->inner ? multipart_finish(form->inner, err)
                          : form->sink.end(form->sink.context, &form->part);
    multipart_destroy(form->inner);
    form->inner = NULL;
    arena_reset(form->mem);
    return ok;
}

/* The states. Each takes what it can from the window, and may then move to another. */

/* Gives the offset of the next delimiter, or else of what may yet turn out to be one. A line that
 * goes on after the boundary with anything but blanks or `--` is content. */
static size_t find_delimiter(const multipart *form, bool *is_found)
{
    size_t length = strlen(form->delimiter);
    const char *end = form->window + form->end;
    const char *at = form->window + form->start;
    for (; (at = memmem(at, (size_t)(end - at), form->delimiter, length)); at++) {
        const char *after = at + length;
        *is_found = end - after >= DASHES_BYTES;
        if (!*is_found || isspace((unsigned char)*after) || memcmp(after, "--", DASHES_BYTES) == 0)
            return (size_t)(at - form->window);
    }
    *is_found = false;
    return form->end - form->start > length ? form->end - length : form->start;
}

static bool parse_content(multipart *form, error_info *err)
{
    bool is_found = false;
    size_t stop = find_delimiter(form, &is_found);
    byte_span piece = {form->window + form->start, stop - form->start};
    form->start = stop;
    if (form->state == IN_CONTENT &&
        (!pass_content(form, piece, err) || (is_found && !end_part(form, err))))
        return false;
    if (is_found) {
        form->start += strlen(form->delimiter);
        form->is_closed = memcmp(form->window + form->start, "--", DASHES_BYTES) == 0;
        form->start += form->is_closed ? DASHES_BYTES : 0;
        form->awaits_lf = false;
        form->state = IN_PADDING;
    }
    return true;
}

static bool parse_padding(multipart *form, error_info *err)
{
    while (form->state == IN_PADDING && form->start < form->end) {
        char next = form->window[form->start++];
        if (next == '\n' && (form->awaits_lf || form->is_closed))
            form->state = form->is_closed ? IN_EPILOGUE : IN_HEADERS;
        else if (form->awaits_lf || (next != '\r' && !isblank((unsigned char)next)))
            return MALFORMED(err, "a line with the boundary must end there, in CR LF");
        form->awaits_lf = next == '\r';
    }
    form->headers.size = 0;
    bytes_add_text(&form->headers, CRLF);
    return true;
}

static bool parse_headers(multipart *form, error_info *err)
{
    static const char ending[] = CRLF CRLF;
    byte_buffer *headers = &form->headers;
    while (form->start < form->end) {
        bytes_add(headers, &form->window[form->start++], 1);
        if (headers->failed)
            return error_no_memory(err);
        if (headers->size > MAX_HEADER_BYTES)
            return MALFORMED(err, "a part's headers take more than %d KiB", MAX_HEADER_BYTES >> 10);
        if (headers->size >= strlen(ending) &&
            memcmp(headers->data + headers->size - strlen(ending), ending, strlen(ending)) == 0) {
            assert(form->start >= CRLF_BYTES);
            form->start -= CRLF_BYTES;
            form->skipped = CRLF_BYTES;
            form->state = IN_CONTENT;
            return begin_part(form, err);
        }
    }
    return true;
}

static bool parse_window(multipart *form, error_info *err)
{
    for (;;) {
        parser_state state = form->state;
        if (state == IN_EPILOGUE) {
            form->start = form->end;
            return true;
        }
        bool ok = state == IN_PADDING   ? parse_padding(form, err)
                  : state == IN_HEADERS ? parse_headers(form, err)
                                        : parse_content(form, err);
        if (!ok || form->state == state)
            return ok;
    }
}

/* One parsed byte stays, since the end of the headers steps back over a line break. */
static void slide_window(multipart *form)
{
    size_t dropped = form->start > 0 ? form->start - 1 : 0;
    memmove(form->window, form->window + dropped, form->end - dropped);
    form->start -= dropped;
    form->end -= dropped;
}

bool multipart_feed(multipart *form, byte_span piece, error_info *err)
{
    while (piece.size > 0) {
        slide_window(form);
        size_t room = sizeof form->window - form->end;
        size_t size = piece.size < room ? piece.size : room;
        assert(size > 0);
        memcpy(form->window + form->end, piece.data, size);
        form->end += size;
        piece = (byte_span){piece.data + size, piece.size - size};
        if (!parse_window(form, err))
            return false;
    }
    return true;
}

bool multipart_finish(multipart *form, error_info *err)
{
    const char *line = form->delimiter + CRLF_BYTES;
    if (form->state == IN_PREAMBLE)
        return MALFORMED(err, "it has no line '%s', with the Content-Type's boundary", line);
    return form->is_closed || MALFORMED(err, "it is cut short, before the line '%s--'", line);
}
