/* Shows that a launch is clean by merging equal states, which makes the n! orders in which n items
 * can take a lock into 2^n states, and into n if the items cannot tell themselves apart.
 *
 * It explores only interleavings, in which each read takes the last write, and branches only on
 * which update comes next. Beside each state it keeps what each item may not know, on any way to
 * that state. With that it checks at every access that the weak model allows nothing else: no race,
 * no older or later write that would lead a read elsewhere, and no other place in `co` for a store.
 * It explains nothing: at the first doubt it gives up, and the search proper goes on.
 * docs/internals/fast-search.md has the argument. */
#ifndef WORKER_SEARCH_STATEFUL_STATEFUL_H
#define WORKER_SEARCH_STATEFUL_STATEFUL_H

#include "worker/search/stateless/accumulator.h"

/* The ledger is that of a first round, whose phases are kept. True if it now holds the complete
 * answer; otherwise it is unchanged. */
bool states_settle(const explore_setting *setting, run_accumulator *book);

#endif
