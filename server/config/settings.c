#include "server/config/settings.h"

#include "common/os/log.h"
#include "common/protocol/wire.h"
#include "server/store/jobs.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    TYPE_TEXT,
    TYPE_SECRET,
    TYPE_COUNT,
    TYPE_ADDRESS,
    TYPE_ENDPOINT,
    TYPE_SWITCH
} setting_type;

typedef struct {
    option_help help; /* with no initial value if the purpose tells the default */
    setting_type type;
    size_t offset;
    uint64_t least, most;
    settings_action only_for; /* ACTION_SERVE if it is not for one command alone */
} setting_row;

#define FIELD(kind, member) .type = TYPE_##kind, .offset = offsetof(settings, member)
#define COUNT(member, from, to) FIELD(COUNT, member), .least = (from), .most = (to)

static const setting_row table[] = {
    {{"data", "DIR", "phasecheck-data", "where the private PostgreSQL cluster lives"},
     FIELD(TEXT, data)},
    {{"listen", "HOST:PORT", "127.0.0.1:8080", "for HTTP; port 0 is any free one"},
     FIELD(ADDRESS, listen)},
    {{"workers", "N", "1", "local workers to start and keep running"}, COUNT(workers, 0, 256)},
    {{"threads", "N", NULL, "of each local worker (default: its share of the cores)"},
     COUNT(threads, 1, 1024)},
    {{"database", "URL", NULL, "a database to use instead (default: $PHASECHECK_DATABASE)"},
     FIELD(SECRET, database)},
    {{"broker", "tcp://HOST:PORT", "tcp://127.0.0.1:0", "for workers"}, FIELD(ENDPOINT, broker)},
    {{"postgres-bin", "DIR", NULL,
      "holds initdb and postgres (default: under /usr/lib/postgresql)"},
     FIELD(TEXT, postgres_bin)},
    {{"lease", "S", "6", "silence after which a worker's tasks go to others"},
     COUNT(lease_seconds, 3, 3600)},
    {{"max-worker-wait", "S", "86400", "that a task waits for a worker which can run it"},
     COUNT(max_worker_wait, 0, INT32_MAX)},
    {{"max-lapses", "N", "25", "leases of a task that may run out before it is an error"},
     COUNT(max_lapses, 1, 1000000)},
    {{"max-connections", "N", "900", "HTTP connections at once"},
     COUNT(max_connections, 1, 100000)},
    {{"max-upload-mib", "MIB", "256", "size of one request"}, COUNT(max_upload_mib, 1, 1 << 20)},
    {{"max-timeout", "S", "3600", "the longest timeout that a job may ask for"},
     COUNT(max_timeout, 1, 10000000)},
    {{"max-memory-mib", "MIB", "16384", "the most memory that a job may ask for"},
     COUNT(max_memory_mib, 1, 1 << 24)},
    {{"request-memory-mib", "MIB", "192", "that requests hold together; others wait their turn"},
     COUNT(request_memory_mib, 1, 1 << 20)},
    {{"max-bodies-mib", "MIB", "16384", "of request bodies in temporary files at once"},
     COUNT(max_bodies_mib, 1, 1 << 30)},
    {{"tls-cert", "FILE", NULL, "serve HTTPS with this PEM certificate chain"},
     FIELD(TEXT, tls_cert)},
    {{"tls-key", "FILE", NULL, "and this PEM key"}, FIELD(TEXT, tls_key)},
    {{"base-path", "/PATH", NULL, "under which a proxy shows the service"}, FIELD(TEXT, base_path)},
    {{"client-timeout", "S", "30", "that a client may be idle or take over its headers"},
     COUNT(client_seconds, 1, 3600)},
    {{"drain", "S", "10", "that requests, and then tasks, get to finish after SIGTERM"},
     COUNT(drain_seconds, 0, 86400)},
    {{"keep-days", "N", "0", "after which an ended job is deleted; 0 is never"},
     COUNT(keep_days, 0, 100000)},
    {{"log-format", "F", "text", "text or json"}, FIELD(TEXT, log_format)},
    {{"role", "ROLE", "submit", "of a new token: read, submit or admin"},
     FIELD(TEXT, role),
     .only_for = ACTION_TOKEN_CREATE},
    {{"team", "TEAM", NULL,
      "of a new token (default: the name's last team, or `" DEFAULT_TEAM "`)"},
     FIELD(TEXT, team),
     .only_for = ACTION_TOKEN_CREATE},
    {{"reader", "", NULL, "let a new submit token read its team's jobs, and not only its own"},
     FIELD(SWITCH, is_reader),
     .only_for = ACTION_TOKEN_CREATE},
    {{"max-priority", "N", "0", "the highest priority that a new token may ask for"},
     COUNT(quota.priority, 0, JOB_MOST_PRIORITY),
     .only_for = ACTION_TOKEN_CREATE},
    {{"rate", "N", "6000", "a new token's requests a minute"},
     COUNT(quota.rate, 1, INT32_MAX),
     .only_for = ACTION_TOKEN_CREATE},
    {{"max-queued", "N", "1000000", "a new token's unfinished tasks"},
     COUNT(quota.queued, 1, INT32_MAX),
     .only_for = ACTION_TOKEN_CREATE},
    {{"max-stored-mib", "MIB", "65536", "a new token's uploads and results"},
     COUNT(quota.stored_mib, 1, INT32_MAX),
     .only_for = ACTION_TOKEN_CREATE},
    {{"out", "FILE", NULL, "where a new key is written"},
     FIELD(TEXT, key_file),
     .only_for = ACTION_KEY_CREATE},
};

