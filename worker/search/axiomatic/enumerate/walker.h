/* One thread's depth-first walk of the tree of choices: a path for each thread, and then `co` and
 * `rf`, location by location. It allocates when it is created, and once more if it learns
 * nogoods. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_WALKER_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_WALKER_H

#include "common/base/steps.h"
#include "worker/search/axiomatic/enumerate/execution.h"

/* A part of the tree: follow `choices` but the last, and there take that option and the later ones.
 * With no choices it is the whole tree. */
typedef struct {
    uint32_t *choices;
    uint32_t count;
} walk_share;

typedef struct walker walker;

typedef struct {
    const search_space *space;
    const cat_model *model;
    const execution_visitor *visitor;
    double deadline;
    step_budget *steps; /* or NULL, as it must be for several walkers */
    /* Called now and then during a walk. It may call walker_give, and ends the walk with false. */
    bool (*pause)(void *context, walker *self, error_info *err);
    void *context;
} walk_plan;

/* The most choices that a share can have. */
size_t walker_max_depth(const search_space *space);

/* It lives in `mem`, and borrows `plan`. NULL if memory is out. */
walker *walker_create(const walk_plan *plan, arena *mem);
void *walker_visitor_state(const walker *self);

bool walker_walk(walker *self, const walk_share *share, error_info *err);

/* Hands over the options still to come at the shallowest choice that has any. */
bool walker_give(walker *self, walk_share *share);

/* Goes back to an execution that some walker of the same plan visited. */
const execution *walker_replay(walker *self, execution_key key);

#endif
