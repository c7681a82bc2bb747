/* Looks up what a contract says of a launch or a parameter. */
#ifndef WORKER_CHECK_GUESS_CLAUSES_H
#define WORKER_CHECK_GUESS_CLAUSES_H

#include "worker/front/directives/binding.h"

/* Whether the contract and what is stated leave these sizes possible. A size of 0 is any. */
bool clauses_allow(const binding *bound, launch_sizes sizes);

/* Whether some clause has a node of this kind for the parameter. */
bool clauses_mention(const contract *clauses, contract_operator op, uint32_t parameter);

/* The least number from `least` on that meets each constant lower bound on a buffer's elements. */
int64_t clauses_least_element(const contract *clauses, uint32_t parameter, int64_t least);

#endif
