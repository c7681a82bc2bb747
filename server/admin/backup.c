/* Backups, which pg_dump writes and pg_restore reads. */
#include "common/os/process.h"
#include "server/admin/admin.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARCHIVE_PATH "/proc/self/fd/3"
#define SOCKET_FOLDER_PATH "/proc/self/fd/4"

/* The connection goes in the environment, where other users cannot see its password. */
static bool export_connection(const admin_session *session, error_info *err)
{
    PQconninfoOption *options = PQconninfo(session->db);
    bool ok = options != NULL;
    for (const PQconninfoOption *each = options; ok && each->keyword; each++)
        ok = !each->envvar || !each->val || setenv(each->envvar, each->val, true) == 0;
    PQconninfoFree(options);
    return (ok && (!session->private_cluster || setenv("PGHOST", SOCKET_FOLDER_PATH, true) == 0)) ||
           error_no_memory(err);
}

/* `arguments[0]` is overwritten, and `arguments[1]` is the program's name. */
static bool run_tool(const admin_session *session, const char **arguments, int archive,
                     error_info *err)
{
    const char *name = arguments[1];
    const cluster *own = session->private_cluster;
    const char *folder = own ? cluster_programs(own) : session->config->postgres_bin;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "", name);
    arguments[0] = "/usr/bin/env";
    arguments[1] = path;
    process_spec spec = {.path = arguments[0],
                         .arguments = arguments,
                         .shared_fds = {archive, own ? cluster_socket_folder(own) : -1},
                         .shared_count = own ? 2 : 1,
                         .orphan_signal = SIGTERM};
    pid_t pid = export_connection(session, err) ? process_start(&spec, err) : -1;
    arguments[1] = name;
    int status = 0;
    if (pid < 0 || (waitpid(pid, &status, 0) == pid && status == 0))
        return pid > 0;
    char ending[96];
    process_describe_end(status, ending, sizeof ending);
    return error_set(err, ERROR_SYSTEM, NO_POS, "%s %s", name, ending);
}

static const char has_schema_sql[] = "SELECT WHERE to_regclass('schema_migrations') IS NOT NULL";

/* An older backup of the same name stays until this one is whole. */
bool admin_backup(const admin_session *session, error_info *err)
{
    bool has_schema = false;
    if (!db_exists(session->db, has_schema_sql, NULL, &has_schema, err))
        return false;
    if (!has_schema)
        return error_set(err, ERROR_USAGE, NO_POS, "no server has used this database");
    const char *path = session->config->operand;
    char partial[PATH_MAX];
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int archive = mkostemp(partial, O_CLOEXEC);
    if (archive < 0)
        return error_set(err, ERROR_USAGE, NO_POS, "cannot create %s: %m", path);
    const char *arguments[] = {
        NULL,         "pg_dump", "--format=custom", "--compress=1", "--no-password", "--file",
        ARCHIVE_PATH, NULL};
    bool ok = run_tool(session, arguments, archive, err) &&
              ((fsync(archive) == 0 && rename(partial, path) == 0) ||
               error_set(err, ERROR_SYSTEM, NO_POS, "cannot write %s: %m", path));
    close(archive);
    if (!ok)
        unlink(partial);
    return ok;
}

bool admin_restore(const admin_session *session, error_info *err)
{
    bool has_schema = false;
    if (!db_exists(session->db, has_schema_sql, NULL, &has_schema, err))
        return false;
    if (has_schema)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "this database is not empty; restore into a new --data or --database");
    int archive = open(session->config->operand, O_RDONLY | O_CLOEXEC);
    if (archive < 0)
        return error_set(err, ERROR_USAGE, NO_POS, "cannot read %s: %m", session->config->operand);
    const char *arguments[] = {NULL,         "pg_restore",      "--single-transaction",
                               "--no-owner", "--no-privileges", "--no-password",
                               "--dbname=",  ARCHIVE_PATH,      NULL};
    bool ok = run_tool(session, arguments, archive, err);
    close(archive);
    return ok;
}
