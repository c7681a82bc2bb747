#include "common/options.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { TYPE_COUNT32, TYPE_COUNT64, TYPE_SECONDS, TYPE_ENGINE } option_type;

typedef struct {
    option_help help;
    option_type type;
    size_t offset;
    uint64_t least, most;
} option_row;

static const option_row table[] = {
    {.help = {"bound", "K", "1", "how often a loop's guard may be tested"},
     .type = TYPE_COUNT32,
     .offset = offsetof(check_options, bound),
     .least = 1,
     .most = 1000000},
    {.help = {"timeout", "S", "60", "seconds for one file under all its models"},
     .type = TYPE_SECONDS,
     .offset = offsetof(check_options, timeout),
     .most = 10000000},
    {.help = {"memory", "MIB", "4096", "memory for one file under all its models"},
     .type = TYPE_COUNT64,
     .offset = offsetof(check_options, memory_mib),
     .least = 1,
     .most = 1 << 24},
    {.help = {"max-nesting", "N", "256", "depth of nesting in a test or a model"},
     .type = TYPE_COUNT32,
     .offset = offsetof(check_options, max_nesting),
     .least = 1,
     .most = 2048},
    {.help = {"max-events", "N", "4096", "events in one execution"},
     .type = TYPE_COUNT32,
     .offset = offsetof(check_options, max_events),
     .least = 1,
     .most = 32768},
    {.help = {"engine", "E", "auto", "the search: auto or enumerate"},
     .type = TYPE_ENGINE,
     .offset = offsetof(check_options, engine)},
};

enum { ROW_COUNT = sizeof table / sizeof *table };

static const char *const engine_names[] = {
    [ENGINE_AUTO] = "auto",
    [ENGINE_ENUMERATE] = "enumerate",
};

static const option_row *find_row(const char *name)
{
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (strcmp(table[i].help.name, name) == 0)
            return &table[i];
    return NULL;
}

static bool consists_of(const char *text, const char *characters)
{
    return text[0] && !text[strspn(text, characters)];
}

bool options_parse_count(const char *name, const char *value, uint64_t least, uint64_t most,
                         uint64_t *count, error_info *err)
{
    errno = 0;
    uint64_t number = strtoull(value, NULL, 10);
    if (!consists_of(value, "0123456789") || errno || number < least || number > most)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%.80s'",
                         name, least, most, value);
    *count = number;
    return true;
}

static bool parse_seconds(const option_row *row, const char *value, double *seconds,
                          error_info *err)
{
    char *end = NULL;
    double number = strtod(value, &end);
    if (!consists_of(value, "0123456789.eE+-") || *end || number <= 0 || number > (double)row->most)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "%s must be a number of seconds above 0 and at most %" PRIu64
                         ", not '%.80s'",
                         row->help.name, row->most, value);
    *seconds = number;
    return true;
}

static bool parse_engine(const char *value, check_engine *engine, error_info *err)
{
    for (size_t i = 0; i < sizeof engine_names / sizeof *engine_names; i++) {
        if (strcmp(engine_names[i], value) == 0) {
            *engine = (check_engine)i;
            return true;
        }
    }
    if (strcmp(value, "explore") == 0)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "the engine 'explore' is not available; use auto or enumerate");
    return error_set(err, ERROR_USAGE, NO_POS, "engine must be auto or enumerate, not '%.80s'",
                     value);
}

static bool set_row(check_options *options, const option_row *row, const char *value,
                    error_info *err)
{
    void *field = (char *)options + row->offset;
    if (row->type == TYPE_SECONDS)
        return parse_seconds(row, value, field, err);
    if (row->type == TYPE_ENGINE)
        return parse_engine(value, field, err);
    uint64_t count = 0;
    if (!options_parse_count(row->help.name, value, row->least, row->most, &count, err))
        return false;
    if (row->type == TYPE_COUNT32)
        *(uint32_t *)field = (uint32_t)count;
    else
        *(uint64_t *)field = count;
    return true;
}

check_options options_default(void)
{
    check_options options = {0};
    for (size_t i = 0; i < ROW_COUNT; i++) {
        error_info err;
        bool is_valid = set_row(&options, &table[i], table[i].help.initial, &err);
        assert(is_valid);
        (void)is_valid;
    }
    return options;
}

const option_help *options_help(size_t index)
{
    return index < ROW_COUNT ? &table[index].help : NULL;
}

bool options_has(const char *name)
{
    return find_row(name) != NULL;
}

bool options_set(check_options *options, const char *name, const char *value, error_info *err)
{
    const option_row *row = find_row(name);
    if (!row)
        return error_set(err, ERROR_USAGE, NO_POS, "there is no option '%.80s'", name);
    return set_row(options, row, value, err);
}

static bool set_from_json(check_options *options, const char *name, const json_t *value,
                          error_info *err)
{
    if (json_is_string(value))
        return options_set(options, name, json_string_value(value), err);
    if (!json_is_number(value))
        return error_set(err, ERROR_USAGE, NO_POS,
                         "the option '%.80s' must be a number or a string", name);
    /* A double holds every value in range exactly, and `2.0` reads as the whole number 2. */
    char text[32];
    snprintf(text, sizeof text, "%.17g", json_number_value(value));
    return options_set(options, name, text, err);
}

bool options_from_json(check_options *options, const json_t *object, error_info *err)
{
    if (!json_is_object(object))
        return error_set(err, ERROR_USAGE, NO_POS, "the options must be a JSON object");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, name, value) {
        if (!set_from_json(options, name, value, err))
            return false;
    }
    return true;
}

static json_t *row_to_json(const check_options *options, const option_row *row)
{
    const void *field = (const char *)options + row->offset;
    switch (row->type) {
    case TYPE_COUNT32:
        return json_integer(*(const uint32_t *)field);
    case TYPE_COUNT64:
        return json_integer((json_int_t) * (const uint64_t *)field);
    case TYPE_SECONDS:
        return json_real(*(const double *)field);
    case TYPE_ENGINE:
        return json_string(engine_names[*(const check_engine *)field]);
    }
    return NULL;
}

json_t *options_to_json(const check_options *options)
{
    json_t *object = json_object();
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (json_object_set_new(object, table[i].help.name, row_to_json(options, &table[i]))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}
