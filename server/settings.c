#include "server/settings.h"

#include "common/wire.h"

#include <string.h>

typedef enum { TYPE_TEXT, TYPE_COUNT, TYPE_ADDRESS, TYPE_ENDPOINT } setting_type;

typedef struct {
    option_help help; /* with no initial value if the purpose tells the default */
    setting_type type;
    size_t offset;
    uint64_t least, most;
} setting_row;

#define FIELD(kind, member) .type = TYPE_##kind, .offset = offsetof(settings, member)

static const setting_row table[] = {
    {{"data", "DIR", "phasecheck-data", "where the private PostgreSQL cluster lives"},
     FIELD(TEXT, data)},
    {{"listen", "HOST:PORT", "127.0.0.1:8080", "for HTTP; port 0 is any free one"},
     FIELD(ADDRESS, listen)},
    {{"workers", "N", "1", "local workers to start and keep running"},
     FIELD(COUNT, workers),
     .most = 256},
    {{"threads", "N", NULL, "of each local worker (default: its share of the cores)"},
     FIELD(COUNT, threads),
     .least = 1,
     .most = 1024},
    {{"database", "URL", NULL, "a PostgreSQL database to use instead of a private cluster"},
     FIELD(TEXT, database)},
    {{"broker", "tcp://HOST:PORT", "tcp://127.0.0.1:0", "for workers"}, FIELD(ENDPOINT, broker)},
    {{"postgres-bin", "DIR", NULL,
      "holds initdb and postgres (default: under /usr/lib/postgresql)"},
     FIELD(TEXT, postgres_bin)},
    {{"lease", "S", "6", "silence after which a worker's tasks go to others"},
     FIELD(COUNT, lease_seconds),
     .least = 3,
     .most = 3600},
    {{"max-lapses", "N", "25", "leases of a task that may run out before it is an error"},
     FIELD(COUNT, max_lapses),
     .least = 1,
     .most = 1000000},
    {{"max-connections", "N", "900", "HTTP connections at once"},
     FIELD(COUNT, max_connections),
     .least = 1,
     .most = 100000},
    {{"max-upload-mib", "MIB", "256", "size of one request"},
     FIELD(COUNT, max_upload_mib),
     .least = 1,
     .most = 1 << 20},
};

enum { ROW_COUNT = sizeof table / sizeof *table, MAX_NAME = 64 };

static bool set_row(settings *config, const setting_row *row, const char *value, error_info *err)
{
    static const char scheme[] = "tcp://";
    const char *name = row->help.name;
    void *field = (char *)config + row->offset;
    if (row->type == TYPE_COUNT)
        return options_parse_count(name, value, row->least, row->most, field, err);
    if (row->type == TYPE_ADDRESS)
        return address_parse(field, name, value, err);
    if (row->type == TYPE_ENDPOINT)
        return strncmp(value, scheme, strlen(scheme)) == 0
                   ? address_parse(field, name, value + strlen(scheme), err)
                   : error_set(err, ERROR_USAGE, NO_POS, "--%s must start with %s", name, scheme);
    *(const char **)field = value;
    return true;
}

static bool is_bundle_limit(const char *name)
{
    for (size_t i = 0; bundle_limit_help(i); i++)
        if (strcmp(bundle_limit_help(i)->name, name) == 0)
            return true;
    return false;
}

static bool set(settings *config, const char *name, const char *value, error_info *err)
{
    const setting_row *row = table;
    while (row < table + ROW_COUNT && strcmp(row->help.name, name) != 0)
        row++;
    bool is_own = row < table + ROW_COUNT;
    if (!is_own && !is_bundle_limit(name))
        return error_set(err, ERROR_USAGE, NO_POS, "there is no option --%s", name);
    if (!value || !*value)
        return error_set(err, ERROR_USAGE, NO_POS, "--%s needs a value", name);
    return is_own ? set_row(config, row, value, err)
                  : bundle_set_limit(&config->limits, name, value, err);
}

static bool check_limits(const bundle_limits *limits, error_info *err)
{
    if (limits->file_bytes > WIRE_MAX_SOURCE_BYTES)
        return error_set(err, ERROR_USAGE, NO_POS, "max-file-mib can be at most %d on a server",
                         WIRE_MAX_SOURCE_BYTES >> 20);
    if (limits->files > INT32_MAX)
        return error_set(err, ERROR_USAGE, NO_POS, "max-files can be at most %d on a server",
                         INT32_MAX);
    return true;
}

bool settings_parse(settings *config, int argc, char **argv, error_info *err)
{
    *config = (settings){.limits = bundle_default_limits()};
    bool ok = true;
    for (size_t i = 0; ok && i < ROW_COUNT; i++)
        ok = !table[i].help.initial || set_row(config, &table[i], table[i].help.initial, err);
    for (int i = 1; ok && i < argc; i++) {
        const char *word = argv[i];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            config->action = ACTION_HELP;
        } else if (strcmp(word, "--version") == 0) {
            config->action = ACTION_VERSION;
        } else if (strncmp(word, "--", 2) == 0) {
            char name[MAX_NAME];
            const char *equals = strchrnul(word, '=');
            snprintf(name, sizeof name, "%.*s", (int)(equals - word - 2), word + 2);
            ok = set(config, name, *equals ? equals + 1 : argv[++i], err);
        } else {
            ok = error_set(err, ERROR_USAGE, NO_POS, "'%s' is not an option", word);
        }
    }
    return ok && check_limits(&config->limits, err);
}

static void print_row(FILE *out, const option_help *help)
{
    char synopsis[MAX_NAME];
    snprintf(synopsis, sizeof synopsis, "--%s %s", help->name, help->placeholder);
    fprintf(out, "  %-26s%s", synopsis, help->purpose);
    if (help->initial)
        fprintf(out, " (default: %s)", help->initial);
    fputc('\n', out);
}

void settings_print_help(FILE *out)
{
    fputs("Usage: phasecheck-server [OPTION...]\n\n"
          "Takes jobs over HTTP, hands their tasks to workers, and keeps the results in "
          "PostgreSQL.\n\n",
          out);
    for (size_t i = 0; i < ROW_COUNT; i++)
        print_row(out, &table[i].help);
    for (size_t i = 0; bundle_limit_help(i); i++)
        print_row(out, bundle_limit_help(i));
    fputs("  --help, --version\n", out);
}
