/* What the front ends accept, and what one program needs of that, under the same names. */
#ifndef WORKER_FRONT_CAPABILITIES_H
#define WORKER_FRONT_CAPABILITIES_H

#include "worker/front/litmus/litmus.h"
#include "worker/ir/module.h"

/* An object of lists of names. The caller owns it; NULL if memory is out. */
json_t *capabilities_describe(void);

/* These set the result's `capabilities`, and are false if memory is out. `is_reached` has an entry
 * for each function, which is NULL if the kernel never calls it. */
bool capabilities_note_litmus(check_result *result, const litmus_test *test, arena *report);
bool capabilities_note_kernel(check_result *result, const kernel_module *module,
                              bool *const *is_reached, arena *report);

#endif
