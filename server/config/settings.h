/* The server's command line. */
#ifndef SERVER_CONFIG_SETTINGS_H
#define SERVER_CONFIG_SETTINGS_H

#include "common/bundle/bundle.h"
#include "server/config/address.h"
#include "server/store/tokens.h"

#include <stdio.h>

typedef enum {
    ACTION_SERVE,
    ACTION_TOKEN_CREATE,
    ACTION_TOKEN_LIST,
    ACTION_TOKEN_REVOKE,
    ACTION_KEY_CREATE,
    ACTION_KEY_LIST,
    ACTION_KEY_REVOKE,
    ACTION_BACKUP,
    ACTION_RESTORE,
    ACTION_HELP,
    ACTION_VERSION
} settings_action;

enum { SETTINGS_DATABASE_BYTES = 4096 };

/* The strings are borrowed from the arguments. */
typedef struct {
    settings_action action;
    const char *operand; /* a command's name or file */
    const char *data;
    char database[SETTINGS_DATABASE_BYTES]; /* empty for a private cluster */
    const char *postgres_bin;               /* NULL to look for it */
    address listen, broker;
    uint64_t workers;
    uint64_t max_worker_wait; /* in seconds */
    uint64_t threads;         /* of each local worker; 0 to share the cores among them */
    uint64_t lease_seconds, max_lapses;
    uint64_t max_upload_mib, request_memory_mib, max_bodies_mib, max_connections;
    uint64_t max_timeout, max_memory_mib; /* of one task */
    bundle_limits limits;
    const char *tls_cert, *tls_key; /* both or neither */
    const char *base_path;          /* or NULL; it starts with a slash and does not end in one */
    const char *log_format;
    uint64_t client_seconds, drain_seconds, keep_days;

    /* These are for new credentials. */
    const char *role, *key_file;
    const char *team; /* or NULL */
    bool is_reader;
    token_limits quota;
} settings;

/* A failure is an ERROR_USAGE. It takes the database, which may have a password, out of the
 * arguments and the environment. */
bool settings_parse(settings *config, int argc, char **argv, error_info *err);

/* Whether HTTP requests can come from beyond this machine, directly or through a proxy. */
bool settings_is_exposed(const settings *config);

void settings_print_help(FILE *out);

#endif
