/* Finds lengths that suffice for the buffers which have none stated. */
#ifndef WORKER_SEARCH_PROVE_LENGTHS_H
#define WORKER_SEARCH_PROVE_LENGTHS_H

#include "worker/search/prove/prover.h"

/* For a kernel that is proved free of races under these clauses. */
void lengths_find(prover *owner, contract clauses, proof *made);

#endif
