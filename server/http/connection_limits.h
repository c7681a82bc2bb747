/* Keeps slow and idle clients from using up the connections. Each connection has a deadline, which
 * only progress moves. A connection is closed when its deadline passes. When all places are taken,
 * a new connection closes the one whose deadline is nearest. Any thread may call these. */
#ifndef SERVER_HTTP_CONNECTION_LIMITS_H
#define SERVER_HTTP_CONNECTION_LIMITS_H

#include "server/runtime/metrics.h"

typedef struct connection_limits connection_limits;
typedef struct tracked_client tracked_client;

connection_limits *connection_limits_create(arena *mem, size_t places, double patience,
                                            metrics *counts); /* NULL if memory is out */

/* NULL, with the socket shut down, if memory is out. The other functions accept that NULL. */
tracked_client *connection_limits_enter(connection_limits *limiter, int socket);
void connection_limits_leave(connection_limits *limiter, tracked_client *client);

/* Sets the deadline for the client to send a request, or to read an answer of `bytes`. */
void connection_limits_await(connection_limits *limiter, tracked_client *client, uint64_t bytes);

/* Extends the deadline, for `bytes` of a body that were accepted or of an answer that were sent. */
void connection_limits_credit(connection_limits *limiter, tracked_client *client, uint64_t bytes);

/* Lifts the deadline while the server works on the request. */
void connection_limits_serve(connection_limits *limiter, tracked_client *client);

/* Requests that wait for a job may take three quarters of the places. False if they have. */
bool connection_limits_begin_wait(connection_limits *limiter);
void connection_limits_end_wait(connection_limits *limiter);

/* Closes the connections that are overdue. To be called often. */
void connection_limits_close_overdue(connection_limits *limiter);

#endif
