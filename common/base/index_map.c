#include "common/base/index_map.h"

#include "common/base/hash.h"

#include <string.h>

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *bytes++;
    return (uint32_t)(hash_mix(hash, word) >> 16);
}

static uint32_t find(const index_map *map, const void *key, size_t size, uint32_t hash)
{
    if (map->slot_count == 0)
        return NO_INDEX;
    size_t mask = map->slot_count - 1;
    for (size_t slot = hash & mask; map->slots[slot]; slot = (slot + 1) & mask) {
        const index_key *known = &map->keys.items[map->slots[slot] - 1];
        if (known->hash == hash && known->size == size && memcmp(known->bytes, key, size) == 0)
            return map->slots[slot] - 1;
    }
    return NO_INDEX;
}

uint32_t index_map_find(const index_map *map, const void *key, size_t size)
{
    return find(map, key, size, hash_bytes(key, size));
}

static void place(index_map *map, uint32_t index)
{
    size_t mask = map->slot_count - 1;
    size_t slot = map->keys.items[index].hash & mask;
    while (map->slots[slot])
        slot = (slot + 1) & mask;
    map->slots[slot] = index + 1;
}

static bool grow(index_map *map, arena *mem)
{
    size_t count = map->slot_count ? map->slot_count * 2 : 32;
    uint32_t *slots = count < NO_INDEX ? ARENA_NEW(mem, uint32_t, count) : NULL;
    if (!slots)
        return false;
    map->slots = slots;
    map->slot_count = count;
    for (uint32_t index = 0; index < map->keys.count; index++)
        place(map, index);
    return true;
}

uint32_t index_map_add(index_map *map, arena *mem, const void *key, size_t size)
{
    uint32_t hash = hash_bytes(key, size);
    uint32_t index = find(map, key, size, hash);
    if (index != NO_INDEX)
        return index;
    if (map->keys.count * 2 >= map->slot_count && !grow(map, mem))
        return NO_INDEX;
    const void *copy = arena_copy(mem, key, size, 1);
    if (!copy || !LIST_ADD(mem, map->keys, (index_key){copy, (uint32_t)size, hash}))
        return NO_INDEX;
    index = (uint32_t)map->keys.count - 1;
    place(map, index);
    return index;
}
