/* The verdict on one configuration of a kernel under one model, over all that it leaves open. */
#ifndef WORKER_CHECK_ASSESS_H
#define WORKER_CHECK_ASSESS_H

#include "worker/check/trial.h"

/* Fills all but the result's file, name, model and tools. False only if the machine's memory is
 * out. */
bool assess_kernel(const kernel_case *job, check_result *result);

#endif
