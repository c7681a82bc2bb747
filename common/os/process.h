/* Child processes that cannot outlive their parent, and a process's cores, memory and clock. */
#ifndef COMMON_OS_PROCESS_H
#define COMMON_OS_PROCESS_H

#include "common/base/error.h"

#include <stddef.h>
#include <sys/types.h>

enum { PROCESS_FIRST_SHARED_FD = 3, PROCESS_MAX_SHARED_FDS = 2 };

typedef struct {
    const char *path;
    const char *const *arguments;   /* from argv[0], ending in NULL */
    const char *const *environment; /* NULL for the parent's */
    /* These become descriptors PROCESS_FIRST_SHARED_FD and up. */
    int shared_fds[PROCESS_MAX_SHARED_FDS];
    size_t shared_count;
    int output_fd; /* takes standard output and error; 0 for the parent's */
    uid_t user;    /* to run as, with `group`; 0 for the parent's */
    gid_t group;
    int orphan_signal; /* what the child gets when the thread that started it ends */
} process_spec;

/* Starts a program in the root directory and in a session of its own, out of reach of the
 * terminal's signals. Gives -1 on failure, which includes a program that could not be run. */
pid_t process_start(const process_spec *spec, error_info *err);

/* Sends `signal_number`, waits, and kills the child if it is still there after `seconds`.
 * Returns its wait status. */
int process_stop(pid_t child, int signal_number, double seconds);

/* Puts a wait status in words, such as "exited with status 1". */
void process_describe_end(int status, char *text, size_t size);

/* The memory that a process has resident; 0 if it is gone. */
uint64_t process_resident_bytes(pid_t pid);

/* Stops a child, and those of its own children that lead a session. Each of those must have asked
 * for SIGKILL at its parent's death before it made the session. Other children run on, since they
 * could be left stopped for good. Returns the resident memory of them all. A grandchild that starts
 * during the call may be missed, so the call should be repeated. */
uint64_t process_suspend(pid_t child);
void process_resume(pid_t child);

/* The cores that this process may run on. */
uint32_t process_core_count(void);

/* Seconds on a clock that never goes back. */
double process_clock(void);
void process_sleep(double seconds);

#endif
