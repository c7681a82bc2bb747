/* The server's command line. */
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "common/bundle.h"
#include "server/address.h"

#include <stdio.h>

typedef enum { ACTION_SERVE, ACTION_HELP, ACTION_VERSION } settings_action;

/* The strings are borrowed from the arguments. */
typedef struct {
    settings_action action;
    const char *data;
    const char *database;     /* NULL for a private cluster */
    const char *postgres_bin; /* NULL to look for it */
    address listen, broker;
    uint64_t workers;
    uint64_t threads; /* of each local worker; 0 to share the cores among them */
    uint64_t lease_seconds, max_lapses;
    uint64_t max_upload_mib, max_connections;
    bundle_limits limits;
} settings;

/* A failure is an ERROR_USAGE. */
bool settings_parse(settings *config, int argc, char **argv, error_info *err);

void settings_print_help(FILE *out);

#endif
