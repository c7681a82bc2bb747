/* The options of a check. One table (options.c) declares each with its default, range and help,
 * and serves the command line, a multipart field and the JSON `options` object alike. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "common/error.h"

#include <jansson.h>
#include <stddef.h>

typedef enum { ENGINE_AUTO, ENGINE_ENUMERATE } check_engine;

typedef struct {
    uint32_t bound;       /* "bound": tests of a loop's guard; default 1 */
    double timeout;       /* "timeout": seconds for one file under all its models; default 60 */
    uint64_t memory_mib;  /* "memory": likewise; default 4096 */
    uint32_t max_nesting; /* "max-nesting": default 256, at most 2048 */
    uint32_t max_events;  /* "max-events": in one execution; default 4096, at most 32768 */
    check_engine engine;  /* "engine" */
} check_options;

/* What a user is told about a setting. */
typedef struct {
    const char *name;
    const char *placeholder; /* stands for the value in a synopsis */
    const char *initial;     /* the default, as a user would write it */
    const char *purpose;
} option_help;

check_options options_default(void);

/* The table's rows in order, and NULL past the last. */
const option_help *options_help(size_t index);

bool options_has(const char *name);

/* Sets one option from text. An unknown name or a bad value is an ERROR_USAGE that names it. */
bool options_set(check_options *options, const char *name, const char *value, error_info *err);

/* Sets each member of a JSON object, whose values may be numbers or strings. */
bool options_from_json(check_options *options, const json_t *object, error_info *err);

/* Every option, in the table's order. The caller owns the result; NULL if memory is out. */
json_t *options_to_json(const check_options *options);

/* Reads a whole number in a range, for any setting. Anything else is an ERROR_USAGE that names the
 * setting. */
bool options_parse_count(const char *name, const char *value, uint64_t least, uint64_t most,
                         uint64_t *count, error_info *err);

#endif
