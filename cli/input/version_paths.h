/* The checker tells which version's tree holds a folder of headers by the paths' text, since it may
 * run on another machine. So the folder must be spelt as that version is: absolute or relative. */
#ifndef CLI_INPUT_VERSION_PATHS_H
#define CLI_INPUT_VERSION_PATHS_H

#include "common/base/arena.h"
#include "common/base/error.h"

/* `folder`, spelt like the nearest of the `count` paths. NULL on failure. */
const char *version_paths_respell(const char *folder, const char *const *paths, size_t count,
                                  arena *mem, error_info *err);

#endif
