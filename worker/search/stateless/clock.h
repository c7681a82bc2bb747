/* Sparse vector clocks. A clock never changes, so it is copied by its pointer; NULL is empty.
 *
 * An entry is an item's count of accesses, or a group's count of barriers, which stands for all
 * that its items did before them. So a clock stays small however large the groups are. */
#ifndef WORKER_SEARCH_STATELESS_CLOCK_H
#define WORKER_SEARCH_STATELESS_CLOCK_H

#include "common/base/arena.h"

#include <stdint.h>

typedef enum { CLOCK_ITEM, CLOCK_SUB_GROUP, CLOCK_GROUP } clock_owner;

typedef struct {
    uint64_t key;
    uint32_t time;
} clock_entry;

typedef struct {
    size_t count;
    clock_entry entries[]; /* by rising key */
} vector_clock;

static inline uint64_t clock_key(clock_owner owner, uint32_t group, uint32_t index)
{
    return (uint64_t)group << 33 | (uint64_t)owner << 31 | index; /* both are below 2^31 */
}

/* 0 if it has no such entry. */
uint32_t clock_time(const vector_clock *clock, uint64_t key);

/* These raise `*clock`, and are false if memory is out. `entries` are by rising key. */
bool clock_join(const vector_clock **clock, const vector_clock *other, arena *mem);
bool clock_raise(const vector_clock **clock, const clock_entry *entries, size_t count, arena *mem);

#endif
