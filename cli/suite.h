/* Checking every input of a bundle on several threads, with the output in input order. */
#ifndef CLI_SUITE_H
#define CLI_SUITE_H

#include "cli/render.h"
#include "worker/checker.h"

typedef struct {
    report_totals totals;
    error_info *model_errors; /* one per model asked for; ERROR_NONE unless it is broken */
    int write_error;          /* an `errno` if stdout failed, which ends the run early */
} suite_tally;

/* Writes each file's piece of the report. What `tally` points to is put in `mem`. Fails if memory
 * or threads run out. */
bool suite_run(const checker *check, const bundle *files, const renderer *render, arena *mem,
               suite_tally *tally, error_info *err);

#endif
