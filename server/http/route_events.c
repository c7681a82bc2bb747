/* GET /v1/jobs/ID/events: a job's progress as server-sent events. */
#include "common/os/process.h"
#include "server/http/access.h"
#include "server/http/routes.h"
#include "server/store/jobs.h"

#include <stdlib.h>
#include <string.h>

static const double poll_seconds = 0.25;
static const double comment_seconds = 0.9; /* less than any --client-timeout */

typedef struct {
    request call; /* a copy, since the stream can outlive the request's own */
    json_t *last;
    byte_buffer pending;
    size_t sent;
    bool has_ended;
} stream;

static void add_event(stream *self, json_t *job)
{
    self->has_ended = jobs_has_ended(job);
    bytes_add_format(&self->pending, "event: %s\ndata: ", self->has_ended ? "end" : "progress");
    bytes_add_json(&self->pending, job, JSON_COMPACT);
    bytes_add_text(&self->pending, "\n\n");
    json_decref(self->last);
    self->last = json_incref(job);
}

/* False if the job, the token or the server is gone. The stream then stops with no `end`. */
static bool await_change(stream *self)
{
    request *call = &self->call;
    for (double start = process_clock(); process_clock() - start < comment_seconds;) {
        uint64_t mark = job_notify_mark(call->context->notifier, call->name);
        if (!job_notify_wait(call->context->notifier, call->name, mark, poll_seconds))
            return false;
        error_info unused;
        json_t *job = request_job(call, call->name, &unused);
        if (!job)
            return false;
        if (!json_equal(job, self->last))
            add_event(self, job);
        json_decref(job);
        if (self->pending.size > 0)
            return access_confirm(call);
    }
    bytes_add_text(&self->pending, ":\n\n");
    return true;
}

static ssize_t read_stream(void *context, uint64_t offset, char *into, size_t room)
{
    (void)offset;
    stream *self = context;
    if (self->sent == self->pending.size) {
        self->sent = self->pending.size = 0;
        connection_limits_serve(self->call.context->limiter, self->call.client);
        if (self->has_ended || !await_change(self))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    if (self->pending.failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = self->pending.size - self->sent < room ? self->pending.size - self->sent : room;
    memcpy(into, self->pending.data + self->sent, size);
    self->sent += size;
    connection_limits_await(self->call.context->limiter, self->call.client, size);
    return (ssize_t)size;
}

static void close_stream(void *context)
{
    stream *self = context;
    connection_limits_end_wait(self->call.context->limiter);
    json_decref(self->last);
    bytes_free(&self->pending);
    bytes_free(&self->call.body);
    free(self);
}

bool route_events(request *call, error_info *err)
{
    json_t *job = request_job(call, call->name, err);
    stream *self = job ? malloc(sizeof *self) : NULL;
    if (!self || !request_begin_wait(call)) {
        free(self);
        json_decref(job);
        return false;
    }
    *self = (stream){*call};
    add_event(self, job);
    json_decref(job);
    call->response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BUFSIZ, read_stream, self,
                                                       close_stream);
    if (!call->response)
        close_stream(self);
    call->content_type = "text/event-stream";
    reply_header(call, "X-Accel-Buffering", "no"); /* for nginx */
    return reply_bytes(call, MHD_HTTP_OK, (byte_buffer){.failed = !call->response});
}
