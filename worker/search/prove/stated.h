/* Proofs of a launch whose sizes and inputs are all stated. */
#ifndef WORKER_SEARCH_PROVE_STATED_H
#define WORKER_SEARCH_PROVE_STATED_H

#include "worker/search/prove/verify.h"

/* It uses the clauses about whole buffers that may help, and that the stated inputs meet. */
verification stated_verify(prover *owner);

#endif
