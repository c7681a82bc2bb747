/* Searches one test under one model and writes up the result. */
#ifndef WORKER_SEARCH_AXIOMATIC_VERDICT_H
#define WORKER_SEARCH_AXIOMATIC_VERDICT_H

#include "worker/findings/explain.h"
#include "worker/front/litmus/litmus.h"
#include "worker/search/axiomatic/accumulator.h"

typedef struct {
    const litmus_test *test;
    const search_space *space;
    const check_options *options;
    search_limits limits;
    arena *work;   /* within the budget */
    arena *report; /* outside it, so that a search that exhausts it can still be reported */
} verdict_task;

/* These fill all but the result's file, name and model, and are false only if the machine's memory
 * is out. The result lives in `task->report`, and borrows from the model. */
bool verdict_search(const verdict_task *task, const cat_model *model, check_result *result);

/* For when `cause` kept the search from starting: `incomplete` for time or memory, else `error`.
 * `task->test` may be NULL. */
bool verdict_abandon(const verdict_task *task, const error_info *cause, check_result *result);

/* Those of the test's text. */
void verdict_report_warnings(explainer *out, const litmus_test *test, check_result *result);

/* The parts that a kernel's verdict shares. `cause` is an error that stands for a limit. */
void verdict_report_limit(explainer *out, const check_options *options, const error_info *cause,
                          check_result *result);
/* The result's limit must be set. `has_all` says that no time or memory limit cut the search. */
void verdict_report_search(explainer *out, search *done, bool has_all, check_result *result);

/* Its parts, in findings.c and phases.c. `total` has the counts and stops of all threads. */
void findings_report(explainer *out, search *done, const accumulator *total, check_result *result);
void phases_report(explainer *out, search *done, check_result *result);

#endif
