#include "cli/commands/test_files.h"

#include "common/protocol/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Negative on failure. */
static int open_folder(const char *folder, error_info *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", folder);
    int cause = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        cause = mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
        *slash = '/';
    }
    int descriptor = open(folder, O_DIRECTORY | O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot make the folder %.200s: %s", folder,
                  strerror(cause ? cause : errno));
    return descriptor;
}

static bool write_test(int folder, const source_text *test, error_info *err)
{
    /* On ext4, a file that is truncated and written again goes to the disk at once. */
    unlinkat(folder, test->name, 0);
    int file = openat(folder, test->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    errno = file < 0 ? errno : ENOSPC; /* the cause of a short write */
    bool ok = file >= 0 && write(file, test->text, test->size) == (ssize_t)test->size;
    if (file >= 0)
        ok = close(file) == 0 && ok;
    return ok || error_set(err, ERROR_SYSTEM, NO_POS, "cannot write %.200s: %s", test->name,
                           strerror(errno));
}

bool test_files_write_suite(const char *folder, const bundle *tasks, error_info *err)
{
    int descriptor = open_folder(folder, err);
    if (descriptor < 0)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < bundle_input_count(tasks); i++) {
        opened_task task;
        ok = task_open(&task, &bundle_input_at(tasks, i)->source)
                 ? write_test(descriptor, &task.source, err)
                 : error_no_memory(err);
        task_close(&task);
    }
    close(descriptor);
    return ok;
}

bool test_files_write_copy(const char *folder, const source_text *test, const char *original,
                           error_info *err)
{
    const char *name = basename(test->name);
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s/%.*s", folder, (int)(name - test->name), test->name);
    int descriptor = open_folder(parent, err);
    if (descriptor < 0)
        return false;
    struct stat before, after;
    bool is_same = stat(original, &before) == 0 && fstatat(descriptor, name, &after, 0) == 0 &&
                   before.st_dev == after.st_dev && before.st_ino == after.st_ino;
    bool ok = is_same ? error_set(err, ERROR_USAGE, (source_pos){original},
                                  "--out would replace this test; name another folder")
                      : write_test(descriptor, &(source_text){name, test->text, test->size}, err);
    close(descriptor);
    return ok;
}

/* The title may come from a server, so the name takes only its leading safe characters. */
static bool write_by_title(int folder, const json_t *text, error_info *err)
{
    char title[NAME_MAX / 4 * 3];
    char name[NAME_MAX];
    _Static_assert(sizeof title > 180, "the format below must fit");
    if (!json_is_string(text) ||
        sscanf(json_string_value(text), "%*s %180[a-zA-Z0-9.-]", title) != 1)
        return true;
    snprintf(name, sizeof name, "%s.litmus", title);
    return write_test(folder,
                      &(source_text){name, json_string_value(text), json_string_length(text)}, err);
}

bool test_files_write_laws(const char *folder, const json_t *laws, error_info *err)
{
    int descriptor = open_folder(folder, err);
    if (descriptor < 0)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(laws); i++) {
        const json_t *related = json_object_get(json_array_get(laws, i), "related");
        ok = write_by_title(descriptor, json_object_get(json_array_get(laws, i), "counterexample"),
                            err);
        for (size_t k = 0; ok && k < json_array_size(related); k++)
            ok = write_by_title(descriptor, json_array_get(related, k), err);
    }
    close(descriptor);
    return ok;
}
