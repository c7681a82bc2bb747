/* Runs a program on untrusted input, confined.
 *
 * Input and output are files in memory, so nothing is left on disk however either process ends. */
#ifndef COMMON_OS_SANDBOX_H
#define COMMON_OS_SANDBOX_H

#include "common/base/arena.h"
#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/source.h"

#include <sys/types.h>

/* The program finds input `i` at SANDBOX_INPUT_FOLDER followed by SANDBOX_FIRST_INPUT + i. */
#define SANDBOX_INPUT_FOLDER "/proc/self/fd/"
#define SANDBOX_FIRST_INPUT_PATH SANDBOX_INPUT_FOLDER "3"
enum { SANDBOX_FIRST_INPUT = 3, SANDBOX_OUTPUT_MIB = 256 };

typedef struct {
    const char *path;      /* absolute; NULL if the program is not installed */
    const char *libraries; /* the folder of its own libraries */
} sandbox_program;

/* Looks on PATH for a name with no slash. False only if memory is out. */
bool sandbox_find(sandbox_program *found, const char *name, arena *mem);

typedef struct {
    const char *const *arguments; /* from the program's absolute path, ending in NULL */
    const char *libraries;        /* a folder that it may read, besides the system's libraries */
    const source_text *inputs;
    size_t input_count;
    double deadline;
    uint64_t memory_mib;
    size_t message_bytes; /* to keep of standard error, or 0 for enough to show a mistake */
    bool lists_libraries; /* has the loader print those that the program needs, as for ldd */
} sandbox_job;

typedef struct {
    int status;         /* as from waitpid */
    source_text output; /* standard output; a NUL follows it */
    char *messages;     /* the start of standard error */
} sandbox_result;

/* Fails if the program could not be started or went past a limit, and not for its exit status. */
bool sandbox_run(sandbox_result *result, const sandbox_job *job, arena *mem, error_info *err);

/* A program that loads while its standard input is still being made. It dies with the thread that
 * started it. Zeroed, there is none. */
typedef struct {
    pid_t child;
    int input, output, messages;
} sandbox_process;

bool sandbox_start(sandbox_process *process, const sandbox_job *job, error_info *err);

/* Gives it all of its standard input, and then does as sandbox_run. It leaves `process` zeroed. */
bool sandbox_finish(sandbox_result *result, sandbox_process *process, const sandbox_job *job,
                    byte_span input, arena *mem, error_info *err);

/* Kills a program that is not needed after all, if there is one. */
void sandbox_cancel(sandbox_process *process);

/* A program that stays, and answers on its standard output what it is asked on its standard input.
 * It dies with the thread that opened it. Zeroed, it is closed. */
typedef struct {
    pid_t child;
    int socket;
    double deadline;
} sandbox_session;

bool sandbox_open(sandbox_session *session, const sandbox_job *job, error_info *err);

/* Waits until the program takes some of `unsent`, which is then advanced, or adds to `received`.
 * Fails with ERROR_TIMEOUT at the job's deadline, and with ERROR_SYSTEM if the program is gone. */
bool sandbox_exchange(sandbox_session *session, byte_span *unsent, byte_buffer *received,
                      error_info *err);

/* Kills the program if it is still there, and gives its wait status. */
int sandbox_close(sandbox_session *session);

#endif
