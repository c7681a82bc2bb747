/* Names for findings that outlast edits elsewhere in the file. */
#ifndef WORKER_ANALYSIS_FINGERPRINT_H
#define WORKER_ANALYSIS_FINGERPRINT_H

#include "common/result/result.h"

/* Gives each finding its fingerprint. False if memory is out. */
bool fingerprint_findings(file_report *report, const source_text *source);

#endif
