#include "common/os/sandbox.h"

#include "common/base/deadline.h"
#include "common/os/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGE_BYTES = 16 << 10,
    CANNOT_START = 127,
    /* The limit is on address space, of which LLVM's shared libraries take this much unused. */
    LIBRARY_MIB = 256,
    LONGEST_SECONDS = 1000000,
};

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

static double seconds_left(const sandbox_job *job)
{
    return fmin(fmax(job->deadline - deadline_now(), 0), LONGEST_SECONDS);
}

static bool limit_resources(const sandbox_job *job)
{
    return set_limit(RLIMIT_CORE, 0) && set_limit(RLIMIT_FSIZE, (rlim_t)SANDBOX_OUTPUT_MIB << 20) &&
           set_limit(RLIMIT_CPU, (rlim_t)seconds_left(job) + 2) &&
           set_limit(RLIMIT_AS, (job->memory_mib + LIBRARY_MIB) << 20);
}

static bool arrange_descriptors(int output, int messages)
{
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(messages, STDERR_FILENO) < 0)
        return false;
    closefrom(SANDBOX_FIRST_INPUT);
    close(STDIN_FILENO);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

static _Noreturn void become_program(const sandbox_job *job, pid_t parent, int output, int messages)
{
    const char *const environment[] = {
        job->lists_libraries ? "LD_TRACE_LOADED_OBJECTS=1" : "LLVM_DISABLE_SYMBOLIZATION=1", NULL};
    sigset_t none;
    sigemptyset(&none);
    /* A worker suspends a program once it leads a session, so the orphan signal comes first. */
    if (arrange_descriptors(output, messages) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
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
    for (size_t used = 0; seconds_left(job) > 0;) {
        struct pollfd wanted = {from, POLLIN};
        if (poll(&wanted, 1, (int)(seconds_left(job) * 1000) + 1) <= 0)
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
        become_program(job, parent, output, messages[1]);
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
