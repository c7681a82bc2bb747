/* GLSL compute shaders to SPIR-V, through glslang. */
#include "worker/front/toolchain/private.h"

#include <stdlib.h>

/* "ERROR: /proc/self/fd/3:12: 'x' : undeclared identifier", on standard output. */
static bool report(compilation *job, const sandbox_result *run)
{
    const char *error = strstr(run->output.text, "ERROR: ");
    if (!error)
        return compiler_tool_failed(job, &job->tools.glslang, run);
    error += strlen("ERROR: ");
    source_pos at = whole_input(job);
    if (starts_with(error, SANDBOX_FIRST_INPUT_PATH ":")) {
        char *rest = NULL;
        at.line = (uint32_t)strtoul(error + sizeof SANDBOX_FIRST_INPUT_PATH, &rest, 10);
        at.column = 1;
        error = rest + strspn(rest, ": ");
    }
    return error_set(job->err, ERROR_SYNTAX, at, "%.*s", (int)strcspn(error, "\n"), error);
}

bool compiler_compile_glsl(compilation *job, spirv_binary *binary)
{
    static const char *const fixed[] = {"--quiet",
                                        "--target-env",
                                        "vulkan1.1",
                                        "-g",
                                        "-S",
                                        "comp",
                                        "-o",
                                        (SANDBOX_INPUT_FOLDER "1"),
                                        (SANDBOX_FIRST_INPUT_PATH)};
    const compile_request *request = job->request;
    const char **arguments = ARENA_NEW(job->scratch, const char *,
                                       request->option_count + sizeof fixed / sizeof *fixed + 4);
    source_text source;
    if (!arguments || !compiler_plain_text(job, &source, request->source))
        return error_no_memory(job->err);
    /* The text is the job's own copy. */
    source.size = source_replace_no_break_spaces((char *)source.text, source.size);
    /* glslang would look for the file on this machine. */
    if (strstr(source.text, "_include_directive") ||
        strstr(source.text, "_shading_language_include"))
        return error_set(
            job->err, ERROR_UNSUPPORTED, whole_input(job),
            "#include is not supported in GLSL; compile the shader, and check its .spv");
    size_t count = 0;
    arguments[count++] = job->tools.glslang.path;
    for (size_t i = 0; i < request->option_count; i++)
        if ((starts_with(request->options[i], "-D") || starts_with(request->options[i], "-U")) &&
            request->options[i][2])
            arguments[count++] = request->options[i];
    /* Vulkan 1.1 has this extension only with a later SPIR-V than its own. */
    if (strstr(source.text, "GL_EXT_shared_memory_block")) {
        arguments[count++] = "--target-env";
        arguments[count++] = "spirv1.4";
    }
    memcpy(arguments + count, fixed, sizeof fixed);
    sandbox_result run;
    binary->has_one_file = binary->is_in_source_order = true;
    return compiler_run(job, &run, &job->tools.glslang,
                        (sandbox_job){arguments, .inputs = &source, .input_count = 1}) &&
           (run.status == 0 ? compiler_read_binary(job, binary, &run.output) : report(job, &run));
}
