/* Reads a JSON body. Files are streamed into the bundle, and jansson parses only the rest. */
#include "server/http/upload.h"

#include "common/base/json_stream.h"

#include <sodium.h>
#include <string.h>

/* Far more than all options, models and labels can need, even with escapes. */
enum { MOST_SETTINGS_BYTES = 512 << 10, MOST_NAME_BYTES = 64 << 10, BLOCK_BYTES = 16 << 10 };

typedef struct {
    upload *body;
    json_stream in;
    error_info *err;
    spool_buffer content; /* of the current file */
} body_reader;

/* Subtracts the value's size from `room`. */
static json_t *read_small_value(body_reader *self, const char *key, size_t *room)
{
    byte_span text = json_stream_look(&self->in, *room);
    size_t size = text.size + strlen(key) + 1;
    if (!self->in.failed && (!text.data || size > *room))
        self->in.failed = !error_set(self->err, ERROR_LIMIT, NO_POS,
                                     "'%.80s' is too large: apart from the files, the JSON may "
                                     "take %d KiB, and what describes one file %d KiB",
                                     key, MOST_SETTINGS_BYTES >> 10, MOST_NAME_BYTES >> 10);
    *room -= self->in.failed ? 0 : size;
    return json_stream_load(&self->in, text);
}

/* Takes the reference to `value`, which is NULL after a failure. */
static void set_member(body_reader *self, json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key))
        json_stream_refuse(&self->in, "duplicate object key");
    if (json_object_set_new(object, key, value) != 0 && !self->in.failed)
        self->in.failed = !error_no_memory(self->err);
}

static bool add_content(void *context, byte_span piece)
{
    body_reader *self = context;
    return spool_buffer_add(&self->content, piece, self->err);
}

/* A block holds a multiple of four digits, so only the last one can end within a group. */
static bool decode_base64(FILE *text, const char *name, spool_buffer *out, error_info *err)
{
    char digits[BLOCK_BYTES];
    uint8_t bytes[BLOCK_BYTES];
    bool is_padded = false;
    for (int next = 0; next != EOF;) {
        size_t count = 0;
        while (count < sizeof digits && (next = getc_unlocked(text)) != EOF)
            if (next != ' ' && next != '\r' && next != '\n')
                digits[count++] = (char)next;
        size_t size = 0;
        if ((is_padded && count > 0) ||
            sodium_base642bin(bytes, sizeof bytes, digits, count, NULL, &size, NULL,
                              sodium_base64_VARIANT_ORIGINAL) != 0)
            return BAD(err, "the content of '%.200s' is not base64", name);
        is_padded = count > 0 && digits[count - 1] == '=';
        if (!spool_buffer_add(out, (byte_span){(const char *)bytes, size}, err))
            return false;
    }
    return !ferror(text) || spool_fail(err);
}

static bool add_file(body_reader *self, json_t *file, size_t index)
{
    const char *name = NULL;
    const char *content = NULL;
    const char *encoding = "utf-8";
    error_info *err = self->err;
    json_error_t error;
    if (json_unpack_ex(file, &error, JSON_STRICT, "{sssss?s}", "name", &name, "content", &content,
                       "encoding", &encoding) != 0)
        return BAD(err, "files[%zu] must have the strings name and content: %s", index, error.text);
    if (!name[0] || !upload_text(json_object_get(file, "name")))
        return BAD(err, "the name of files[%zu] is empty or holds a NUL", index);
    if (strcmp(encoding, "utf-8") == 0)
        return upload_add_file(self->body, name, &self->content, err);
    if (strcmp(encoding, "base64") != 0)
        return BAD(err, "the encoding of files[%zu] must be utf-8 or base64", index);
    spool_buffer decoded = {0};
    FILE *text = spool_buffer_read(&self->content, err);
    bool ok = text && decode_base64(text, name, &decoded, err) &&
              upload_add_file(self->body, name, &decoded, err);
    spool_buffer_free(&decoded);
    return ok;
}

static bool is_content(json_stream *in, const char *key)
{
    return strcmp(key, "content") == 0 && json_stream_peek(in) == '"';
}

static void read_file(body_reader *self, size_t index)
{
    json_stream *in = &self->in;
    size_t room = MOST_NAME_BYTES;
    bool is_object = json_stream_peek(in) == '{';
    json_t *file = is_object ? json_object() : read_small_value(self, "files", &room);
    size_t count = 0;
    for (json_t *key = NULL; is_object && json_stream_next_member(in, &count, &key);) {
        const char *name = json_string_value(key);
        if (!is_content(in, name))
            set_member(self, file, name, read_small_value(self, name, &room));
        else if (json_stream_string(in, add_content, self))
            set_member(self, file, name, json_string(""));
    }
    in->failed = in->failed || !add_file(self, file, index);
    json_decref(file);
    spool_buffer_free(&self->content);
}

/* Of a model's text, only as much is kept as shows that it is too large. */
static bool add_model_text(void *context, byte_span piece)
{
    body_reader *self = context;
    byte_buffer *text = &self->content.held;
    if (text->size <= self->body->limits.file_bytes)
        bytes_add(text, piece.data, piece.size);
    return !text->failed || error_no_memory(self->err);
}

static json_t *read_member(body_reader *self, const char *key, size_t *room)
{
    json_stream *in = &self->in;
    if (strcmp(key, "files") == 0 && json_stream_peek(in) == '[') {
        for (size_t count = 0; json_stream_next_element(in, &count);)
            read_file(self, count - 1);
        return json_array();
    }
    if (!is_content(in, key))
        return read_small_value(self, key, room);
    json_stream_string(in, add_model_text, self);
    byte_span text = bytes_span(&self->content.held);
    json_t *value = json_stringn_nocheck(text.data, text.size);
    spool_buffer_free(&self->content);
    return value;
}

bool upload_read_json(request *call, FILE *text)
{
    error_info err;
    upload *body = call->upload;
    body_reader self = {body, {text, &err}, &err};
    bool is_object = json_stream_peek(&self.in) == '{';
    if (!is_object)
        json_stream_skip(&self.in);
    body->object = json_object();
    size_t room = MOST_SETTINGS_BYTES;
    size_t count = 0;
    for (json_t *key = NULL; is_object && json_stream_next_member(&self.in, &count, &key);)
        set_member(&self, body->object, json_string_value(key),
                   read_member(&self, json_string_value(key), &room));
    bool ok = json_stream_end(&self.in) && (body->object || error_no_memory(&err)) &&
              (is_object || BAD(&err, "the body must be a JSON object"));
    json_stream_release(&self.in);
    if (!ok && err.code == ERROR_SYNTAX && err.at.line > 0)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "the body is not JSON: line %u, column %u: %s", err.at.line,
                             err.at.column, err.message);
    return ok || reply_error(call, &err);
}
