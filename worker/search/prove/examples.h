/* Makes launches and inputs from models, for the concrete search to replay. */
#ifndef WORKER_SEARCH_PROVE_EXAMPLES_H
#define WORKER_SEARCH_PROVE_EXAMPLES_H

#include "worker/search/prove/selection.h"

/* The part of a goal's violation that would be the kernel's own fault. Hosts relate their inputs
 * in more ways than there are candidates, so this leaves out what needs several of them to
 * coincide. It may be TERM_FALSE. */
term examples_own_fault(selection *chosen, const goal *failed);

/* One at which the closed condition holds, under every reasonable contract; or NULL. */
const proof_example *examples_find(selection *chosen, const goal *failed, term condition);

/* One with several items and groups, in which the goal's accesses happen; or NULL. */
const proof_example *examples_find_usual(selection *chosen, const goal *failed);

#endif
