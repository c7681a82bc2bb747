#include "cli/input/version_paths.h"

#include "common/base/source.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Absolute, normal, and with a slash at its end. */
static char *full_path(const char *working, const char *path, arena *mem)
{
    const char *full = path[0] == '/' ? path : arena_format(mem, "%s/%s", working, path);
    return full ? source_normal_folder(full, strlen(full), mem) : NULL;
}

/* The length of the whole steps with which both full paths start. */
static size_t shared_length(const char *one, const char *other)
{
    size_t length = 0;
    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        if (one[i] == '/')
            length = i + 1;
    return length;
}

static const char *relative_path(const char *from, const char *to, arena *mem)
{
    size_t shared = shared_length(from, to);
    const char *path = arena_format(mem, "%s.", to + shared);
    for (const char *at = from + shared; path && *at; at++)
        if (*at == '/')
            path = arena_format(mem, "../%s", path);
    return path;
}

static const char *respell(const char *working, const char *folder, const char *const *paths,
                           size_t count, arena *mem)
{
    const char *full = full_path(working, folder, mem);
    const char *here = full_path(working, ".", mem);
    if (!full || !here)
        return NULL;
    bool was_absolute = folder[0] == '/';
    size_t nearest[2] = {0, 0}; /* among the relative paths, and among the absolute ones */
    for (size_t i = 0; i < count; i++) {
        const char *path = full_path(working, paths[i], mem);
        if (!path)
            return NULL;
        size_t *best = &nearest[paths[i][0] == '/'];
        size_t length = shared_length(full, path);
        *best = length > *best ? length : *best;
    }
    /* A folder such as /usr/include is near no path, and so belongs to neither version. */
    if (nearest[!was_absolute] <= nearest[was_absolute] || nearest[!was_absolute] == 1)
        return folder;
    return was_absolute ? relative_path(here, full, mem) : full;
}

const char *version_paths_respell(const char *folder, const char *const *paths, size_t count,
                                  arena *mem, error_info *err)
{
    char working[PATH_MAX];
    if (!getcwd(working, sizeof working)) {
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot name the working folder: %s", strerror(errno));
        return NULL;
    }
    const char *spelt = respell(working, folder, paths, count, mem);
    if (!spelt)
        error_no_memory(err);
    return spelt;
}
