/* A value remembers only one of the faults that went into it, so one that an @Allow excuses could
 * hide another. A second search rules that out, with zeros in place of the excused values. */
#ifndef WORKER_CHECK_ALLOWED_VALUES_H
#define WORKER_CHECK_ALLOWED_VALUES_H

#include "worker/check/trial.h"

/* Adds the hidden findings to the task's `result`. False if memory is out. */
bool allowed_values_recheck(const kernel_case *job, const kernel_task *task, check_result *result);

#endif
