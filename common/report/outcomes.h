/* The parts of the text report that speak of outcomes: their table, the condition, and diffs. */
#ifndef COMMON_REPORT_OUTCOMES_H
#define COMMON_REPORT_OUTCOMES_H

#include "common/report/terminal.h"

void report_outcome_table(const terminal_writer *terminal, const check_result *result);
void report_condition(const terminal_writer *terminal, const check_result *result);
void report_diff(const terminal_writer *terminal, const check_diff *diff);

#endif
