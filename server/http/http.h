/* The HTTP server. Each connection has a thread, so a route may simply block. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/http/request.h"

typedef struct http_server http_server;

/* Takes over `listener` if it succeeds. What `context` points to must outlive the server. */
http_server *http_start(const http_context *context, int listener, error_info *err);

/* Closes overdue connections. To be called often. */
void http_supervise(http_server *self);

/* Lets the requests in progress finish, so call job_notify_close first to end their waits. */
void http_stop(http_server *self);

#endif
