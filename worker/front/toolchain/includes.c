/* The files that clang may see. A job's files can be asked for by name but not listed, so clang is
 * offered whatever a preprocessor line could mean. Offering too much is harmless: clang decides
 * what is included, and the job's finder decides what exists. */
#include "worker/front/toolchain/private.h"

#include "common/base/deadline.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistr.h>

extern const source_text cuda_headers[]; /* those of front/cuda/include */
extern const size_t cuda_headers_count;

enum { MAX_FILES = 900, MAX_NAMES = 8192, LONGEST_NAME = 1024 };
enum { OVERLAY_INPUT, PRELUDE_INPUT, FIRST_FILE_INPUT };

const char *compiler_job_path(compilation *job, const char *name)
{
    char *path = arena_format(job->scratch, "%s/%s", name[0] == '/' ? JOB_ROOT : JOB_FOLDER, name);
    if (path)
        source_normalize_path(path);
    return path;
}

static bool add_file_as(compilation *job, const source_text *source, const char *name)
{
    job_file file = {.path = compiler_job_path(job, name),
                     .folder = arena_string(job->scratch, name, (size_t)(basename(name) - name))};
    if (!file.path || !file.folder)
        return error_no_memory(job->err);
    for (size_t i = 0; i < job->files.count; i++)
        if (strcmp(job->files.items[i].path, file.path) == 0)
            return true;
    if (job->files.count > MAX_FILES)
        return error_set(job->err, ERROR_LIMIT, whole_input(job),
                         "a kernel may include at most %d files", MAX_FILES);
    return compiler_plain_text(job, &file.source, source) &&
           (LIST_ADD(job->scratch, job->files, file) || error_no_memory(job->err));
}

bool compiler_add_file(compilation *job, const source_text *source)
{
    return add_file_as(job, source, source->name);
}

bool compiler_want(compilation *job, const char *name, size_t length)
{
    if (length == 0 || length > LONGEST_NAME || name[0] == '/' || memchr(name, '\0', length) ||
        u8_check((const uint8_t *)name, length))
        return true;
    for (size_t i = 0; i < job->wanted.count; i++)
        if (strncmp(job->wanted.items[i], name, length) == 0 && !job->wanted.items[i][length])
            return true;
    const char *copy = arena_string(job->scratch, name, length);
    return (copy && LIST_ADD(job->scratch, job->wanted, copy)) || error_no_memory(job->err);
}

/* Past MAX_NAMES, a name is still found when clang reports it missing. */
bool compiler_want_quoted(compilation *job, const char *at, const char *end)
{
    for (; at < end && job->wanted.count < MAX_NAMES; at++) {
        if (*at != '"' && *at != '<')
            continue;
        size_t room = (size_t)(end - at - 1);
        const char *close =
            memchr(at + 1, *at == '<' ? '>' : '"', room < LONGEST_NAME ? room : LONGEST_NAME);
        if (close && !compiler_want(job, at + 1, (size_t)(close - at - 1)))
            return false;
        if (close && *at == '"')
            at = close;
    }
    return true;
}

static const char *directive_end(const char *at, const char *end)
{
    for (; at < end; at++)
        if (*at == '\n' && at[-1] != '\\' && (at[-1] != '\r' || at[-2] != '\\'))
            return at;
    return end;
}

static bool scan_directives(compilation *job, source_text source)
{
    const char *end = source.text + source.size;
    for (const char *at = source.text; (at = memchr(at, '#', (size_t)(end - at)));) {
        const char *stop = directive_end(at + 1, end);
        if (!compiler_want_quoted(job, at, stop) ||
            !deadline_check(job->request->deadline, job->err))
            return false;
        at = stop;
    }
    return true;
}

/* A header that was not fetched is an error only if it is included. */
static bool offer_header(compilation *job, source_text header, const char *name)
{
    error_info pointer;
    if (!source_check_fetched(&header, &pointer)) {
        header.text = arena_format(job->scratch, "#error %s\n", pointer.message);
        if (!header.text)
            return error_no_memory(job->err);
        header.size = strlen(header.text);
    }
    return add_file_as(job, &header, name);
}

static bool offer_from(compilation *job, const char *folder, size_t first_name)
{
    const source_finder *finder = job->request->files;
    for (size_t i = first_name; finder && i < job->wanted.count; i++) {
        char name[PATH_MAX];
        if (snprintf(name, sizeof name, "%s%s%s", folder, *folder ? "/" : "",
                     job->wanted.items[i]) >= PATH_MAX)
            continue;
        source_normalize_path(name);
        const source_text *found = finder->find(finder->context, name);
        if (found && !offer_header(job, *found, name))
            return false;
    }
    return deadline_check(job->request->deadline, job->err);
}

static bool is_first_in_folder(const compilation *job, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(job->files.items[i].folder, job->files.items[index].folder) == 0)
            return false;
    return true;
}

/* Each name is tried beside each file, since a macro may carry it from one file to another. */
static bool offer_wanted(compilation *job)
{
    for (size_t i = 0; i < job->folders.count; i++)
        if (!offer_from(job, job->folders.items[i], job->names_tried))
            return false;
    job->names_tried = job->wanted.count;
    for (size_t i = 0; i < job->files.count; i++) {
        job_file file = job->files.items[i];
        if (is_first_in_folder(job, i) && !offer_from(job, file.folder, file.names_tried))
            return false;
        job->files.items[i].names_tried = job->wanted.count;
    }
    return true;
}

