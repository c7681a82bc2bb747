/* What a confined process can still do, tried on files and sockets that the test sets up. */
#include "common/os/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { NO_MORE_CALLS = 2 };

typedef bool (*attempt)(const char *path);

static bool reads(const char *path)
{
    return open(path, O_RDONLY) >= 0;
}

static bool writes(const char *path)
{
    return open(path, O_WRONLY) >= 0;
}

static bool truncates(const char *path)
{
    return truncate(path, 0) == 0;
}

static bool changes_mode(const char *path)
{
    return chmod(path, 0644) == 0;
}

static bool removes(const char *path)
{
    return unlink(path) == 0;
}

static bool opens_a_socket(const char *path)
{
    (void)path;
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0 || socket(AF_INET, SOCK_STREAM, 0) >= 0;
}

static bool reads_its_parent(const char *path)
{
    char memory[64];
    snprintf(memory, sizeof memory, "/proc/%d/mem", getppid());
    (void)path;
    return reads(memory);
}

static bool succeeds(attempt action, bool is_offered)
{
    char path[] = "/tmp/phasecheck-planted-XXXXXX";
    close(mkstemp(path));
    pid_t child = fork();
    if (child == 0)
        _exit(confine_process((const char *[]){is_offered ? path : NULL, NULL}) ? action(path) : 2);
    int status = -1;
    waitpid(child, &status, 0);
    unlink(path);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status);
}

static void it_has_no_sockets_and_changes_no_attributes(void **state)
{
    (void)state;
    assert_false(succeeds(opens_a_socket, true));
    assert_false(succeeds(truncates, true));
    assert_false(succeeds(changes_mode, true));
}

/* An unconfined process gets anything but EPERM from each: the file is its own, and the numbers of
 * keys and shared objects are invalid. */
static bool is_refused(size_t index, const char *path)
{
    long name = (long)path;
    long file = open(path, O_RDONLY);
    long key = (long)"user.planted";
    struct fsxattr attributes = {0};
    long flags = 0;
    ioctl((int)file, FS_IOC_FSGETXATTR, &attributes);
    ioctl((int)file, FS_IOC_GETFLAGS, &flags);
    const long calls[][6] = {
        {SYS_fchmod, file, 0600},
        {SYS_fchown, file, -1, -1},
        {SYS_utimensat, file},
        {SYS_setxattr, name, key, key, 1},
        {SYS_fsetxattr, file, key, key, 1},
        {SYS_removexattr, name, key},
        {SYS_fremovexattr, file, key},
        {SYS_ioctl, file, FS_IOC_SETFLAGS, (long)&flags},
        {SYS_ioctl, file, FS_IOC_FSSETXATTR, (long)&attributes},
        {SYS_ioctl, file, TIOCSTI, key},
        {SYS_openat, AT_FDCWD, name, O_RDONLY | O_TRUNC},
        {SYS_shmctl, -1},
        {SYS_msgctl, -1},
        {SYS_semctl, -1},
#ifdef SYS_futimesat
        {SYS_futimesat, AT_FDCWD, name},
        {SYS_utimes, name},
        {SYS_open, name, O_RDONLY | O_TRUNC},
#endif
    };
    if (index == sizeof calls / sizeof *calls)
        _exit(NO_MORE_CALLS);
    const long *call = calls[index];
    return syscall(call[0], call[1], call[2], call[3], call[4], call[5]) < 0 && errno == EPERM;
}

static int try_call(size_t index, bool is_confined)
{
    char path[] = "/tmp/phasecheck-planted-XXXXXX";
    close(mkstemp(path));
    pid_t child = fork();
    if (child == 0)
        _exit((!is_confined || confine_process((const char *[]){path, NULL})) &&
              is_refused(index, path));
    int status = -1;
    waitpid(child, &status, 0);
    unlink(path);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void it_changes_nothing_through_a_file_that_it_may_read(void **state)
{
    (void)state;
    for (size_t i = 0; try_call(i, false) != NO_MORE_CALLS; i++)
        if (try_call(i, false) || !try_call(i, true))
            fail_msg("call %zu must be refused if, and only if, the process is confined", i);
}

static void it_reads_only_what_is_offered(void **state)
{
    (void)state;
    if (!confine_covers_files())
        skip();
    assert_true(succeeds(reads, true));
    assert_false(succeeds(reads, false));
    assert_false(succeeds(writes, true));
    assert_false(succeeds(removes, true));
    assert_false(succeeds(reads_its_parent, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_no_sockets_and_changes_no_attributes),
        cmocka_unit_test(it_changes_nothing_through_a_file_that_it_may_read),
        cmocka_unit_test(it_reads_only_what_is_offered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
