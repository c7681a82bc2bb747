#include "common/options/version_folders.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static char *last_step(char *folder)
{
    char *at = strchr(folder, '\0');
    for (at -= at > folder; at > folder && at[-1] != '/';)
        at--;
    return at;
}

const char *version_folders_own(version_names names, const char *folder, arena *mem)
{
    char *own = source_normal_folder(names.own, (size_t)(basename(names.own) - names.own), mem);
    char *other =
        source_normal_folder(names.other, (size_t)(basename(names.other) - names.other), mem);
    const char *given = source_normal_folder(folder, strlen(folder), mem);
    if (!own || !other || !given)
        return NULL;
    while (*own && strcmp(last_step(own), last_step(other)) == 0)
        *last_step(own) = *last_step(other) = '\0';
    /* One tree may lie within the other. */
    if (!source_lies_in(given, other) ||
        (source_lies_in(given, own) && strlen(own) >= strlen(other)))
        return folder;
    return arena_format(mem, "%s%s.", own, given + strlen(other));
}

/* Absolute, normalized, and with a slash at its end. */
static char *full_path(const char *working, const char *path, arena *mem)
{
    const char *full = path[0] == '/' ? path : arena_format(mem, "%s/%s", working, path);
    return full ? source_normal_folder(full, strlen(full), mem) : NULL;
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
        size_t length = source_shared_folders(full, path);
        *best = length > *best ? length : *best;
    }
    /* A folder such as /usr/include is near no path, and so belongs to neither version. */
    if (nearest[!was_absolute] <= nearest[was_absolute] || nearest[!was_absolute] == 1)
        return folder;
    if (!was_absolute)
        return full;
    const char *relative = source_relative_path(here, full, mem);
    return relative ? arena_format(mem, "%s.", relative) : NULL;
}

const char *version_folders_respell(const char *folder, const char *const *paths, size_t count,
                                    arena *mem, error_info *err)
{
    char working[PATH_MAX];
    if (!getcwd(working, sizeof working)) {
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot name the working folder: %m");
        return NULL;
    }
    const char *spelt = respell(working, folder, paths, count, mem);
    if (!spelt)
        error_no_memory(err);
    return spelt;
}
