/* Reads the solver's replies. Whatever is not exactly as expected is refused, errors among it. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_REPLY_H
#define WORKER_SEARCH_PROVE_DECIDE_REPLY_H

#include "common/base/bytes.h"
#include "worker/search/prove/decide/decide.h"

typedef enum { REPLY_READ, REPLY_UNFINISHED, REPLY_WRONG } reply_status;

/* The replies to `check-sat` and `get-info :rlimit`. */
reply_status reply_read_check(byte_span text, decision *answer, uint64_t *resources);

/* The reply to `get-value` for the constants "t" and these numbers. A value whose magnitude reaches
 * TERM_UNBOUNDED is cut to one less. */
reply_status reply_read_values(byte_span text, const term *names, wide *values, size_t count);

#endif
