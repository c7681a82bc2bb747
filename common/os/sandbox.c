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

/* Everything down to become_program runs between vfork and exec, in memory that the parent's other
 * threads are using: system calls only. */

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
    int input, output, messages;
} standard_files;

static bool arrange_descriptors(standard_files files)
{
    if (dup2(files.output, STDOUT_FILENO) < 0 || dup2(files.messages, STDERR_FILENO) < 0 ||
        dup2(files.input, STDIN_FILENO) < 0)
        return false;
    closefrom(SANDBOX_FIRST_INPUT);
    return true;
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

/* A fork would copy the page tables, which in a large check takes longer than a compiler runs. */
static pid_t spawn(const sandbox_job *job, standard_files files)
{
    pid_t parent = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0)
        become_program(job, parent, files);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    return child;
}

static int kill_and_reap(pid_t child)
{
    int status = 0;
    kill(child, SIGKILL); /* it may not have its own group yet */
    kill(-child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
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

/* What the program refuses is dropped, since its ending will tell why. */
static void feed(int to, byte_span *unsent)
{
    ssize_t sent = send(to, unsent->data, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        *unsent = (byte_span){unsent->data + sent, unsent->size - (size_t)sent};
    else if (errno != EAGAIN && errno != EINTR)
        unsent->size = 0;
}

/* Writes and reads until the program ends. False if the deadline comes first. */
static bool exchange_all(char *messages, const sandbox_process *process, byte_span unsent,
                         const sandbox_job *job)
{
    char excess[4096];
    for (size_t used = 0; seconds_left(job->deadline) > 0;) {
        if (!unsent.size)
            shutdown(process->input, SHUT_WR);
        struct pollfd wanted[] = {{process->messages, POLLIN}, {process->input, POLLOUT}};
        if (poll(wanted, unsent.size ? 2 : 1, (int)(seconds_left(job->deadline) * 1000) + 1) <= 0)
            continue;
        if (wanted[1].revents)
            feed(process->input, &unsent);
        if (!wanted[0].revents)
            continue;
        bool has_room = used < message_room(job);
        ssize_t got = has_room ? read(process->messages, messages + used, message_room(job) - used)
                               : read(process->messages, excess, sizeof excess);
        if (got == 0)
            return true;
        if (got > 0 && has_room)
            used += (size_t)got;
    }
    return false;
}

static bool supervise(sandbox_result *result, sandbox_process *process, const sandbox_job *job,
                      byte_span input, error_info *err)
{
    if (!exchange_all(result->messages, process, input, job))
        return error_set(err, ERROR_TIMEOUT, NO_POS, "%s ran out of time", program_name(job));
    pid_t ended = TEMP_FAILURE_RETRY(waitpid(process->child, &result->status, 0));
    process->child = 0;
    return ended >= 0 || cannot_run(job, err);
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

static void close_if_open(int file)
{
    if (file >= 0)
        close(file);
}

static void release(sandbox_process *process)
{
    if (process->child > 0)
        kill_and_reap(process->child);
    close_if_open(process->input);
    close_if_open(process->output);
    close_if_open(process->messages);
    *process = (sandbox_process){0};
}

/* A socket serves in place of a pipe, here and below, since writing to one need not raise SIGPIPE.
 */
bool sandbox_start(sandbox_process *process, const sandbox_job *job, error_info *err)
{
    int input[] = {-1, -1}, messages[] = {-1, -1};
    int output = memfd_create("output", MFD_CLOEXEC);
    bool is_ready = output >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) == 0 &&
                    pipe2(messages, O_CLOEXEC) == 0;
    pid_t child = is_ready ? spawn(job, (standard_files){input[1], output, messages[1]}) : -1;
    bool ok = child > 0 || cannot_run(job, err);
    close_if_open(input[1]);
    close_if_open(messages[1]);
    *process = (sandbox_process){child, input[0], output, messages[0]};
    if (!ok)
        release(process);
    return ok;
}

bool sandbox_finish(sandbox_result *result, sandbox_process *process, const sandbox_job *job,
                    byte_span input, arena *mem, error_info *err)
{
    *result = (sandbox_result){.messages = arena_alloc(mem, message_room(job) + 1, 1)};
    if (!result->messages)
        error_no_memory(err);
    bool ok = result->messages && supervise(result, process, job, input, err) &&
              check_ending(result, job, err) && read_output(result, job, process->output, mem, err);
    release(process);
    return ok;
}

void sandbox_cancel(sandbox_process *process)
{
    if (process->child > 0)
        release(process);
}

bool sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem, error_info *err)
{
    sandbox_process process;
    *result = (sandbox_result){0};
    return sandbox_start(&process, job, err) &&
           sandbox_finish(result, &process, job, (byte_span){0}, mem, err);
}

bool sandbox_open(sandbox_session *session, const sandbox_job *job, error_info *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(job, err);
    pid_t child = spawn(job, (standard_files){ends[1], ends[1], ends[1]});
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
    if (session->child <= 0)
        return 0;
    int status = kill_and_reap(session->child);
    close(session->socket);
    *session = (sandbox_session){0};
    return status;
}
