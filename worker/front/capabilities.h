/* What one program needs, under the names that checker_describe_capabilities lists. */
#ifndef WORKER_FRONT_CAPABILITIES_H
#define WORKER_FRONT_CAPABILITIES_H

#include "worker/front/litmus/litmus.h"
#include "worker/ir/module.h"

#define CAPABILITY_QUEUE_FAMILY "queue_family" /* a scope that has no enumerator */

/* These set the result's `capabilities`, and are false if memory is out. `is_reached` has an entry
 * for each function, which is NULL if the kernel never calls it. */
bool capabilities_note_litmus(check_result *result, const litmus_test *test, arena *report);
bool capabilities_note_kernel(check_result *result, const kernel_module *module,
                              bool *const *is_reached, arena *report);

#endif
