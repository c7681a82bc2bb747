#include "worker/daemon/toolchain.h"

#include "common/base/deadline.h"
#include "common/options/options.h"
#include "common/os/log.h"
#include "common/os/sandbox.h"
#include "worker/checker.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { VERSION_SECONDS = 10, RETRY_SECONDS = 5, DIGEST_BYTES = 16, LIBRARY_HEAD_BYTES = 4096 };

/* A file's `ctime` also shows that it was changed and then changed back. */
static void stamp_file(file_stamp *stamp, const char *path)
{
    struct stat file = {0};
    if (path && stat(path, &file) != 0)
        file = (struct stat){0};
    int64_t facts[] = {(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                       file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    file_stamp before = *stamp;
    crypto_generichash(stamp->bytes, sizeof stamp->bytes, (const uint8_t *)facts, sizeof facts,
                       before.bytes, sizeof before.bytes);
}

static const char *next_library(const char *path)
{
    return path + strlen(path) + 1;
}

static file_stamp stamp_files(const checker_compilers *files, const char *libraries)
{
    file_stamp stamp = {0};
    stamp_file(&stamp, files->header);
    for (size_t i = 0; i < CHECKER_COMPILERS; i++)
        stamp_file(&stamp, files->programs[i].path);
    for (const char *each = libraries; *each; each = next_library(each))
        stamp_file(&stamp, each);
    return stamp;
}

static file_stamp stamp_folders(const checker_compilers *files)
{
    file_stamp stamp = {0};
    stamp_file(&stamp, "/etc/ld.so.cache");
    for (size_t i = 0; i < CHECKER_COMPILERS; i++)
        stamp_file(&stamp, files->programs[i].libraries);
    return stamp;
}

static bool is_same_stamp(file_stamp left, file_stamp right)
{
    return memcmp(left.bytes, right.bytes, sizeof left.bytes) == 0;
}

static void hash_file(crypto_generichash_state *state, const char *path, size_t most)
{
    uint8_t piece[LIBRARY_HEAD_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (size_t taken = 0; taken < most && !feof(file) && !ferror(file); taken += sizeof piece)
        crypto_generichash_update(state, piece, fread(piece, 1, sizeof piece, file));
    fclose(file);
}

/* The output of a tool that is asked for its version, or NULL if it cannot be started. */
static char *ask(const sandbox_program *program, bool lists_libraries, arena *mem, error_info *err)
{
    sandbox_job job = {.arguments = (const char *[]){program->path, "--version", NULL},
                       .libraries = program->libraries,
                       .deadline = deadline_now() + VERSION_SECONDS,
                       .memory_mib = options_default().memory_mib,
                       .lists_libraries = lists_libraries};
    sandbox_result run;
    bool has_run = sandbox_run(&run, &job, mem, err);
    if (!has_run && err->code == ERROR_SYSTEM)
        return NULL;
    char *answer = arena_format(mem, "%s", has_run ? run.output.text : "");
    if (!answer)
        error_no_memory(err);
    return answer;
}

static void add_library(toolchain *tools, const char *path)
{
    const char *end = tools->libraries;
    for (; *end; end = next_library(end))
        if (strcmp(end, path) == 0)
            return;
    size_t used = (size_t)(end - tools->libraries);
    if (used + strlen(path) + 1 < sizeof tools->libraries)
        memcpy(tools->libraries + used, path, strlen(path));
}

typedef LIST(const char *) path_list;

/* Nearly all of a compiler is in its libraries. The loader prints "NAME => PATH (ADDRESS)". */
static path_list list_libraries(toolchain *tools, const sandbox_program *program, arena *mem)
{
    error_info err;
    path_list found = {0};
    char *text = program->path ? ask(program, true, mem, &err) : NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *arrow = strstr(line, " => /");
        char *address = strrchr(line, '(');
        if (!arrow || !address || address < arrow)
            continue;
        address[-1] = '\0';
        const char *path = arrow + strlen(" => ");
        if (LIST_ADD(mem, found, path))
            add_library(tools, path);
    }
    return found;
}

/* Gives the first line that names a version. Lines with no number and LLVM's two about the machine
 * are left out, so that equal tools look the same on every worker. */
static const char *hash_version(crypto_generichash_state *state, char *text)
{
    const char *first = NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        if (!strpbrk(line, "0123456789") || strstr(line, "Host CPU:") == line ||
            strstr(line, "InstalledDir:") == line)
            continue;
        crypto_generichash_update(state, (const uint8_t *)line, strlen(line) + 1);
        first = first ? first : line;
    }
    return first ? first : "no version";
}

/* A tool's name, version and hash. The hash covers its files, since a patched build keeps its
 * version, and its `--version` output, since a wrapper script can stay the same while what it calls
 * changes. NULL if the tool is missing or cannot be started. */
static const char *identify(toolchain *tools, const checker_compilers *files, size_t tool,
                            path_list libraries, bool is_retry, arena *mem)
{
    const sandbox_program *program = &files->programs[tool];
    if (!program->path)
        return NULL;
    error_info err;
    char *answer = ask(program, false, mem, &err);
    if (!answer) {
        if (!is_retry)
            log_line("%s; this worker takes no task that needs it", err.message);
        tools->retry_at = deadline_now() + RETRY_SECONDS;
        return NULL;
    }
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
    hash_file(&state, program->path, SIZE_MAX);
    if (tool == CHECKER_CLANG && files->header)
        hash_file(&state, files->header, SIZE_MAX);
    /* Libraries are too large to hash at each start, but their first page has the build ID. */
    for (size_t i = 0; i < libraries.count; i++)
        hash_file(&state, libraries.items[i], LIBRARY_HEAD_BYTES);
    const char *version = hash_version(&state, answer);
    uint8_t digest[DIGEST_BYTES];
    char hex[2 * DIGEST_BYTES + 1];
    crypto_generichash_final(&state, digest, sizeof digest);
    char *identity = arena_format(mem, "%.40s (%.80s, %s)", basename(program->path), version,
                                  sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
    if (identity)
        source_make_printable(identity);
    return identity;
}

static void add_ability(toolchain *tools, const char *name, const char *versions)
{
    if (!versions)
        return;
    size_t used = strlen(tools->abilities);
    snprintf(tools->abilities + used, sizeof tools->abilities - used, "\n%s", name);
    used = strlen(tools->versions);
    snprintf(tools->versions + used, sizeof tools->versions - used, "%s%s: %s", used ? "\n" : "",
             name, versions);
}

static const char *join(const char *first, const char *second, arena *mem)
{
    return first && second ? arena_format(mem, "%s, %s", first, second) : NULL;
}

/* Each stamp is taken before its files are read, so the next call sees a change made meanwhile. */
static void identify_all(toolchain *found, const checker_compilers *files, bool is_retry,
                         arena *mem)
{
    found->folders = stamp_folders(files);
    path_list libraries[CHECKER_COMPILERS];
    for (size_t i = 0; i < CHECKER_COMPILERS; i++)
        libraries[i] = list_libraries(found, &files->programs[i], mem);
    found->files = stamp_files(files, found->libraries);
    const char *names[CHECKER_COMPILERS];
    for (size_t i = 0; i < CHECKER_COMPILERS; i++)
        names[i] = identify(found, files, i, libraries[i], is_retry, mem);
    const char *clang =
        files->header ? join(names[CHECKER_CLANG], names[CHECKER_READER], mem) : NULL;
    const char *newest = names[CHECKER_NEWEST_READER];
    if (clang && (!newest || strcmp(newest, names[CHECKER_READER]) != 0))
        clang = join(clang, newest, mem);
    const char *glslang = names[CHECKER_GLSLANG];
    /* No task waits for the solver, but a kernel's answer may depend on it. */
    if (names[CHECKER_Z3]) {
        clang = join(clang, names[CHECKER_Z3], mem);
        glslang = join(glslang, names[CHECKER_Z3], mem);
    }
    add_ability(found, "clang", clang);
    add_ability(found, "opt", join(clang, names[CHECKER_OPT], mem));
    add_ability(found, "glslang", glslang);
}

bool toolchain_refresh(toolchain *tools, arena *scratch)
{
    checker_compilers files = checker_find_compilers(scratch);
    bool is_unchanged = is_same_stamp(stamp_files(&files, tools->libraries), tools->files) &&
                        is_same_stamp(stamp_folders(&files), tools->folders);
    if (is_unchanged && (tools->retry_at == 0 || deadline_now() < tools->retry_at))
        return false;
    toolchain found = {0};
    identify_all(&found, &files, is_unchanged, scratch);
    /* The folders are not compared: installing almost any package changes them, and no task is
     * affected unless a tool changes too. */
    bool is_same =
        is_same_stamp(found.files, tools->files) && strcmp(found.versions, tools->versions) == 0;
    *tools = found;
    return !is_same;
}
