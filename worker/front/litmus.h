/* Litmus tests in the OPENCL and C dialects, lowered to a program and a question. */
#ifndef WORKER_FRONT_LITMUS_H
#define WORKER_FRONT_LITMUS_H

#include "common/options.h"
#include "common/source.h"
#include "worker/program/question.h"

typedef enum { DIALECT_UNKNOWN, DIALECT_OPENCL, DIALECT_C, DIALECT_COUNT } litmus_dialect;

typedef struct {
    litmus_dialect dialect;
    const char *title;
    program code;
    question asked;
    LIST(int64_t) literals; /* every integer that it mentions as a value, with repeats */
    LIST(result_warning) warnings;
} litmus_test;

/* What `test` points to lives in `mem`, except that positions borrow `source->name`. On failure
 * the dialect and title are still set if they could be read. */
bool litmus_parse(litmus_test *test, const source_text *source, const check_options *options,
                  arena *mem, error_info *err);

/* Likewise, with the outcome widened by those of another test's terms that this one has. */
bool litmus_parse_observing(litmus_test *test, const source_text *source, const question *other,
                            const check_options *options, arena *mem, error_info *err);

const char *litmus_dialect_name(litmus_dialect dialect);

#endif
