#include "server/runtime/cluster.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "server/store/postgres/db.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "postgres"
#define UNFINISHED_FOLDER "postgres.new"
#define LOG_FILE "postgres.log"
#define INHERITED_FOLDER "/proc/self/fd/3"
#define VERSIONS_FOLDER "/usr/lib/postgresql/"

_Static_assert(PROCESS_FIRST_SHARED_FD == 3, "INHERITED_FOLDER names the first shared descriptor");

static const double shutdown_seconds = 60;
static const double restart_seconds = 1;

struct cluster {
    const datadir *data;
    char bin[PATH_MAX / 2];
    uid_t user; /* 0 to stay as we are */
    gid_t group;
    int folder, log;
    pid_t postmaster; /* not above 0 while it is dead */
    double started;
    char conninfo[128];
};

static bool fail_in_data(const cluster *self, const char *action, error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot %s: %m: in %s", action, self->data->path);
}

/* The number that a file starts with, or 0. */
static long read_number(int folder, const char *name)
{
    char text[32] = {0};
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    return size > 0 ? strtol(text, NULL, 10) : 0;
}

static long newest_installed_version(void)
{
    long newest = 0;
    glob_t found = {0};
    glob(VERSIONS_FOLDER "*/bin/initdb", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        long version = strtol(found.gl_pathv[i] + strlen(VERSIONS_FOLDER), NULL, 10);
        newest = version > newest ? version : newest;
    }
    globfree(&found);
    return newest;
}

/* An existing cluster needs the major version that made it. */
static bool find_programs(cluster *self, const char *bin, error_info *err)
{
    if (bin) {
        char *absolute = realpath(bin, NULL);
        if (!absolute)
            return error_set(err, ERROR_USAGE, NO_POS, "--postgres-bin %s: %m", bin);
        snprintf(self->bin, sizeof self->bin, "%s", absolute);
        free(absolute);
        return true;
    }
    long version = read_number(self->data->folder, FOLDER "/PG_VERSION");
    version = version ? version : newest_installed_version();
    snprintf(self->bin, sizeof self->bin, VERSIONS_FOLDER "%ld/bin", version);
    return version > 0 ||
           error_set(err, ERROR_SYSTEM, NO_POS,
                     "there is no PostgreSQL under " VERSIONS_FOLDER
                     ": install the package postgresql, or give --postgres-bin or --database");
}

/* PostgreSQL refuses to run as root, and insists on owning its folder. */
static bool choose_user(cluster *self, error_info *err)
{
    if (geteuid() != 0)
        return true;
    struct stat existing;
    if (fstatat(self->data->folder, FOLDER, &existing, 0) == 0 && existing.st_uid != 0) {
        self->user = existing.st_uid;
        self->group = existing.st_gid;
        return true;
    }
    const struct passwd *account = getpwnam("postgres");
    if (!account)
        return error_set(err, ERROR_SYSTEM, NO_POS,
                         "PostgreSQL cannot run as root, and there is no user `postgres`");
    self->user = account->pw_uid;
    self->group = account->pw_gid;
    return true;
}

static int open_locked(const cluster *self, const char *name, double seconds, error_info *err)
{
    int folder = openat(self->data->folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && datadir_lock(folder, seconds))
        return folder;
    fail_in_data(self, folder < 0 ? "open the cluster" : "wait for the last PostgreSQL to exit",
                 err);
    if (folder >= 0)
        close(folder);
    return -1;
}

/* `arguments[0]` is the program's name on entry. */
static pid_t run_in(const cluster *self, int folder, const char **arguments, int orphan_signal,
                    error_info *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", self->bin, arguments[0]);
    arguments[0] = path;
    process_spec spec = {.path = path,
                         .arguments = arguments,
                         .environment = (const char *[]){"PATH=/usr/bin:/bin", "TZ=UTC", NULL},
                         .shared_fds = {folder},
                         .shared_count = 1,
                         .output_fd = self->log,
                         .user = self->user,
                         .group = self->group,
                         .orphan_signal = orphan_signal};
    pid_t pid = process_start(&spec, err);
    arguments[0] = NULL;
    return pid;
}

