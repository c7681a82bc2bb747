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

static bool run_optimizer(compilation *job, const char *const *arguments, source_text *module,
                          bool is_logged)
{
    sandbox_job task = {arguments, .inputs = module, .input_count = 1,
                        .message_bytes = is_logged ? MOST_LOG_BYTES : 0};
    sandbox_result run;
    if (!compiler_run(job, &run, &job->tools.optimizer, task) ||
        (is_logged && !take_pass_names(job, &run)))
        return false;
    *module = run.output;
    return run.status == 0 || report(job, &run);
}

bool compiler_run_passes(compilation *job, source_text *module)
{
    const compile_passes *passes = job->request->passes;
    const char *pipeline = arena_format(job->scratch, "-passes=%s", passes->pipeline);
    const char *limit = arena_format(job->scratch, "-opt-bisect-limit=%d", passes->limit);
    if (!pipeline || !limit)
        return error_no_memory(job->err);
    const char *optimize[] = {
        job->tools.optimizer.path, pipeline, limit, "-S", input, "-o", "-", NULL};
    /* The translator aborts at a switch on fewer than eight bits. */
    const char *assemble[] = {
        job->tools.optimizer.path, "-passes=lowerswitch", input, "-o", "-", NULL};
    return run_optimizer(job, optimize, module, true) && compiler_rewrite_llvm(job, module) &&
           run_optimizer(job, assemble, module, false);
}
