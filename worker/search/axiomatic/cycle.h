/* Why an execution breaks an axiom, as steps between its events. The axiom's term is taken apart,
 * along the events that make it non-empty, down to `sb`, `rf`, `co` and the like. */
#ifndef WORKER_SEARCH_AXIOMATIC_CYCLE_H
#define WORKER_SEARCH_AXIOMATIC_CYCLE_H

#include "common/result/result.h"
#include "worker/cat/consistency.h"

/* `verdicts` checks `model`, and has begun on a whole candidate of this shape. Fills the
 * cycle's axiom and steps, in `mem`; there are no steps for an axiom that asks for something to be
 * there. False if no axiom is broken, or memory is out. */
bool cycle_explain(diff_cycle *cycle, const cat_model *model, consistency *verdicts,
                   matrix_shape shape, arena *mem);

#endif
