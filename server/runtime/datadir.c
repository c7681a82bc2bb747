#include "server/runtime/datadir.h"

#include "common/os/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A server that was killed a moment ago may still hold the lock. */
static const double handover_seconds = 2;

static bool make_folders(const char *path)
{
    char *prefix = strdup(path);
    if (!prefix)
        return false;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, 0755); /* A failure that matters shows in the last mkdir. */
        *slash = '/';
    }
    free(prefix);
    return mkdir(path, 0755) == 0 || errno == EEXIST;
}

bool datadir_lock(int descriptor, double seconds)
{
    for (double deadline = process_clock() + seconds; flock(descriptor, LOCK_EX | LOCK_NB) != 0;) {
        if (errno != EWOULDBLOCK || process_clock() > deadline)
            return false;
        process_sleep(0.01);
    }
    return true;
}

bool datadir_open(datadir *data, const char *path, error_info *err)
{
    *data = (datadir){path, -1, -1};
    if (make_folders(path))
        data->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (data->folder >= 0)
        data->lock =
            openat(data->folder, "server.pid", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (data->lock >= 0 && datadir_lock(data->lock, handover_seconds) &&
        ftruncate(data->lock, 0) == 0 && dprintf(data->lock, "%d\n", getpid()) > 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERROR_SYSTEM, NO_POS, "another server is using --data %s", path);
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot use --data: %m: %s", path);
}

void datadir_publish(const datadir *data, const char *url, const char *endpoint)
{
    dprintf(data->lock, "%s\n%s\n", url, endpoint);
}

void datadir_close(datadir *data)
{
    if (data->lock >= 0)
        close(data->lock);
    if (data->folder >= 0)
        close(data->folder);
    data->lock = data->folder = -1;
}
