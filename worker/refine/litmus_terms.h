/* What is observed of a litmus test when it is compared, beyond what it asks itself. */
#ifndef WORKER_REFINE_LITMUS_TERMS_H
#define WORKER_REFINE_LITMUS_TERMS_H

#include "worker/front/litmus/litmus.h"

/* Whether its outcome has a register or location that the program uses. */
bool litmus_observes_something(const litmus_test *test);

/* The test's condition, with all of its terms shown, and then each location that they leave out.
 * False if memory is out. */
bool litmus_observe_memory(final_condition *wider, const litmus_test *test, arena *mem);

/* The index of the term with this name, or NO_INDEX. */
uint32_t litmus_term_named(const final_condition *asked, const char *name);

/* A copy of `from`'s filter for `to`, which must have each term that it names. NULL if memory is
 * out. */
const proposition *litmus_move_filter(const final_condition *from, const final_condition *to,
                                      arena *mem);

#endif
