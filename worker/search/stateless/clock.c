#include "worker/search/stateless/clock.h"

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
