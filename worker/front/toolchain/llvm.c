/* LLVM IR to SPIR-V. Clang reads text and bitcode alike and prints them in one regular form, which
 * is rewritten for the translator and assembled again. */
#include "worker/front/toolchain/private.h"

static bool report(compilation *job, const sandbox_result *run)
{
    diagnostic first;
    if (!compiler_first_error(job, &first, run->messages))
        return compiler_tool_failed(job, &job->tools.clang, run);
    return error_set(job->err, ERROR_SYNTAX, first.at, "%s (%s)", first.message, VERSION_ADVICE);
}

/* Naming the target also keeps a module from choosing one whose assembler would read files. */
static bool convert(compilation *job, sandbox_result *run, const char *target, const char *action)
{
    static const char overlay[] = SANDBOX_FIRST_INPUT_PATH;
    const char *arguments[] = {job->tools.clang.path,
                               "-cc1",
                               "-triple",
                               target,
                               "-x",
                               "ir",
                               action,
                               "-o",
                               "-",
                               "-O0",
                               "-disable-llvm-passes",
                               "-disable-free",
                               "-fno-caret-diagnostics",
                               "-ivfsoverlay",
                               overlay,
                               job->files.items[0].path,
                               NULL};
    return compiler_run_clang(job, run, arguments) && (run->status == 0 || report(job, run));
}

bool compiler_convert_llvm(compilation *job, source_text *module, const char *target,
                           const char *action)
{
    job_file file = {{job->request->source->name, module->text, module->size},
                     job->files.items[0].path};
    compilation alone = *job;
    alone.files.items = &file;
    alone.files.count = 1;
    sandbox_result run;
    if (!convert(&alone, &run, target, action)) {
        job->err->at = whole_input(job); /* the user has not seen the text that it points into */
        return false;
    }
    *module = run.output;
    return true;
}

/* Clang tells only that it replaced a module's target, so each spelling has to be tried. */
static bool print_module(compilation *job, sandbox_result *run, const char **target)
{
    static const char *const targets[] = {"spir64", "spir64-unknown-unknown", "spir",
                                          "spir-unknown-unknown"};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        *target = targets[i];
        if (!convert(job, run, *target, "-emit-llvm"))
            return false;
        if (!strstr(run->messages, "overriding the module target"))
            return true;
    }
    return error_set(job->err, ERROR_UNSUPPORTED, whole_input(job),
                     "the module's target is not spir64 or spir; %s", VERSION_ADVICE);
}

/* At -O0 clang marks each function `optnone`, and no pass would then change it. */
static bool lift_optnone(compilation *job, source_text *text)
{
    static const char *const marks[] = {" noinline", " optnone"};
    char *copy = arena_string(job->scratch, text->text, text->size);
    if (!copy)
        return error_no_memory(job->err);
    for (char *line = copy; (line = strstr(line, "\nattributes #")); line++) {
        size_t length = strcspn(line + 1, "\n");
        bool is_marked = memmem(line, length, marks[1], strlen(marks[1]));
        for (size_t i = 0; is_marked && i < sizeof marks / sizeof *marks; i++) {
            char *mark = memmem(line, length, marks[i], strlen(marks[i]));
            if (mark)
                memset(mark, ' ', strlen(marks[i]));
        }
    }
    text->text = copy;
    return true;
}

bool compiler_compile_llvm(compilation *job, spirv_binary *binary)
{
    const source_text *source = job->request->source;
    if (!compiler_add_file(job, source) || !compiler_start_translator(job))
        return false;
    source_text *input = &job->files.items[0].source;
    bool is_bitcode = has_magic(source, "BC") || has_magic(source, "\xde\xc0");
    if (is_bitcode)
        *input = *source;
    sandbox_result run;
    const char *target = NULL;
    if (!print_module(job, &run, &target) ||
        (!is_bitcode && !compiler_add_llvm_lines(job, &run.output, input)) ||
        !compiler_rewrite_llvm(job, &run.output))
        return false;
    *input = (source_text){source->name, run.output.text, run.output.size};
    if (strstr(input->text, "\"uniform-work-group-size\"=\"true\"") &&
        !strstr(input->text, "\"uniform-work-group-size\"=\"false\""))
        binary->uniform_groups_reason = "the kernel's attribute uniform-work-group-size";
    if (runs_passes(job) &&
        (!lift_optnone(job, &run.output) || !compiler_run_passes(job, &run.output))) {
        job->err->at = whole_input(job); /* the user has not seen the text that it points into */
        return false;
    }
    if (!runs_passes(job) && !compiler_convert_llvm(job, &run.output, target, "-emit-llvm-bc"))
        return false;
    /* Once translated, these would look like legacy atomics, and have their scope widened. */
    binary->from_source =
        !strstr(input->text, "_explicitPU3AS1") && !strstr(input->text, "__spirv_Atomic");
    if (compiler_translate_in_parts(job, binary, &run.output, target))
        return true;
    if (job->err->code == ERROR_UNSUPPORTED && strstr(input->text, " ptr addrspace("))
        error_set(job->err, ERROR_UNSUPPORTED, whole_input(job),
                  "the module has opaque pointers (`ptr`); %s", VERSION_ADVICE);
    return false;
}
