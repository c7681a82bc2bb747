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
} local_worker;

struct local_workers {
    char program[PATH_MAX];
    char threads[24], drain[24], endpoint[ADDRESS_URL_BYTES];
    double drain_seconds;
    const char **environment;
    size_t count;
    local_worker workers[];
};

static bool start(const local_workers *self, local_worker *worker, error_info *err)
{
    const char *arguments[] = {self->program, "--server", self->endpoint, "--threads",
                               self->threads, "--drain",  self->drain,    "--log-format",
                               log_format(),  NULL};
    process_spec spec = {.path = self->program,
                         .arguments = arguments,
                         .environment = self->environment,
                         .orphan_signal = SIGKILL};
    *worker = (local_worker){process_start(&spec, err), process_clock()};
    return worker->pid > 0;
}

static bool find_program(local_workers *self, error_info *err)
{
    char *executable = realpath("/proc/self/exe", NULL);
    if (!executable)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot find this program's folder: %m");
    snprintf(self->program, sizeof self->program, "%s/phasecheck-worker", dirname(executable));
    free(executable);
    return true;
}

/* The PG* variables may hold the database's password, and workers do not need them. */
static bool choose_environment(local_workers *self, error_info *err)
{
    size_t count = 0;
    while (environ[count])
        count++;
    self->environment = calloc(count + 1, sizeof *self->environment);
    for (size_t i = 0, kept = 0; self->environment && i < count; i++)
        if (strncmp(environ[i], "PG", 2) != 0)
            self->environment[kept++] = environ[i];
    return self->environment || error_no_memory(err);
}

local_workers *local_workers_create(const settings *config, const char *endpoint, error_info *err)
{
    size_t count = config->workers;
    local_workers *self = calloc(1, sizeof *self + count * sizeof(local_worker));
    if (!self) {
        error_no_memory(err);
        return NULL;
    }
    uint64_t share = count ? (process_core_count() + count - 1) / count : 0;
    snprintf(self->threads, sizeof self->threads, "%" PRIu64,
             config->threads ? config->threads : share);
    snprintf(self->drain, sizeof self->drain, "%" PRIu64, config->drain_seconds);
    self->drain_seconds = (double)config->drain_seconds;
    snprintf(self->endpoint, sizeof self->endpoint, "%s", endpoint);
    self->count = count;
    bool ok = find_program(self, err) && choose_environment(self, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = start(self, &self->workers[i], err);
    if (ok)
        return self;
    local_workers_destroy(self);
    return NULL;
}

static void log_exit(local_worker *worker, int status)
{
    char ending[96];
    process_describe_end(status, ending, sizeof ending);
    log_line("the local worker with pid %d %s", worker->pid, ending);
    worker->pid = 0;
}

void local_workers_supervise(local_workers *self)
{
    for (local_worker *worker = self->workers; worker < self->workers + self->count; worker++) {
        int status = 0;
        if (worker->pid > 0 && waitpid(worker->pid, &status, WNOHANG) == worker->pid)
            log_exit(worker, status);
        error_info err;
        if (worker->pid <= 0 && process_clock() - worker->started >= restart_seconds &&
            !start(self, worker, &err))
            log_line("%s", err.message);
    }
}

void local_workers_destroy(local_workers *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        if (self->workers[i].pid > 0)
            kill(self->workers[i].pid, SIGTERM);
    for (local_worker *worker = self->workers; worker < self->workers + self->count; worker++) {
        int status = worker->pid > 0
                         ? process_stop(worker->pid, SIGCONT, self->drain_seconds + stop_seconds)
                         : 0;
        if (status != 0)
            log_exit(worker, status);
    }
    free(self->environment);
    free(self);
}
