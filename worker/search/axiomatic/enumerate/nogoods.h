/* Nogoods: small sets of choices that the model forbids, learnt in a long walk of a pre-execution.
 *
 * A second checker is given small partial candidates: a read with one source, and one or two pairs
 * of `co`. What is refuted there is refuted in every candidate that holds those pairs. That finds a
 * model's coherence and atomicity, if it has them, without assuming either. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_NOGOODS_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_NOGOODS_H

#include "worker/cat/consistency.h"
#include "worker/search/axiomatic/enumerate/pre_execution.h"

typedef struct nogoods nogoods;

/* About how many verdicts learning takes, or SIZE_MAX if nogoods do not apply. */
size_t nogoods_cost(const pre_execution *shape);

/* It lives in `mem`. NULL if memory is out. */
nogoods *nogoods_create(const cat_model *model, arena *mem);

/* The choices made so far do not matter. False if time ran out. */
bool nogoods_learn(nogoods *self, const pre_execution *shape, double deadline);

/* The sources of a read that nothing learnt refutes, given `co` so far. */
word nogoods_sources(const nogoods *self, const pre_execution *shape, uint32_t read);

/* Whether the model allows every completion in which each open read takes one of those sources. */
bool nogoods_allows_all(nogoods *self, const pre_execution *shape);

#endif
