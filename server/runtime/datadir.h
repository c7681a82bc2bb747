/* The --data folder. One server at a time holds a lock on its file `server.pid`, which has that
 * server's pid and, once it is ready, its URL and broker endpoint, a line each. */
#ifndef SERVER_RUNTIME_DATADIR_H
#define SERVER_RUNTIME_DATADIR_H

#include "common/base/error.h"

typedef struct {
    const char *path;
    int folder, lock; /* descriptors, or -1 */
} datadir;

/* Creates the folder and its parents if need be. Close it even if this fails. */
bool datadir_open(datadir *data, const char *path, error_info *err);
void datadir_publish(const datadir *data, const char *url, const char *endpoint);
void datadir_close(datadir *data);

/* Takes an exclusive flock, waiting at most `seconds` for it. */
bool datadir_lock(int descriptor, double seconds);

#endif
