/* The JSON report, written piece by piece with one result or diff a line. The document is:
 * the opening, each file's results, the middle, each file's diffs, and the closing. */
#ifndef COMMON_REPORT_JSON_H
#define COMMON_REPORT_JSON_H

#include "common/report/text.h"

#define REPORT_JSON_OPENING "{\"results\": ["
#define REPORT_JSON_MIDDLE "\n], \"diffs\": ["

/* False if memory is out. The first two write one object alone. */
bool report_json_result(FILE *out, const check_result *result);
bool report_json_diff(FILE *out, const check_diff *diff);
bool report_json_file(FILE *results, FILE *diffs, const file_report *report);

/* `rest` is an object whose members are added to the document. */
void report_json_closing(FILE *out, const report_totals *totals, const json_t *rest,
                         const json_t *laws);

#endif
