/* Optimises LLVM IR with opt, which can stop after any number of passes and names each. */
#include "worker/front/toolchain/private.h"

enum { MOST_LOG_BYTES = 16 << 20 };

static const char input[] = SANDBOX_FIRST_INPUT_PATH;

/* Takes the lines "BISECT: running pass (7) GVNPass on f" out of opt's messages. */
static bool take_pass_names(compilation *job, sandbox_result *run)
{
    pass_list *names = job->request->passes_run;
    *names = (pass_list){0};
    char *others = run->messages;
    char *rest = run->messages;
    do {
        char *line = strsep(&rest, "\n");
        const char *name = strstr(line, ") ");
        /* LLVM has no back end for SPIR, which the passes do not need. */
        if (strstr(line, "failed to create target machine"))
            continue;
        if (!starts_with(line, "BISECT: ")) {
            size_t length = strlen(line);
            memmove(others, line, length);
            others += length;
            if (rest)
                *others++ = '\n';
        } else if (starts_with(line, "BISECT: running") && name) {
            const char *end = strstr(name, " on ");
            name = arena_string(job->mem, name + 2, end > name + 1 ? (size_t)(end - name - 2) : 0);
            if (!name || !LIST_ADD(job->mem, *names, name))
                return error_no_memory(job->err);
        }
    } while (rest);
    *others = '\0';
    return true;
}

static bool report(compilation *job, const sandbox_result *run)
{
    const char *complaint = strstr(run->messages, ": ");
    bool is_pipeline = strstr(run->messages, " pass ") || strstr(run->messages, "pipeline");
    if (!complaint || !is_pipeline || strstr(run->messages, "PLEASE submit"))
        return compiler_tool_failed(job, &job->tools.optimizer, run);
    return error_set(job->err, ERROR_USAGE, whole_input(job),
                     "opt cannot run these passes%.*s; write them as for its -passes option, as in "
                     "'mem2reg,gvn'",
                     (int)strcspn(complaint, "\n"), complaint);
}

bool compiler_run_passes(compilation *job, source_text *module)
{
    const compile_passes *passes = job->request->passes;
    const char *pipeline = arena_format(job->scratch, "-passes=%s", passes->pipeline);
    const char *limit = arena_format(job->scratch, "-opt-bisect-limit=%d", passes->limit);
    if (!pipeline || !limit)
        return error_no_memory(job->err);
    if (!compiler_find_optimizer(job))
        return false;
    const char *arguments[] = {job->tools.optimizer.path, pipeline, limit, input, "-o", "-", NULL};
    sandbox_job task = {arguments, .inputs = module, .input_count = 1,
                        .message_bytes = MOST_LOG_BYTES};
    sandbox_result run;
    if (!compiler_run(job, &run, &job->tools.optimizer, task) || !take_pass_names(job, &run))
        return false;
    *module = run.output;
    return run.status == 0 || report(job, &run);
}
