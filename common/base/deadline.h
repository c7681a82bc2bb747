/* A time budget: a reading of deadline_now past which work must stop. */
#ifndef COMMON_BASE_DEADLINE_H
#define COMMON_BASE_DEADLINE_H

#include "common/base/error.h"

#include <stddef.h>

/* Seconds on the monotonic clock, less those for which this process was suspended. */
double deadline_now(void);

/* Names the total that deadline_now leaves out. To be called before any thread starts.
 *
 * The process that suspends this one shares that memory. It writes NAN there before it notes the
 * time of the suspension, and the new total after it notes the end. So no reading is taken in
 * between, and the clock never goes back. */
void deadline_leave_out(const _Atomic double *seconds);

/* False, with an ERROR_TIMEOUT, once the deadline has passed. */
static inline bool deadline_check(double deadline, error_info *err)
{
    return deadline_now() < deadline || error_set(err, ERROR_TIMEOUT, NO_POS, "out of time");
}

#endif
