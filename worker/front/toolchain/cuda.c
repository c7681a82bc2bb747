/* CUDA and HIP to bytecode. Clang compiles the device code as written, against phasecheck's own
 * headers. Where the file launches kernels or names variables, it also compiles the host code. */
#include "worker/front/toolchain/private.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>

#define SYSTEM_HEADERS "/usr/include"

/* Clang's driver would look for the input outside the overlay, so these are for the compiler
 * itself. */
static const char *const fixed_arguments[] = {
    "-cc1", "-emit-llvm-bc", "-o", "-", "-disable-free", "-disable-llvm-passes",
    "-disable-llvm-verifier", "-std=gnu++17", "-fgnuc-version=4.2.1", "-fcxx-exceptions",
    "-fexceptions", "-fsized-deallocation", "-nogpulib", "-fcuda-allow-variadic-functions",
    /* nvcc accepts much that clang refuses only by default. */
    "-Wno-everything", "-ferror-limit", "1", "-fno-caret-diagnostics",
    /* Confinement. No assembler runs, so inline assembly cannot read files. */
    "-nostdsysteminc", "-nobuiltininc", "-disable-pragma-debug-crash", "-ivfsoverlay",
    (SANDBOX_FIRST_INPUT_PATH), "-isystem", CUDA_FOLDER, "-include",
    (CUDA_FOLDER "/phasecheck/prelude.h"), ("-fdebug-compilation-dir=" JOB_FOLDER),
    ("-fmacro-prefix-map=" JOB_FOLDER "/="), ("-fmacro-prefix-map=" JOB_ROOT "="), NULL};

typedef struct {
    const char *triple;
    const char *const *common, *const *device;
} vendor;

static const vendor nvidia = {
    "nvptx64-nvidia-cuda", (const char *const[]){"-x", "cuda", "-target-sdk-version=12.0", NULL},
    (const char *const[]){"-target-cpu", "sm_80", "-target-feature", "+ptx80", NULL}};
static const vendor amd = {"amdgcn-amd-amdhsa",
                           (const char *const[]){"-x", "hip", "-fhip-new-launch-api", NULL},
                           (const char *const[]){"-target-cpu", "gfx90a", NULL}};

static const char *const device_arguments[] = {
    "-fcuda-is-device",         "-O0", "-debug-info-kind=standalone", "-dwarf-version=4",
    "-D__PHASECHECK_INSTANCES", NULL};
static const char *const host_arguments[] = {"-O1", "-discard-value-names", "-include",
                                             (CUDA_FOLDER "/phasecheck/launch_sizes.h"), NULL};

static bool add_words(compilation *job, word_list *line, const char *const *words)
{
    for (; *words; words++)
        if (!compiler_add_word(job, line, *words))
            return false;
    return true;
}

/* In the order of clang's driver, with the newest of GCC's libraries for C++. */
static bool add_system_folders(compilation *job, word_list *line)
{
    glob_t found = {0};
    unsigned newest = 0;
    (void)glob(SYSTEM_HEADERS "/c++/*/vector", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        unsigned version =
            (unsigned)strtoul(found.gl_pathv[i] + strlen(SYSTEM_HEADERS "/c++/"), NULL, 10);
        newest = version > newest ? version : newest;
    }
    globfree(&found);
    const char *header = job->tools.builtin_header;
    int length = (int)(basename(header) - header);
    const char *folders[] = {
        arena_format(job->scratch, "%.*scuda_wrappers", length, header),
        arena_format(job->scratch, SYSTEM_HEADERS "/c++/%u", newest),
        arena_format(job->scratch, SYSTEM_HEADERS "/" HOST_TRIPLE "/c++/%u", newest),
        arena_format(job->scratch, SYSTEM_HEADERS "/c++/%u/backward", newest),
        arena_format(job->scratch, "%.*s", length, header),
        (SYSTEM_HEADERS "/" HOST_TRIPLE),
        SYSTEM_HEADERS};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (!compiler_add_word(job, line, "-internal-isystem") ||
            !compiler_add_word(job, line, folders[i]))
            return false;
    return true;
}

