/* Results in the log format of herd7 7.58, for the scripts and tools that read such logs. */
#ifndef COMMON_REPORT_HERD_H
#define COMMON_REPORT_HERD_H

#include "common/result/result.h"

#include <stdio.h>

/* Writes one test's block. A log can say that the loop bound was reached, but it has no way to
 * mark an error or a search cut by time or memory: for those this writes nothing, as herd7 does,
 * and returns false, so that the caller can say so elsewhere. */
bool report_herd(FILE *out, const check_result *result);

#endif
