/* What differs between the results of one test under two models, and which axioms make it so. */
#ifndef WORKER_SEARCH_AXIOMATIC_DIFF_H
#define WORKER_SEARCH_AXIOMATIC_DIFF_H

#include "worker/search/axiomatic/verdict.h"

/* `diff->sides[i].result` must be set, and be the result under `models[i]`. If either is not
 * complete, nothing else is looked at. False only if the machine's memory is out. */
bool diff_compare(const verdict_task *task, const cat_model *const models[2], check_diff *diff);

/* Its two steps. The first fills all but the axioms. The second searches `task->space` under the
 * side's `model`; if time or memory runs out, the lists of axioms and of cycles may be short. */
bool diff_find(check_diff *diff, arena *report);
bool diff_blame_axioms(const verdict_task *task, const cat_model *model, const cat_model *other,
                       check_diff *diff, uint32_t side);

/* Gives `diff` the answer of `wider`, which compares two further searches that have more terms.
 * Their outcomes are cut down to the terms that vary. False if memory is out. */
bool diff_adopt(check_diff *diff, const check_diff *wider, arena *report);

/* cycle.c. `verdicts` checks `model`, and has begun on a whole candidate of this shape. Fills the
 * cycle's axiom and steps, in `mem`; there are no steps for an axiom that asks for something to be
 * there. False if no axiom is broken, or memory is out. */
bool cycle_explain(diff_cycle *cycle, const cat_model *model, consistency *verdicts,
                   matrix_shape shape, arena *mem);

#endif
