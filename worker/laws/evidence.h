/* Turns a program that breaks a law into litmus tests, a finding and its witness. */
#ifndef WORKER_LAWS_EVIDENCE_H
#define WORKER_LAWS_EVIDENCE_H

#include "worker/findings/explain.h"
#include "worker/laws/hunt.h"

void evidence_write(explainer *out, const hunt_plan *plan, law_id law, const small_test *form,
                    check_result *result, result_law *told);

#endif
