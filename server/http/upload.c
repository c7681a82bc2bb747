#include "server/http/upload.h"

#include "common/spool.h"
#include "server/http/mime_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELD_BYTES = 64 << 10, LARGE_PART_BYTES = 1 << 20 };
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

/* The field `_charset_` names the character set of the fields that follow (RFC 7578, 4.6). */
static bool take_field(request *call, const multipart_part *part)
{
    upload *body = call->upload;
    if (strcmp(part->name, "_charset_") == 0) {
        bytes_add(&body->content, "", 1);
        body->is_latin1 = mime_is_latin1(body->content.data);
        return !body->content.failed || reply_no_memory(call);
    }
    if (part->charset ? mime_is_latin1(part->charset) : body->is_latin1)
        mime_latin1_to_utf8(&body->content);
    return body->content.failed ? reply_no_memory(call)
                                : add_field(call, part->name, bytes_span(&body->content));
}

static bool take_part(request *call, const multipart_part *part)
{
    byte_span content = bytes_span(&call->upload->content);
    if (part->filename && part->filename[0])
        return add_file(call, part->name, part->filename, content);
    if (strcmp(part->name, "file") != 0)
        return take_field(call, part);
    /* A browser sends an empty part for a file input in which nothing was chosen. */
    return content.size == 0 ||
           reply_problem(call, PROBLEM_BAD_REQUEST,
                         "a 'file' part has no filename; with curl, write -F file=@PATH");
}

static void forget_part(upload *body)
{
    if (body->archive)
        fclose(body->archive);
    body->archive = NULL;
    bytes_free(&body->content);
}

static bool end_part(void *context, const multipart_part *part)
{
    request *call = context;
    bool ok = call->upload->content.failed ? reply_no_memory(call) : take_part(call, part);
    forget_part(call->upload);
    return ok;
}

/* Of a part that is no archive, only as much is kept as shows that it is too large. */
static bool extend_part(void *context, const multipart_part *part, byte_span data)
{
    request *call = context;
    upload *body = call->upload;
    if (body->content.size <= call->context->config->limits.file_bytes)
        bytes_add(&body->content, data.data, data.size);
    if (!part->filename || !bundle_names_archive(part->filename) || body->content.failed ||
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

bool upload_begin(request *call)
{
    const char *type = request_header(call, MHD_HTTP_HEADER_CONTENT_TYPE);
    bool is_form = mime_has_type(type, "multipart/form-data");
    if (!is_form && !mime_has_type(type, "application/json"))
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
    error_info err;
    if (is_form)
        body->form = multipart_create(type, (multipart_sink){call, extend_part, end_part}, &err);
    return !is_form || body->form || refuse_form(call, &err);
}

bool upload_feed(request *call, const char *data, size_t size)
{
    upload *body = call->upload;
    error_info err;
    if (body->form)
        return multipart_feed(body->form, (byte_span){data, size}, &err) || refuse_form(call, &err);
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
    error_info err;
    return multipart_finish(body->form, &err) || refuse_form(call, &err);
}

void upload_discard(request *call)
{
    upload *body = call->upload;
    if (!body)
        return;
    multipart_destroy(body->form);
    forget_part(body);
    bundle_destroy(body->files);
    json_decref(body->object);
    json_decref(body->fields);
    free(body);
    call->upload = NULL;
}
