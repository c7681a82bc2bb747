/* The parts of the text report that speak of events: findings, their witnesses, and phases. */
#ifndef COMMON_REPORT_EVENTS_H
#define COMMON_REPORT_EVENTS_H

#include "common/report_pen.h"

void report_finding(const report_pen *pen, const check_result *result,
                    const result_finding *finding);
void report_phasing(const report_pen *pen, const result_phasing *phasing);

#endif
