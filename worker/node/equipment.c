#include "worker/node/equipment.h"

#include "common/process.h"
#include "worker/device/opencl.h"
#include "worker/front/compiler.h"
#include "worker/node/environment.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_MS = 20000 };

void equipment_find_devices(char names[EQUIPMENT_TEXT_BYTES])
{
    const char *setting = getenv("PHASECHECK_DEVICES");
    int ends[2];
    names[0] = '\0';
    if ((setting && strcmp(setting, "none") == 0) || pipe2(ends, O_CLOEXEC) != 0)
        return;
    /* With any other environment it might find devices that a task cannot. */
    const char *environment[ENVIRONMENT_ROOM];
    environment_choose(environment);
    error_info err;
    pid_t pid = process_start(
        &(process_spec){.path = "/proc/self/exe",
                        .arguments = (const char *[]){"phasecheck-devices", EQUIPMENT_FLAG, NULL},
                        .environment = environment,
                        .shared_fds = {ends[1]},
                        .shared_count = 1,
                        .orphan_signal = SIGKILL},
        &err);
    close(ends[1]);
    if (pid >= 0 && poll(&(struct pollfd){ends[0], POLLIN}, 1, PATIENCE_MS) > 0) {
        ssize_t size = read(ends[0], names, EQUIPMENT_TEXT_BYTES - 1);
        names[size > 0 ? size : 0] = '\0';
    }
    close(ends[0]);
    if (pid >= 0)
        process_stop(pid, SIGKILL, 1);
}

int equipment_main(void)
{
    char names[EQUIPMENT_TEXT_BYTES] = "";
    size_t length = 0;
    opencl_library library = {0};
    error_info err;
    arena *mem = arena_create(NULL);
    bool ok = mem && opencl_load(&library, mem, &err);
    for (size_t i = 0; ok && i < library.devices.count; i++) {
        const char *name = library.devices.items[i].name;
        if (length + strlen(name) + 1 < sizeof names)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                       length ? "\n" : "", name);
    }
    /* A driver's own clean-up is slow, and of no use here. */
    _exit(write(PROCESS_FIRST_SHARED_FD, names, length) < 0);
}

const char *equipment_abilities(const char *devices, arena *mem)
{
    const char *paths[COMPILER_PATHS];
    compiler_paths(mem, paths);
    bool has_clang = compiler_versions(mem);
    const char *all = arena_format(mem, "%s%s%s%s", has_clang ? "\nclang" : "",
                                   has_clang && paths[COMPILER_PATH_OF_OPT] ? "\nopt" : "",
                                   paths[COMPILER_PATH_OF_GLSLANG] ? "\nglslang" : "",
                                   *devices ? "\ndevice" : "");
    return all && *all ? all + 1 : all;
}
