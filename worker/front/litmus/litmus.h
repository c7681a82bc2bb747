/* Litmus tests in each dialect, lowered to a program and a final condition. */
#ifndef WORKER_FRONT_LITMUS_LITMUS_H
#define WORKER_FRONT_LITMUS_LITMUS_H

#include "common/base/source.h"
#include "common/options/options.h"
#include "common/result/result.h"
#include "worker/ir/final_condition.h"

typedef enum {
    DIALECT_UNKNOWN,
    DIALECT_OPENCL,
    DIALECT_C,
    DIALECT_PTX,
    DIALECT_VULKAN,
    DIALECT_COUNT
} litmus_dialect;

typedef struct {
    litmus_dialect dialect;
    const char *title;
    program code;
    final_condition asked;
    LIST(int64_t) literals; /* every integer that it mentions as a value, with repeats */
    LIST(result_warning) warnings;
    /* Empty unless some accesses are unsequenced. Otherwise, for each thread up to the last that
     * has such, NULL or the ranks of its instructions; see sequencing.c. */
    LIST(const uint32_t *) ranks;

    /* For translating it. */
    const struct thread_scope *scopes;
    const struct row_thread *rows; /* in a dialect of rows; see rows.h */
    size_t final_condition_start;  /* in the source */
    const char *first_alias;       /* or NULL */
} litmus_test;

/* What `test` points to lives in `mem`, except that positions borrow `source->name`. On failure
 * the dialect and title are still set if they could be read. */
bool litmus_parse(litmus_test *test, const source_text *source, const check_options *options,
                  arena *mem, error_info *err);

/* Likewise, but outcomes also show each term of `other` that names a register or location here. */
bool litmus_parse_observing(litmus_test *test, const source_text *source,
                            const final_condition *other, const check_options *options, arena *mem,
                            error_info *err);

const char *litmus_dialect_name(litmus_dialect dialect);
litmus_dialect litmus_dialect_named(const char *text, size_t length); /* in any letter case */

/* An instruction of the PTX or Vulkan dialect. */
typedef struct {
    const char *name;
    litmus_dialect dialect;
    opcode op;
    const char *operands;   /* in order: `r` for a result, `l` a location, `v` a value */
    const char *qualifiers; /* those that it may have, each between spaces */
    uint32_t tags;
} litmus_mnemonic;

extern const litmus_mnemonic litmus_mnemonics[]; /* the last has no name */

static inline bool litmus_has_rows(litmus_dialect dialect)
{
    return dialect == DIALECT_PTX || dialect == DIALECT_VULKAN;
}

/* For each of a thread's registers its name, or NULL for a temporary. NULL if memory is out. */
const char **litmus_register_names(const litmus_test *test, uint32_t thread, arena *mem);

#endif
