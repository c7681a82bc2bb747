/* Sparse vector clocks. A clock never changes, so it is copied by its pointer; NULL is empty.
 *
 * An entry is an item's count of accesses, or a group's count of barriers, which stands for all
 * that its items did before them. So a clock stays small however large the groups are. */
#ifndef WORKER_SEARCH_CLOCK_H
#define WORKER_SEARCH_CLOCK_H

#include "common/base/index_map.h"

#include <stdint.h>

typedef enum { CLOCK_ITEM, CLOCK_SUB_GROUP, CLOCK_GROUP, CLOCK_CHAIN } clock_owner;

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
/* Removes the entries with keys from `first` to before `end`. False if memory is out. */
bool clock_drop(const vector_clock **clock, uint64_t first, uint64_t end, arena *mem);

/* A clock that passes through a million updates would have a million entries. So a serial run moves
 * entries into chains, which are logs that only grow. An entry for a chain, with a version as its
 * time, stands for all that the chain held at that version. Zeroed, there are no chains. */
typedef struct {
    index_map page_numbers;
    LIST(struct chain_page *) pages;
    LIST(struct clock_chain) chains;
} clock_chains;

/* The place that releases a clock. One that releases again goes on with the same chain. */
typedef struct {
    uint64_t number;
    bool is_first_release;
} clock_source;

/* Replaces `*clock` by one in `mem` that means the same and names only chains. False if memory is
 * out. */
bool clock_fold(const vector_clock **clock, clock_chains *chains, clock_source source, arena *mem);

/* Whether the clock has come to `time` for this key. `chains` may be NULL. */
bool clock_reaches(const vector_clock *clock, const clock_chains *chains, uint64_t key,
                   uint64_t time);

#endif
