/* What two items cannot both have got from atomics or from a scan: tickets that overlap, or the
 * claim to one cell. */
#ifndef WORKER_SEARCH_PROVE_OBLIGATIONS_EXCLUSION_H
#define WORKER_SEARCH_PROVE_OBLIGATIONS_EXCLUSION_H

#include "worker/search/prove/obligations/obligations.h"

/* Two distinct items. They are in different sub-groups if they share only their group, and some
 * result belongs to a sub-group. */
typedef struct {
    summary *kernel;
    term_level shared;
    term_map *copies; /* term_for_copy's memo for the second */
} item_pair;

/* Adds to a condition on the two items what is known of their results. `first` and `second` are
 * terms of one item, which name the results that each of the two has. */
term exclusion_apply(const item_pair *items, term violation, term_span first, term_span second);

/* Whether one lane makes an atomic for its sub-group. */
bool exclusion_needs_sub_groups(const summary *kernel);

#endif
