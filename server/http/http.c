#include "server/http/http.h"

#include "server/http/routes.h"
#include "server/http/upload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { IDLE_SECONDS = 60, MAX_PARAMETERS = 7 };

/* A client that is still sending would see a broken pipe and not the refusal, so this much more
 * than the limit is read and thrown away before hanging up. */
static const uint64_t discard_bytes = 1 << 30;

typedef struct {
    const char *method, *path; /* `*` stands for one step of the path */
    bool (*handler)(request *call);
    bool takes_body;
    const char *parameters[MAX_PARAMETERS];
} route;

static const route routes[] = {
    {"GET", "/", .handler = route_index},
    {"GET", "/healthz", .handler = route_health},
    {"GET", "/readyz", .handler = route_ready},
    {"GET", "/v1/workers", .handler = route_workers},
    {"POST", "/v1/jobs", route_submit, .takes_body = true},
    {"GET", "/v1/jobs", route_list_jobs, .parameters = {"limit", "after", "state", "label"}},
    {"GET", "/v1/jobs/*", route_get_job, .parameters = {"wait"}},
    {"DELETE", "/v1/jobs/*", .handler = route_delete_job},
    {"POST", "/v1/jobs/*/cancel", .handler = route_cancel_job},
    {"GET", "/v1/jobs/*/results", route_results,
     .parameters = {"limit", "after", "status", "model", "finding"}},
    {"GET", "/v1/jobs/*/diffs", route_diffs,
     .parameters = {"limit", "after", "status", "model", "finding", "same"}},
    {"GET", "/v1/models", .handler = route_list_models},
    {"POST", "/v1/models", route_store_model, .takes_body = true},
    {"GET", "/v1/models/*", .handler = route_get_model},
    {"DELETE", "/v1/models/*", .handler = route_delete_model},
};

typedef struct {
    request call;
    const route *target;
    char name[128];
    bool has_nul, has_begun;
    uint64_t received;
} exchange;

static bool match_path(const char *pattern, const char *path, exchange *state)
{
    for (; *pattern; pattern++) {
        size_t length = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (length == 0 || length >= sizeof state->name)
            return false;
        if (*pattern == '*')
            snprintf(state->name, sizeof state->name, "%.*s", (int)length, path);
        path += length;
    }
    return *path == '\0';
}

static bool find_route(exchange *state, const char *method, const char *path)
{
    char allowed[64] = "";
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const route *each = routes; each < routes + sizeof routes / sizeof *routes; each++) {
        if (!match_path(each->path, path, state))
            continue;
        if (strcmp(each->method, wanted) == 0) {
            state->target = each;
            return true;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", each->method);
    }
    if (!allowed[0])
        return reply_problem(&state->call, PROBLEM_NOT_FOUND, "there is no route %.200s", path);
    reply_header(&state->call, MHD_HTTP_HEADER_ALLOW, "%s", allowed);
    return reply_problem(&state->call, PROBLEM_METHOD, "%.200s takes %s", path, allowed);
}

/* A misspelt or repeated filter that was ignored would give a wrong answer that looks right. */
static enum MHD_Result vet_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    exchange *state = context;
    request *call = &state->call;
    const char *const *known = state->target->parameters;
    while (*known && strcmp(*known, key) != 0)
        known++;
    if (!key[0] && !value)
        return MHD_YES;
    if (!*known)
        reply_problem(call, PROBLEM_BAD_REQUEST, "this route has no parameter '%.80s'", key);
    else if (!value || !bytes_are_text((byte_span){value, strlen(value)}))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the parameter '%s' needs a value in UTF-8", key);
    else if (value != request_parameter(call, key))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the parameter '%s' is given twice", key);
    return call->status ? MHD_NO : MHD_YES;
}

static uint64_t upload_limit(const request *call)
{
    return call->context->config->max_upload_mib << 20;
}

static void refuse_size(request *call)
{
    reply_problem(call, PROBLEM_TOO_LARGE,
                  "the request is larger than %" PRIu64
                  " MiB; the server's setting max-upload-mib raises this limit",
                  upload_limit(call) >> 20);
}

/* Returns whether to answer at once, without reading the body. */
static bool begin(exchange *state, const char *method, const char *path)
{
    request *call = &state->call;
    const char *length = request_header(call, MHD_HTTP_HEADER_CONTENT_LENGTH);
    uint64_t declared = length ? strtoull(length, NULL, 10) : 0;
    if (declared > upload_limit(call)) {
        refuse_size(call);
        return true;
    }
    if (state->has_nul || !bytes_are_text((byte_span){path, strlen(path)}))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the URL holds a NUL or is not UTF-8");
    else if (find_route(state, method, path))
        MHD_get_connection_values(call->connection, MHD_GET_ARGUMENT_KIND, vet_parameter, state);
    if (!call->status && state->target->takes_body)
        upload_begin(call);
    return call->status && request_header(call, MHD_HTTP_HEADER_EXPECT);
}

static enum MHD_Result take_piece(exchange *state, const char *data, size_t size)
{
    request *call = &state->call;
    state->received += size;
    if (!call->status && state->received > upload_limit(call))
        refuse_size(call);
    if (!call->status && call->upload)
        upload_feed(call, data, size);
    if (call->status)
        upload_discard(call);
    return state->received <= upload_limit(call) + discard_bytes ? MHD_YES : MHD_NO;
}

static enum MHD_Result finish(exchange *state)
{
    request *call = &state->call;
    if (!call->status && (!call->upload || upload_end(call)))
        state->target->handler(call);
    request_return_db(call);
    upload_discard(call);
    return reply_send(call);
}

/* Called once for the headers, once for each piece of the body, and once more at its end. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **stored)
{
    (void)context;
    (void)connection;
    (void)version;
    exchange *state = *stored;
    if (!state)
        return MHD_NO;
    if (!state->has_begun) {
        state->has_begun = true;
        return begin(state, method, path) ? reply_send(&state->call) : MHD_YES;
    }
    size_t piece = *size;
    *size = 0;
    return piece > 0 ? take_piece(state, data, piece) : finish(state);
}

/* Only here is the URL seen before it is decoded, which would cut it at a NUL. */
static void *open_exchange(void *context, const char *url, struct MHD_Connection *connection)
{
    exchange *state = calloc(1, sizeof *state);
    if (state) {
        state->call = (request){.context = context, .connection = connection, .name = state->name};
        state->has_nul = url && strstr(url, "%00");
    }
    return state;
}

static void close_exchange(void *context, struct MHD_Connection *connection, void **stored,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    exchange *state = *stored;
    if (!state)
        return;
    upload_discard(&state->call);
    bytes_free(&state->call.body);
    free(state);
    *stored = NULL;
}

static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct MHD_Daemon *http_start(http_context *context, int listener, error_info *err)
{
    allow_many_descriptors();
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)context->config->max_connections, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)open_exchange, context},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)close_exchange, NULL},
        {MHD_OPTION_END, 0, NULL}};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
                         0, NULL, NULL, handle, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!daemon)
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot start the HTTP server: %m");
    return daemon;
}

void http_stop(struct MHD_Daemon *daemon)
{
    if (daemon)
        MHD_stop_daemon(daemon);
}
