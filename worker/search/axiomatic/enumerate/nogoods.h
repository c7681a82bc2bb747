/* What a long walk over one skeleton learns about its model, so as to ask the judge less often.
 *
 * It puts small partial candidates to a judge of its own: a read with one source, and one or two
 * pairs of `co`. What is refuted there is refuted in every candidate that holds those pairs. That
 * finds a model's coherence and atomicity, if it has them, without assuming either. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_NOGOODS_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_NOGOODS_H

#include "worker/cat/judge.h"
#include "worker/search/axiomatic/enumerate/pre_execution.h"

typedef struct foresight foresight;

/* About how many verdicts it takes to learn a skeleton, or SIZE_MAX if it has too many events. */
size_t foresight_cost(const skeleton *shape);

/* It lives in `mem`. NULL if memory is out. */
foresight *foresight_create(const cat_model *model, arena *mem);

/* The choices made so far do not matter. False if time ran out. */
bool foresight_learn(foresight *self, const skeleton *shape, double deadline);

/* The sources of a read that nothing learnt refutes, given `co` so far. */
word foresight_sources(const foresight *self, const skeleton *shape, uint32_t read);

/* Whether the model allows every completion in which each open read takes one of those sources. */
bool foresight_allows_all(foresight *self, const skeleton *shape);

#endif
