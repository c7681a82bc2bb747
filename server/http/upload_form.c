/* Reads a multipart form. */
#include "server/http/upload.h"

#include "server/http/mime_header.h"
#include "server/http/multipart.h"

#include <string.h>

enum { MAX_FIELD_BYTES = 64 << 10, BLOCK_BYTES = 16 << 10 };

typedef struct {
    request *call;
    spool_buffer file; /* the current part is in one of these two */
    byte_buffer field;
    bool is_latin1; /* in a field that does not name its character set */
    size_t field_bytes;
} form_reader;

static bool add_field(form_reader *self, const char *key, byte_span value)
{
    request *call = self->call;
    self->field_bytes += strlen(key) + value.size + 1;
    if (self->field_bytes > MAX_FIELD_BYTES)
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "the form's fields take more than %d KiB; a file needs a filename",
                             MAX_FIELD_BYTES >> 10);
    if (!bytes_are_text(value) || !bytes_are_text((byte_span){key, strlen(key)}))
        return reply_problem(call, PROBLEM_BAD_REQUEST, "the field '%.80s' is not UTF-8 text", key);
    json_t *field = json_pack("[ss%]", key, value.data, value.size);
    return json_array_append_new(call->upload->fields, field) == 0 || reply_no_memory(call);
}

/* `model=@my.cat` both sends a model and chooses it. */
static bool add_file(form_reader *self, const char *key, const char *name)
{
    request *call = self->call;
    bool is_model = strcmp(key, "model") == 0;
    if (!is_model && strcmp(key, "file") != 0)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "a file belongs in a part named 'file', not '%.80s'", key);
    error_info err;
    if (!upload_add_file(call->upload, name, &self->file, &err))
        return reply_error(call, &err);
    return !is_model || add_field(self, key, (byte_span){name, strlen(name)});
}

/* The field `_charset_` names the character set of the fields that follow (RFC 7578, 4.6). */
static bool take_field(form_reader *self, const multipart_part *part)
{
    if (strcmp(part->name, "_charset_") == 0) {
        bytes_add(&self->field, "", 1);
        self->is_latin1 = !self->field.failed && mime_is_latin1(self->field.data);
        return !self->field.failed || reply_no_memory(self->call);
    }
    if (part->charset ? mime_is_latin1(part->charset) : self->is_latin1)
        mime_latin1_to_utf8(&self->field);
    return self->field.failed ? reply_no_memory(self->call)
                              : add_field(self, part->name, bytes_span(&self->field));
}

static bool is_file(const multipart_part *part)
{
    return part->filename && part->filename[0];
}

static bool take_part(form_reader *self, const multipart_part *part)
{
    if (is_file(part))
        return add_file(self, part->name, part->filename);
    if (strcmp(part->name, "file") != 0)
        return take_field(self, part);
    /* A browser sends an empty part for a file input in which nothing was chosen. */
    return self->field.size == 0 ||
           reply_problem(self->call, PROBLEM_BAD_REQUEST,
                         "a 'file' part has no filename; with curl, write -F file=@PATH");
}

static void forget_part(form_reader *self)
{
    spool_buffer_free(&self->file);
    bytes_free(&self->field);
}

static bool end_part(void *context, const multipart_part *part)
{
    bool ok = take_part(context, part);
    forget_part(context);
    return ok;
}

/* Of a field, only as much is kept as shows that it is too large. */
static bool extend_part(void *context, const multipart_part *part, byte_span data)
{
    form_reader *self = context;
    error_info err;
    if (is_file(part))
        return spool_buffer_add(&self->file, data, &err) || reply_error(self->call, &err);
    if (self->field.size <= MAX_FIELD_BYTES)
        bytes_add(&self->field, data.data, data.size);
    return !self->field.failed || reply_no_memory(self->call);
}

/* A part that was refused has had its answer already. */
static bool refuse_form(request *call, const error_info *err)
{
    if (call->status)
        return false;
    if (err->code != ERROR_SYNTAX)
        return reply_error(call, err);
    return reply_problem(call, PROBLEM_BAD_REQUEST, "the multipart form is malformed: %s",
                         err->message);
}

bool upload_read_form(request *call, FILE *text)
{
    error_info err;
    form_reader self = {call};
    multipart *form = multipart_create(request_header(call, MHD_HTTP_HEADER_CONTENT_TYPE),
                                       (multipart_sink){&self, extend_part, end_part}, &err);
    bool ok = form != NULL;
    char block[BLOCK_BYTES];
    for (size_t size = 0; ok && (size = fread(block, 1, sizeof block, text)) > 0;)
        ok = multipart_feed(form, (byte_span){block, size}, &err);
    ok = ok && (!ferror(text) || spool_fail(&err)) && multipart_finish(form, &err);
    multipart_destroy(form);
    forget_part(&self);
    return ok || refuse_form(call, &err);
}
