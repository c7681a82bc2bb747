/* Writing for a person at a terminal: colours, `file:line:column:` lines and quoted source.
 *
 * All text passes through here on its way out, so that nothing in a user's file can move the
 * cursor, start a line of its own or reorder what is shown. */
#ifndef COMMON_REPORT_TERMINAL_H
#define COMMON_REPORT_TERMINAL_H

#include "common/base/source.h"
#include "common/result/result.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool has_color;
    const source_text *source;  /* positions in this file are quoted; may be NULL */
    const source_text *headers; /* and in these */
    size_t header_count;
} report_pen;

typedef enum { INK_PLAIN, INK_BOLD, INK_FAINT, INK_RED, INK_GREEN, INK_YELLOW, INK_CYAN } pen_ink;
typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } pen_severity;

/* Writes `text` with `?` for each control character and each byte that is not UTF-8. */
void pen_put_printable(FILE *out, const char *text, size_t length);

/* A newline is a control character too: only pen_line and pen_end end a line. */
void pen_text(const report_pen *pen, pen_ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void pen_line(const report_pen *pen, const char *format, ...) __attribute__((format(printf, 2, 3)));
void pen_end(const report_pen *pen);

/* Starts a line with `file:line:column: error: `, or as much of the position as is known. */
void pen_diagnostic(const report_pen *pen, pen_severity severity, source_pos at);

/* Quotes the line at `at`, if the pen has it, and a caret below. `label` may be NULL. */
void pen_quote(const report_pen *pen, source_pos at, const char *label);

/* A whole diagnostic: position, message and quotation. */
void pen_message(const report_pen *pen, pen_severity severity, source_pos at, const char *message);

/* "" or "s". */
const char *pen_plural(uint64_t count);

/* As a litmus test spells it. */
const char *pen_quantifier_name(result_quantifier quantifier);

#endif
