/* The axiomatic search: visits every consistent execution of a program once, under any model.
 *
 * It enumerates candidate executions and filters them by a `.cat` model, as herd does: Alglave,
 * Maranget and Tautschnig, "Herding Cats: Modelling, Simulation, Testing, and Data Mining for Weak
 * Memory" (TOPLAS 2014). This project adds pruning of partial candidates by lower and upper bounds,
 * learnt nogoods, and paths through kernels. docs/internals/axiomatic.md has the argument.
 *
 * It starts on the calling thread. A long search takes up spare cores, and a thread that runs out
 * of work gets part of another's. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_SEARCH_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_SEARCH_H

#include "worker/search/axiomatic/enumerate/execution.h"
#include "worker/search/search.h"

typedef struct search search;

/* It borrows all four. NULL if memory is out. */
search *search_create(const search_space *space, const cat_model *model,
                      const execution_visitor *visitor, const search_limits *limits);
void search_destroy(search *self);

/* False if the search was cut short. The visitors' states then hold what was found until then. */
bool search_run(search *self, error_info *err);

/* The state of each thread's visitor, from 0, and then NULL. They last as long as the search. */
void *search_visitor_state(const search *self, size_t index);

/* After the run, an execution that was visited. It is valid until the next call. */
const execution *search_replay(search *self, execution_key key);

#endif
