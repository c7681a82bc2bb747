#include "server/admin/admin.h"

#include "server/store/postgres/migrate.h"

#include <limits.h>
#include <unistd.h>

/* A mistyped folder must not give an empty list, or an empty backup. */
static bool may_use_folder(const settings *config, error_info *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/postgres", config->data);
    return config->action == ACTION_TOKEN_CREATE || config->action == ACTION_KEY_CREATE ||
           config->action == ACTION_RESTORE || access(path, F_OK) == 0 ||
           error_set(err, ERROR_USAGE, NO_POS, "cannot find a cluster in --data %s: %m",
                     config->data);
}

static const char *find_database(admin_session *session, datadir *data, error_info *err)
{
    const settings *config = session->config;
    if (config->database[0])
        return config->database;
    session->private_cluster = cluster_attach(config->data, config->postgres_bin);
    if (!session->private_cluster && may_use_folder(config, err) &&
        datadir_open(data, config->data, err))
        session->private_cluster = cluster_create(data, config->postgres_bin, err);
    return session->private_cluster ? cluster_conninfo(session->private_cluster) : NULL;
}

static bool run_command(const admin_session *session, error_info *err)
{
    /* A backup changes nothing, so that one can be taken before an upgrade. */
    if (session->config->action == ACTION_BACKUP)
        return admin_backup(session, err);
    if (session->config->action == ACTION_RESTORE)
        return admin_restore(session, err) && migrate_database(session->db, err);
    return migrate_database(session->db, err) && admin_credentials(session, err);
}

bool admin_run(const settings *config, error_info *err)
{
    datadir data = {.folder = -1, .lock = -1};
    admin_session session = {config};
    const char *conninfo = find_database(&session, &data, err);
    session.db = conninfo ? db_connect(conninfo, err) : NULL;
    bool ok = session.db && run_command(&session, err);
    PQfinish(session.db);
    cluster_destroy(session.private_cluster);
    datadir_close(&data);
    return ok;
}
