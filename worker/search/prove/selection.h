/* Chooses clauses under which the goals of one analysis hold.
 *
 * While a goal has a model, the likeliest reasonable candidate that excludes the model joins the
 * contract. A model that none excludes is thus one of the strongest reasonable contract. */
#ifndef WORKER_SEARCH_PROVE_SELECTION_H
#define WORKER_SEARCH_PROVE_SELECTION_H

#include "worker/search/prove/candidates.h"
#include "worker/search/prove/reasonable.h"

enum { MOST_CHOICES = 64 };
typedef uint64_t choice_set;

typedef struct {
    candidate taken;
    uint64_t parameters;
    const goal *blamed; /* that fails without it */
    answer without;
} choice;

typedef struct {
    const goal *proved;
    choice_set under;
} success;

typedef struct {
    const goal *failed;
    answer given;
} failure;

typedef struct {
    analysis *on;
    reasonable limits;
    choice choices[MOST_CHOICES];
    size_t choice_count, next_goal;
    choice_set active;
    LIST(success) successes;
    LIST(const goal *) failed;
} selection;

/* False if the analysis's own clauses are unreasonable. */
bool selection_start(selection *self, analysis *on, analysis *base);

/* Goes on through the goals of these kinds, to the next that no candidates prove. Its `failed` is
 * NULL if there is none. */
failure selection_advance(selection *self, unsigned kinds);

/* A small model of a closed condition, which no reasonable candidate for the goal excludes. The
 * contract that it meets is put in `*strongest`. */
answer selection_find_model(selection *self, const goal *failed, term condition,
                            contract *strongest);

/* Drops the clauses that the goals of these kinds can do without. */
void selection_weaken(selection *self, unsigned kinds);

contract selection_contract(const selection *self, choice_set which);

#endif
