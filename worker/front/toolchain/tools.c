/* Finding and running clang, opt and the translator from LLVM to SPIR-V. */
#include "worker/front/toolchain/private.h"

#include "common/os/process.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_tool(compilation *job, sandbox_program *tool, const char *setting,
                      const char *usual)
{
    const char *chosen = getenv(setting);
    const char *name = chosen && *chosen ? chosen : usual;
    if (!sandbox_find(tool, name, job->scratch))
        return error_no_memory(job->err);
    if (!tool->path) {
        error_set(job->err, ERROR_SYSTEM, whole_input(job),
                  "cannot find %s, which %s, or set %s to its path", name,
                  tool == &job->tools.glslang
                      ? "GLSL needs: install it with `apt install glslang-tools`"
                      : "OpenCL C and LLVM IR need: install it with `apt install "
                        "clang-15 llvm-spirv-15 llvm-15`",
                  setting);
        return false;
    }
    return true;
}

/* Asking clang for its version and its headers would take as long as the compile. Both are in the
 * name of a folder, lib/clang/VERSION, which several versions may share. */
static bool find_builtin_header(compilation *job)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/clang", job->tools.clang.libraries);
    DIR *versions = opendir(path);
    bool is_preferred = false;
    for (struct dirent *each; versions && !is_preferred && (each = readdir(versions));) {
        snprintf(path, sizeof path, "%s/clang/%s/include/opencl-c-base.h",
                 job->tools.clang.libraries, each->d_name);
        if (access(path, R_OK) != 0)
            continue;
        job->tools.builtin_header = arena_format(job->scratch, "%s", path);
        job->versions = arena_format(job->mem, "clang %s, %s", each->d_name,
                                     basename(job->tools.translator.path));
        job->clang_version = (unsigned)strtoul(each->d_name, NULL, 10);
        is_preferred = job->clang_version == 15;
    }
    if (versions)
        closedir(versions);
    return job->tools.builtin_header ||
           error_set(job->err, ERROR_SYSTEM, whole_input(job),
                     "%s has no opencl-c-base.h under %s/clang: set PHASECHECK_CLANG to clang-15 "
                     "itself, and not to a wrapper",
                     job->tools.clang.path, job->tools.clang.libraries);
}

static bool find_optimizer(compilation *job)
{
    return find_tool(job, &job->tools.optimizer, "PHASECHECK_OPT", "opt-15");
}

bool compiler_find_glslang(compilation *job)
{
    return find_tool(job, &job->tools.glslang, "PHASECHECK_GLSLANG", "glslangValidator");
}

bool compiler_find_tools(compilation *job)
{
    return find_tool(job, &job->tools.clang, "PHASECHECK_CLANG", "clang-15") &&
           find_tool(job, &job->tools.translator, "PHASECHECK_LLVM_SPIRV", "llvm-spirv-15") &&
           find_builtin_header(job) && (!runs_passes(job) || find_optimizer(job));
}

compiler_tools compiler_installed(arena *mem)
{
    static const source_text nothing = {"", "", 0};
    static const compile_request request = {.source = &nothing};
    error_info missing;
    compilation job = {.request = &request, .mem = mem, .scratch = mem, .err = &missing};
    compiler_find_tools(&job);
    find_optimizer(&job);
    compiler_find_glslang(&job);
    return job.tools;
}

static sandbox_job with_limits(const compilation *job, const sandbox_program *tool,
                               sandbox_job task)
{
    task.libraries = tool->libraries;
    task.deadline = job->request->deadline;
    task.memory_mib = job->request->memory_mib;
    return task;
}

static bool blame_input(compilation *job)
{
    job->err->at = whole_input(job);
    return false;
}

bool compiler_run(compilation *job, sandbox_result *result, const sandbox_program *tool,
                  sandbox_job task)
{
    task = with_limits(job, tool, task);
    return sandbox_run(result, &task, job->scratch, job->err) || blame_input(job);
}

bool compiler_start(compilation *job, sandbox_process *process, const sandbox_program *tool,
                    sandbox_job task)
{
    task = with_limits(job, tool, task);
    return sandbox_start(process, &task, job->err) || blame_input(job);
}

bool compiler_finish(compilation *job, sandbox_result *result, sandbox_process *process,
                     const sandbox_program *tool, byte_span input)
{
    sandbox_job task = with_limits(job, tool, (sandbox_job){(const char *[]){tool->path, NULL}});
    return sandbox_finish(result, process, &task, input, job->scratch, job->err) ||
           blame_input(job);
}

static bool has_chosen_tools(void)
{
    return getenv("PHASECHECK_CLANG") || getenv("PHASECHECK_OPT") ||
           getenv("PHASECHECK_LLVM_SPIRV");
}

bool compiler_tool_failed(compilation *job, const sandbox_program *tool, const sandbox_result *run)
{
    char ending[96];
    process_describe_end(run->status, ending, sizeof ending);
    /* What follows is a request for a bug report, and a stack dump. */
    char *text = run->messages;
    char *report = strstr(text, "PLEASE submit");
    char *end = report ? report : text + strlen(text);
    while (end > text && end[-1] == '\n')
        end--;
    *end = '\0';
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = ' ';
    return error_set(job->err, ERROR_UNSUPPORTED, whole_input(job),
                     "%s cannot handle this file, and %s%s%.280s%s", basename(tool->path), ending,
                     *text ? ": " : "", text,
                     has_chosen_tools() ? "; the versions that work are clang and opt 14 or 15, "
                                          "with an opt no older than clang, and llvm-spirv 15"
                                        : "");
}

bool compiler_start_translator(compilation *job)
{
    /* Allowing these lets the SPIR-V reader accept each instruction, or refuse it with its line. */
    static const char extensions[] =
        "--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,"
        "+SPV_KHR_bit_instructions,+SPV_KHR_subgroup_rotate,+SPV_INTEL_subgroups,"
        "+SPV_INTEL_arbitrary_precision_integers,+SPV_INTEL_vector_compute,"
        "+SPV_KHR_integer_dot_product";
    /* Without this extension the translator drops assumptions. After passes they are no longer only
     * the author's, since LLVM adds its own in place of code that it finds undefined. */
    const char *allowed = arena_format(job->scratch, "%s%s", extensions,
                                       runs_passes(job) ? "" : ",+SPV_KHR_expect_assume");
    if (!allowed)
        return error_no_memory(job->err);
    /* LLVM IR may have no debug information, and then only this tells the signs of arguments. */
    const char *keeps_types = source_is_opencl(job->request->source->name)
                                  ? NULL
                                  : "--preserve-ocl-kernel-arg-type-metadata-through-string";
    const char *arguments[] = {
        job->tools.translator.path, allowed, "-", "-o", "-", keeps_types, NULL};
    sandbox_job task = with_limits(job, &job->tools.translator, (sandbox_job){arguments});
    return sandbox_start(&job->translator, &task, job->err) || blame_input(job);
}

bool compiler_translate(compilation *job, spirv_binary *binary, const source_text *bitcode)
{
    if (!job->translator.child && !compiler_start_translator(job))
        return false;
    const char *arguments[] = {job->tools.translator.path, NULL};
    sandbox_job task = with_limits(job, &job->tools.translator, (sandbox_job){arguments});
    sandbox_result run;
    if (!sandbox_finish(&run, &job->translator, &task, (byte_span){bitcode->text, bitcode->size},
                        job->scratch, job->err))
        return blame_input(job);
    return run.status == 0 ? compiler_read_binary(job, binary, &run.output)
                           : compiler_tool_failed(job, &job->tools.translator, &run);
}
