/* Estimates the range of an index in terms of the launch and the arguments.
 *
 * The estimates suppose that sizes are positive and that nothing wraps. They only suggest clauses
 * and lengths, which the decider then has to confirm. */
#ifndef WORKER_SEARCH_PROVE_ESTIMATES_H
#define WORKER_SEARCH_PROVE_ESTIMATES_H

#include "worker/search/prove/summary/summary.h"

/* Whether it is made only of sizes, arguments and elements at such indices. */
bool estimate_is_fixed(const term_store *terms, term made);

/* The term without its wraps, and without the cases for negative sizes. */
term estimate_plain(term_store *terms, term made);

typedef struct {
    summary *kernel;
    term guard;           /* a plain one */
    bool avoids_rounding; /* a limit on a multiple of an index is not divided, if it can do without
                           */
    bool keeps_elements;  /* an element of a buffer stands for itself, as in `each` */
} estimate_context;

/* Of a plain term. NO_TERM if none is found. A bound from the guard is preferred. */
term estimate_most(estimate_context within, term made);
term estimate_least(estimate_context within, term made);

/* The greater of two terms that differ by a number; else NO_TERM. */
term estimate_greater(term_store *terms, term a, term b);

/* A monomial, or TERM_ONE, divided by another; or NO_TERM if that is no factor of it. */
term estimate_divide(term_store *terms, term monomial, term divisor);

/* The product of the monomial's fixed factors, or that of the others. */
term estimate_factors(term_store *terms, term monomial, bool are_fixed);

/* The sum of the constant and the fixed monomials. */
term estimate_fixed_part(term_store *terms, term made);

/* Adds each part of this kind that `seen` does not have yet. */
void estimate_collect(term_store *terms, term made, term_kind kind, term_map *seen,
                      term_list *found);

term estimate_group_size(summary *kernel); /* in items */

#endif
