/* Checking every input of a workload on several threads, with the output in input order. */
#ifndef CLI_COMMANDS_SUITE_H
#define CLI_COMMANDS_SUITE_H

#include "cli/input/workload.h"
#include "worker/checker.h"

/* Gives each file to the reporter. Fails if memory or threads run out. `*write_error` gets an
 * `errno` if stdout failed, which ends the run early. */
bool suite_run(const checker *check, const workload *load, const request *asked, reporter *out,
               int *write_error, error_info *err);

#endif
