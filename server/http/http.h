/* The REST API. Each connection has a thread, so a route may simply block. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/http/request.h"

/* Takes over `listener` if it succeeds. `context` must outlive the daemon. */
struct MHD_Daemon *http_start(http_context *context, int listener, error_info *err);

/* Waits for the requests in progress, so close the board of endings first. */
void http_stop(struct MHD_Daemon *daemon);

#endif
