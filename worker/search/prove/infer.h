/* Infers a contract for a kernel that is not proved without one, or else finds its gaps. */
#ifndef WORKER_SEARCH_PROVE_INFER_H
#define WORKER_SEARCH_PROVE_INFER_H

#include "worker/search/prove/verify.h"

/* Adds the requirements, whose `text` it does not set, the examples, and the gaps that no contract
 * closes. `given` are the kinds that are known to need none. Gives what follows from the
 * requirements. */
verification infer_contract(prover *owner, unsigned given, proof *made);

contract infer_clauses(prover *owner, const proof *made);

#endif
