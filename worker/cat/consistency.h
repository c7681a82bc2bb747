/* Checks candidate executions against a model, however they were made. A checker belongs to one
 * thread, and allocates only when it is created. */
#ifndef WORKER_CAT_CONSISTENCY_H
#define WORKER_CAT_CONSISTENCY_H

#include "common/base/steps.h"
#include "worker/cat/model.h"

typedef struct consistency consistency;

/* It lives in `mem`. NULL if memory is out. */
consistency *consistency_create(const cat_model *model, size_t max_events, arena *mem);

/* Starts on a new set of events. Until the next call the caller may change only `rf` and `co`, and
 * only within the bounds that they have now. */
void consistency_begin(consistency *self, const candidate *graph, double deadline);

/* Until consistency_widen, the caller stays within the bounds that `rf` and `co` have now, and the
 * nodes that those bounds decide are not computed again. These calls do not nest. */
void consistency_narrow(consistency *self);
void consistency_widen(consistency *self);

/* Verdicts on large graphs draw on this budget, which may be NULL. */
void consistency_limit_steps(consistency *self, step_budget *steps);

/* Whether the time or the steps ran out in the middle of a verdict. From then on it allows nothing,
 * and its other answers mean nothing. */
bool consistency_expired(const consistency *self);

/* Removes both limits. If the checker had expired, call consistency_begin before any query. */
void consistency_lift_deadline(consistency *self);

/* False if no completion of the candidate is consistent. True promises nothing. */
bool consistency_may_allow(consistency *self);

/* True if every completion is consistent. False promises nothing. */
bool consistency_must_allow(consistency *self);

/* The rest need `rf` and `co` chosen in full. */
bool consistency_allows(consistency *self);

/* Replaces consistency_allows where the candidate is known to be consistent. */
bool consistency_accepts(consistency *self);

/* Whether an axiom is broken, or a flag raised. */
bool consistency_objects(consistency *self, const cat_check *check);

/* The set or relation of a node, or NULL if it is empty or `node` is NO_INDEX. It is valid until
 * the checker is asked about another candidate. */
const word *consistency_value(consistency *self, uint32_t node);

#endif
