/* Findings that fail no kernel: those that an @Allow excuses, and the kinds that --checks leaves
 * out. The searches take the latter as allowed, so that they go on after one. */
#ifndef WORKER_CHECK_ALLOWANCES_H
#define WORKER_CHECK_ALLOWANCES_H

#include "worker/check/trial.h"

/* Allows the kinds that are not checked. False if memory is out. */
bool allowances_add_unchecked(launch *whole, const kernel_case *job, arena *mem);

/* Adds to the task's `result` the findings that allowed ones may hide. False if memory is out. */
bool allowances_recheck(const kernel_case *job, const kernel_task *task, check_result *result);

/* Gives a result that has no limit the limit `allow`, if an allowed finding left code untested. */
void allowances_limit(explainer *out, const kernel_case *job, check_result *result);

void allowances_drop_unchecked(explainer *out, const kernel_case *job, check_result *result);
void allowances_warn_of_idle(explainer *out, const binding *bound, const check_result *result);

#endif
