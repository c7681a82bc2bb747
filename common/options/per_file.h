/* A value of the option `per-file`: compiler options for some files only. Each of its lines is an
 * option, if it starts with `-`, and otherwise the name of an input. */
#ifndef COMMON_OPTIONS_PER_FILE_H
#define COMMON_OPTIONS_PER_FILE_H

#include "common/base/bytes.h"
#include "common/options/options.h"

/* Takes the next line off `*rest`, which becomes NULL after the last. False if it is NULL. */
bool per_file_next_line(const char **rest, byte_span *line);

/* The next value after `previous`, or the first after NULL, that names the file. NULL at the end.
 */
const char *per_file_next(const check_options *options, const char *file, const char *previous);

#endif
