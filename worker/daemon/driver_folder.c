#include "worker/daemon/driver_folder.h"

#include "common/os/confine.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void driver_folder_remove(char *folder)
{
    enum { MOST_OPEN = 16 };
    if (folder)
        nftw(folder, remove_entry, MOST_OPEN, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

char *driver_folder_make(error_info *err)
{
    const char *parent = getenv("TMPDIR");
    char *folder = NULL;
    if (asprintf(&folder, "%s/phasecheck-device-XXXXXX", parent && *parent ? parent : P_tmpdir) < 0)
        folder = NULL;
    if (folder && mkdtemp(folder))
        return folder;
    error_set(err, ERROR_SYSTEM, NO_POS, "cannot make a folder for the device's driver: %m");
    free(folder);
    return NULL;
}

/* A driver reads its settings, opens its device's files, and compiles in a folder. */
bool driver_folder_confine(const char *folder)
{
    static const char *const readable[] = {"/proc",      "/sys",         "/etc/OpenCL",
                                           "/usr/share", "/usr/include", "/usr/local",
                                           "/opt",       "/dev/urandom", NULL};
    glob_t writable = {0};
    glob("/dev/{dri,kfd,nvidia*,null}", GLOB_BRACE, NULL, &writable);
    bool ok = glob(folder, GLOB_APPEND | GLOB_NOCHECK | GLOB_NOESCAPE, NULL, &writable) == 0 &&
              setenv("TMPDIR", folder, 1) == 0 && setenv("HOME", folder, 1) == 0 &&
              confine_process_writing(readable, (const char *const *)writable.gl_pathv);
    globfree(&writable);
    return ok;
}
