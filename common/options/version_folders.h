/* The -I folders of two versions of a kernel in two trees. Each version gets the headers of its own
 * tree. The checker may run on another machine, so it goes by the text of the paths alone. */
#ifndef COMMON_OPTIONS_VERSION_FOLDERS_H
#define COMMON_OPTIONS_VERSION_FOLDERS_H

#include "common/base/source.h"

/* The file being compiled, and the one that it is compared with. */
typedef struct {
    const char *own, *other;
} version_names;

/* If `folder` lies in the other version's tree, the same folder in this version's; and otherwise
 * `folder` itself. A tree's root is what remains of a file's folder without the last steps that
 * both have. NULL if memory is out. */
const char *version_folders_own(version_names names, const char *folder, arena *mem);

/* Prepares a folder for version_folders_own, on the machine that has the files: makes it absolute
 * or relative, as the nearest of the versions' `paths` is. NULL on failure. */
const char *version_folders_respell(const char *folder, const char *const *paths, size_t count,
                                    arena *mem, error_info *err);

#endif
