/* Runs a litmus test on an OpenCL device, and compares the outcomes with those the models allow. */
#ifndef WORKER_DEVICE_DEVICE_H
#define WORKER_DEVICE_DEVICE_H

#include "worker/search/axiomatic/verdict.h"

/* Moves the threads as --placement says, so that the models judge what will run. */
bool device_place(litmus_test *test, const check_options *options, error_info *err);

/* Runs the test, and rewrites each model's result as a verdict on the device. False only if the
 * machine's memory is out. */
bool device_observe(const verdict_task *task, check_result *results, size_t count);

#endif
