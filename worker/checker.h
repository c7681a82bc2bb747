/* The checker: a library that turns a source into a report. It has no globals, and neither prints
 * nor exits. */
#ifndef WORKER_CHECKER_H
#define WORKER_CHECKER_H

#include "common/base/source.h"
#include "common/options/law_names.h"
#include "common/options/options.h"
#include "common/protocol/task.h"
#include "common/result/result.h"

/* Compiled models and options. It never changes, so threads may share it. */
typedef struct checker checker;

/* Each model is a built-in name, or the name of a `.cat` file that `files` finds; with no models,
 * each input gets its dialect's default. An unknown or repeated model is an ERROR_USAGE. A model
 * with a mistake in it is no failure here: it gives an `error` result for each input. Nothing that
 * is passed in need outlive the call. */
checker *checker_create(const char *const *models, size_t model_count, const check_options *options,
                        const source_finder *files, error_info *err);
void checker_destroy(checker *check);

/* Checks one file under every model, on the calling thread. A long search also starts threads of
 * its own: one for each count that it can take from `*spare_cores`, which it gives back before it
 * returns. Callers may share that counter and change it at any time, or pass NULL.
 *
 * The report does not point into `source`, and must be destroyed before the checker. NULL only if
 * the machine's memory is out. */
file_report *checker_run(const checker *check, const source_text *source, atomic_int *spare_cores);

typedef struct checker_input {
    const source_text *source;
    const source_finder *headers; /* all that a kernel can include; may be NULL */
    bool may_lack_kernels;        /* then it is skipped if it has none, and otherwise an error */
    /* If not NULL, the question is whether `source` adds behaviour to this one. */
    const struct checker_input *before;
    law_set laws;        /* if there are any, they are tried, and `source` is not read */
    other_inputs others; /* these two as in an opened_task */
    skip_reason skipped;
} checker_input;

/* Like checker_run, for a file that is one of several. */
file_report *checker_run_input(const checker *check, const checker_input *input,
                               atomic_int *spare_cores);

/* Asks `input->headers` for all that an OpenCL C file may include, with no compiler. `before` may
 * be the other version of either side. A mistake in the file is left for whoever checks it. False
 * if memory is out. */
bool checker_seek_headers(const check_options *options, const checker_input *input);

/* The report of a file that could not be checked: `problem`, under every model. */
file_report *checker_refuse(const checker *check, const char *file, const error_info *problem);

#endif