static const struct {
    const char *words, *operand, *purpose;
} commands[] = {
    [ACTION_SERVE] = {"", "", "run the service"},
    [ACTION_TOKEN_CREATE] = {"token create", "NAME", "make a bearer token, and print it"},
    [ACTION_TOKEN_LIST] = {"token list", "", "list the tokens, and what each uses"},
    [ACTION_TOKEN_REVOKE] = {"token revoke", "NAME", "end a token"},
    [ACTION_KEY_CREATE] = {"key create", "NAME", "make a key for workers, in the file --out"},
    [ACTION_KEY_LIST] = {"key list", "", "list the keys"},
    [ACTION_KEY_REVOKE] = {"key revoke", "NAME", "end a key"},
    [ACTION_BACKUP] = {"backup", "FILE", "copy the database, even while it is in use"},
    [ACTION_RESTORE] = {"restore", "FILE", "load a backup into a new --data or --database"},
};

enum { ROW_COUNT = sizeof table / sizeof *table, MAX_NAME = 64, MAX_WORDS = 3 };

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
    if (row->type == TYPE_SECRET)
        return snprintf(field, SETTINGS_DATABASE_BYTES, "%s", value) < SETTINGS_DATABASE_BYTES ||
               error_set(err, ERROR_USAGE, NO_POS, "--%s is too long", name);
    if (row->type == TYPE_SWITCH)
        *(bool *)field = true;
    else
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

static const setting_row *find_row(const char *name)
{
    for (const setting_row *row = table; row < table + ROW_COUNT; row++)
        if (strcmp(row->help.name, name) == 0)
            return row;
    return NULL;
}

static bool is_switch(const char *name)
{
    const setting_row *row = find_row(name);
    return row && row->type == TYPE_SWITCH;
}

/* Sets `*needs` if the option belongs to one command. */
static bool set(settings *config, const char *name, char *value, const setting_row **needs,
                error_info *err)
{
    const setting_row *row = find_row(name);
    if (!row && !is_bundle_limit(name))
        return error_set(err, ERROR_USAGE, NO_POS, "there is no option --%s", name);
    if (is_switch(name) && value)
        return error_set(err, ERROR_USAGE, NO_POS, "--%s takes no value", name);
    if (!is_switch(name) && (!value || !*value))
        return error_set(err, ERROR_USAGE, NO_POS, "--%s needs a value", name);
    if (!row)
        return bundle_set_limit(&config->limits, name, value, err);
    bool ok = set_row(config, row, value, err);
    if (row->type == TYPE_SECRET)
        memset(value, '*', strlen(value));
    if (row->only_for != ACTION_SERVE)
        *needs = row;
    return ok;
}

static bool is_base_path(const char *path)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._~-/";
    size_t length = strspn(path, characters);
    return path[0] == '/' && !path[length] && length <= MAX_NAME && path[length - 1] != '/' &&
           !strstr(path, "//");
}

