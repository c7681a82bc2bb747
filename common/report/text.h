/* Reports as text for people, in the manner of a compiler's diagnostics. The writer's source should
 * be the file that was checked. These functions keep no state, so threads may each write their own.
 */
#ifndef COMMON_REPORT_TEXT_H
#define COMMON_REPORT_TEXT_H

#include "common/report/terminal.h"
#include "common/result/changes.h"

/* What a run has found so far; zeroed, nothing. */
typedef struct {
    uint64_t files, skipped;
    uint64_t results[STATUS_COUNT];
    uint64_t diffs[ANSWER_YES + 1]; /* by their `same` */
} report_totals;

void report_totals_add(report_totals *totals, const file_report *report);

/* Whether the result is an error in the model itself. Every input has the same one, so the
 * functions below leave it out, and the caller shows it once. */
bool report_is_model_error(const check_result *result);

/* The status's name, in its colour. */
void report_text_status(const terminal_writer *terminal, result_status status);

/* Every result of a file, and then every diff. */
void report_text(const terminal_writer *terminal, const file_report *report);

/* Only the diffs that differ or could not be made, with the reason for the latter. */
void report_text_differences(const terminal_writer *terminal, const file_report *report);

/* Only the errors, and the limits that cut a search. Returns whether there were any. */
bool report_text_shortfalls(const terminal_writer *terminal, const file_report *report);

void report_text_summary(const terminal_writer *terminal, const report_totals *totals);

void report_text_changes(const terminal_writer *terminal, const change_log *log);

#endif
