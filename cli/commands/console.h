/* The program's standard streams. */
#ifndef CLI_COMMANDS_CONSOLE_H
#define CLI_COMMANDS_CONSOLE_H

#include "common/report/terminal.h"

#include <jansson.h>

enum { EXIT_ERROR = 2 };

/* Whether the stream is a terminal that understands escape sequences. */
bool console_is_terminal(FILE *stream);

/* A writer with no source, and with colour if the stream is a terminal and NO_COLOR is not set. */
terminal_writer console_terminal(FILE *stream);

/* Shows an error on stderr, quoting `source` if it is not NULL, and returns EXIT_ERROR. */
int console_fail(const error_info *err, const source_text *source);

/* False only if memory is out. A failed write is left for console_flush to report. */
bool console_write_json(const json_t *value, error_info *err);

/* An object's member as text to show, or "" if it is no string. */
static inline const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Flushes stdout. If that or an earlier write failed, returns `errno`, and otherwise 0. Either way
 * the stream forgets the failure, so that it is reported once. */
int console_flush(void);

/* Says that output was lost, and returns EXIT_ERROR. */
int console_fail_to_write(int error_number);

#endif
