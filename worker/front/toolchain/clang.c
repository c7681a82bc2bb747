/* What the compiles of OpenCL C, CUDA and HIP share: options for the preprocessor, and errors. */
#include "worker/front/toolchain/private.h"

#include <unistr.h>

bool compiler_add_word(compilation *job, word_list *list, const char *word)
{
    return (word && LIST_ADD(job->scratch, *list, word)) || error_no_memory(job->err);
}

bool compiler_is_preprocessor_option(const char *word)
{
    return word[0] == '-' && word[1] && word[2] &&
           (word[1] == 'I' ? !u8_check((const uint8_t *)word, strlen(word))
                           : word[1] == 'D' || word[1] == 'U');
}

bool compiler_add_preprocessor_option(compilation *job, word_list *words, const char *word)
{
    if (word[1] != 'I')
        return compiler_add_word(job, words, word) &&
               compiler_want_quoted(job, word, word + strlen(word));
    return compiler_add_word(job, &job->folders, word + 2) && compiler_add_word(job, words, "-I") &&
           compiler_add_word(job, words, compiler_job_path(job, word + 2));
}

/* The length of the name in "'NAME' file not found", or 0 for any other message. */
static size_t missing_name_length(const char *message)
{
    const char *end = strstr(message, "' file not found");
    return message[0] == '\'' && end > message ? (size_t)(end - message - 1) : 0;
}

bool compiler_seek_missing_header(compilation *job, const sandbox_result *run)
{
    diagnostic first;
    return !compiler_first_error(job, &first, run->messages) ||
           (compiler_want(job, first.message + 1, missing_name_length(first.message)) &&
            compiler_gather_includes(job));
}

/* Whether a header is missing that has device code of a vendor's, which only its compiler builds.
 */
static bool misses_device_library(const char *message)
{
    static const char *const starts[] = {"'cub/",  "'thrust/", "'cutlass/",
                                         "'cute/", "'hipcub/", "'rocprim/"};
    for (size_t i = 0; missing_name_length(message) && i < sizeof starts / sizeof *starts; i++)
        if (starts_with(message, starts[i]))
            return true;
    return false;
}

bool compiler_report_clang(compilation *job, const sandbox_result *run)
{
    diagnostic first;
    if (!compiler_first_error(job, &first, run->messages) ||
        starts_with(first.message, "unknown argument"))
        return compiler_tool_failed(job, &job->tools.clang, run);
    if (misses_device_library(first.message))
        return error_set(job->err, ERROR_UNSUPPORTED, first.at,
                         "%.*s is part of a library that phasecheck does not replace; check the "
                         "PTX that `nvcc -ptx -G` makes of this file",
                         (int)missing_name_length(first.message), first.message + 1);
    if (starts_with(first.message, "reference to __global__ function"))
        return error_set(job->err, ERROR_UNSUPPORTED, first.at,
                         "%s; a launch from device code is not supported", first.message);
    return error_set(job->err, ERROR_SYNTAX, first.at, "%s%s", first.message,
                     missing_name_length(first.message)
                         ? "; a header must be one of the job's files, and be named relative to "
                           "the file that includes it or to a folder given with -I"
                         : "");
}
