/* Searches for the summary under which clauses prove the most: first with an open size of group,
 * and then with each size that the kernel implies. */
#ifndef WORKER_SEARCH_PROVE_ATTEMPTS_H
#define WORKER_SEARCH_PROVE_ATTEMPTS_H

#include "worker/search/prove/group_sizes.h"
#include "worker/search/prove/selection.h"

typedef LIST(proof_requirement) requirement_list;

typedef struct {
    selection chosen;
    group_size size;
    requirement_list fixed; /* the clauses of its analysis; their `text` is not set */
    unsigned hoped;         /* the kinds of which no goal has failed so far */
    LIST(failure) failures;
    bool fixes_argument; /* the last of `fixed` gives an argument one power of two */
    bool is_finished;    /* it has been through all the goals of `hoped` */
} attempt;

/* The best one for these kinds, whose analysis the caller closes. NULL if there is no summary. */
attempt *attempts_find_best(prover *owner, unsigned kinds);

/* Goes on to the next goal of `sought` that fails, and notes it. False if there is none. */
bool attempt_advance(attempt *self, unsigned sought);

#endif
