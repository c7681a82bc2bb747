/* The one error type. The caller owns it, and filling it never allocates. */
#ifndef COMMON_BASE_ERROR_H
#define COMMON_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* Lines and columns count from 1, and are 0 if unknown. A column counts characters, not bytes.
 * `file` is borrowed, and NULL if unknown. */
typedef struct {
    const char *file;
    uint32_t line, column;
} source_pos;

#define NO_POS ((source_pos){NULL, 0, 0})

/* Stored tasks hold these numbers, so a new one goes last. */
typedef enum {
    ERROR_NONE,
    ERROR_SYNTAX,      /* the input is malformed */
    ERROR_UNSUPPORTED, /* it is well formed, and uses something that phasecheck lacks */
    ERROR_LIMIT,       /* it is past a stated limit of size or nesting */
    ERROR_USAGE,       /* a bad option or request */
    ERROR_MEMORY,      /* the memory budget, or the machine's memory, ran out */
    ERROR_TIMEOUT,     /* the time budget ran out */
    ERROR_SYSTEM,
    ERROR_STEPS,    /* a step_budget ran out; shown as "guess" */
    ERROR_CONTRACT, /* the launch or inputs break an @Requires or a kernel's assumption */
} error_code;

typedef struct {
    error_code code;
    source_pos at;
    char message[512]; /* always valid UTF-8 */
} error_info;

/* Always returns false, so that a failing path can end in `return error_set(...)`. */
bool error_set(error_info *err, error_code code, source_pos at, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool error_vset(error_info *err, error_code code, source_pos at, const char *format, va_list args)
    __attribute__((format(printf, 4, 0)));

/* Sets ERROR_MEMORY and returns false. */
bool error_no_memory(error_info *err);

const char *error_code_name(error_code code);

#endif
