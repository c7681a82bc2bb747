/* Why a file that may hold kernels or tests has no result. Reports name each such file. */
#ifndef COMMON_RESULT_SKIP_REASON_H
#define COMMON_RESULT_SKIP_REASON_H

/* Stored tasks hold these numbers, so a new one goes last. */
typedef enum {
    SKIP_NONE,
    SKIP_NO_KERNEL,
    SKIP_INCLUDED,
    SKIP_OTHER_KERNELS,
    SKIP_EXCLUDED,
    SKIP_ARCHIVE,
    SKIP_LINK,
    SKIP_REASON_COUNT
} skip_reason;

typedef struct {
    const char *file;
    skip_reason reason;
} skipped_file;

/* A word for programs, and a sentence for people. */
const char *skip_reason_name(skip_reason reason);
const char *skip_reason_message(skip_reason reason);

/* SKIP_NONE if there is no such name, or `name` is NULL. */
skip_reason skip_reason_named(const char *name);

#endif
