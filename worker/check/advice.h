/* Says which directives would settle a result that rests on a guess. It gives values only if the
 * kernel has been checked with those very lines, and has passed. */
#ifndef WORKER_CHECK_ADVICE_H
#define WORKER_CHECK_ADVICE_H

#include "worker/check/assess.h"

/* Adds the advice to the result's limit. False only if the machine's memory is out. */
bool advice_add(assessment *found, const kernel_case *job);

#endif
