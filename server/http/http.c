#include "server/http/http.h"

#include "common/os/process.h"
#include "server/http/router.h"
#include "server/http/upload.h"

#include <assert.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* libmicrohttpd counts a connection that has been cut until its thread has ended. */
enum { CLOSING_CONNECTIONS = 256 };

struct http_server {
    arena *mem;
    http_context routes;
    struct MHD_Daemon *daemon;
    char *tls[2]; /* the certificate and the key */
    atomic_int in_progress;
    atomic_uint_least64_t body_bytes;
    atomic_bool is_draining;
};

/* A client that is still sending would see a broken pipe and not the refusal, so this much more
 * than the limit is read and thrown away before hanging up. */
static const uint64_t discard_bytes = 1 << 30;

typedef struct {
    request call;
    const route *target;
    http_server *server;
    bool has_nul, has_begun;
    uint64_t received;
} exchange;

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
    if (atomic_load(&state->server->is_draining))
        reply_problem(call, PROBLEM_UNAVAILABLE, "the server is stopping");
    else if (state->has_nul || !bytes_are_text((byte_span){path, strlen(path)}))
        reply_problem(call, PROBLEM_BAD_REQUEST, "the URL holds a NUL or is not UTF-8");
    else
        state->target = router_find(call, method, path);
    bool is_too_large = declared > upload_limit(call);
    if (state->target && is_too_large)
        refuse_size(call);
    else if (state->target && state->target->takes_body)
        upload_begin(call);
    connection_limits_await(call->context->limiter, call->client, 0);
    return is_too_large || (call->status && request_header(call, MHD_HTTP_HEADER_EXPECT));
}

static enum MHD_Result take_piece(exchange *state, const char *data, size_t size)
{
    request *call = &state->call;
    state->received += size;
    if (!call->status && state->received > upload_limit(call))
        refuse_size(call);
    if (!call->status && call->upload) {
        connection_limits_credit(call->context->limiter, call->client, size);
        upload_feed(call, data, size);
    }
    if (call->status)
        upload_discard(call);
    return state->received <= upload_limit(call) + discard_bytes ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(request *call, double start)
{
    assert(call->status != 0);
    metrics_count_response(call->context->counts, call->status,
                           process_clock() - start - call->waited);
    return reply_send(call);
}

static enum MHD_Result finish(exchange *state)
{
    request *call = &state->call;
    double start = process_clock();
    connection_limits_serve(call->context->limiter, call->client);
    if (!call->status && call->upload)
        upload_serve(call, state->target->handler);
    else if (!call->status)
        request_handle(call, state->target->handler);
    upload_discard(call);
    reply_spool(call);
    request_release(call);
    return answer(call, start);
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
        state->server->in_progress++;
        return begin(state, method, path) ? answer(&state->call, process_clock()) : MHD_YES;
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
        state->server = context;
        state->call = (request){
            .context = &state->server->routes,
            .connection = connection,
            .client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                          ->socket_context};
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
    state->server->in_progress -= state->has_begun;
    connection_limits_await(state->call.context->limiter, state->call.client, 0);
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

/* By default malloc comes to keep large blocks once they are freed, in up to eight heaps for each
 * core, and the process stays as large as each of them ever was. */
static void keep_heap_small(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    mallopt(M_ARENA_MAX, 4);
}

static void track_connection(void *context, struct MHD_Connection *connection, void **client,
                             enum MHD_ConnectionNotificationCode event)
{
    http_server *self = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED)
        connection_limits_leave(self->routes.limiter, *client);
    else
        *client = connection_limits_enter(
            self->routes.limiter,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}

static bool read_pem(const char *path, char **text, error_info *err)
{
    size_t room = 0;
    FILE *file = fopen(path, "re");
    bool ok = (file && getdelim(text, &room, '\0', file) > 0) ||
              error_set(err, ERROR_USAGE, NO_POS, "cannot read %s: %m", path);
    if (file)
        fclose(file);
    return ok;
}

static bool start_daemon(http_server *self, int listener, error_info *err)
{
    const settings *config = self->routes.config;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)config->max_connections + CLOSING_CONNECTIONS,
         NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)config->client_seconds, NULL},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)open_exchange, self},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)close_exchange, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_connection, self},
        {config->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, self->tls[0]},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, self->tls[1]},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL}};
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
    self->daemon = MHD_start_daemon(flags | (config->tls_cert ? MHD_USE_TLS : 0), 0, NULL, NULL,
                                    handle, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!self->daemon && config->tls_cert)
        return error_set(
            err, ERROR_USAGE, NO_POS,
            "cannot serve HTTPS: %s and %s must be a PEM certificate and its unencrypted key",
            config->tls_cert, config->tls_key);
    return self->daemon || error_set(err, ERROR_SYSTEM, NO_POS, "cannot start the HTTP server: %m");
}

http_server *http_start(const http_context *context, int listener, error_info *err)
{
    allow_many_descriptors();
    keep_heap_small();
    const settings *config = context->config;
    arena *mem = arena_create(NULL);
    http_server *self = mem ? ARENA_NEW(mem, http_server, 1) : NULL;
    if (!self) {
        arena_destroy(mem);
        error_no_memory(err);
        return NULL;
    }
    *self = (http_server){mem, *context};
    self->routes.limiter = connection_limits_create(
        mem, config->max_connections, (double)config->client_seconds, context->counts);
    self->routes.token_rates = rates_create(mem);
    self->routes.body_bytes = &self->body_bytes;
    self->routes.memory = admission_create(mem, config->request_memory_mib << 20);
    if (!self->routes.limiter || !self->routes.token_rates || !self->routes.memory)
        error_no_memory(err);
    else if ((!config->tls_cert || (read_pem(config->tls_cert, &self->tls[0], err) &&
                                    read_pem(config->tls_key, &self->tls[1], err))) &&
             start_daemon(self, listener, err))
        return self;
    http_stop(self);
    return NULL;
}

void http_supervise(http_server *self)
{
    connection_limits_close_overdue(self->routes.limiter);
}

static void drain(http_server *self)
{
    atomic_store(&self->is_draining, true);
    admission_close(self->routes.memory);
    int listener = MHD_quiesce_daemon(self->daemon);
    /* New connections are refused at once, so that clients can try another server. */
    shutdown(listener, SHUT_RDWR);
    double deadline = process_clock() + (double)self->routes.config->drain_seconds;
    while (atomic_load(&self->in_progress) > 0 && process_clock() < deadline)
        process_sleep(0.01);
    MHD_stop_daemon(self->daemon);
    close(listener);
}

void http_stop(http_server *self)
{
    if (!self)
        return;
    if (self->daemon)
        drain(self);
    free(self->tls[0]);
    free(self->tls[1]);
    arena_destroy(self->mem);
}
