/* Judges candidate executions under a model. It knows nothing of how they are made.
 *
 * A judge belongs to one thread, and allocates only when it is created. */
#ifndef WORKER_CAT_CONSISTENCY_H
#define WORKER_CAT_CONSISTENCY_H

#include "common/base/steps.h"
#include "worker/cat/model.h"

typedef struct consistency consistency;

/* It lives in `mem`. NULL if memory is out. */
consistency *consistency_create(const cat_model *model, size_t max_events, arena *mem);

/* Turns to a new set of events. Until the next call the maker may change only `rf` and `co`, and
 * only within the bounds that they have now. */
void consistency_begin(consistency *self, const candidate *graph, double deadline);

/* Until consistency_widen, the maker stays within the bounds that `rf` and `co` have now. What
 * those already decide is then not looked at again. These do not nest. */
void consistency_narrow(consistency *self);
void consistency_widen(consistency *self);

/* Verdicts on large graphs draw on this budget, which may be NULL. */
void consistency_limit_steps(consistency *self, step_budget *steps);

/* Whether the time or the steps ran out in the middle of a verdict. From then on it allows nothing,
 * and its other answers mean nothing. */
bool consistency_expired(const consistency *self);

/* Takes the deadline away. A judge that had expired must begin again before it is asked anything.
 */
void consistency_lift_deadline(consistency *self);

/* False if no completion of the candidate is consistent. True promises nothing. */
bool consistency_may_allow(consistency *self);

/* True if every completion is consistent. False promises nothing. */
bool consistency_must_allow(consistency *self);

/* The rest need `rf` and `co` chosen in full. */
bool consistency_allows(consistency *self);

/* Stands for consistency_allows where the candidate is known to be consistent. */
bool consistency_accepts(consistency *self);

/* Whether an axiom is broken, or a flag raised. */
bool consistency_objects(consistency *self, const cat_check *check);

/* The set or relation of a node, or NULL if it is empty or `node` is NO_INDEX. It is valid until
 * the judge is asked about another candidate. */
const word *consistency_value(consistency *self, uint32_t node);

#endif
