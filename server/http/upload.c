#include "server/http/upload.h"

#include "common/spool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The form parser moves what is left of its buffer after every line, so the buffer is small. */
enum { FORM_BUFFER_BYTES = 8 << 10, MAX_FIELD_BYTES = 64 << 10, LARGE_PART_BYTES = 1 << 20 };
enum { JSON_VALUES_PER_FILE = 4, JSON_OTHER_VALUES = 10000 };

const char *upload_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool add_field(request *call, const char *key, byte_span value)
{
    upload *body = call->upload;
    body->field_bytes += strlen(key) + value.size + 1;
    if (body->field_bytes > MAX_FIELD_BYTES)
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "the form's fields take more than %d KiB; a file needs a filename",
                             MAX_FIELD_BYTES >> 10);
    if (!bytes_are_text(value) || !bytes_are_text((byte_span){key, strlen(key)}))
        return reply_problem(call, PROBLEM_BAD_REQUEST, "the field '%.80s' is not UTF-8 text", key);
    json_t *field = json_pack("[ss%]", key, value.data, value.size);
    return json_array_append_new(body->fields, field) == 0 || reply_no_memory(call);
}

/* `model=@my.cat` both sends a model and chooses it. */
static bool add_file(request *call, const char *key, const char *name, byte_span content)
{
    bool is_model = strcmp(key, "model") == 0;
    if (!is_model && strcmp(key, "file") != 0)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "a file belongs in a part named 'file', not '%.80s'", key);
    error_info err;
    upload *body = call->upload;
    bool ok = !body->archive
                  ? bundle_add_bytes(body->files, name, content.data, content.size, &err)
                  : (fseek(body->archive, 0, SEEK_SET) == 0 || spool_fail(&err)) &&
                        bundle_add_archive(body->files, name, fileno(body->archive), &err);
    if (!ok)
        return reply_error(call, &err);
    return !is_model || add_field(call, key, (byte_span){name, strlen(name)});
}

static bool take_part(request *call, const char *key, const char *filename, byte_span content)
{
    if (filename && filename[0])
        return add_file(call, key, filename, content);
    if (strcmp(key, "file") != 0)
        return add_field(call, key, content);
    /* A browser sends an empty part for a file input in which nothing was chosen. */
    return content.size == 0 ||
           reply_problem(call, PROBLEM_BAD_REQUEST,
                         "a 'file' part has no filename; with curl, write -F file=@PATH");
}

static void forget_part(upload *body)
{
    free(body->key);
    free(body->filename);
    body->key = body->filename = NULL;
    if (body->archive)
        fclose(body->archive);
    body->archive = NULL;
    bytes_free(&body->content);
}

static bool end_part(request *call)
{
    upload *body = call->upload;
    bool ok = body->content.failed ? reply_no_memory(call)
                                   : !body->key || take_part(call, body->key, body->filename,
                                                             bytes_span(&body->content));
    forget_part(body);
    return ok;
}

