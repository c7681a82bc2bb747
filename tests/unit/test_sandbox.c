/* The guards beneath the overlay, tried with ordinary programs on what the test itself sets up. */
#include "common/base/deadline.h"
#include "common/os/sandbox.h"

#include <arpa/inet.h>
#include <linux/landlock.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

static int make_arena(void **state)
{
    *state = arena_create(NULL);
    return *state == NULL;
}

static int free_arena(void **state)
{
    arena_destroy(*state);
    return 0;
}

static bool run_script(sandbox_result *result, arena *mem, const char *script, double seconds,
                       error_info *err)
{
    sandbox_job job = {.arguments = (const char *[]){"/bin/bash", "--norc", "-c", script, NULL},
                       .libraries = "/usr/lib",
                       .inputs = &(source_text){"", "offered", strlen("offered")},
                       .input_count = 1,
                       .deadline = deadline_now() + seconds,
                       .memory_mib = 256};
    return sandbox_run(result, &job, mem, err);
}

static sandbox_result run(arena *mem, const char *script)
{
    sandbox_result result;
    error_info err;
    assert_true(run_script(&result, mem, script, 600, &err));
    return result;
}

static void inputs_are_read_and_both_outputs_kept(void **state)
{
    sandbox_result result = run(*state, "/bin/cat " SANDBOX_FIRST_INPUT_PATH "; echo said >&2");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.output.text, "offered");
    assert_string_equal(result.messages, "said\n");
}

static void other_files_are_neither_read_nor_written(void **state)
{
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 0)
        skip();
    char path[] = "/tmp/phasecheck-planted-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, "planted", 7), 7);
    sandbox_result result =
        run(*state, arena_format(*state, "/bin/cat %s; echo more >>%s", path, path));
    unlink(path);
    assert_int_equal(result.output.size, 0);
    assert_non_null(strstr(result.messages, "Permission denied"));
    assert_int_equal(lseek(file, 0, SEEK_END), 7);
    close(file);
}

static void the_environment_and_open_files_stay_behind(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[1], 9), 9);
    setenv("PLANTED", "planted", 1);
    sandbox_result result = run(*state, "printf \"[$PLANTED]\"; echo leak >&9");
    assert_string_equal(result.output.text, "[]");
    assert_non_null(strstr(result.messages, "Bad file descriptor"));
}

static void a_listening_socket_is_out_of_reach(void **state)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    sandbox_result result = run(
        *state, arena_format(*state, "echo hello >/dev/tcp/127.0.0.1/%d", ntohs(address.sin_port)));
    assert_non_null(strstr(result.messages, "Operation not permitted"));
    close(listener);
}

static void a_program_that_waits_is_ended_at_the_deadline(void **state)
{
    sandbox_result result;
    error_info err;
    assert_false(run_script(&result, *state, "/bin/sleep 10000; :", 0.05, &err));
    assert_int_equal(err.code, ERROR_TIMEOUT);
}

static void long_messages_are_cut_and_do_not_block(void **state)
{
    sandbox_result result = run(*state, "printf %1000000s x >&2");
    assert_int_equal(result.status, 0);
    assert_in_range(strlen(result.messages), 1, 100000);
}

static sandbox_result feed(arena *mem, const char *script, byte_span input)
{
    sandbox_job job = {.arguments = (const char *[]){"/bin/bash", "--norc", "-c", script, NULL},
                       .libraries = "/usr/lib",
                       .deadline = deadline_now() + 600,
                       .memory_mib = 256};
    sandbox_process process;
    sandbox_result result;
    error_info err;
    assert_true(sandbox_start(&process, &job, &err));
    assert_true(sandbox_finish(&result, &process, &job, input, mem, &err));
    return result;
}

static void a_long_input_is_given_whole_or_may_be_refused(void **state)
{
    byte_span input = {arena_format(*state, "%3000000s", "x"), 3000000};
    sandbox_result result = feed(*state, "printf %1000000s x >&2; /bin/cat", input);
    assert_int_equal(result.output.size, input.size);
    assert_memory_equal(result.output.text, input.data, input.size);
    assert_int_equal(WEXITSTATUS(feed(*state, "exit 3", input).status), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_read_and_both_outputs_kept),
        cmocka_unit_test(other_files_are_neither_read_nor_written),
        cmocka_unit_test(the_environment_and_open_files_stay_behind),
        cmocka_unit_test(a_listening_socket_is_out_of_reach),
        cmocka_unit_test(a_program_that_waits_is_ended_at_the_deadline),
        cmocka_unit_test(long_messages_are_cut_and_do_not_block),
        cmocka_unit_test(a_long_input_is_given_whole_or_may_be_refused),
    };
    return cmocka_run_group_tests(tests, make_arena, free_arena);
}
