#include "common/os/process.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_FREE_FD = PROCESS_FIRST_SHARED_FD + PROCESS_MAX_SHARED_FDS };

static bool arrange_descriptors(const process_spec *spec)
{
    if (spec->output_fd > 0 &&
        (dup2(spec->output_fd, STDOUT_FILENO) < 0 || dup2(spec->output_fd, STDERR_FILENO) < 0))
        return false;
    /* They are first copied to higher numbers, since one may have the number that another needs. */
    int moved[PROCESS_MAX_SHARED_FDS];
    for (size_t i = 0; i < spec->shared_count; i++)
        moved[i] = fcntl(spec->shared_fds[i], F_DUPFD_CLOEXEC, FIRST_FREE_FD);
    for (size_t i = 0; i < spec->shared_count; i++)
        if (dup2(moved[i], PROCESS_FIRST_SHARED_FD + (int)i) < 0)
            return false;
    return true;
}

static bool change_user(const process_spec *spec)
{
    return spec->user == 0 ||
           (setgroups(0, NULL) == 0 && setgid(spec->group) == 0 && setuid(spec->user) == 0);
}

/* Runs between fork and exec, where another thread may have held any lock: system calls only. */
static _Noreturn void become_program(const process_spec *spec, pid_t parent, int failure_pipe)
{
    failure_pipe = fcntl(failure_pipe, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
    sigset_t none;
    sigemptyset(&none);
    /* A change of user clears the orphan signal, so it comes first. The parent may have died
     * before the signal was asked for, so that is tested last. */
    if (setsid() >= 0 && arrange_descriptors(spec) && chdir("/") == 0 && change_user(spec) &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        prctl(PR_SET_PDEATHSIG, spec->orphan_signal) == 0 && getppid() == parent)
        execve(spec->path, (char *const *)spec->arguments,
               spec->environment ? (char *const *)spec->environment : environ);
    int reason = errno;
    _exit(write(failure_pipe, &reason, sizeof reason) < 0 ? 126 : 127);
}

pid_t process_start(const process_spec *spec, error_info *err)
{
    assert(spec->shared_count <= PROCESS_MAX_SHARED_FDS);
    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0) {
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot run %s: %m", spec->path);
        return -1;
    }
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become_program(spec, parent, failure_pipe[1]);
    int reason = errno;
    close(failure_pipe[1]);
    if (child > 0 && read(failure_pipe[0], &reason, sizeof reason) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(failure_pipe[0]);
    if (child < 0)
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot run %s: %s", spec->path, strerror(reason));
    return child;
}

int process_stop(pid_t child, int signal_number, double seconds)
{
    assert(child > 0);
    int status = 0;
    kill(child, signal_number);
    for (double deadline = process_clock() + seconds; process_clock() < deadline;) {
        if (waitpid(child, &status, WNOHANG) != 0)
            return status;
        process_sleep(0.002);
    }
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    return status;
}

void process_describe_end(int status, char *text, size_t size)
{
    if (WIFSIGNALED(status))
        snprintf(text, size, "was ended by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(text, size, "exited with status %d", WEXITSTATUS(status));
}

uint64_t process_resident_bytes(pid_t pid)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/%d/statm", pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    const char *second_field = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second_field ? strtoull(second_field, NULL, 10) * (uint64_t)getpagesize() : 0;
}

/* Signals the session leaders in a thread's list of children, and sums the memory of all. */
static uint64_t signal_listed(const char *path, int signal_number)
{
    FILE *list = fopen(path, "re");
    if (!list)
        return 0;
    uint64_t resident = 0;
    char *word = NULL;
    for (size_t room = 0; getdelim(&word, &room, ' ', list) > 0;) {
        pid_t pid = (pid_t)strtol(word, NULL, 10);
        if (pid > 0 && getsid(pid) == pid)
            kill(pid, signal_number);
        resident += process_resident_bytes(pid);
    }
    free(word);
    fclose(list);
    return resident;
}

static uint64_t signal_children(pid_t parent, int signal_number)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
    glob_t lists = {0};
    uint64_t resident = 0;
    if (glob(pattern, GLOB_NOSORT, NULL, &lists) == 0)
        for (size_t i = 0; i < lists.gl_pathc; i++)
            resident += signal_listed(lists.gl_pathv[i], signal_number);
    globfree(&lists);
    return resident;
}

/* A stopped parent reaps no child, so it stops first and goes on last: no pid is then reused. */
uint64_t process_suspend(pid_t child)
{
    assert(child > 0); /* Otherwise `kill` would signal a whole group. */
    kill(child, SIGSTOP);
    return signal_children(child, SIGSTOP) + process_resident_bytes(child);
}

void process_resume(pid_t child)
{
    signal_children(child, SIGCONT);
    kill(child, SIGCONT);
}

uint32_t process_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

double process_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void process_sleep(double seconds)
{
    usleep((useconds_t)(seconds * 1e6));
}
