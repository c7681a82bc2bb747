/* Judges candidate executions under a model. It knows nothing of how they are made.
 *
 * A judge belongs to one thread, and allocates only when it is created. */
#ifndef WORKER_CAT_JUDGE_H
#define WORKER_CAT_JUDGE_H

#include "common/base/steps.h"
#include "worker/cat/model.h"

typedef struct judge judge;

/* It lives in `mem`. NULL if memory is out. */
judge *judge_create(const cat_model *model, size_t max_events, arena *mem);

/* Turns to a new set of events. Until the next call the maker may change only `rf` and `co`, and
 * only within the bounds that they have now. */
void judge_begin(judge *self, const candidate *graph, double deadline);

/* Until judge_widen, the maker stays within the bounds that `rf` and `co` have now. What those
 * already decide is then not looked at again. These do not nest. */
void judge_narrow(judge *self);
void judge_widen(judge *self);

/* Verdicts on large graphs draw on this budget, which may be NULL. */
void judge_limit_steps(judge *self, step_budget *steps);

/* Whether the time or the steps ran out in the middle of a verdict. From then on it allows nothing,
 * and its other answers mean nothing. */
bool judge_expired(const judge *self);

/* Takes the deadline away. A judge that had expired must begin again before it is asked anything.
 */
void judge_lift_deadline(judge *self);

/* False if no completion of the candidate is consistent. True promises nothing. */
bool judge_may_allow(judge *self);

/* True if every completion is consistent. False promises nothing. */
bool judge_must_allow(judge *self);

/* The rest need `rf` and `co` chosen in full. */
bool judge_allows(judge *self);

/* Stands for judge_allows where the candidate is known to be consistent. */
bool judge_accepts(judge *self);

/* Whether an axiom is broken, or a flag raised. */
bool judge_objects(judge *self, const cat_check *check);

/* The set or relation of a node, or NULL if it is empty or `node` is NO_INDEX. It is valid until
 * the judge is asked about another candidate. */
const word *judge_value(judge *self, uint32_t node);

#endif