static bool start_clang(compilation *job, sandbox_process *process, const word_list *options,
                        bool is_for_host)
{
    word_list line = {0};
    const vendor *gpu = source_has_extension(job->request->source->name, ".hip") ? &amd : &nvidia;
    const char *const triples[] = {"-triple", is_for_host ? HOST_TRIPLE : gpu->triple,
                                   "-aux-triple", is_for_host ? gpu->triple : HOST_TRIPLE, NULL};
    bool ok = compiler_add_word(job, &line, job->tools.clang.path) &&
              add_words(job, &line, fixed_arguments) && add_words(job, &line, triples) &&
              add_words(job, &line, gpu->common) && add_system_folders(job, &line) &&
              (is_for_host
                   ? add_words(job, &line, host_arguments)
                   : add_words(job, &line, device_arguments) && add_words(job, &line, gpu->device));
    for (size_t i = 0; ok && i < options->count; i++)
        ok = compiler_add_word(job, &line, options->items[i]);
    return ok && compiler_add_word(job, &line, job->files.items[0].path) &&
           (LIST_ADD(job->scratch, line, NULL) || error_no_memory(job->err)) &&
           compiler_start_clang(job, process, line.items);
}

static bool job_has_text(const compilation *job, const char *text, size_t length)
{
    for (size_t i = 0; i < job->files.count; i++)
        if (memmem(job->files.items[i].source.text, job->files.items[i].source.size, text, length))
            return true;
    return false;
}

