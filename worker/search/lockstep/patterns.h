/* Rows of numbers that depend only on an item's place in its group, such as its local id.
 *
 * Most indices are a number that all lanes share, plus such a pattern. Equal patterns are one
 * object, and what is computed from them is remembered, so an operation on them usually costs the
 * same however many lanes there are. All of this is a cache: when it is full, values are computed
 * lane by lane. */
#ifndef WORKER_SEARCH_LOCKSTEP_PATTERNS_H
#define WORKER_SEARCH_LOCKSTEP_PATTERNS_H

#include "common/base/arena.h"

#include <stdint.h>

/* Rows are aligned and padded to this many lanes, so that vector loops need no remainder. */
enum { BLOCK_LANES = 16 };

typedef struct lane_pattern {
    int32_t *row;   /* its least value is 0 */
    int32_t extent; /* its greatest */
    uint32_t bits;  /* the OR of all */
    /* Within each aligned run of `run` lanes, each value is `step` above the last. 0 for no runs.
     */
    uint32_t run;
    int32_t step;
    uint64_t hash;
    struct lane_pattern *next;
} lane_pattern;

/* In each lane, `base` plus the pattern's value. The sum never overflows. */
typedef struct {
    const lane_pattern *pattern; /* NULL if the values have no such form */
    int64_t base;
} patterned;

static inline bool patterned_is_narrow(patterned value)
{
    return value.base >= INT32_MIN && value.base <= INT32_MAX - value.pattern->extent;
}

/* Whether sums and differences of a few such values fit in 64 bits. */
static inline bool patterned_is_moderate(patterned value)
{
    return value.base > INT64_MIN / 8 && value.base < INT64_MAX / 8;
}

/* A function, and its operands. */
typedef struct {
    const void *function;
    patterned operands[3];
} pattern_key;

typedef struct pattern_memo {
    pattern_key key;
    patterned result;
    struct pattern_memo *next;
} pattern_memo;

typedef struct {
    arena *mem;
    size_t lanes, stride, bucket_count;
    lane_pattern **buckets;
    pattern_memo **memo_buckets;
    /* The first so many of each list are in use, and the others wait to be used again. */
    LIST(lane_pattern *) patterns;
    LIST(pattern_memo *) memos;
    size_t pattern_count, memo_count;
    const lane_pattern *flat; /* all zeros */
    int64_t *draft;           /* a value for each lane, which pattern_table_intern reads */
    bool is_full;
} pattern_table;

/* Zeroed and aligned for the widest vectors. NULL if memory is out. */
void *pattern_alloc_rows(arena *mem, size_t count, size_t size);

/* `bucket_count` is a power of two. False if memory is out. */
bool pattern_table_init(pattern_table *table, size_t stride, size_t bucket_count, arena *mem);

/* Forgets all patterns but the flat one. Those to come have this many lanes. */
void pattern_table_clear(pattern_table *table, size_t lanes);

/* The draft. It has no pattern if its values lie too far apart, or the table is full. */
patterned pattern_table_intern(pattern_table *table);

const patterned *pattern_table_recall(const pattern_table *table, const pattern_key *key);
void pattern_table_remember(pattern_table *table, const pattern_key *key, patterned result);

#endif
