#include "worker/daemon/abilities.h"

#include "common/os/log.h"
#include "worker/checker.h"
#include "worker/daemon/driver_folder.h"
#include "worker/daemon/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DRIVER_SECONDS = 20 };

/* The child writes one of these letters, and then the names or the reason why there are none. */
enum { FOUND = 'y', FAILED = 'n' };

static bool read_answer(int from, char names[ABILITIES_TEXT_BYTES], error_info *err)
{
    char answer[ABILITIES_TEXT_BYTES] = "";
    if (poll(&(struct pollfd){from, POLLIN}, 1, DRIVER_SECONDS * 1000) <= 0)
        return error_set(err, ERROR_SYSTEM, NO_POS, "the drivers did not answer within %d s",
                         DRIVER_SECONDS);
    if (read(from, answer, sizeof answer - 1) <= 0)
        return error_set(err, ERROR_SYSTEM, NO_POS, "a driver crashed");
    if (answer[0] != FOUND)
        return error_set(err, ERROR_SYSTEM, NO_POS, "%s", answer + 1);
    memcpy(names, answer + 1, sizeof answer - 1);
    return true;
}

/* The child has a task's environment, folder and confinement, so it finds the same devices. */
static bool ask_drivers(const char *folder, char names[ABILITIES_TEXT_BYTES], error_info *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot make a pipe: %m");
    const char *arguments[] = {"phasecheck-devices", ABILITIES_FLAG, folder, NULL};
    pid_t pid = spawn_self(
        (process_spec){.arguments = arguments, .shared_fds = {ends[1]}, .shared_count = 1}, err);
    close(ends[1]);
    bool ok = pid >= 0 && read_answer(ends[0], names, err);
    close(ends[0]);
    if (pid >= 0)
        process_stop(pid, SIGKILL, 1);
    return ok;
}

void abilities_find_devices(char names[ABILITIES_TEXT_BYTES])
{
    const char *setting = getenv("PHASECHECK_DEVICES");
    names[0] = '\0';
    if (setting && strcmp(setting, "none") == 0)
        return;
    error_info err;
    char *folder = driver_folder_make(&err);
    if (!folder || !ask_drivers(folder, names, &err))
        log_line("this worker takes no device jobs: %s", err.message);
    driver_folder_remove(folder);
}

int abilities_main(const char *folder)
{
    char answer[ABILITIES_TEXT_BYTES] = {FOUND};
    size_t length = 1;
    const char **names = NULL;
    error_info err;
    arena *mem = arena_create(NULL);
    bool ok = (mem || error_no_memory(&err)) &&
              (driver_folder_confine(folder) ||
               error_set(&err, ERROR_SYSTEM, NO_POS, "cannot confine the drivers: %m")) &&
              (names = checker_find_devices(mem, &err));
    for (; ok && *names; names++)
        if (length + strlen(*names) + 1 < sizeof answer)
            length += (size_t)snprintf(answer + length, sizeof answer - length, "%s%s",
                                       length > 1 ? "\n" : "", *names);
    if (!ok)
        snprintf(answer, sizeof answer, "%c%s", FAILED, err.message);
    /* This skips the drivers' exit handlers, which are slow. */
    _exit(write(PROCESS_FIRST_SHARED_FD, answer, strlen(answer)) < 0);
}

const char *abilities_find(const toolchain *tools, const char *devices, arena *mem)
{
    const char *all = arena_format(mem, "%s%s", tools->abilities, *devices ? "\ndevice" : "");
    return all && *all ? all + 1 : all;
}
