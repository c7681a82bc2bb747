/* The stateful search: shows that a launch is clean by explicit-state search with state caching.
 * The n! orders in which n items can take a lock have only 2^n states, and n if the items are
 * symmetric.
 *
 * It explores only interleavings, in which each read takes the last write, and branches only on
 * which update comes next. With each state it keeps the events that may not happen before each
 * item, on any path to that state. With those it checks at every access that the weak model allows
 * nothing else: no race, no older or later write that would change a read's effect, and no other
 * place in `co` for a store. It reports no findings: if a check fails, it gives up.
 *
 * The symmetry reduction follows Ip and Dill, "Better Verification Through Symmetry" (Formal
 * Methods in System Design, 1996), but orders the items by first update and does not canonicalise
 * states. The checks are this project's own. docs/internals/stateful.md has the argument. */
#ifndef WORKER_SEARCH_STATEFUL_STATEFUL_H
#define WORKER_SEARCH_STATEFUL_STATEFUL_H

#include "worker/search/stateless/accumulator.h"

/* `totals` holds a first round of the stateless search, whose phases are kept. True if it now holds
 * the complete answer; otherwise it is unchanged. */
bool stateful_settle(const explore_setting *setting, run_accumulator *totals);

#endif
