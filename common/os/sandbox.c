#include "common/os/sandbox.h"

#include "common/base/deadline.h"
#include "common/os/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGE_BYTES = 16 << 10,
    CANNOT_START = 127,
    /* The limit is on address space, of which LLVM's shared libraries take this much unused. */
    LIBRARY_MIB = 256,
    LONGEST_SECONDS = 1000000,
};

static bool resolve_program(char *resolved, const char *path)
{
    return access(path, X_OK) == 0 && realpath(path, resolved);
}

static bool search_path(char *resolved, const char *name)
{
    if (strchr(name, '/'))
        return resolve_program(resolved, name);
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin"; *at;) {
        int length = (int)strcspn(at, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", length, at, name);
        if (length && resolve_program(resolved, path))
            return true;
        at += length + (at[length] == ':');
    }
    return false;
}

bool sandbox_find(sandbox_program *found, const char *name, arena *mem)
{
    char path[PATH_MAX];
    *found = (sandbox_program){0};
    if (!search_path(path, name))
        return true;
    found->path = arena_format(mem, "%s", path);
    found->libraries = arena_format(mem, "%.*s../lib", (int)(basename(path) - path), path);
    return found->path && found->libraries;
}

/* Everything down to become_program runs between fork and exec, where another thread may have held
 * any lock: system calls only. */

/* A limit that is already tighter stays. */
static bool set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = value < limit.rlim_max ? value : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

static bool place_inputs(const sandbox_job *job)
{
    if (!set_limit(RLIMIT_NOFILE, job->input_count + 64))
        return false;
    for (size_t i = 0; i < job->input_count; i++) {
        const source_text *input = &job->inputs[i];
        int file = memfd_create("input", 0);
        if (file != SANDBOX_FIRST_INPUT + (int)i ||
            (input->size && pwrite(file, input->text, input->size, 0) != (ssize_t)input->size))
            return false;
    }
    return true;
}

static double seconds_left(double deadline)
{
    return fmin(fmax(deadline - deadline_now(), 0), LONGEST_SECONDS);
}

static bool limit_resources(const sandbox_job *job)
{
    return set_limit(RLIMIT_CORE, 0) && set_limit(RLIMIT_FSIZE, (rlim_t)SANDBOX_OUTPUT_MIB << 20) &&
           set_limit(RLIMIT_CPU, (rlim_t)seconds_left(job->deadline) + 2) &&
           set_limit(RLIMIT_AS, (job->memory_mib + LIBRARY_MIB) << 20);
}

typedef struct {
    int input; /* or -1 for none */
    int output, messages;
} standard_files;

static bool arrange_descriptors(standard_files files)
{
    if (dup2(files.output, STDOUT_FILENO) < 0 || dup2(files.messages, STDERR_FILENO) < 0 ||
        (files.input >= 0 && dup2(files.input, STDIN_FILENO) < 0))
        return false;
    closefrom(SANDBOX_FIRST_INPUT);
    if (files.input >= 0)
        return true;
    close(STDIN_FILENO);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

static _Noreturn void become_program(const sandbox_job *job, pid_t parent, standard_files files)
{
    const char *const environment[] = {
        job->lists_libraries ? "LD_TRACE_LOADED_OBJECTS=1" : "LLVM_DISABLE_SYMBOLIZATION=1", NULL};
    sigset_t none;
    sigemptyset(&none);
    /* A worker suspends a program once it leads a session, so the orphan signal comes first. */
    if (arrange_descriptors(files) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        getppid() == parent && setsid() >= 0 && chdir("/") == 0 &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        confine_process((const char *[]){job->arguments[0], job->libraries, NULL}) &&
        place_inputs(job) && limit_resources(job))
        execve(job->arguments[0], (char *const *)job->arguments, (char *const *)environment);
    const char *reason = strerrordesc_np(errno);
    _exit(reason && write(STDERR_FILENO, reason, strlen(reason)) < 0 ? 1 : CANNOT_START);
}

static const char *program_name(const sandbox_job *job)
{
    return basename(job->arguments[0]);
}

static bool cannot_run(const sandbox_job *job, error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot run %s: %m", job->arguments[0]);
}

static size_t message_room(const sandbox_job *job)
{
    return job->message_bytes ? job->message_bytes : MESSAGE_BYTES;
}

/* Reads until the program ends. False if the deadline comes first. */
static bool collect_messages(char *messages, int from, const sandbox_job *job)
{
    char excess[4096];
    for (size_t used = 0; seconds_left(job->deadline) > 0;) {
        struct pollfd wanted = {from, POLLIN};
        if (poll(&wanted, 1, (int)(seconds_left(job->deadline) * 1000) + 1) <= 0)
            continue;
        bool has_room = used < message_room(job);
        ssize_t got = has_room ? read(from, messages + used, message_room(job) - used)
                               : read(from, excess, sizeof excess);
        if (got == 0)
            return true;
        if (got > 0 && has_room)
            used += (size_t)got;
    }
    return false;
}

static bool supervise(sandbox_result *result, const sandbox_job *job, int output, error_info *err)
{
    int messages[2];
    if (pipe2(messages, O_CLOEXEC) != 0)
        return cannot_run(job, err);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become_program(job, parent, (standard_files){-1, output, messages[1]});
    bool ok = child > 0 || cannot_run(job, err);
    close(messages[1]);
    if (ok && !collect_messages(result->messages, messages[0], job)) {
        kill(child, SIGKILL); /* it may not have its own group yet */
        kill(-child, SIGKILL);
        ok = error_set(err, ERROR_TIMEOUT, NO_POS, "%s ran out of time", program_name(job));
    }
    close(messages[0]);
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &result->status, 0)) < 0)
        return cannot_run(job, err);
    return ok;
}

