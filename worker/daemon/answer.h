/* Makes the REPORT message that answers a task. Both functions append to `out`, and give false if
 * memory is out. */
#ifndef WORKER_DAEMON_ANSWER_H
#define WORKER_DAEMON_ANSWER_H

#include "common/protocol/wire.h"

bool answer_with_report(byte_buffer *out, const wire_task *task, double seconds,
                        const file_report *report);

/* For a task that the checker gave no report on. It is `incomplete` under each model for an
 * ERROR_TIMEOUT or ERROR_MEMORY, and otherwise an `error`. This runs none of the checker's code,
 * which may be what crashed. */
bool answer_with_failure(byte_buffer *out, const wire_task *task, double seconds,
                         const wire_setup *setup, const error_info *failure);

#endif
