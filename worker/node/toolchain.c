#include "worker/node/toolchain.h"

#include "common/deadline.h"
#include "common/log.h"
#include "common/options.h"
#include "worker/front/compiler.h"
#include "worker/front/sandbox.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { VERSION_SECONDS = 10, RETRY_SECONDS = 5, DIGEST_BYTES = 16 };

/* As compiler_paths orders them, each with its folder of libraries after it. */
enum { CLANG, TRANSLATOR, OPT, GLSLANG, TOOL_COUNT };
_Static_assert(2 * OPT == COMPILER_PATH_OF_OPT && 2 * GLSLANG == COMPILER_PATH_OF_GLSLANG &&
                   2 * TOOL_COUNT == COMPILER_PATHS,
               "the order is the same");

/* A file's `ctime` also shows that it was changed and then changed back. */
static void take_stamp(uint8_t *stamp, const char *const *paths, bool has_header)
{
    int64_t facts[TOOL_COUNT + 1][5] = {[TOOL_COUNT] = {has_header}};
    for (size_t i = 0; i < TOOL_COUNT; i++) {
        struct stat file;
        if (paths[2 * i] && stat(paths[2 * i], &file) == 0)
            memcpy(facts[i],
                   (int64_t[]){(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size,
                               file.st_ctim.tv_sec, file.st_ctim.tv_nsec},
                   sizeof facts[i]);
    }
    crypto_generichash(stamp, TOOLCHAIN_STAMP_BYTES, (const uint8_t *)facts, sizeof facts, NULL, 0);
}

static void mix_file(crypto_generichash_state *state, const char *path)
{
    uint8_t piece[1 << 16];
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    while (!feof(file) && !ferror(file))
        crypto_generichash_update(state, piece, fread(piece, 1, sizeof piece, file));
    fclose(file);
}

/* Gives the first line that names a version. Lines with no number and LLVM's two about the machine
 * are left out, so that equal tools look the same on every worker. */
static const char *mix_version(crypto_generichash_state *state, char *text)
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

/* A patched build keeps its version, and a program's library may change without it, so both the
 * file and its answer count. NULL if it is missing or cannot be started. */
static const char *identify(toolchain *tools, const char *const *paths, bool is_retry, arena *mem)
{
    if (!paths[0])
        return NULL;
    sandbox_job job = {.arguments = (const char *[]){paths[0], "--version", NULL},
                       .libraries = paths[1],
                       .deadline = deadline_now() + VERSION_SECONDS,
                       .memory_mib = options_default().memory_mib};
    sandbox_result run;
    error_info err;
    bool has_run = sandbox_run(&run, &job, mem, &err);
    char *answer = arena_format(mem, "%s", has_run ? run.output.text : "");
    if (!answer || (!has_run && err.code == ERROR_SYSTEM)) {
        if (answer && !is_retry)
            log_line("%s; this worker takes no task that needs it", err.message);
        tools->retry_at = deadline_now() + RETRY_SECONDS;
        return NULL;
    }
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
    mix_file(&state, paths[0]);
    const char *version = mix_version(&state, answer);
    uint8_t digest[DIGEST_BYTES];
    char hex[2 * DIGEST_BYTES + 1];
    crypto_generichash_final(&state, digest, sizeof digest);
    char *identity = arena_format(mem, "%.40s (%.80s, %s)", basename(paths[0]), version,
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

bool toolchain_refresh(toolchain *tools, arena *scratch)
{
    const char *paths[COMPILER_PATHS];
    compiler_paths(scratch, paths);
    bool has_header = compiler_versions(scratch);
    toolchain found = {0};
    take_stamp(found.stamp, paths, has_header);
    bool is_same = memcmp(found.stamp, tools->stamp, sizeof found.stamp) == 0;
    if (is_same && (tools->retry_at == 0 || deadline_now() < tools->retry_at))
        return false;
    const char *names[TOOL_COUNT];
    for (size_t i = 0; i < TOOL_COUNT; i++)
        names[i] = identify(&found, &paths[2 * i], is_same, scratch);
    const char *clang = has_header ? join(names[CLANG], names[TRANSLATOR], scratch) : NULL;
    add_ability(&found, "clang", clang);
    add_ability(&found, "opt", join(clang, names[OPT], scratch));
    add_ability(&found, "glslang", names[GLSLANG]);
    is_same = is_same && strcmp(found.versions, tools->versions) == 0;
    *tools = found;
    return !is_same;
}
