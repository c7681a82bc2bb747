/* What a confined process can still do, tried on files and sockets that the test sets up. */
#include "common/confine.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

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
        cmocka_unit_test(it_reads_only_what_is_offered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