static bool is_same(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

static bool begin_part(request *call, const char *key, const char *filename)
{
    upload *body = call->upload;
    /* The parser may announce a part with no data, and then again with its first data. */
    if (body->content.size == 0 && !body->archive && is_same(body->key, key) &&
        is_same(body->filename, filename))
        return true;
    if (!end_part(call))
        return false;
    body->key = strdup(key);
    body->filename = filename ? strdup(filename) : NULL;
    return (body->key && (body->filename || !filename)) || reply_no_memory(call);
}

/* Of a part that is no archive, only as much is kept as shows that it is too large. */
static bool extend_part(request *call, byte_span data)
{
    upload *body = call->upload;
    if (body->content.size <= call->context->config->limits.file_bytes)
        bytes_add(&body->content, data.data, data.size);
    if (!body->filename || !bundle_names_archive(body->filename) || body->content.failed ||
        (!body->archive && body->content.size < LARGE_PART_BYTES))
        return true;
    error_info err;
    if (!body->archive && !(body->archive = spool_open_file(&err)))
        return reply_error(call, &err);
    byte_span held = bytes_span(&body->content);
    body->content.size = 0;
    return fwrite(held.data, 1, held.size, body->archive) == held.size || spool_fail(&err) ||
           reply_error(call, &err);
}

static enum MHD_Result take_form_data(void *context, enum MHD_ValueKind kind, const char *key,
                                      const char *filename, const char *content_type,
                                      const char *encoding, const char *data, uint64_t offset,
                                      size_t size)
{
    (void)kind;
    (void)content_type;
    (void)encoding;
    request *call = context;
    if (call->status)
        return MHD_NO;
    if (!key) {
        reply_problem(call, PROBLEM_BAD_REQUEST, "a part of the form has no name in quotes");
        return MHD_NO;
    }
    if (offset == 0 && !begin_part(call, key, filename))
        return MHD_NO;
    return extend_part(call, (byte_span){data, size}) ? MHD_YES : MHD_NO;
}

static bool has_type(const char *header, const char *type)
{
    return header && strcspn(header, "; \t") == strlen(type) &&
           strncasecmp(header, type, strlen(type)) == 0;
}

bool upload_begin(request *call)
{
    const char *type = request_header(call, MHD_HTTP_HEADER_CONTENT_TYPE);
    bool is_form = has_type(type, "multipart/form-data");
    if (!is_form && !has_type(type, "application/json"))
        return reply_problem(call, PROBLEM_MEDIA_TYPE,
                             "the Content-Type must be multipart/form-data or application/json");
    upload *body = call->upload = calloc(1, sizeof *body);
    if (!body)
        return reply_no_memory(call);
    body->files = bundle_create(&call->context->config->limits);
    body->fields = json_array();
    if (!body->files || !body->fields)
        return reply_no_memory(call);
    bundle_use_spool(body->files);
    if (is_form)
        body->form =
            MHD_create_post_processor(call->connection, FORM_BUFFER_BYTES, take_form_data, call);
    return !is_form || body->form ||
           reply_problem(call, PROBLEM_BAD_REQUEST, "the Content-Type has no usable boundary");
}

static bool refuse_form(request *call)
{
    return !call->status &&
           reply_problem(call, PROBLEM_BAD_REQUEST, "the multipart form is malformed or cut short");
}

bool upload_feed(request *call, const char *data, size_t size)
{
    upload *body = call->upload;
    if (body->form)
        return MHD_post_process(body->form, data, size) == MHD_YES || refuse_form(call);
    bytes_add(&body->content, data, size);
    return !body->content.failed || reply_no_memory(call);
}

/* A parsed value takes about a hundred bytes, however short its text, so they are counted first. */
static uint64_t count_json_values(byte_span json)
{
    uint64_t count = 0;
    bool in_string = false;
    for (size_t i = 0; i < json.size; i++) {
        char next = json.data[i];
        if (next == '"')
            in_string = !in_string;
        else if (in_string)
            i += next == '\\';
        else
            count += next == ',' || next == '[' || next == '{';
    }
    return count;
}

static bool parse_json(request *call)
{
    upload *body = call->upload;
    byte_span text = bytes_span(&body->content);
    uint64_t max_files = call->context->config->limits.files;
    if (count_json_values(text) > max_files * JSON_VALUES_PER_FILE + JSON_OTHER_VALUES)
        return reply_problem(call, PROBLEM_TOO_LARGE,
                             "the JSON has more values than %" PRIu64
                             " files would; the setting max-files raises this limit",
                             max_files);
    json_error_t error;
    body->object =
        json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    bytes_free(&body->content);
    if (!body->object)
        return reply_problem(call, PROBLEM_BAD_REQUEST,
                             "the body is not JSON: line %d, column %d: %s", error.line,
                             error.column, error.text);
    return json_is_object(body->object) ||
           reply_problem(call, PROBLEM_BAD_REQUEST, "the body must be a JSON object");
}

bool upload_end(request *call)
{
    upload *body = call->upload;
    if (!body->form)
        return parse_json(call);
    bool is_whole = MHD_destroy_post_processor(body->form) == MHD_YES;
    body->form = NULL;
    return is_whole ? end_part(call) : refuse_form(call);
}

void upload_discard(request *call)
{
    upload *body = call->upload;
    if (!body)
        return;
    if (body->form)
        MHD_destroy_post_processor(body->form);
    forget_part(body);
    bundle_destroy(body->files);
    json_decref(body->object);
    json_decref(body->fields);
    free(body);
    call->upload = NULL;
}
