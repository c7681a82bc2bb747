#include "common/base/json_stream.h"

#include <string.h>
#include <unistr.h>

enum { BLOCK_BYTES = 16 << 10, MOST_KEY_BYTES = 64 << 10, MOST_SKIPPED_DEPTH = 64 };
enum { LONGEST_CHARACTER = 12 }; /* a surrogate pair, as escapes */

void json_stream_release(json_stream *in)
{
    bytes_free(&in->held);
}

/* Moves `lines` and `columns` past what has been taken, and drops that. */
static void drop_taken(json_stream *in)
{
    if (in->at == 0)
        return;
    const char *at = in->held.data;
    const char *end = at + in->at;
    for (const char *next = NULL; (next = memchr(at, '\n', (size_t)(end - at))); at = next + 1) {
        in->lines++;
        in->columns = 0;
    }
    uint32_t characters = 0;
    for (; at < end; at++)
        characters += (*at & 0xc0) != 0x80;
    in->columns += characters;
    in->held.size -= in->at;
    memmove(in->held.data, end, in->held.size);
    in->at = 0;
}

bool json_stream_refuse(json_stream *in, const char *reason)
{
    if (in->failed)
        return false;
    drop_taken(in);
    in->failed = true;
    return error_set(in->err, ERROR_SYNTAX, (source_pos){NULL, in->lines + 1, in->columns + 1},
                     "%s", reason);
}

static byte_span rest_of(const json_stream *in)
{
    return (byte_span){bytes_span(&in->held).data + in->at, in->held.size - in->at};
}

/* False at the end of the file. */
static bool read_more(json_stream *in)
{
    if (in->failed)
        return false;
    drop_taken(in);
    char *room = bytes_reserve(&in->held, BLOCK_BYTES);
    size_t size = room ? fread(room, 1, BLOCK_BYTES, in->file) : 0;
    in->held.size += size;
    if (!room)
        in->failed = !error_no_memory(in->err);
    else if (ferror(in->file))
        in->failed = !error_set(in->err, ERROR_SYSTEM, NO_POS, "cannot read the JSON: %m");
    return size > 0 && !in->failed;
}

static bool is_space(char next)
{
    return next == ' ' || next == '\n' || next == '\r' || next == '\t';
}

int json_stream_peek(json_stream *in)
{
    for (; !in->failed && (in->at < in->held.size || read_more(in)); in->at++)
        if (!is_space(in->held.data[in->at]))
            return (uint8_t)in->held.data[in->at];
    return EOF;
}

static bool takes(json_stream *in, char wanted)
{
    bool is_there = json_stream_peek(in) == wanted;
    in->at += is_there;
    return is_there;
}

static bool expect(json_stream *in, char wanted)
{
    char reason[] = "expected `?`";
    *strchr(reason, '?') = wanted;
    return takes(in, wanted) || json_stream_refuse(in, reason);
}

static bool next_item(json_stream *in, size_t *count, const char brackets[2])
{
    bool has_more = *count == 0 ? expect(in, brackets[0]) && !takes(in, brackets[1])
                                : takes(in, ',') || !expect(in, brackets[1]);
    *count += has_more;
    return has_more && !in->failed;
}

bool json_stream_next_element(json_stream *in, size_t *count)
{
    return next_item(in, count, "[]");
}

static json_t *read_key(json_stream *in)
{
    bool is_string = json_stream_peek(in) == '"';
    byte_span text = is_string ? json_stream_look(in, MOST_KEY_BYTES) : (byte_span){0};
    json_t *key = text.data ? json_stream_load(in, text) : NULL;
    if (!key)
        json_stream_refuse(in, is_string ? "this key is too long" : "expected a key in quotes");
    else if (strlen(json_string_value(key)) < json_string_length(key))
        json_stream_refuse(in, "a key holds a NUL");
    return key;
}

bool json_stream_next_member(json_stream *in, size_t *count, json_t **key)
{
    json_decref(*key);
    *key = next_item(in, count, "{}") ? read_key(in) : NULL;
    if (*key && !expect(in, ':')) {
        json_decref(*key);
        *key = NULL;
    }
    return *key != NULL;
}

typedef struct {
    size_t size, depth;
    bool in_string;
} extent;

/* Finds a value's end by its quotes and brackets alone. jansson checks the rest later. */
static bool finds_end(extent *value, byte_span text)
{
    extent now = *value;
    bool has_ended = false;
    while (!has_ended && now.size < text.size) {
        char next = text.data[now.size++];
        if (next == '"') {
            now.in_string = !now.in_string;
            has_ended = !now.in_string && now.depth == 0;
        } else if (now.in_string) {
            now.size += next == '\\';
        } else if (next == '[' || next == '{') {
            now.depth++;
        } else if (now.depth > 0) {
            has_ended = (next == ']' || next == '}') && --now.depth == 0;
        } else if (next == ']' || next == '}' || next == ',' || is_space(next)) {
            now.size -= now.size > 1;
            has_ended = true;
        }
    }
    *value = now;
    return has_ended;
}

byte_span json_stream_look(json_stream *in, size_t most)
{
    extent value = {0};
    json_stream_peek(in);
    while (!finds_end(&value, rest_of(in)) && value.size <= most && read_more(in))
        continue;
    byte_span rest = rest_of(in);
    if (value.size > most || in->failed)
        return (byte_span){0};
    return (byte_span){rest.data, value.size < rest.size ? value.size : rest.size};
}

