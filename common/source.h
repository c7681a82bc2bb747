/* A named piece of input, held in memory. */
#ifndef COMMON_SOURCE_H
#define COMMON_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

/* `name` is valid UTF-8. `text` is `size` arbitrary bytes, and need not end in a NUL. */
typedef struct {
    const char *name;
    const char *text;
    size_t size;
} source_text;

/* How the checker reaches a file that another one names, such as a model and what it includes.
 * `find` returns NULL if there is no such file; what it returns outlives the caller's use of the
 * finder. `name` has its `.` and `a/..` steps already removed. */
typedef struct {
    const source_text *(*find)(void *context, const char *name);
    void *context;
} source_finder;

/* Replaces, in place, each control character and each byte that is not part of valid UTF-8 with
 * `?`, so that JSON, PostgreSQL and a terminal all take the string as plain text. */
void source_make_printable(char *text);

/* Removes `.` and `a/..` steps and doubled slashes from a path, in place. */
void source_normalize_path(char *path);

/* Whether `name` ends in `extension`, in any letter case. */
bool source_has_extension(const char *name, const char *extension);

#endif
