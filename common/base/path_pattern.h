/* The patterns of --exclude. */
#ifndef COMMON_BASE_PATH_PATTERN_H
#define COMMON_BASE_PATH_PATTERN_H

#include <stdbool.h>

/* Whether the pattern matches consecutive steps of the path, so that a folder stands for all that
 * is below it. A step is matched as by a shell, and `**` stands for any number of steps. A pattern
 * that starts with `/` or `./` must match from the first step. */
bool path_pattern_matches(const char *pattern, const char *path);

#endif
