/* Names for findings that outlast edits elsewhere in the file. */
#ifndef WORKER_FINDINGS_FINDING_ID_H
#define WORKER_FINDINGS_FINDING_ID_H

#include "common/result/result.h"

/* Gives each finding its fingerprint. False if memory is out. */
bool finding_id_assign(file_report *report, const source_text *source);

#endif
