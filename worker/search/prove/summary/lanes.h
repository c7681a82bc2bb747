/* What one lane of a warp can say of the others. */
#ifndef WORKER_SEARCH_PROVE_SUMMARY_LANES_H
#define WORKER_SEARCH_PROVE_SUMMARY_LANES_H

#include "worker/search/prove/summary/summary.h"

/* Whether the item's warp has this lane. The last warp of a block may lack some. */
term lanes_exists(summary *kernel, term lane);

/* A term as that lane has it in the same iterations. It means nothing unless the lane exists. */
term lanes_view(summary *kernel, term made, term lane);

typedef struct {
    /* Whether the mask has the lane. It is exact for a lane that exists and has come to each vote
     * that the mask is made from, and may hold of any other. */
    term has;
    term key; /* two lanes of a warp that have equal keys have equal masks */
} mask_lanes;

/* `mask` is an unsigned integer, as the item has it. */
mask_lanes lanes_of_mask(summary *kernel, term mask, term lane);

/* The ballot or the match whose result the term is, or NULL. */
const summary_vote *lanes_find_vote(const summary *kernel, term mask);

#endif
