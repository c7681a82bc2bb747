/* What the parts of the toolchain share. */
#ifndef WORKER_FRONT_TOOLCHAIN_PRIVATE_H
#define WORKER_FRONT_TOOLCHAIN_PRIVATE_H

#include "common/base/bytes.h"
#include "worker/front/toolchain/compiler.h"

#include <stdio.h>
#include <string.h>

enum { SPIRV_HEADER_WORDS = 5 };

typedef LIST(const char *) word_list;

/* A file that clang may see. */
typedef struct {
    source_text source; /* under the user's name */
    const char *path;   /* where clang sees it */
    const char *folder; /* as the job names it: empty, or ending in a slash */
    size_t names_tried; /* how many of the wanted names were looked for beside it */
    uint32_t *line_starts;
    size_t line_count;
} job_file;

typedef struct {
    const compile_request *request;
    arena *mem; /* for the result and for errors */
    arena *scratch;
    error_info *err;
    compiler_tools tools;
    sandbox_process translator; /* one that waits for its input, or none */
    sandbox_process reader;     /* likewise */
    unsigned clang_version;     /* the major one */
    const char *versions;
    LIST(job_file) files; /* the input comes first */
    word_list folders;    /* from -I */
    word_list wanted;     /* what an #include may name */
    size_t files_scanned, names_tried;
} compilation;

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool has_magic(const source_text *file, const char *magic)
{
    return file->size && bytes_start_with(file->text, file->text + file->size, magic);
}

static inline char *remove_all(char *text, const char *part)
{
    size_t length = strlen(part);
    for (char *at = text; (at = strstr(at, part));)
        memmove(at, at + length, strlen(at + length) + 1);
    return text;
}

static inline source_pos whole_input(const compilation *job)
{
    return (source_pos){job->request->source->name, 0, 0};
}

static inline bool runs_passes(const compilation *job)
{
    return job->request->passes && job->request->passes->pipeline;
}

/* The modules that the input became, of which `first` is the first. NULL after the last. */
static inline spirv_binary *compiled_part(const compilation *job, spirv_binary *first, size_t index)
{
    const spirv_binary_list *later = job->request->later_parts;
    return index == 0 ? first : later && index <= later->count ? &later->items[index - 1] : NULL;
}

#define VERSION_ADVICE                                                                             \
    "phasecheck reads the IR of LLVM 15 and older, with typed pointers, as `clang-15 -target "     \
    "spir64 -g -c -emit-llvm` writes it"

/* compiler.c */
bool compiler_read_binary(compilation *job, spirv_binary *binary, const source_text *bytes);
/* A copy with no byte order mark, with `\n` for a lone `\r`, and with a NUL after it. */
bool compiler_plain_text(compilation *job, source_text *plain, const source_text *saved);

/* assembly.c, opencl.c, glsl.c, llvm.c */
bool compiler_assemble(compilation *job, spirv_binary *binary);
bool compiler_compile_opencl(compilation *job, spirv_binary *binary);
bool compiler_compile_glsl(compilation *job, spirv_binary *binary);
bool compiler_compile_llvm(compilation *job, spirv_binary *binary);

/* cuda.c. The first only gathers the job's files, and turns the options into clang's. */
bool compiler_gather_cuda(compilation *job, word_list *options);
bool compiler_compile_cuda(compilation *job, kernel_module *module);

/* clang.c */
bool compiler_add_word(compilation *job, word_list *list, const char *word); /* NULL: no memory */
bool compiler_is_preprocessor_option(const char *word);                      /* -D, -U or -I */
bool compiler_add_preprocessor_option(compilation *job, word_list *words, const char *word);
/* After a run that failed: if clang missed a header that the job has, this adds it to the files. */
bool compiler_seek_missing_header(compilation *job, const sandbox_result *run);
/* Sets the error for a run that failed. */
bool compiler_report_clang(compilation *job, const sandbox_result *run);

/* reader.c. The first finds clang and a reader for its IR, and the second the newest reader. */
bool compiler_find_clang(compilation *job);
bool compiler_find_reader(compilation *job);
typedef enum { IR_FROM_SOURCE, IR_OPTIMIZED, IR_AS_GIVEN } ir_origin_kind;
/* Loading LLVM takes nearly as long as clang runs, so the two may overlap. The job has its input.
 */
bool compiler_start_reader(compilation *job, ir_origin_kind origin);
/* Gives the started reader IR of either form. `host` is the file's host code, or NULL. */
bool compiler_read_llvm(compilation *job, kernel_module *module, const source_text *code,
                        const source_text *host);

