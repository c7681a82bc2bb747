/* A request's body: a JSON object, or a multipart form whose files go into a bundle as they arrive.
 * A function here that returns false has answered the request. */
#ifndef SERVER_HTTP_UPLOAD_H
#define SERVER_HTTP_UPLOAD_H

#include "server/http/multipart.h"
#include "server/http/request.h"

#include <stdio.h>

typedef struct upload {
    bundle *files;
    json_t *object; /* the body, if it is JSON; its strings may hold NULs */
    json_t *fields; /* otherwise an array of [name, value], for the parts that are not files */
    multipart *form;
    byte_buffer content; /* of the JSON, or of the current part */
    FILE *archive;       /* takes over from `content` in a large archive */
    bool is_latin1;      /* in a field that does not name its character set */
    size_t field_bytes;
} upload;

bool upload_begin(request *call);
bool upload_feed(request *call, const char *data, size_t size);
bool upload_end(request *call);
void upload_discard(request *call);

/* A JSON value's string, or NULL if it is no string or holds a NUL. */
const char *upload_text(const json_t *value);

#endif