void json_stream_pass(json_stream *in, byte_span text)
{
    in->at += text.size;
}

json_t *json_stream_load(json_stream *in, byte_span text)
{
    if (in->failed)
        return NULL;
    json_error_t error;
    json_t *value = json_loadb(text.data, text.size,
                               JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    in->at += value || (size_t)error.position > text.size ? text.size : (size_t)error.position;
    if (!value)
        json_stream_refuse(in, error.text);
    return value;
}

json_t *json_stream_value(json_stream *in)
{
    return json_stream_load(in, json_stream_look(in, SIZE_MAX));
}

/* `\uXXXX`, with the second half if it is the first of a surrogate pair. */
static size_t decode_code_point(byte_span rest, byte_buffer *out)
{
    bool is_pair = rest.size > 3 && (rest.data[2] | ' ') == 'd' && strchr("89abAB", rest.data[3]);
    size_t size = is_pair ? LONGEST_CHARACTER : LONGEST_CHARACTER / 2;
    if (size > rest.size)
        return 0;
    char quoted[LONGEST_CHARACTER + 2] = "\"";
    *(char *)mempcpy(quoted + 1, rest.data, size) = '"';
    json_t *text = json_loadb(quoted, size + 2, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!text)
        return 0;
    bytes_add(out, json_string_value(text), json_string_length(text));
    json_decref(text);
    return size;
}

/* Decodes one character, or a run of plain ones. Gives the bytes that it took: 0 for a mistake. */
static size_t decode_some(byte_span rest, byte_buffer *out)
{
    static const char escapes[UINT8_MAX + 1] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const uint8_t *text = (const uint8_t *)rest.data;
    if (text[0] == '\\' && rest.size > 1 && text[1] == 'u')
        return decode_code_point(rest, out);
    if (text[0] == '\\' && rest.size > 1 && escapes[text[1]]) {
        bytes_add(out, &escapes[text[1]], 1);
        return 2;
    }
    size_t size = 0;
    while (size < rest.size && text[size] >= ' ' && text[size] < 0x80 && text[size] != '"' &&
           text[size] != '\\')
        size++;
    ucs4_t character = 0;
    int length = text[0] >= 0x80 ? u8_mbtoucr(&character, text, rest.size) : 0;
    size = length > 0 ? (size_t)length : size;
    bytes_add(out, text, size);
    return size;
}

bool json_stream_string(json_stream *in, bool (*sink)(void *context, byte_span piece),
                        void *context)
{
    byte_buffer decoded = {0};
    bool is_open = expect(in, '"');
    while (is_open && !in->failed) {
        if (rest_of(in).size < LONGEST_CHARACTER)
            read_more(in);
        byte_span rest = rest_of(in);
        is_open = rest.size == 0 || rest.data[0] != '"';
        size_t taken = !is_open ? 1 : rest.size > 0 ? decode_some(rest, &decoded) : 0;
        in->at += taken;
        if (taken == 0) {
            json_stream_refuse(in, rest.size ? "a string holds a control character, a wrong "
                                               "escape, or what is not UTF-8"
                                             : "the text ends within a string");
        } else if (!is_open || decoded.size >= BLOCK_BYTES || decoded.failed) {
            in->failed |=
                decoded.failed ? !error_no_memory(in->err) : !sink(context, bytes_span(&decoded));
            decoded.size = 0;
        }
    }
    bytes_free(&decoded);
    return !in->failed;
}

static bool discard(void *context, byte_span piece)
{
    (void)context;
    (void)piece;
    return true;
}

static void skip(json_stream *in, size_t depth)
{
    byte_span text = json_stream_look(in, BLOCK_BYTES);
    int first = json_stream_peek(in);
    size_t count = 0;
    if (text.data)
        json_decref(json_stream_load(in, text));
    else if (first == '"')
        json_stream_string(in, discard, NULL);
    else if (depth == MOST_SKIPPED_DEPTH || (first != '[' && first != '{'))
        json_stream_refuse(in, "this is too long, or nested too deeply");
    else
        for (json_t *key = NULL; first == '[' ? json_stream_next_element(in, &count)
                                              : json_stream_next_member(in, &count, &key);)
            skip(in, depth + 1);
}

bool json_stream_skip(json_stream *in)
{
    skip(in, 0);
    return !in->failed;
}

bool json_stream_end(json_stream *in)
{
    return json_stream_peek(in) == EOF ? !in->failed
                                       : json_stream_refuse(in, "expected the end of the text");
}

void json_respace(json_spacing *state, byte_span piece, byte_buffer *out)
{
    char *start = bytes_reserve(out, 2 * piece.size + 1);
    char *end = start;
    json_spacing now = *state;
    for (size_t i = 0; start && i < piece.size; i++) {
        char next = piece.data[i];
        *end++ = next;
        if (now.in_escape)
            now.in_escape = false;
        else if (next == '"')
            now.in_string = !now.in_string;
        else if (now.in_string)
            now.in_escape = next == '\\';
        else if (next == ' ')
            end--;
        else if (now.is_spaced && (next == ',' || next == ':'))
            *end++ = ' ';
    }
    *state = now;
    out->size += start ? (size_t)(end - start) : 0;
}
