/* Sends an answer in which each WHOLE_MARK is replaced by the unabridged result that it names (see
 * common/result/abridged.h). The texts are read from the database as the client takes them. If that
 * fails, the connection is closed before the last chunk, which tells the client that the answer is
 * cut short. */
#include "server/http/request.h"

#include "common/result/abridged.h"
#include "server/store/wholes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16 << 10 };

typedef struct {
    const http_context *context;
    tracked_client *client;
    int marked; /* a file */
    off_t at;
    FILE *whole; /* that is being sent, or NULL */
    json_spacing spacing;
    byte_buffer spaced;
} answer_stream;

static ssize_t read_whole(answer_stream *self, char *out, size_t room)
{
    bool is_spaced = self->spacing.is_spaced;
    size_t size = fread(out, 1, is_spaced ? room / 2 : room, self->whole);
    if (is_spaced) {
        self->spaced.size = 0;
        json_respace(&self->spacing, (byte_span){out, size}, &self->spaced);
        size = self->spaced.size;
        memcpy(out, bytes_span(&self->spaced).data, size);
    }
    if (ferror(self->whole) || self->spaced.failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (feof(self->whole)) {
        fclose(self->whole);
        self->whole = NULL;
    }
    return (ssize_t)size;
}

static ssize_t read_marked(answer_stream *self, char *out, size_t room)
{
    ssize_t size = pread(self->marked, out, room, self->at);
    if (size <= 0)
        return size == 0 ? MHD_CONTENT_READER_END_OF_STREAM : MHD_CONTENT_READER_END_WITH_ERROR;
    const char *mark = memchr(out, WHOLE_MARK, (size_t)size);
    size = mark ? mark - out : size;
    self->at += size;
    if (!mark)
        return size;
    char id[WHOLE_ID_LENGTH + 1] = "";
    if (pread(self->marked, id, WHOLE_ID_LENGTH, self->at + 1) == WHOLE_ID_LENGTH)
        self->whole = wholes_open(self->context->connections, id);
    self->at += 1 + WHOLE_ID_LENGTH;
    return self->whole ? size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static ssize_t read_answer(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    answer_stream *self = context;
    ssize_t size = 0;
    while (size == 0)
        size = self->whole ? read_whole(self, out, room) : read_marked(self, out, room);
    connection_limits_credit(self->context->limiter, self->client, size > 0 ? (uint64_t)size : 0);
    return size;
}

static void close_answer(void *context)
{
    answer_stream *self = context;
    if (self->whole)
        fclose(self->whole);
    if (self->marked >= 0)
        close(self->marked);
    bytes_free(&self->spaced);
    free(self);
}

bool reply_stream(request *call, FILE *marked, bool is_spaced)
{
    answer_stream *self = malloc(sizeof *self);
    if (!self)
        return reply_no_memory(call);
    *self = (answer_stream){call->context, call->client, fcntl(fileno(marked), F_DUPFD_CLOEXEC, 0),
                            .spacing.is_spaced = is_spaced};
    call->response = self->marked < 0
                         ? NULL
                         : MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_BYTES,
                                                             read_answer, self, close_answer);
    if (call->response)
        return reply_bytes(call, MHD_HTTP_OK, (byte_buffer){0});
    close_answer(self);
    return reply_no_memory(call);
}
