/* Laws as text, and the list of them that ends a report. */
#ifndef COMMON_REPORT_LAWS_H
#define COMMON_REPORT_LAWS_H

#include "common/report/terminal.h"

void report_law(const terminal_writer *terminal, const check_result *result);

/* `laws` is a list of what result_law_to_json gives, with each law's models side by side. */
void report_law_table(const terminal_writer *terminal, const json_t *laws);

#endif
