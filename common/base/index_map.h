/* Numbers distinct byte strings 0, 1, 2, ... in the order in which they are first added, so that
 * what belongs to each can live in a plain array. Zeroed, a map is empty. */
#ifndef COMMON_BASE_INDEX_MAP_H
#define COMMON_BASE_INDEX_MAP_H

#include "common/base/arena.h"

#include <stdint.h>

#define NO_INDEX UINT32_MAX

typedef struct {
    const void *bytes; /* the map's own copy, aligned for any type */
    uint32_t size, hash;
} index_key;

typedef struct {
    LIST(index_key) keys;
    uint32_t *slots; /* open addressing; a key's index plus 1, or 0 */
    size_t slot_count;
} index_map;

/* NO_INDEX if the key is absent. */
uint32_t index_map_find(const index_map *map, const void *key, size_t size);

/* The key's index, which is the old count of keys if it is new. NO_INDEX if memory is out. */
uint32_t index_map_add(index_map *map, arena *mem, const void *key, size_t size);

#endif
