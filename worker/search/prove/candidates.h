/* The clauses that hosts commonly keep, and that bear on one goal. */
#ifndef WORKER_SEARCH_PROVE_CANDIDATES_H
#define WORKER_SEARCH_PROVE_CANDIDATES_H

#include "worker/search/prove/analysis.h"

/* From the likeliest. Those of one tier up to TIER_UNIT are taken together. */
typedef enum {
    TIER_SIGN,
    TIER_ALIGNMENT,
    TIER_REGION, /* one part of a buffer starts after another ends */
    TIER_LAYOUT, /* strides that nest, and indices that fit */
    TIER_SUB_GROUP,
    TIER_UNIT, /* one item or group in a dimension in which the faulty items differ */
    TIER_POSITIVE,
    TIER_CONTENTS,
    TIER_DIVISION, /* powers of two, and sizes that divide others */
    TIER_COVER,    /* a launch that is no larger or no smaller than an argument */
    TIER_OTHER_UNIT,
    TIER_COUNT
} candidate_tier;

typedef struct {
    const contract_node *condition;
    candidate_tier tier;
    term meaning; /* NO_TERM if it is about a whole buffer */
    term helps;   /* it may exclude a model in which this holds */
} candidate;

typedef LIST(candidate) candidate_list;

candidate_list candidates_for(analysis *on, const goal *failed);

/* Whether one item, or one group, is a reasonable size for a dimension. */
bool candidates_allow_one_item(const summary *kernel, uint32_t dimension);
bool candidates_allow_one_group(const summary *kernel, uint32_t dimension);

/* Whether a write leaves room for several sub-groups in each group's part of a buffer. */
bool candidates_expect_sub_groups(const summary *kernel);

/* Adds the loaded integers of 32 or 64 bits that reach an offset as they are. */
void candidates_find_indices(analysis *on, term offset, term_list *found);

/* Likewise those of any width. */
void candidates_find_elements(analysis *on, term offset, term_list *found);

/* A bit for each parameter whose value, length or content is in the term, modulo 64. */
uint64_t candidates_parameters(analysis *on, term made, uint32_t roles);

#endif
