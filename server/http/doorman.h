/* Keeps slow and idle clients from using up the connections. Each connection has a deadline, which
 * only progress moves. It is closed when that passes, or sooner if it is the nearest one and a
 * newcomer needs its place. Any thread may call these. */
#ifndef SERVER_HTTP_DOORMAN_H
#define SERVER_HTTP_DOORMAN_H

#include "server/metrics.h"

typedef struct doorman doorman;
typedef struct visitor visitor;

doorman *doorman_create(size_t places, double patience,
                        metrics *counts); /* NULL if memory is out */
void doorman_destroy(doorman *door);

/* NULL, with the socket shut down, if memory is out. The others take a NULL visitor. */
visitor *doorman_enter(doorman *door, int socket);
void doorman_leave(doorman *door, visitor *guest);

/* It is the client's turn: to send a request, or to take an answer of so many bytes. */
void doorman_await(doorman *door, visitor *guest, uint64_t bytes);

/* The client has sent so many bytes that are wanted, or is given so many more of its answer. */
void doorman_credit(doorman *door, visitor *guest, uint64_t bytes);

/* It is the server's turn, for however long. */
void doorman_serve(doorman *door, visitor *guest);

/* Requests that wait for a job may take three quarters of the places. False if they have. */
bool doorman_begin_wait(doorman *door);
void doorman_end_wait(doorman *door);

/* Closes the connections that are overdue. To be called often. */
void doorman_patrol(doorman *door);

#endif
