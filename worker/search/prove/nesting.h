/* Finds what keeps the items' parts of a buffer apart.
 *
 * An offset is read as a number in a mixed radix: a sum of digits, which vary from item to item,
 * times strides, which the host chooses. Offsets differ wherever their digits do, provided that
 * each stride covers all that lies below it. */
#ifndef WORKER_SEARCH_PROVE_NESTING_H
#define WORKER_SEARCH_PROVE_NESTING_H

#include "worker/search/prove/analysis.h"

typedef struct {
    term_list margins; /* each of which should not be negative */
    /* Two regions whose order is not known: the gap from one to the other, and their size. */
    term distance, extent;
    term apart; /* a margin that puts one of two unlike regions after the other; or NO_TERM */
    /* A stride in bytes that the kernel takes for the size of an element; or NO_TERM. */
    term dense;
    wide element_size;
    bool overlaps; /* the kernel's own guard lets a digit outgrow its stride */
} nesting;

/* For two accesses to one object, which may be the same. */
nesting nesting_of(analysis *on, const summary_access *first, const summary_access *second);

#endif
