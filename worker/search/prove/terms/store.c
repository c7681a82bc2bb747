/* Keeps each term and symbol once. */
#include "common/base/hash.h"
#include "worker/search/prove/terms/parts.h"

#include <assert.h>

enum { FIRST_SLOTS = 1 << 10, FIRST_PAIRS = 8 };

static uint64_t hash_of(const term_node *node)
{
    uint64_t hash = hash_mix((uint64_t)node->kind << 32 | node->detail, (uint64_t)node->constant);
    hash = hash_mix(hash, (uint64_t)(node->constant >> 64));
    for (uint32_t i = 0; i < node->count; i++) {
        hash = hash_mix(hash, node->operands[i]);
        if (node->coefficients)
            hash = hash_mix(hash, (uint64_t)node->coefficients[i]);
    }
    return hash;
}

static bool has_shape(const term_node *node, const term_node *shape)
{
    if (node->kind != shape->kind || node->detail != shape->detail || node->count != shape->count ||
        node->constant != shape->constant)
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (node->operands[i] != shape->operands[i] ||
            (node->coefficients && node->coefficients[i] != shape->coefficients[i]))
            return false;
    return true;
}

static term *slot_for(const term_store *store, const term_node *shape)
{
    size_t at = hash_of(shape) & (store->slot_count - 1);
    while (store->slots[at] && !has_shape(term_at(store, store->slots[at]), shape))
        at = (at + 1) & (store->slot_count - 1);
    return &store->slots[at];
}

static bool make_room(term_store *store)
{
    if (2 * store->nodes.count < store->slot_count)
        return true;
    size_t count = store->slot_count ? 4 * store->slot_count : FIRST_SLOTS;
    term *slots = ARENA_NEW(store->mem, term, count);
    if (!slots)
        return false;
    store->slots = slots;
    store->slot_count = count;
    for (term each = TERM_FALSE; each < store->nodes.count; each++)
        *slot_for(store, term_at(store, each)) = each;
    return true;
}

static void gather_traits(const term_store *store, term_node *node)
{
    if (node->kind == TERM_APPLY) {
        node->roles = ROLE_BIT(store->symbols.items[node->detail]->role);
        node->level = store->symbols.items[node->detail]->level;
    }
    assert(node->operands || node->count == 0);
    for (uint32_t i = 0; i < node->count; i++) {
        const term_node *operand = term_at(store, node->operands[i]);
        node->roles |= operand->roles;
        node->level = operand->level > node->level ? operand->level : node->level;
        node->depth = operand->depth >= node->depth ? operand->depth + 1 : node->depth;
    }
}

static term fail(term_store *store, const term_node *shape)
{
    store->failed = true;
    return shape->kind >= TERM_AT_LEAST_ZERO ? TERM_TRUE : TERM_ZERO;
}

term term_intern(term_store *store, term_node shape, const term_range *bounds)
{
    if (!make_room(store))
        return fail(store, &shape);
    term *slot = slot_for(store, &shape);
    if (*slot)
        return *slot;
    term_node *node = arena_copy(store->mem, &shape, 1, sizeof shape);
    if (!node)
        return fail(store, &shape);
    node->operands = NULL;
    node->coefficients = NULL;
    if (shape.count > 0 &&
        (!(node->operands = arena_copy(store->mem, shape.operands, shape.count, sizeof(term))) ||
         (shape.coefficients && !(node->coefficients = arena_copy(store->mem, shape.coefficients,
                                                                  shape.count, sizeof(wide))))))
        return fail(store, &shape);
    node->self = (term)store->nodes.count;
    gather_traits(store, node);
    node->range = term_find_range(store, node);
    if (bounds && bounds->least <= node->range.most && bounds->most >= node->range.least)
        node->range = (term_range){wide_max(node->range.least, bounds->least),
                                   wide_min(node->range.most, bounds->most)};
    if (!LIST_ADD(store->mem, store->nodes, node))
        return fail(store, &shape);
    return *slot = node->self;
}

