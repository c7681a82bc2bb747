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

/* A bit for each dimension in which the kernel tells the items of a group apart. One that asks for
 * no local id may index its local memory by a part of the global id. */
unsigned group_sizes_that_matter(const analysis *on);

/* The argument that a tree in local memory starts from, as in `for (s = n / 2; s; s /= 2) if (id <
 * s)`; or NO_TERM. */
term group_sizes_halved_argument(analysis *on);

/* The argument that a loop over local memory doubles up to or halves from, alike for all items, as
 * in a scan or a sorting network; or NO_TERM. */
term group_sizes_doubled_argument(analysis *on);

/* Whether loops were unrolled into many accesses for groups larger than any device has. A proof for
 * each real size is then far shorter than one for all. */
bool group_sizes_are_unrolled(const analysis *on);
enum { WORK_OF_UNROLLED_SIZES = 100 * WORK_MILLISECOND };

#endif
