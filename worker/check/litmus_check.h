/* The steps from a litmus test's text to its result under one model, by the search that suits it.
 */
#ifndef WORKER_CHECK_LITMUS_CHECK_H
#define WORKER_CHECK_LITMUS_CHECK_H

#include "worker/models/models.h"
#include "worker/search/axiomatic/verdict.h"

/* Sets `task->test`. For `other`, which may be NULL, see litmus_parse_observing. */
bool litmus_check_read(verdict_task *task, const source_text *source, const final_condition *other,
                       litmus_test *test, error_info *err);

/* Lays out the search, and sets `task->space`. */
bool litmus_check_prepare(verdict_task *task, search_space *space, error_info *err);

/* Searches until `deadline`, in place of the task's. False only if the machine's memory is out. */
bool litmus_check_under(verdict_task task, const chosen_model *model, double deadline,
                        check_result *result);

#endif