bool compiler_gather_includes(compilation *job)
{
    do {
        while (job->files_scanned < job->files.count)
            if (!scan_directives(job, job->files.items[job->files_scanned++].source))
                return false;
        if (!offer_wanted(job))
            return false;
    } while (job->files_scanned < job->files.count);
    return true;
}

static bool list_file(json_t *roots, const char *path, const char *contents)
{
    return json_array_append_new(roots, json_pack("{ss ss ss}", "type", "file", "name", path,
                                                  "external-contents", contents)) == 0;
}

static const char *input_path(compilation *job, size_t input)
{
    return arena_format(job->scratch, SANDBOX_INPUT_FOLDER "%zu", SANDBOX_FIRST_INPUT + input);
}

static bool list_folder(json_t *roots, const char *path)
{
    return json_array_append_new(roots, json_pack("{ss ss ss}", "type", "directory-remap", "name",
                                                  path, "external-contents", path)) == 0;
}

static size_t builtin_count(const compilation *job)
{
    return source_is_cuda(job->request->source->name) ? cuda_headers_count : 0;
}

/* Host code also needs the system's C and C++ headers, and clang's own. */
static bool list_cuda_roots(compilation *job, json_t *roots)
{
    const char *header = job->tools.builtin_header;
    bool ok = list_folder(roots, "/usr/include") &&
              list_folder(roots, arena_string(job->scratch, header,
                                              (size_t)(basename(header) - 1 - header)));
    for (size_t i = 0; ok && i < cuda_headers_count; i++)
        ok = list_file(roots, arena_format(job->scratch, CUDA_FOLDER "/%s", cuda_headers[i].name),
                       input_path(job, FIRST_FILE_INPUT + job->files.count + i));
    return ok;
}

/* Two paths may lead to one header, and `#pragma once` holds only if they lead to one input. */
static size_t first_copy(const compilation *job, size_t index)
{
    const job_file *file = &job->files.items[index];
    size_t first = 0;
    for (const job_file *each = job->files.items; each < file; each++, first++)
        if (each->source.size == file->source.size &&
            strcmp(basename(each->path), basename(file->path)) == 0 &&
            memcmp(each->source.text, file->source.text, file->source.size) == 0 &&
            memmem(file->source.text, file->source.size, "once", strlen("once")))
            break;
    return first;
}

static bool list_roots(compilation *job, json_t *roots)
{
    bool ok =
        builtin_count(job)
            ? list_cuda_roots(job, roots)
            : list_file(roots, BUILTIN_FOLDER "/opencl-c-base.h", job->tools.builtin_header) &&
                  list_file(roots, PRELUDE_PATH, input_path(job, PRELUDE_INPUT));
    for (size_t i = 0; ok && i < job->files.count; i++)
        ok = list_file(roots, job->files.items[i].path,
                       input_path(job, FIRST_FILE_INPUT + first_copy(job, i)));
    /* Clang drops a folder that does not exist, and with it the names that leave it by `..`. */
    for (size_t i = 0; ok && i < job->folders.count; i++)
        ok = json_array_append_new(roots, json_pack("{ss ss s[]}", "type", "directory", "name",
                                                    compiler_job_path(job, job->folders.items[i]),
                                                    "contents")) == 0;
    return ok;
}

static const char *describe_overlay(compilation *job)
{
    json_t *overlay = json_pack("{si sb sb s[]}", "version", 0, "fallthrough", false,
                                "use-external-names", false, "roots");
    char *text = overlay && list_roots(job, json_object_get(overlay, "roots"))
                     ? json_dumps(overlay, JSON_INDENT(1))
                     : NULL;
    const char *copy = text ? arena_string(job->scratch, text, strlen(text)) : NULL;
    free(text);
    json_decref(overlay);
    return copy;
}

bool compiler_start_clang(compilation *job, sandbox_process *process, const char *const *arguments)
{
    size_t count = FIRST_FILE_INPUT + job->files.count + builtin_count(job);
    source_text *inputs = ARENA_NEW(job->scratch, source_text, count);
    const char *overlay = describe_overlay(job);
    if (!inputs || !overlay)
        return error_no_memory(job->err);
    inputs[OVERLAY_INPUT] = (source_text){"", overlay, strlen(overlay)};
    inputs[PRELUDE_INPUT] = (source_text){"", compiler_prelude, strlen(compiler_prelude)};
    for (size_t i = 0; i < job->files.count; i++)
        inputs[FIRST_FILE_INPUT + i] = job->files.items[i].source;
    for (size_t i = 0; i < builtin_count(job); i++)
        inputs[FIRST_FILE_INPUT + job->files.count + i] = cuda_headers[i];
    return compiler_start(job, process, &job->tools.clang,
                          (sandbox_job){arguments, .inputs = inputs, .input_count = count});
}

bool compiler_run_clang(compilation *job, sandbox_result *result, const char *const *arguments)
{
    sandbox_process process = {0};
    return compiler_start_clang(job, &process, arguments) &&
           compiler_finish(job, result, &process, &job->tools.clang, (byte_span){0});
}
