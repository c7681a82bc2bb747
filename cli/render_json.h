/* The JSON report, written piece by piece with one result or diff a line. The document is:
 * the opening, each file's results, the middle, each file's diffs, and the closing. */
#ifndef CLI_RENDER_JSON_H
#define CLI_RENDER_JSON_H

#include "common/report_text.h"

void render_json_opening(FILE *out);

/* False if memory is out. */
bool render_json_file(FILE *results, FILE *diffs, const file_report *report);

void render_json_middle(FILE *out);
void render_json_closing(FILE *out, const report_totals *totals);

#endif
