/* The general search: visits every consistent execution of a program once, under any model.
 *
 * It starts on the calling thread. If it runs for long it takes up spare cores, and threads that
 * run out of work are handed part of another's. */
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
