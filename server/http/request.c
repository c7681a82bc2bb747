#include "server/http/request.h"

#include "common/os/log.h"
#include "common/os/spool.h"
#include "common/result/abridged.h"
#include "server/store/jobs.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const struct {
    unsigned status;
    const char *type, *title;
} problems[] = {
    [PROBLEM_BAD_REQUEST] = {400, "bad-request", "The request is not valid"},
    [PROBLEM_UNAUTHORIZED] = {401, "unauthorized", "The request needs a token"},
    [PROBLEM_FORBIDDEN] = {403, "forbidden", "The request is not allowed"},
    [PROBLEM_TOO_MANY] = {429, "too-many", "The request must wait"},
    [PROBLEM_NOT_FOUND] = {404, "not-found", "There is no such resource"},
    [PROBLEM_METHOD] = {405, "method-not-allowed", "The resource does not take this method"},
    [PROBLEM_CONFLICT] = {409, "conflict", "The resource is in another state"},
    [PROBLEM_TOO_LARGE] = {413, "too-large", "The request is past a limit"},
    [PROBLEM_MEDIA_TYPE] = {415, "unsupported-media-type", "The body is of an unknown type"},
    [PROBLEM_BAD_MODEL] = {422, "bad-model", "The model has a mistake"},
    [PROBLEM_KEY_REUSED] = {422, "idempotency-key-reused", "The key belongs to another request"},
    [PROBLEM_UNAVAILABLE] = {503, "unavailable", "The service cannot answer now"},
};

/* The dashboard runs only its own scripts, talks only to this server, and can turn no string into
 * markup. */
static const char content_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "
    "'script'";

bool reply_bytes(request *call, unsigned status, byte_buffer body)
{
    bytes_free(&call->body);
    call->status = status;
    call->body = body;
    return false;
}

bool reply_file(request *call, unsigned status, FILE *file)
{
    int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    call->response_size = (uint64_t)ftello(file);
    call->response =
        descriptor >= 0 ? MHD_create_response_from_fd64(call->response_size, descriptor) : NULL;
    if (!call->response && descriptor >= 0)
        close(descriptor);
    return reply_bytes(call, status, (byte_buffer){.failed = !call->response});
}

/* Moves the body to a temporary file, or else answers with the error. */
static void answer_spooled(request *call, bool has_marks)
{
    error_info err;
    FILE *file = NULL;
    if (!spool_append(&file, bytes_span(&call->body), &err) ||
        (fflush(file) != 0 && !spool_fail(&err)))
        reply_error(call, &err);
    else if (has_marks)
        reply_stream(call, file, false);
    else
        reply_file(call, call->status, file);
    if (file)
        fclose(file);
}

void reply_spool(request *call)
{
    enum { MOST_HELD_BYTES = 32 << 10 };
    if (call->body.size > MOST_HELD_BYTES && !call->body.failed)
        answer_spooled(call, false);
}

bool reply_json(request *call, unsigned status, json_t *value)
{
    byte_buffer body = {0};
    bytes_add_json(&body, value, JSON_REAL_PRECISION(15));
    bytes_add_text(&body, "\n");
    json_decref(value);
    return reply_bytes(call, status, body);
}

