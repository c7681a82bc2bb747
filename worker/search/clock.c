#include "worker/search/clock.h"

#include "common/base/invariant.h"

uint32_t clock_time(const vector_clock *clock, uint64_t key)
{
    size_t low = 0;
    for (size_t high = clock ? clock->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (clock->entries[middle].key == key)
            return clock->entries[middle].time;
        if (clock->entries[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

typedef struct {
    size_t count;
    bool a_leads, b_leads; /* whether that clock is ahead of the other in some entry */
} merge_summary;

/* With a NULL `out` it only compares. */
static merge_summary merge(const clock_entry *a, size_t a_count, const clock_entry *b,
                           size_t b_count, clock_entry *out)
{
    merge_summary summary = {0};
    for (size_t i = 0, j = 0; i < a_count || j < b_count; summary.count++) {
        bool from_a = i < a_count && (j == b_count || a[i].key <= b[j].key);
        bool from_b = j < b_count && (!from_a || a[i].key == b[j].key);
        uint64_t key = from_a ? a[i].key : b[j].key;
        uint32_t a_time = from_a ? a[i++].time : 0;
        uint32_t b_time = from_b ? b[j++].time : 0;
        summary.a_leads |= a_time > b_time;
        summary.b_leads |= b_time > a_time;
        assert(!COSTLY_CHECKS || !out || summary.count == 0 || out[summary.count - 1].key < key);
        if (out)
            out[summary.count] = (clock_entry){key, a_time > b_time ? a_time : b_time};
    }
    return summary;
}

static bool raise_to(const vector_clock **clock, const clock_entry *entries, size_t count,
                     const vector_clock *whole, arena *mem)
{
    const clock_entry *own = *clock ? (*clock)->entries : NULL;
    size_t own_count = *clock ? (*clock)->count : 0;
    merge_summary summary = merge(own, own_count, entries, count, NULL);
    if (!summary.b_leads)
        return true;
    if (!summary.a_leads && whole) {
        *clock = whole;
        return true;
    }
    vector_clock *joined = arena_alloc(mem, 1, sizeof *joined + summary.count * sizeof *entries);
    if (!joined)
        return false;
    joined->count = merge(own, own_count, entries, count, joined->entries).count;
    *clock = joined;
    return true;
}

bool clock_join(const vector_clock **clock, const vector_clock *other, arena *mem)
{
    if (!*clock)
        *clock = other;
    return !other || other == *clock || raise_to(clock, other->entries, other->count, other, mem);
}

bool clock_raise(const vector_clock **clock, const clock_entry *entries, size_t count, arena *mem)
{
    return raise_to(clock, entries, count, NULL, mem);
}

bool clock_drop(const vector_clock **clock, uint64_t first, uint64_t end, arena *mem)
{
    const vector_clock *whole = *clock;
    size_t count = 0;
    for (size_t i = 0; whole && i < whole->count; i++)
        count += whole->entries[i].key - first >= end - first;
    if (!whole || count == whole->count)
        return true;
    vector_clock *rest = arena_alloc(mem, 1, sizeof *rest + count * sizeof *rest->entries);
    if (!rest)
        return false;
    for (size_t i = 0; i < whole->count; i++)
        if (whole->entries[i].key - first >= end - first)
            rest->entries[rest->count++] = whole->entries[i];
    *clock = count > 0 ? rest : NULL;
    return true;
}

typedef struct chain_record {
    const struct chain_record *earlier; /* of the same key */
    uint32_t chain, version, time;
    uint32_t latest; /* time of this record and the earlier ones */
} chain_record;

/* The newest records of neighbouring keys. One lookup serves them all, and mostly hits the cache.
 */
enum { PAGE_KEYS = 16 };

typedef struct chain_page {
    const chain_record *newest[PAGE_KEYS];
} chain_page;

typedef struct clock_chain {
    clock_source source; /* of the newest version */
    uint32_t version;
} clock_chain;

static uint64_t chain_key(uint32_t chain)
{
    return clock_key(CLOCK_CHAIN, 0, chain);
}

static bool is_chain(const clock_entry *entry)
{
    return entry->key >> 31 == CLOCK_CHAIN;
}

/* Only a clock that has all of a chain may add to it. A place that has released once gives its
 * chain up to the next such place, so that a relay through many flags needs only one. */
static bool may_extend(const clock_chains *chains, const clock_entry *entry, clock_source source)
{
    const clock_chain *chain = &chains->chains.items[entry->key - chain_key(0)];
    return entry->time == chain->version &&
           (chain->source.number == source.number ||
            (chain->source.is_first_release && source.is_first_release));
}

/* NULL if memory is out. */
static chain_page *find_page(clock_chains *chains, uint64_t number, arena *mem)
{
    uint32_t index = index_map_add(&chains->page_numbers, mem, &number, sizeof number);
    if (index != chains->pages.count)
        return index < chains->pages.count ? chains->pages.items[index] : NULL;
    chain_page *fresh = ARENA_NEW(mem, chain_page, 1);
    return fresh && LIST_ADD(mem, chains->pages, fresh) ? fresh : NULL;
}

static bool add_record(clock_chains *chains, const clock_entry *entry, const clock_entry *tip,
                       arena *mem)
{
    chain_page *page = find_page(chains, entry->key / PAGE_KEYS, mem);
    if (!page)
        return false;
    const chain_record *last = page->newest[entry->key % PAGE_KEYS];
    chain_record record = {last, (uint32_t)(tip->key - chain_key(0)), tip->time, entry->time,
                           last && last->latest > entry->time ? last->latest : entry->time};
    if (last && last->chain == record.chain && last->time >= record.time)
        return true;
    const chain_record *added = arena_copy(mem, &record, 1, sizeof record);
    page->newest[entry->key % PAGE_KEYS] = added ? added : last;
    return added != NULL;
}

bool clock_fold(const vector_clock **clock, clock_chains *chains, clock_source source, arena *mem)
{
    const vector_clock *whole = *clock;
    if (!whole)
        return true;
    const clock_entry *end = whole->entries + whole->count;
    size_t chain_count = 0;
    for (const clock_entry *each = whole->entries; each < end; each++)
        chain_count += is_chain(each);
    vector_clock *folded = arena_alloc(mem, 1, sizeof *folded + (chain_count + 1) * sizeof *end);
    if (!folded)
        return false;
    *clock = folded;
    clock_entry *tip = NULL;
    for (const clock_entry *each = whole->entries; each < end; each++) {
        if (!is_chain(each))
            continue;
        if (!tip && may_extend(chains, each, source))
            tip = &folded->entries[folded->count];
        folded->entries[folded->count++] = *each;
    }
    if (chain_count == whole->count)
        return true;
    if (!tip) {
        if (!LIST_ADD(mem, chains->chains, (clock_chain){source}))
            return false;
        tip = &folded->entries[folded->count++];
        tip->key = chain_key((uint32_t)chains->chains.count - 1);
    }
    chains->chains.items[tip->key - chain_key(0)] = (clock_chain){source, ++tip->time};
    for (const clock_entry *each = whole->entries; each < end; each++)
        if (!is_chain(each) && !add_record(chains, each, tip, mem))
            return false;
    return true;
}

bool clock_reaches(const vector_clock *clock, const clock_chains *chains, uint64_t key,
                   uint64_t time)
{
    if (time <= clock_time(clock, key))
        return true;
    uint64_t number = key / PAGE_KEYS;
    uint32_t index =
        chains ? index_map_find(&chains->page_numbers, &number, sizeof number) : NO_INDEX;
    if (index == NO_INDEX || index >= chains->pages.count)
        return false;
    for (const chain_record *each = chains->pages.items[index]->newest[key % PAGE_KEYS];
         each && time <= each->latest; each = each->earlier)
        if (time <= each->time && each->version <= clock_time(clock, chain_key(each->chain)))
            return true;
    return false;
}
