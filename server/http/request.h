/* One HTTP request and its answer. A route answers by calling one of the reply_ functions; they
 * return false, so that a step which has to refuse can end in `return reply_problem(...)`. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "server/endings.h"
#include "server/settings.h"
#include "server/store/pool.h"

#include <microhttpd.h>

typedef struct {
    const settings *config;
    pool *connections;
    endings *board;
    const char *endpoint; /* the broker's */
} http_context;

typedef struct {
    const http_context *context;
    struct MHD_Connection *connection;
    const char *name;      /* what the route's `*` matched */
    struct upload *upload; /* on a route that takes a body */
    PGconn *db;
    unsigned status; /* 0 until it is answered */
    byte_buffer body;
    const char *header_name; /* one more response header, or NULL */
    char header_value[128];
} request;

typedef enum {
    PROBLEM_BAD_REQUEST,
    PROBLEM_NOT_FOUND,
    PROBLEM_METHOD,
    PROBLEM_CONFLICT,
    PROBLEM_TOO_LARGE,
    PROBLEM_MEDIA_TYPE,
    PROBLEM_BAD_MODEL,
    PROBLEM_KEY_REUSED,
    PROBLEM_UNAVAILABLE,
} problem_kind;

/* Takes the reference to `value`, which is NULL if memory ran out. */
bool reply_json(request *call, unsigned status, json_t *value);

/* Takes the buffer, which holds JSON or nothing. */
bool reply_bytes(request *call, unsigned status, byte_buffer body);

/* An RFC 9457 problem document. */
bool reply_problem(request *call, problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool reply_error(request *call, const error_info *err);
bool reply_no_memory(request *call);

void reply_header(request *call, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

enum MHD_Result reply_send(request *call);

/* A connection that the request keeps until it is answered or calls request_return_db. */
PGconn *request_db(request *call, error_info *err);
void request_return_db(request *call);

/* NULL if absent. A query parameter is known to be text. */
const char *request_parameter(const request *call, const char *name);
const char *request_header(const request *call, const char *name);

bool request_client_left(const request *call);

#endif
