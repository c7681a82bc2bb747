/* Two versions of a kernel in two trees each get the headers of their own tree. */
#ifndef WORKER_FRONT_DIRECTIVES_VERSION_FOLDERS_H
#define WORKER_FRONT_DIRECTIVES_VERSION_FOLDERS_H

#include "common/base/arena.h"

/* The file being compiled, and the one that it is compared with. */
typedef struct {
    const char *own, *other;
} version_names;

/* If `folder` lies in the other version's tree, the same folder in this version's; and otherwise
 * `folder` itself. A tree's root is what remains of a file's folder without the last steps that
 * both have. NULL if memory is out. */
const char *version_folders_own(version_names names, const char *folder, arena *mem);

#endif
