/* Writes up a ledger as a result. */
#ifndef WORKER_EXPLORE_SUMMARY_H
#define WORKER_EXPLORE_SUMMARY_H

#include "worker/explore/ledger.h"

/* The result's `complete` must be set. `has_all` says that no outcome can be missing, but for
 * those beyond a litmus test's bound. */
void summary_write(ledger *book, const explore_setting *setting, bool has_all,
                   check_result *result);

#endif
