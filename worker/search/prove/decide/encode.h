/* States conditions to the solver in linear arithmetic. A product, a power and a bitwise and are
 * variables there, of which it knows only their ranges and the lemmas that it is given. */
#ifndef WORKER_SEARCH_PROVE_DECIDE_ENCODE_H
#define WORKER_SEARCH_PROVE_DECIDE_ENCODE_H

#include "worker/search/prove/decide/query.h"

typedef struct {
    query *owner;
    term_map declared, asserted, functions;
    term_list monomials; /* the solver's integer constants, each after its parts */
    term_list compared;  /* the operands of the comparisons */
    term_map places;     /* among the monomials, each plus 1 */
    wide *values;        /* in the latest model, of the first `value_count` monomials */
    size_t value_count;
    unsigned assumptions;
} encoding;

encoding encode_begin(query *self);

/* False if the condition is trivial, or was asserted before. */
bool encode_assert(encoding *self, term condition);

/* Whether all that was asserted can hold together with `assumed`. If so, there are new values. */
decision encode_check(encoding *self, term assumed, uint64_t work);

/* An integer's value in the latest model. A product that the solver does not know has its true
 * value. False if there is none, or it is too large for a lemma. */
bool encode_value(const encoding *self, term integer, wide *value);

#endif
