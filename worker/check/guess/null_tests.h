/* A pointer that is not stated is given a buffer, but a host may pass NULL if the kernel tests for
 * that. No search sees such a test as a branch on an open input, so it is looked for in the code.
 */
#ifndef WORKER_CHECK_GUESS_NULL_TESTS_H
#define WORKER_CHECK_GUESS_NULL_TESTS_H

#include "worker/front/directives/binding.h"
#include "worker/ir/shared_access.h"

/* An instruction that compares an open pointer argument with NULL, or NULL if there is none. */
const instruction *null_tests_find(const binding *bound, const shared_accesses *shared);

#endif
