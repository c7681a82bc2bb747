#include "worker/search/lockstep/patterns.h"

#include "common/base/hash.h"

enum { MOST_PATTERNS = 1024, MEMOS_PER_BUCKET = 2, ROW_ALIGNMENT = 64 };

void *pattern_alloc_rows(arena *mem, size_t count, size_t size)
{
    char *start = arena_alloc(mem, count + ROW_ALIGNMENT / size + 1, size);
    return start ? start + -(uintptr_t)start % ROW_ALIGNMENT : NULL;
}

static lane_pattern *create_pattern(const pattern_table *table)
{
    lane_pattern made = {pattern_alloc_rows(table->mem, table->stride, sizeof(int32_t))};
    return made.row ? arena_copy(table->mem, &made, 1, sizeof made) : NULL;
}

bool pattern_table_init(pattern_table *table, size_t stride, size_t bucket_count, arena *mem)
{
    *table = (pattern_table){.mem = mem,
                             .stride = stride,
                             .bucket_count = bucket_count,
                             .buckets = ARENA_NEW(mem, lane_pattern *, bucket_count),
                             .memo_buckets = ARENA_NEW(mem, pattern_memo *, bucket_count),
                             .draft = ARENA_NEW(mem, int64_t, stride)};
    table->flat = create_pattern(table);
    return table->buckets && table->memo_buckets && table->draft && table->flat;
}

void pattern_table_clear(pattern_table *table, size_t lanes)
{
    memset(table->buckets, 0, table->bucket_count * sizeof(lane_pattern *));
    memset(table->memo_buckets, 0, table->bucket_count * sizeof(pattern_memo *));
    table->lanes = lanes;
    table->pattern_count = table->memo_count = 0;
    table->is_full = false;
}

static lane_pattern *unused_pattern(pattern_table *table)
{
    if (table->pattern_count < table->patterns.count)
        return table->patterns.items[table->pattern_count];
    lane_pattern *made = table->pattern_count < MOST_PATTERNS ? create_pattern(table) : NULL;
    if (made && LIST_ADD(table->mem, table->patterns, made))
        return made;
    table->is_full = true;
    return NULL;
}

static void find_runs(lane_pattern *pattern, size_t lanes)
{
    const int32_t *row = pattern->row;
    size_t breaks = BLOCK_LANES;
    pattern->step = row[1] - row[0];
    for (size_t lane = 2; lane < lanes; lane++)
        breaks |= row[lane] - row[lane - 1] != pattern->step ? lane : 0;
    size_t run = breaks & -breaks;
    pattern->run = run >= BLOCK_LANES / 2 ? (uint32_t)run : 0;
}

patterned pattern_table_intern(pattern_table *table)
{
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t lane = 0; lane < table->lanes; lane++) {
        least = table->draft[lane] < least ? table->draft[lane] : least;
        greatest = table->draft[lane] > greatest ? table->draft[lane] : greatest;
    }
    if (least == greatest)
        return (patterned){table->flat, least};
    lane_pattern *made =
        (uint64_t)greatest - (uint64_t)least <= INT32_MAX ? unused_pattern(table) : NULL;
    if (!made)
        return (patterned){0};
    *made = (lane_pattern){made->row, (int32_t)(greatest - least)};
    for (size_t lane = 0; lane < table->lanes; lane++) {
        made->row[lane] = (int32_t)(table->draft[lane] - least);
        made->bits |= (uint32_t)made->row[lane];
        made->hash = hash_mix(made->hash, (uint64_t)made->row[lane]);
    }
    lane_pattern **bucket = &table->buckets[made->hash & (table->bucket_count - 1)];
    for (const lane_pattern *known = *bucket; known; known = known->next)
        if (known->hash == made->hash &&
            memcmp(known->row, made->row, table->lanes * sizeof(int32_t)) == 0)
            return (patterned){known, least};
    find_runs(made, table->lanes);
    made->next = *bucket;
    *bucket = made;
    table->pattern_count++;
    return (patterned){made, least};
}

static pattern_memo **memo_bucket(const pattern_table *table, const pattern_key *key)
{
    uint64_t hash = (uintptr_t)key->function;
    for (int i = 0; i < 3; i++)
        hash = hash * 31 + (uintptr_t)key->operands[i].pattern +
               (uint64_t)key->operands[i].base * HASH_GOLDEN_RATIO;
    return &table->memo_buckets[hash_mix(0, hash) >> 32 & (table->bucket_count - 1)];
}

static bool are_equal(const pattern_key *one, const pattern_key *other)
{
    for (int i = 0; i < 3; i++)
        if (one->operands[i].pattern != other->operands[i].pattern ||
            one->operands[i].base != other->operands[i].base)
            return false;
    return one->function == other->function;
}

const patterned *pattern_table_recall(const pattern_table *table, const pattern_key *key)
{
    for (const pattern_memo *known = *memo_bucket(table, key); known; known = known->next)
        if (are_equal(&known->key, key))
            return &known->result;
    return NULL;
}

void pattern_table_remember(pattern_table *table, const pattern_key *key, patterned result)
{
    if (table->memo_count == table->memos.count) {
        bool has_room = table->memo_count < MEMOS_PER_BUCKET * table->bucket_count;
        pattern_memo *made = has_room ? ARENA_NEW(table->mem, pattern_memo, 1) : NULL;
        if (!made || !LIST_ADD(table->mem, table->memos, made)) {
            table->is_full = true;
            return;
        }
    }
    pattern_memo **bucket = memo_bucket(table, key);
    pattern_memo *memo = table->memos.items[table->memo_count++];
    *memo = (pattern_memo){*key, result, *bucket};
    *bucket = memo;
}
