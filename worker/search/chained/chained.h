/* The chained search: shows that a launch is clean where each work-group depends only on groups
 * before it, as in a chained scan, a scan with look-back, or a wavefront.
 *
 * The groups are explored one at a time, by id or by the one ticket that each takes. An atomic read
 * of what an earlier group wrote branches on every value that it may find there, and equal states
 * are merged. Every path must make the same writes to global memory, so one list of writes sums up
 * a group for the later ones. The search reports no findings: if a check fails, it gives up.
 * docs/internals/chained.md has the argument. */
#ifndef WORKER_SEARCH_CHAINED_CHAINED_H
#define WORKER_SEARCH_CHAINED_CHAINED_H

#include "worker/search/stateless/accumulator.h"

/* `totals` holds a first round of the stateless search, whose phases are kept. True if it now holds
 * the complete answer; otherwise it is unchanged. If `is_forced`, it also tries a launch that
 * has a finding, and asserts that it gives up. */
bool chained_settle(const explore_setting *setting, run_accumulator *totals, bool is_forced);

#endif
