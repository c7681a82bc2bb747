#include "common/base/path_pattern.h"

#include "common/base/source.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Strings that lie one after the other, from `first` up to `end`. */
typedef struct {
    const char *first, *end;
} path_steps;

static path_steps split(const char *path, char room[PATH_MAX])
{
    snprintf(room, PATH_MAX, "%s", path);
    source_normalize_path(room);
    path_steps steps = {room, strchr(room, '\0') + 1};
    for (char *at = room; (at = strchr(at, '/'));)
        *at++ = '\0';
    return steps;
}

static const char *next_step(const char *step)
{
    return strchr(step, '\0') + 1;
}

/* After a mismatch, the latest `**` covers one more step of the path. Earlier ones are never
 * retried, since the latest can cover whatever they could. */
static bool matches_steps(path_steps pattern, path_steps path, bool is_anchored)
{
    const char *retry_pattern = is_anchored ? NULL : pattern.first;
    const char *retry_path = path.first;
    while (pattern.first < pattern.end && path.first < path.end) {
        if (strcmp(pattern.first, "**") == 0) {
            retry_pattern = pattern.first = next_step(pattern.first);
            retry_path = path.first;
        } else if (fnmatch(pattern.first, path.first, 0) == 0) {
            pattern.first = next_step(pattern.first);
            path.first = next_step(path.first);
        } else if (retry_pattern) {
            pattern.first = retry_pattern;
            path.first = retry_path = next_step(retry_path);
        } else {
            break;
        }
    }
    return pattern.first == pattern.end;
}

bool path_pattern_matches(const char *pattern, const char *path)
{
    char pattern_room[PATH_MAX];
    char path_room[PATH_MAX];
    char lowered[PATH_MAX];
    bool is_anchored = pattern[0] == '/' || strncmp(pattern, "./", 2) == 0;
    path_steps wanted = split(pattern, pattern_room);
    /* `*.cu` also stands for `A.CU`, since extensions count in any letter case. */
    snprintf(lowered, sizeof lowered, "%s", path);
    for (char *at = strrchr(basename(lowered), '.'); at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return matches_steps(wanted, split(path, path_room), is_anchored) ||
           matches_steps(wanted, split(lowered, path_room), is_anchored);
}