static bool needs_host_code(const compilation *job)
{
    static const char *const signs[] = {"<<<", "LaunchKernel", "LaunchCooperativeKernel", "Symbol",
                                        "__managed__"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (job_has_text(job, signs[i], strlen(signs[i])))
            return true;
    return false;
}

/* A vendor's own headers would hide phasecheck's, and need the vendor's compiler. */
static bool is_toolkit(compilation *job, const char *folder)
{
    static const char *const signs[] = {"cuda_runtime_api.h", "hip/hip_runtime_api.h",
                                        "cuda/std/cstddef"};
    const source_finder *finder = job->request->files;
    for (size_t i = 0; finder && i < sizeof signs / sizeof *signs; i++) {
        char *name = arena_format(job->scratch, "%s/%s", folder, signs[i]);
        if (name)
            source_normalize_path(name);
        if (name && finder->find(finder->context, name))
            return true;
    }
    return false;
}

static bool read_option(compilation *job, word_list *options, const char *word)
{
    static const char *const standards[] = {"11", "14", "17", "20"};
    if (starts_with(word, "-I" SYSTEM_HEADERS) && !strstr(word, ".."))
        return compiler_add_word(job, options, "-idirafter") &&
               compiler_add_word(job, options, word + 2);
    if (compiler_is_preprocessor_option(word))
        return (word[1] == 'I' && is_toolkit(job, word + 2)) ||
               compiler_add_preprocessor_option(job, options, word);
    const char *standard = starts_with(word, "-std=c++") ? word + strlen("-std=c++") : "";
    /* The headers need C++17, which takes nearly all older code. */
    for (size_t i = 0; i < sizeof standards / sizeof *standards; i++)
        if (strcmp(standard, standards[i]) == 0)
            return *standard == '1' || compiler_add_word(job, options, "-std=gnu++20");
    return error_set(job->err, ERROR_USAGE, whole_input(job),
                     "the compiler option '%s' is not allowed; use -DNAME, -UNAME, -IFOLDER, "
                     "-std=c++17 or -std=c++20",
                     word);
}

/* Whether the name is a template's with its arguments, and the file may have that template. */
static bool may_instantiate(const compilation *job, const char *name)
{
    const char *end = strchr(name, '<'), *start = end;
    while (start && start > name && start[-1] == ' ')
        end = --start;
    while (start && start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return start < end && name[strlen(name) - 1] == '>' && !strpbrk(name, "\"'\\#;{}\r\n") &&
           !strstr(name, "/*") && !strstr(name, "//") &&
           job_has_text(job, start, (size_t)(end - start));
}

/* Taking an instance's address makes clang emit it. The variable's name tells the reader what the
 * user calls it. */
static bool add_instances(compilation *job)
{
    source_text *source = &job->files.items[0].source;
    byte_buffer text = {0};
    bytes_add(&text, source->text, source->size);
    for (size_t i = 0; i < job->request->kernel_name_count; i++) {
        const char *name = job->request->kernel_names[i];
        if (may_instantiate(job, name))
            bytes_add_format(&text,
                             "\n\n#line 1 \"<instance>\"\n#ifdef __PHASECHECK_INSTANCES\n"
                             "__attribute__((device, used)) const void *__phasecheck_instance_%zu "
                             "__asm__(\"__phasecheck_instance:%s\") = (const void *)&%s;\n#endif\n",
                             i, name, name);
    }
    byte_span whole = bytes_move_to_arena(&text, job->scratch);
    *source = (source_text){source->name, whole.data, whole.size};
    return whole.data || error_no_memory(job->err);
}

bool compiler_gather_cuda(compilation *job, word_list *options)
{
    for (size_t i = 0; i < job->request->option_count; i++)
        if (!read_option(job, options, job->request->options[i]))
            return false;
    return compiler_add_file(job, job->request->source) && compiler_gather_includes(job);
}

static bool add_excerpt_options(compilation *job, word_list *options)
{
    static const char *const own_types[][2] = {{" size_t;", "-D__PHASECHECK_OWN_SIZE"},
                                               {" clock_t;", "-D__PHASECHECK_OWN_CLOCK"}};
    for (size_t i = 0; i < sizeof own_types / sizeof *own_types; i++)
        if (job_has_text(job, own_types[i][0], strlen(own_types[i][0])) &&
            !compiler_add_word(job, options, own_types[i][1]))
            return false;
    return compiler_add_word(job, options, "-include") &&
           compiler_add_word(job, options, CUDA_FOLDER "/phasecheck/excerpts.h");
}

/* A kernel that was cut out of its project may lack only the common helpers. If it fails with those
 * too, the first error stands. */
static bool compile_as_excerpt(compilation *job, word_list options, sandbox_result *device)
{
    sandbox_process process = {0};
    sandbox_result again = {0};
    options.capacity = options.count;
    bool ok = add_excerpt_options(job, &options) && start_clang(job, &process, &options, false) &&
              compiler_finish(job, &again, &process, &job->tools.clang, (byte_span){0});
    sandbox_cancel(&process);
    if (ok && again.status == 0)
        *device = again;
    return ok;
}

/* Runs clang again for as long as it misses a file, named by a macro, that the job has. */
static bool compile(compilation *job, word_list options, sandbox_result *device,
                    sandbox_result *host)
{
    for (size_t offered = 0; offered < job->files.count;) {
        for (; offered < job->files.count; offered++)
            if (!compiler_mend_nvcc_syntax(job, &job->files.items[offered]))
                return false;
        sandbox_process processes[2] = {0};
        bool has_host = needs_host_code(job);
        bool ok = start_clang(job, &processes[0], &options, false) &&
                  (!has_host || start_clang(job, &processes[1], &options, true)) &&
                  compiler_finish(job, device, &processes[0], &job->tools.clang, (byte_span){0}) &&
                  (device->status != 0 || !has_host ||
                   compiler_finish(job, host, &processes[1], &job->tools.clang, (byte_span){0}));
        sandbox_cancel(&processes[0]);
        sandbox_cancel(&processes[1]);
        if (!ok || (device->status != 0 && !compiler_seek_missing_header(job, device)))
            return false;
    }
    if (device->status != 0 && !needs_host_code(job) && !compile_as_excerpt(job, options, device))
        return false;
    if (device->status == 0)
        return true;
    bool is_instance = strstr(device->messages, "<instance>:") == device->messages;
    compiler_report_clang(job, device);
    if (is_instance) {
        error_info cause = *job->err;
        error_set(job->err, ERROR_USAGE, whole_input(job),
                  "the kernel that was asked for cannot be instantiated: %.400s", cause.message);
    }
    return false;
}

bool compiler_compile_cuda(compilation *job, kernel_module *module)
{
    word_list options = {0};
    sandbox_result device = {0}, host = {0};
    if (!compiler_find_clang(job) || !compiler_gather_cuda(job, &options) || !add_instances(job) ||
        !compiler_start_reader(job, IR_FROM_SOURCE) || !compile(job, options, &device, &host) ||
        !compiler_read_llvm(job, module, &device.output,
                            host.status == 0 && host.output.size ? &host.output : NULL))
        return false;
    /* Host code that does not compile may do anything. */
    for (size_t i = 0; host.status != 0 && i < module->code.objects.count; i++)
        module->code.objects.items[i].is_named_by_host = true;
    return true;
}
