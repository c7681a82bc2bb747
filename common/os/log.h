/* The log of the server and the workers: lines on standard error. The checker never uses it. */
#ifndef COMMON_OS_LOG_H
#define COMMON_OS_LOG_H

#include "common/base/error.h"

/* Takes "text" or "json". Call it before any thread starts. */
bool log_set_format(const char *name, error_info *err);
const char *log_format(void);

/* Writes the time, the program, the job's id unless it is NULL, and the message as one line,
 * whatever bytes the arguments hold. Any thread may call it. */
void log_job(const char *job_id, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define log_line(...) log_job(NULL, __VA_ARGS__)

#endif
