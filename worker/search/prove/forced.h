/* The clauses that a proof requires whatever its obligations are. */
#ifndef WORKER_SEARCH_PROVE_FORCED_H
#define WORKER_SEARCH_PROVE_FORCED_H

#include "worker/search/prove/prover.h"

void forced_add_shader_size(prover *owner);

/* An assertion about the launch and the arguments alone is the author's precondition. One that
 * nothing can meet is left to fail. The prover must have its sizes of sub-group. */
void forced_add_assertions(prover *owner);

/* Adds those that are not stated to the proof's requirements. */
void forced_require(prover *owner, proof *made);

#endif