bool reply_problem(request *call, problem_kind kind, const char *format, ...)
{
    char detail[1024];
    va_list args;
    va_start(args, format);
    source_format_printable(detail, sizeof detail, format, args);
    va_end(args);
    unsigned status = problems[kind].status;
    if (kind == PROBLEM_UNAVAILABLE || (kind == PROBLEM_TOO_MANY && !call->header_name))
        reply_header(call, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    return reply_json(call, status,
                      json_pack("{ss+sssiss}", "type", "urn:phasecheck:", problems[kind].type,
                                "title", problems[kind].title, "status", (int)status, "detail",
                                detail));
}

bool reply_error(request *call, const error_info *err)
{
    if (err->code == ERROR_LIMIT)
        return reply_problem(call, PROBLEM_TOO_LARGE, "%s", err->message);
    if (err->code != ERROR_SYSTEM && err->code != ERROR_MEMORY)
        return reply_problem(call, PROBLEM_BAD_REQUEST, "%s", err->message);
    log_job(jobs_is_id(call->name) ? call->name : NULL, "a request failed: %s", err->message);
    return reply_problem(call, PROBLEM_UNAVAILABLE, "%s", err->message);
}

bool reply_no_memory(request *call)
{
    error_info err;
    error_no_memory(&err);
    return reply_error(call, &err);
}

bool reply_no_job(request *call, const char *id)
{
    return reply_problem(call, PROBLEM_NOT_FOUND, "there is no job '%s'", id);
}

bool reply_body(request *call)
{
    call->status = MHD_HTTP_OK;
    if (memchr(bytes_span(&call->body).data, WHOLE_MARK, call->body.size))
        answer_spooled(call, true);
    return false;
}

void reply_header(request *call, const char *name, const char *format, ...)
{
    call->header_name = name;
    va_list args;
    va_start(args, format);
    vsnprintf(call->header_value, sizeof call->header_value, format, args);
    va_end(args);
}

void reply_location(request *call, const char *collection, const char *name)
{
    const char *base = call->context->config->base_path;
    reply_header(call, MHD_HTTP_HEADER_LOCATION, "%s%s%s", base ? base : "", collection, name);
}

static const char *content_type_of(const request *call)
{
    if (call->status >= MHD_HTTP_BAD_REQUEST)
        return "application/problem+json";
    return call->content_type ? call->content_type : "application/json";
}

enum MHD_Result reply_send(request *call)
{
    connection_limits_await(call->context->limiter, call->client,
                            call->body.size + call->response_size);
    struct MHD_Response *response = call->response;
    if (!response && !call->body.failed)
        response = MHD_create_response_from_buffer(call->body.size, call->body.data,
                                                   MHD_RESPMEM_MUST_FREE);
    if (!response)
        return MHD_NO;
    if (call->body.size > 0 || call->response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type_of(call));
    call->body = (byte_buffer){0};
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", content_policy);
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (call->header_name)
        MHD_add_response_header(response, call->header_name, call->header_value);
    enum MHD_Result queued = MHD_queue_response(call->connection, call->status, response);
    MHD_destroy_response(response);
    return queued;
}

void request_handle(request *call, request_handler *handler)
{
    error_info err;
    error_no_memory(&err);
    handler(call, &err);
    request_return_db(call);
    if (!call->status)
        reply_error(call, &err);
}

PGconn *request_db(request *call, error_info *err)
{
    if (!call->db)
        call->db = pool_take(call->context->connections, err);
    return call->db;
}

void request_return_db(request *call)
{
    pool_give(call->context->connections, call->db);
    call->db = NULL;
}

const char *request_parameter(const request *call, const char *name)
{
    return MHD_lookup_connection_value(call->connection, MHD_GET_ARGUMENT_KIND, name);
}

const char *request_header(const request *call, const char *name)
{
    return MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
}

bool request_limit(const request *call, int64_t *limit, error_info *err)
{
    enum { DEFAULT_PAGE = 100, MAX_PAGE = 1000 };
    const char *text = request_parameter(call, "limit");
    uint64_t count = DEFAULT_PAGE;
    bool ok = !text || options_parse_count("limit", text, 1, INT32_MAX, &count, err);
    *limit = count < MAX_PAGE ? (int64_t)count : MAX_PAGE;
    return ok;
}

bool request_refuse_cursor(error_info *err)
{
    return BAD(err, "after must be the `next` of an earlier page");
}

json_t *request_job(request *call, const char *id, error_info *err)
{
    json_t *job = NULL;
    if (request_db(call, err) && jobs_get(call->db, id, &job, err) && !job)
        reply_no_job(call, id);
    request_return_db(call);
    return job;
}

bool request_begin_wait(request *call)
{
    return connection_limits_begin_wait(call->context->limiter) ||
           reply_problem(call, PROBLEM_TOO_MANY,
                         "too many requests are waiting for jobs; the server's setting "
                         "max-connections raises this limit");
}

bool request_client_left(const request *call)
{
    struct pollfd socket = {
        .fd = MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                  ->connect_fd,
        .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}
