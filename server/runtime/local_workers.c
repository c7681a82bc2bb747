#include "server/runtime/local_workers.h"

#include "common/os/log.h"
#include "common/os/process.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double restart_seconds = 1; /* between two starts of one worker */
static const double stop_seconds = 10;

typedef struct {
    pid_t pid; /* not above 0 while it is dead */
    double started;
} member;

struct local_workers {
    char program[PATH_MAX];
    char threads[24], drain[24], endpoint[ADDRESS_URL_BYTES];
    double drain_seconds;
    const char **environment;
    size_t count;
    member members[];
};

static bool start(const local_workers *team, member *worker, error_info *err)
{
    const char *arguments[] = {team->program, "--server", team->endpoint, "--threads",
                               team->threads, "--drain",  team->drain,    "--log-format",
                               log_format(),  NULL};
    process_spec spec = {.path = team->program,
                         .arguments = arguments,
                         .environment = team->environment,
                         .orphan_signal = SIGKILL};
    *worker = (member){process_start(&spec, err), process_clock()};
    return worker->pid > 0;
}

static bool find_program(local_workers *team, error_info *err)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot find this program's folder: %m");
    snprintf(team->program, sizeof team->program, "%s/phasecheck-worker", dirname(self));
    free(self);
    return true;
}

/* The PG* variables may hold the database's password, and workers do not need them. */
static bool choose_environment(local_workers *team, error_info *err)
{
    size_t count = 0;
    while (environ[count])
        count++;
    team->environment = calloc(count + 1, sizeof *team->environment);
    for (size_t i = 0, kept = 0; team->environment && i < count; i++)
        if (strncmp(environ[i], "PG", 2) != 0)
            team->environment[kept++] = environ[i];
    return team->environment || error_no_memory(err);
}

local_workers *local_workers_create(const settings *config, const char *endpoint, error_info *err)
{
    size_t count = config->workers;
    local_workers *team = calloc(1, sizeof *team + count * sizeof(member));
    if (!team) {
        error_no_memory(err);
        return NULL;
    }
    uint64_t share = count ? (process_core_count() + count - 1) / count : 0;
    snprintf(team->threads, sizeof team->threads, "%" PRIu64,
             config->threads ? config->threads : share);
    snprintf(team->drain, sizeof team->drain, "%" PRIu64, config->drain_seconds);
    team->drain_seconds = (double)config->drain_seconds;
    snprintf(team->endpoint, sizeof team->endpoint, "%s", endpoint);
    team->count = count;
    bool ok = find_program(team, err) && choose_environment(team, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = start(team, &team->members[i], err);
    if (ok)
        return team;
    local_workers_destroy(team);
    return NULL;
}

static void bury(member *worker, int status)
{
    char ending[96];
    process_describe_end(status, ending, sizeof ending);
    log_line("the local worker with pid %d %s", worker->pid, ending);
    worker->pid = 0;
}

void local_workers_supervise(local_workers *team)
{
    for (member *worker = team->members; worker < team->members + team->count; worker++) {
        int status = 0;
        if (worker->pid > 0 && waitpid(worker->pid, &status, WNOHANG) == worker->pid)
            bury(worker, status);
        error_info err;
        if (worker->pid <= 0 && process_clock() - worker->started >= restart_seconds &&
            !start(team, worker, &err))
            log_line("%s", err.message);
    }
}

void local_workers_destroy(local_workers *team)
{
    if (!team)
        return;
    for (size_t i = 0; i < team->count; i++)
        if (team->members[i].pid > 0)
            kill(team->members[i].pid, SIGTERM);
    for (member *worker = team->members; worker < team->members + team->count; worker++) {
        int status = worker->pid > 0
                         ? process_stop(worker->pid, SIGCONT, team->drain_seconds + stop_seconds)
                         : 0;
        if (status != 0)
            bury(worker, status);
    }
    free(team->environment);
    free(team);
}
