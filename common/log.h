/* The log of the server and the workers: lines on standard error. The checker never uses it. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

/* Writes the time, the program and the message as one line, whatever bytes the arguments hold.
 * Any thread may call it. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
