/* A private PostgreSQL cluster in DATA/postgres, reached only through a socket in that folder.
 *
 * PostgreSQL is never told the folder's path. It inherits a descriptor and works in
 * /proc/self/fd/N, so the path may be long, hold any character, or lead through folders that the
 * `postgres` user cannot enter. The descriptor also carries a lock, which therefore lasts until the
 * last of PostgreSQL's processes has gone. If the server dies, PostgreSQL is signalled to shut
 * down, and the next server waits on the lock. */
#ifndef SERVER_RUNTIME_CLUSTER_H
#define SERVER_RUNTIME_CLUSTER_H

#include "server/runtime/datadir.h"

typedef struct cluster cluster;

/* Creates the cluster if there is none, starts it, and waits until it takes connections. `bin` may
 * be NULL. `data` must outlive the cluster, and so must the calling thread. */
cluster *cluster_create(const datadir *data, const char *bin, error_info *err);

/* The cluster in the folder `data`, if another process is running it; otherwise NULL. */
cluster *cluster_attach(const char *data, const char *bin);

const char *cluster_conninfo(const cluster *self);
const char *cluster_programs(const cluster *self); /* their folder */
int cluster_socket_folder(const cluster *self);

/* Starts PostgreSQL again if it has died. To be called often. */
void cluster_supervise(cluster *self);

/* Shuts it down cleanly. */
void cluster_destroy(cluster *self);

#endif