static bool fail_with_status(const cluster *self, const char *program, int status, error_info *err)
{
    char ending[96];
    process_describe_end(status, ending, sizeof ending);
    return error_set(err, ERROR_SYSTEM, NO_POS, "%s %s; see " LOG_FILE " in %s", program, ending,
                     self->data->path);
}

static int remove_inner(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static bool run_initdb(const cluster *self, int folder, error_info *err)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d/.", folder);
    if (nftw(path, remove_inner, 16, FTW_DEPTH | FTW_PHYS) != 0 ||
        (self->user != 0 && fchown(folder, self->user, self->group) != 0))
        return fail_in_data(self, "prepare the cluster's folder", err);
    const char *arguments[] = {
        "initdb",       "--pgdata",   INHERITED_FOLDER,        "--encoding=UTF8",
        "--auth=trust", "--locale=C", "--username=phasecheck", NULL};
    pid_t pid = run_in(self, folder, arguments, SIGKILL, err);
    int status = 0;
    return pid > 0 && waitpid(pid, &status, 0) == pid &&
           (status == 0 || fail_with_status(self, "initdb", status, err));
}

/* The folder is renamed only after initdb, so that a half-made cluster is never used. */
static bool initialize(const cluster *self, error_info *err)
{
    int data = self->data->folder;
    if (faccessat(data, FOLDER, F_OK, 0) == 0)
        return true;
    log_line("creating a PostgreSQL cluster in %s/" FOLDER, self->data->path);
    if (mkdirat(data, UNFINISHED_FOLDER, 0700) != 0 && errno != EEXIST)
        return fail_in_data(self, "create the cluster's folder", err);
    int folder = open_locked(self, UNFINISHED_FOLDER, shutdown_seconds, err);
    if (folder < 0)
        return false;
    bool ok = run_initdb(self, folder, err);
    close(folder);
    return ok && ((renameat(data, UNFINISHED_FOLDER, data, FOLDER) == 0 && fsync(data) == 0) ||
                  fail_in_data(self, "name the cluster", err));
}

/* With the lock held, the pid in PostgreSQL's own lock files may belong to a zombie or an unrelated
 * process, which would stop it from starting. So the files are removed, unless someone has started
 * PostgreSQL there by hand. */