bool term_store_start(term_store *store, arena *mem)
{
    static const term truth = TERM_TRUE;
    static const term_node first[] = {
        [TERM_FALSE] = {.kind = TERM_NOT, .operands = &truth, .count = 1, .range = {0, 0}},
        [TERM_TRUE] = {.kind = TERM_ALL, .range = {1, 1}},
        [TERM_ZERO] = {.kind = TERM_SUM},
        [TERM_ONE] = {.kind = TERM_SUM, .constant = 1, .range = {1, 1}}};
    *store = (term_store){.mem = mem};
    for (term each = NO_TERM; each <= TERM_ONE; each++) {
        term_node *node = arena_copy(mem, &first[each], 1, sizeof *node);
        if (!node || !LIST_ADD(mem, store->nodes, node))
            return false;
        node->self = each;
    }
    /* A declaration that runs out of memory gives this symbol. */
    term_declare(store, (term_symbol){.role = ROLE_UNKNOWN, .level = LEVEL_ITEM, .range = {0, 1}});
    return !store->failed && make_room(store);
}

uint32_t term_declare(term_store *store, term_symbol symbol)
{
    assert(symbol.range.least <= symbol.range.most || store->failed);
    symbol.original = (uint32_t)store->symbols.count;
    symbol.copy = 0;
    term_symbol *kept = arena_copy(store->mem, &symbol, 1, sizeof symbol);
    if (kept && LIST_ADD(store->mem, store->symbols, kept))
        return symbol.original;
    store->failed = true;
    return 0;
}

uint32_t term_copy_symbol(term_store *store, uint32_t symbol, uint32_t copy)
{
    assert(copy > 0);
    const uint32_t key[] = {symbol, copy};
    uint32_t index = index_map_add(&store->copies, store->mem, key, sizeof key);
    if (index < store->copy_symbols.count)
        return store->copy_symbols.items[index];
    term_symbol like = *store->symbols.items[symbol];
    like.fact = like.formal = NO_TERM;
    uint32_t made = term_declare(store, like);
    store->failed |= index == NO_INDEX || !LIST_ADD(store->mem, store->copy_symbols, made);
    store->symbols.items[made]->original = like.original;
    store->symbols.items[made]->copy = copy;
    return made;
}

static term *pair_for(const term_map *map, term key)
{
    size_t at = hash_round(key, HASH_GOLDEN_RATIO, 32) & (map->capacity - 1);
    while (map->pairs[2 * at] && map->pairs[2 * at] != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->pairs[2 * at];
}

term term_map_get(const term_map *map, term key)
{
    return map->capacity ? pair_for(map, key)[1] : NO_TERM;
}

void term_map_set(term_store *store, term_map *map, term key, term value)
{
    assert(key != NO_TERM);
    if (2 * map->count >= map->capacity) {
        term_map grown = {.count = map->count,
                          .capacity = map->capacity ? 4 * map->capacity : FIRST_PAIRS};
        if (!(grown.pairs = ARENA_NEW(store->mem, term, 2 * grown.capacity))) {
            store->failed = true;
            return;
        }
        for (size_t i = 0; i < map->capacity; i++)
            if (map->pairs[2 * i])
                memcpy(pair_for(&grown, map->pairs[2 * i]), &map->pairs[2 * i], 2 * sizeof(term));
        *map = grown;
    }
    term *pair = pair_for(map, key);
    map->count += !pair[0];
    pair[0] = key;
    pair[1] = value;
}

term *term_room(term_store *store, term few[FEW_TERMS], size_t count)
{
    term *room = count <= FEW_TERMS ? few : ARENA_NEW(store->mem, term, count);
    store->failed |= !room;
    return room;
}

int term_compare(const void *a, const void *b)
{
    term left = *(const term *)a, right = *(const term *)b;
    return (left > right) - (left < right);
}
