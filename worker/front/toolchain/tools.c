/* Finding opt and glslang, and running any tool. */
#include "worker/front/toolchain/private.h"

#include "common/os/process.h"

#include <stdlib.h>

static bool find_tool(compilation *job, sandbox_program *tool, const char *setting,
                      const char *usual, const char *purpose, const char *package)
{
    const char *chosen = getenv(setting);
    const char *name = chosen && *chosen ? chosen : usual;
    if (!sandbox_find(tool, name, job->scratch))
        return error_no_memory(job->err);
    return tool->path ||
           error_set(
               job->err, ERROR_SYSTEM, whole_input(job),
               "cannot find %s, which %s: install it with `apt install %s`, or set %s to its path",
               name, purpose, package, setting);
}

bool compiler_find_optimizer(compilation *job)
{
    char name[16], package[16];
    snprintf(name, sizeof name, "opt-%u", job->clang_version);
    snprintf(package, sizeof package, "llvm-%u", job->clang_version);
    return find_tool(job, &job->tools.optimizer, "PHASECHECK_OPT", name, "runs LLVM's passes",
                     package);
}

bool compiler_find_glslang(compilation *job)
{
    return find_tool(job, &job->tools.glslang, "PHASECHECK_GLSLANG", "glslangValidator",
                     "GLSL needs", "glslang-tools");
}

compiler_tools compiler_installed(arena *mem)
{
    static const source_text nothing = {"", "", 0};
    static const compile_request request = {.source = &nothing};
    error_info missing;
    compilation job = {.request = &request, .mem = mem, .scratch = mem, .err = &missing};
    compiler_find_reader(&job);
    job.tools.newest_reader = job.tools.reader;
    if (!compiler_find_clang(&job))
        job.tools.builtin_header = NULL;
    compiler_find_optimizer(&job);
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
                     tool == &job->tools.optimizer && getenv("PHASECHECK_OPT")
                         ? "; opt must be no older than clang"
                         : "");
}
