/* One HTTP request and its answer. The reply_ functions return false, so that a step which has to
 * refuse can end in `return reply_problem(...)`. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "server/config/settings.h"
#include "server/http/admission.h"
#include "server/http/connection_limits.h"
#include "server/http/rates.h"
#include "server/runtime/job_notify.h"
#include "server/store/postgres/pool.h"

#include <microhttpd.h>

typedef struct {
    const settings *config;
    pool *connections;
    job_notify *notifier;
    const char *endpoint; /* the broker's */
    metrics *counts;
    connection_limits *limiter; /* these four are the HTTP server's own */
    rates *token_rates;
    admission *memory;
    atomic_uint_least64_t *body_bytes; /* of all requests */
} http_context;

typedef struct {
    const http_context *context;
    struct MHD_Connection *connection;
    tracked_client *client;
    token caller;
    double waited;         /* seconds, for a job to end or for memory */
    char name[128];        /* what the route's `*` matched */
    char second_name[128]; /* and its second `*` */
    struct upload *upload; /* on a route that takes a body */
    PGconn *db;
    memory_claim step_memory, job_memory;
    unsigned status; /* 0 until it is answered */
    byte_buffer body;
    const char *content_type;      /* NULL for JSON */
    struct MHD_Response *response; /* if not NULL, it is sent instead of `body` */
    uint64_t response_size;
    const char *header_name; /* one more response header, or NULL */
    char header_value[256];
} request;

/* Either calls a reply_ function or sets `err`, and returns false. `err` starts as lack of memory.
 */
typedef bool request_handler(request *call, error_info *err);

/* Calls the handler, and answers with its error if it has not answered. */
void request_handle(request *call, request_handler *handler);

typedef enum {
    PROBLEM_BAD_REQUEST,
    PROBLEM_UNAUTHORIZED,
    PROBLEM_FORBIDDEN,
    PROBLEM_TOO_MANY,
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

/* Takes the buffer, which holds JSON or nothing unless `content_type` is set. */
bool reply_bytes(request *call, unsigned status, byte_buffer body);

/* Sends all that has been written and flushed. The caller still closes the file. */
bool reply_file(request *call, unsigned status, FILE *file);

/* The same for JSON with WHOLE_MARKs. `is_spaced` adds blanks after their texts' `,` and `:`. */
bool reply_stream(request *call, FILE *marked, bool is_spaced);

/* Moves a large answer out of memory, since the client may read it slowly. */
void reply_spool(request *call);

/* An RFC 9457 problem document. */
bool reply_problem(request *call, problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool reply_error(request *call, const error_info *err);
bool reply_no_memory(request *call);
bool reply_no_job(request *call, const char *id);

/* 200 with what has been added to the request's `body`, which may have marks. */
bool reply_body(request *call);

void reply_header(request *call, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets Location to a path of this service, as clients see it. */
void reply_location(request *call, const char *collection, const char *name);

enum MHD_Result reply_send(request *call);

/* An error that is answered with 400. */
#define BAD(err, ...) error_set(err, ERROR_USAGE, NO_POS, __VA_ARGS__)

/* A connection that the request keeps until it is answered or calls request_return_db. */
PGconn *request_db(request *call, error_info *err);
void request_return_db(request *call);

/* Replaces the request's claim with one of `bytes`, and waits until that much is free. A request
 * that has to wait returns its database connection. The claim for a job lasts across such steps. */
bool request_claim(request *call, size_t bytes, error_info *err);
bool request_claim_for_job(request *call, size_t bytes, error_info *err);
void request_release(request *call);

/* request_claim, after which the request has a connection again. */
bool request_claim_with_db(request *call, size_t bytes, error_info *err);

/* The memory that each stored byte takes while it is sent, and once jansson has parsed it. */
enum { COST_TO_SEND = 4, COST_TO_PARSE = 20 };

/* NULL if absent. A query parameter is known to be text. */
const char *request_parameter(const request *call, const char *name);
const char *request_header(const request *call, const char *name);

/* The parameter `limit` of a page, and the error for an `after` that is no cursor. */
bool request_limit(const request *call, int64_t *limit, error_info *err);
bool request_refuse_cursor(error_info *err);

/* The caller owns the job. NULL if it has answered that there is none, or has set `err`. */
json_t *request_job(request *call, const char *id, error_info *err);
/* On failure it has answered. Otherwise the caller calls connection_limits_end_wait. */
bool request_begin_wait(request *call);

bool request_client_left(const request *call);

#endif