static bool check(const settings *config, const setting_row *needs, error_info *err)
{
    const char *complaint = NULL;
    if (needs && needs->only_for != config->action)
        return error_set(err, ERROR_USAGE, NO_POS, "--%s is for `%s`", needs->help.name,
                         commands[needs->only_for].words);
    if (config->limits.file_bytes > WIRE_MAX_SOURCE_BYTES)
        return error_set(err, ERROR_USAGE, NO_POS, "max-file-mib can be at most %d on a server",
                         WIRE_MAX_SOURCE_BYTES >> 20);
    if (!config->tls_cert != !config->tls_key)
        complaint = "--tls-cert and --tls-key go together";
    else if (config->base_path && !is_base_path(config->base_path))
        complaint = "--base-path must be like /tools/phasecheck, with no slash at its end";
    else if (tokens_role_named(config->role) == ROLE_NONE)
        complaint = "--role must be read, submit or admin";
    else if (config->action == ACTION_KEY_CREATE && !config->key_file)
        complaint = "`key create` needs --out FILE";
    return complaint ? error_set(err, ERROR_USAGE, NO_POS, "%s", complaint)
                     : log_set_format(config->log_format, err);
}

static bool choose_command(settings *config, const char *const *words, size_t count,
                           error_info *err)
{
    for (settings_action action = 0; action < sizeof commands / sizeof *commands; action++) {
        size_t named = count - (count > 0 && commands[action].operand[0]);
        char said[2 * MAX_NAME] = "";
        for (size_t i = 0; i < named; i++)
            snprintf(strchr(said, '\0'), MAX_NAME / 2, "%s%s", i ? " " : "", words[i]);
        if (strcmp(said, commands[action].words) == 0) {
            config->action = action;
            config->operand = named < count ? words[named] : NULL;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, NO_POS,
                     "'%s' is not an option, nor the start of a whole command", words[0]);
}

static bool set_defaults(settings *config, error_info *err)
{
    static const char variable[] = "PHASECHECK_DATABASE";
    *config = (settings){.limits = bundle_default_limits()};
    const setting_row *unused = NULL;
    char *database = getenv(variable);
    bool ok = !database || !*database || set(config, "database", database, &unused, err);
    unsetenv(variable);
    for (size_t i = 0; ok && i < ROW_COUNT; i++)
        ok = !table[i].help.initial || set_row(config, &table[i], table[i].help.initial, err);
    return ok;
}

bool settings_parse(settings *config, int argc, char **argv, error_info *err)
{
    const char *words[MAX_WORDS] = {0};
    size_t count = 0;
    const setting_row *needs = NULL;
    bool ok = set_defaults(config, err);
    for (int i = 1; ok && i < argc; i++) {
        char *word = argv[i];
        bool asks_version = strcmp(word, "--version") == 0;
        if (asks_version || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            config->action = asks_version ? ACTION_VERSION : ACTION_HELP;
            return true;
        }
        if (strncmp(word, "--", 2) == 0) {
            char name[MAX_NAME];
            char *equals = strchrnul(word, '=');
            snprintf(name, sizeof name, "%.*s", (int)(equals - word - 2), word + 2);
            char *value = *equals ? equals + 1 : is_switch(name) ? NULL : argv[++i];
            ok = set(config, name, value, &needs, err);
        } else if (count < MAX_WORDS) {
            words[count++] = word;
        } else {
            ok = error_set(err, ERROR_USAGE, NO_POS, "'%s' is not an option", word);
        }
    }
    return ok && choose_command(config, words, count, err) && check(config, needs, err);
}

bool settings_is_exposed(const settings *config)
{
    return !address_is_loopback(&config->listen) || config->base_path;
}

void settings_print_help(FILE *out)
{
    enum { HELP_COLUMN = 28 };
    fputs("phasecheck-server takes jobs over HTTP, hands their tasks to workers, and keeps the\n"
          "results in PostgreSQL.\n\nUsage:\n",
          out);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        char synopsis[MAX_NAME];
        snprintf(synopsis, sizeof synopsis, "%s %s", commands[i].words, commands[i].operand);
        fprintf(out, "  phasecheck-server %-20s%s\n", synopsis, commands[i].purpose);
    }
    fputs("\nOptions:\n", out);
    for (size_t i = 0; i < ROW_COUNT; i++)
        options_write_help(out, &table[i].help, HELP_COLUMN);
    for (size_t i = 0; bundle_limit_help(i); i++)
        options_write_help(out, bundle_limit_help(i), HELP_COLUMN);
    fputs("  --help                    show this text\n  --version                 show the "
          "version\n",
          out);
}
