/* The sizes of work-group that a kernel's arrays, multipliers and loops imply. */
#ifndef WORKER_SEARCH_PROVE_GROUP_SIZES_H
#define WORKER_SEARCH_PROVE_GROUP_SIZES_H

#include "worker/search/prove/analysis.h"

enum { MOST_GROUP_SIZES = 6, SMALLEST_LIKELY_SIDE = 8, LARGEST_GROUP = 1024 };

typedef struct {
    uint32_t sides[3]; /* 0 in a dimension that it leaves open */
    bool is_sub_group; /* the first side is the size of one */
} group_size;

typedef struct {
    group_size items[MOST_GROUP_SIZES]; /* the likeliest first */
    size_t count;
    uint32_t least_width; /* that a contract should allow, where estimates of the limit are poor */
    bool is_implied;      /* else they are merely usual */
} group_size_list;

/* `margins` are further terms of `on` that should not be negative. */
group_size_list group_sizes_find(analysis *on, term_list margins);

#endif
