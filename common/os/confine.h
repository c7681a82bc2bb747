/* Restricts a process that handles untrusted input, with Landlock and seccomp. */
#ifndef COMMON_OS_CONFINE_H
#define COMMON_OS_CONFINE_H

#include <stdbool.h>

/* From now on this thread and all that it starts have no sockets and no privileges, change no file,
 * and read only the system's programs, libraries and headers and what lies below `readable`, which
 * ends in NULL. It makes only system calls, and so may run between fork and exec. It sets `errno`
 * if it fails; a kernel with no Landlock is no failure. */
bool confine_process(const char *const *readable);

/* The same, but it may change what lies below `writable`. */
bool confine_process_writing(const char *const *readable, const char *const *writable);

/* Whether the kernel has Landlock, without which files are not confined. */
bool confine_covers_files(void);

#endif