/* llvm.c: has clang replace IR of either form with what `action` makes of it. */
bool compiler_convert_llvm(compilation *job, source_text *module, const char *target,
                           const char *action);

/* parts.c: like compiler_translate, but it also fills the words of the request's `later_parts`. */
bool compiler_translate_in_parts(compilation *job, spirv_binary *binary, const source_text *bitcode,
                                 const char *target);

/* passes.c: runs the request's passes on IR of either form, and leaves bitcode. */
bool compiler_run_passes(compilation *job, source_text *module);

/* rewrite.c: replaces what the translator lacks, in IR as LLVM prints it. */
bool compiler_rewrite_llvm(compilation *job, source_text *text);

/* intrinsics.c: renames such an intrinsic in a line of IR. If the line declares it, it
 * also writes a definition, and gives true. */
bool compiler_replace_intrinsic(FILE *out, char *line);

/* lines.c: `printed` is what LLVM makes of the user's text, `written`. */
bool compiler_add_llvm_lines(compilation *job, source_text *printed, const source_text *written);

/* prelude.c: with this macro, barriers and fences take operands that are not constant. */
#define OPEN_FENCES_MACRO "__PHASECHECK_OPEN_FENCES"
extern const char compiler_prelude[];

/* tools.c */
bool compiler_find_tools(compilation *job);
bool compiler_find_glslang(compilation *job);
/* Fails if the tool could not run or passed a limit. The caller tests its exit status. */
bool compiler_run(compilation *job, sandbox_result *result, const sandbox_program *tool,
                  sandbox_job task);
/* The same in two steps, as sandbox_start and sandbox_finish. */
bool compiler_start(compilation *job, sandbox_process *process, const sandbox_program *tool,
                    sandbox_job task);
bool compiler_finish(compilation *job, sandbox_result *result, sandbox_process *process,
                     const sandbox_program *tool, byte_span input);
/* Sets the error for a run that failed and named no position. */
bool compiler_tool_failed(compilation *job, const sandbox_program *tool, const sandbox_result *run);
/* Loading the translator takes nearly as long as clang runs, so the two may overlap. */
bool compiler_start_translator(compilation *job);
bool compiler_translate(compilation *job, spirv_binary *binary, const source_text *bitcode);

/* includes.c. Clang sees the job's relative names under this folder, which is deep so that
 * a name may start with `..` steps. */
#define JOB_FOLDER "/job/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_"
#define JOB_ROOT "/job/root"
#define BUILTIN_FOLDER "/builtin"
#define CUDA_FOLDER "/builtin/cuda"
#define PRELUDE_PATH "/builtin/prelude.h"
const char *compiler_job_path(compilation *job, const char *name);
bool compiler_add_file(compilation *job, const source_text *source);
bool compiler_want(compilation *job, const char *name, size_t length);
/* Wants whatever stands in quotes or angle brackets between `at` and `end`. */
bool compiler_want_quoted(compilation *job, const char *at, const char *end);
/* Adds each file of the job that a wanted name could mean, and so on for what those name. */
bool compiler_gather_includes(compilation *job);
/* `arguments` must name SANDBOX_FIRST_INPUT_PATH as the overlay, which is then all that it sees. */
bool compiler_start_clang(compilation *job, sandbox_process *process, const char *const *arguments);
bool compiler_run_clang(compilation *job, sandbox_result *result, const char *const *arguments);

/* subscripts.c. The module's positions have been restored, so its words are well formed.
 */
bool compiler_may_hide_subscripts(compilation *job, const spirv_binary *binary, bool *may_hide);
/* Fills `folded_subscripts` from clang's warnings, which it overwrites. */
bool compiler_read_subscripts(compilation *job, spirv_binary *binary, char *messages);

/* positions.c */
typedef struct {
    source_pos at;
    const char *message;
} diagnostic;
/* The user's position for clang's "FILE:LINE:COLUMN", which it overwrites. */
source_pos compiler_read_place(compilation *job, char *place);
/* The first error in clang's messages, at the user's position. False if there is none. */
bool compiler_first_error(compilation *job, diagnostic *found, const char *messages);
/* Gives a module's debug information the user's file names, and columns in characters. */
bool compiler_restore_positions(compilation *job, spirv_binary *binary);
/* The same for a module from the reader, and for one of its positions. */
bool compiler_restore_module(compilation *job, kernel_module *module);
source_pos compiler_user_position(compilation *job, source_pos at);

#endif
