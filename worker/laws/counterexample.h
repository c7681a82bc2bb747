/* Turns a program that breaks a law into litmus tests, a finding and its witness. */
#ifndef WORKER_LAWS_COUNTEREXAMPLE_H
#define WORKER_LAWS_COUNTEREXAMPLE_H

#include "worker/findings/explain.h"
#include "worker/laws/counterexample_search.h"

void counterexample_write(explainer *out, const counterexample_search_plan *plan, law_id law,
                          const small_test *form, check_result *result, result_law *summary);

#endif