static bool ran_out_of_memory(const sandbox_result *result)
{
    /* Before the deadline, a SIGKILL comes from the kernel's out-of-memory killer. */
    return WIFSIGNALED(result->status) &&
           (WTERMSIG(result->status) == SIGKILL || strstr(result->messages, "out of memory") ||
            strstr(result->messages, "bad_alloc"));
}

static bool check_ending(const sandbox_result *result, const sandbox_job *job, error_info *err)
{
    if (ran_out_of_memory(result))
        return error_set(err, ERROR_MEMORY, NO_POS, "%s needs more than %" PRIu64 " MiB of memory",
                         program_name(job), job->memory_mib);
    if (WIFEXITED(result->status) && WEXITSTATUS(result->status) == CANNOT_START)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot run %s: %.*s", job->arguments[0],
                         (int)strcspn(result->messages, "\n"), result->messages);
    return true;
}

static bool read_output(sandbox_result *result, const sandbox_job *job, int output, arena *mem,
                        error_info *err)
{
    off_t size = lseek(output, 0, SEEK_END);
    if (size >= (off_t)SANDBOX_OUTPUT_MIB << 20)
        return error_set(err, ERROR_LIMIT, NO_POS, "%s wrote more than %d MiB", program_name(job),
                         SANDBOX_OUTPUT_MIB);
    char *text = size < 0 ? NULL : arena_alloc(mem, (size_t)size + 1, 1);
    if (!text)
        return error_no_memory(err);
    result->output = (source_text){"", text, (size_t)size};
    return pread(output, text, (size_t)size, 0) == size || cannot_run(job, err);
}

bool sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem, error_info *err)
{
    *result = (sandbox_result){.messages = arena_alloc(mem, message_room(job) + 1, 1)};
    if (!result->messages)
        return error_no_memory(err);
    int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return cannot_run(job, err);
    bool ok = supervise(result, job, output, err) && check_ending(result, job, err) &&
              read_output(result, job, output, mem, err);
    close(output);
    return ok;
}

/* A socket serves in place of pipes, since writing to one need not raise SIGPIPE. */
bool sandbox_open(sandbox_session *session, const sandbox_job *job, error_info *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(job, err);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        become_program(job, parent, (standard_files){ends[1], ends[1], ends[1]});
    bool ok = child > 0 || cannot_run(job, err);
    close(ends[1]);
    if (ok)
        *session = (sandbox_session){child, ends[0], job->deadline};
    else
        close(ends[0]);
    return ok;
}

bool sandbox_exchange(sandbox_session *session, byte_span *unsent, byte_buffer *received,
                      error_info *err)
{
    struct pollfd wanted = {session->socket, (short)(POLLIN | (unsent->size ? POLLOUT : 0))};
    do {
        if (!deadline_check(session->deadline, err))
            return false;
    } while (poll(&wanted, 1, (int)(seconds_left(session->deadline) * 1000) + 1) <= 0);
    ssize_t moved;
    if (wanted.revents & POLLIN || !unsent->size) {
        char *room = bytes_reserve(received, MESSAGE_BYTES);
        if (!room)
            return error_no_memory(err);
        moved = recv(session->socket, room, MESSAGE_BYTES, MSG_DONTWAIT);
        received->size += moved > 0 ? (size_t)moved : 0;
    } else {
        moved = send(session->socket, unsent->data, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0)
            *unsent = (byte_span){unsent->data + moved, unsent->size - (size_t)moved};
    }
    return moved > 0 || (moved < 0 && (errno == EAGAIN || errno == EINTR)) ||
           error_set(err, ERROR_SYSTEM, NO_POS, "the program has ended");
}

int sandbox_close(sandbox_session *session)
{
    int status = 0;
    if (session->child <= 0)
        return status;
    kill(session->child, SIGKILL); /* it may not have its own group yet */
    kill(-session->child, SIGKILL);
    close(session->socket);
    TEMP_FAILURE_RETRY(waitpid(session->child, &status, 0));
    *session = (sandbox_session){0};
    return status;
}
