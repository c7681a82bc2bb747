/* A request's body: a JSON object or a multipart form. It is spooled as it arrives, and parsed once
 * it is complete and the request has claimed memory. A slow client thus holds no claim. A function
 * here that takes the request and returns false has answered it. */
#ifndef SERVER_HTTP_UPLOAD_H
#define SERVER_HTTP_UPLOAD_H

#include "common/os/spool.h"
#include "server/http/request.h"

typedef struct upload {
    bool is_form;
    spool_buffer raw;
    bundle_limits limits; /* of this attempt, which may be below the server's */
    size_t work_memory;   /* its claim, apart from what it keeps for each of many files */
    bool is_large;        /* this attempt lowers no limit on bytes */
    bundle *files;
    /* The body if it is JSON, with `files` emptied; its strings may hold NULs. */
    json_t *object;
    json_t *fields; /* otherwise an array of [name, value], for the parts that are not files */
} upload;

bool upload_begin(request *call);
bool upload_feed(request *call, const char *data, size_t size);

/* Reads the body and calls the route. It may do both again if the route answers 413. */
void upload_serve(request *call, request_handler *handler);
void upload_discard(request *call);

/* A JSON value's string, or NULL if it is no string or holds a NUL. */
const char *upload_text(const json_t *value);

/* For the readers of the two kinds of body, upload_form.c and upload_json.c. */
bool upload_read_form(request *call, FILE *text);
bool upload_read_json(request *call, FILE *text);
bool upload_add_file(upload *body, const char *name, spool_buffer *content, error_info *err);

#endif
