/* The commands that work on the database and then exit. A server may be running meanwhile. */
#ifndef SERVER_ADMIN_ADMIN_H
#define SERVER_ADMIN_ADMIN_H

#include "server/config/settings.h"
#include "server/runtime/cluster.h"

bool admin_run(const settings *config, error_info *err);

/* The rest is shared by the commands. */

typedef struct {
    const settings *config;
    cluster *private_cluster; /* or NULL */
    PGconn *db;
} admin_session;

bool admin_credentials(const admin_session *session, error_info *err);
bool admin_backup(const admin_session *session, error_info *err);
bool admin_restore(const admin_session *session, error_info *err);

#endif