static bool clear_stale_locks(const cluster *self, error_info *err)
{
    char path[64];
    long pid = read_number(self->folder, "postmaster.pid");
    snprintf(path, sizeof path, "/proc/%ld/cwd/postmaster.pid", pid);
    struct stat ours;
    struct stat theirs;
    if (fstatat(self->folder, "postmaster.pid", &ours, 0) == 0 && stat(path, &theirs) == 0 &&
        ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return error_set(err, ERROR_SYSTEM, NO_POS,
                         "PostgreSQL is already running, with pid %ld, in %s", pid,
                         self->data->path);
    unlinkat(self->folder, "postmaster.pid", 0);
    unlinkat(self->folder, ".s.PGSQL.5432.lock", 0);
    return true;
}

static bool start_postmaster(cluster *self, double patience, error_info *err)
{
    self->started = process_clock();
    int locked = open_locked(self, FOLDER, patience, err);
    if (locked < 0)
        return false;
    const char *arguments[] = {"postgres",
                               "-D",
                               INHERITED_FOLDER,
                               "-k",
                               INHERITED_FOLDER,
                               "-p",
                               "5432",
                               "--listen_addresses=",
                               "--cluster_name=phasecheck",
                               NULL};
    if (clear_stale_locks(self, err))
        self->postmaster = run_in(self, locked, arguments, SIGINT, err);
    close(locked);
    return self->postmaster > 0;
}

static bool is_running(cluster *self, error_info *err)
{
    int status = 0;
    if (waitpid(self->postmaster, &status, WNOHANG) == 0)
        return true;
    self->postmaster = 0;
    return fail_with_status(self, "PostgreSQL", status, err);
}

static void set_conninfo(cluster *self, const char *database)
{
    snprintf(self->conninfo, sizeof self->conninfo,
             "host=/proc/self/fd/%d hostaddr='' port=5432 user=phasecheck dbname=%s options=''",
             self->folder, database);
}

static bool create_database(cluster *self, error_info *err)
{
    set_conninfo(self, "postgres");
    /* There is no time limit, since recovery after a crash can take long. */
    while (PQping(self->conninfo) != PQPING_OK) {
        if (!is_running(self, err))
            return false;
        process_sleep(0.02);
    }
    PGconn *db = db_connect(self->conninfo, err);
    bool exists = false;
    bool ok =
        db &&
        db_exists(db, "SELECT FROM pg_database WHERE datname = 'phasecheck'", NULL, &exists, err) &&
        (exists || db_script(db, "CREATE DATABASE phasecheck", err));
    PQfinish(db);
    set_conninfo(self, "phasecheck");
    return ok;
}

static bool open_in_data(const cluster *self, const char *name, int flags, int *descriptor,
                         error_info *err)
{
    *descriptor = openat(self->data->folder, name, flags | O_CLOEXEC, 0600);
    return *descriptor >= 0 || error_set(err, ERROR_SYSTEM, NO_POS, "cannot open %s: %m: in %s",
                                         name, self->data->path);
}

cluster *cluster_create(const datadir *data, const char *bin, error_info *err)
{
    cluster *self = malloc(sizeof *self);
    if (!self) {
        error_no_memory(err);
        return NULL;
    }
    *self = (cluster){.data = data, .folder = -1, .log = -1};
    if (find_programs(self, bin, err) && choose_user(self, err) &&
        open_in_data(self, LOG_FILE, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, &self->log, err) &&
        initialize(self, err) &&
        open_in_data(self, FOLDER, O_RDONLY | O_DIRECTORY, &self->folder, err) &&
        start_postmaster(self, shutdown_seconds, err) && create_database(self, err))
        return self;
    cluster_destroy(self);
    return NULL;
}

cluster *cluster_attach(const char *data, const char *bin)
{
    error_info unused; /* The caller then starts the cluster, which reports the same failure. */
    datadir shared = {data, open(data, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1};
    cluster *self = malloc(sizeof *self);
    if (self) {
        *self = (cluster){.data = &shared, .folder = -1, .log = -1};
        bool found = find_programs(self, bin, &unused) &&
                     open_in_data(self, FOLDER, O_RDONLY | O_DIRECTORY, &self->folder, &unused);
        self->data = NULL;
        set_conninfo(self, "phasecheck");
        if (!found || PQping(self->conninfo) != PQPING_OK) {
            cluster_destroy(self);
            self = NULL;
        }
    }
    datadir_close(&shared);
    return self;
}

const char *cluster_programs(const cluster *self)
{
    return self->bin;
}

int cluster_socket_folder(const cluster *self)
{
    return self->folder;
}

const char *cluster_conninfo(const cluster *self)
{
    return self->conninfo;
}

void cluster_supervise(cluster *self)
{
    error_info err;
    if (self->postmaster > 0 && !is_running(self, &err))
        log_line("%s", err.message);
    if (self->postmaster <= 0 && process_clock() - self->started >= restart_seconds)
        log_line("%s", start_postmaster(self, restart_seconds, &err) ? "started PostgreSQL again"
                                                                     : err.message);
}

void cluster_destroy(cluster *self)
{
    if (!self)
        return;
    if (self->postmaster > 0)
        process_stop(self->postmaster, SIGINT, shutdown_seconds);
    if (self->folder >= 0)
        close(self->folder);
    if (self->log >= 0)
        close(self->log);
    free(self);
}
