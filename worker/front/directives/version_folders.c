#include "worker/front/directives/version_folders.h"

#include "common/base/source.h"

#include <string.h>

static char *last_step(char *folder)
{
    char *at = strchr(folder, '\0');
    for (at -= at > folder; at > folder && at[-1] != '/';)
        at--;
    return at;
}

static bool lies_in(const char *folder, const char *root)
{
    size_t length = strlen(root);
    return strncmp(folder, root, length) == 0 && folder[length] != '/' &&
           strncmp(folder + length, "../", 3) != 0;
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
    if (!lies_in(given, other) || (lies_in(given, own) && strlen(own) >= strlen(other)))
        return folder;
    return arena_format(mem, "%s%s.", own, given + strlen(other));
}
