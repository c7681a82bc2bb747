/* True statements about what the solver takes for variables. Each function asserts some that the
 * latest model breaks, and tells whether it did. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_LEMMAS_H
#define WORKER_SEARCH_PROVE_DECIDE_LEMMAS_H

#include "worker/search/prove/decide/encode.h"

/* product_lemmas.c */

typedef struct {
    term stride, digit, product;
} factoring;

typedef struct {
    encoding *formula;
    LIST(factoring) factorings;
    index_map known;
    term_map visited;
    size_t stated_monomials, stated_comparisons; /* those that came before any lemma */
    unsigned tiers;                              /* of factorings, that have been listed */
} product_lemmas;

product_lemmas product_lemmas_begin(encoding *formula);

/* The signs of products such as stride * (digit - 1), of which there are only so many. */
bool product_lemmas_of_signs(product_lemmas *self);

/* What each product is at its strides' present values, and beyond them. `*pinned` becomes the
 * condition that the strides keep those values, under which the products are then exact. */
bool product_lemmas_of_values(product_lemmas *self, term *pinned);

/* That each stride is at most `distance` from the value of its range that is nearest to 0. */
term product_lemmas_small_strides(product_lemmas *self, wide distance);

/* atom_lemmas.c */

typedef struct {
    encoding *formula;
    term_map expansions; /* the digits of an operand of a bitwise and, as a sum */
} atom_lemmas;

/* For powers and bitwise ands. Those of wide operands are spelled out only if `is_thorough`. */
bool atom_lemmas_of_bits(atom_lemmas *self, bool is_thorough);

/* The value of a table or, if `of_functions`, a function at the present operands. */
bool atom_lemmas_of_points(atom_lemmas *self, bool of_functions);

#endif
