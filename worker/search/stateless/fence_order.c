/* What the order of PTX's fence.sc adds to happens-before.
 *
 * One such fence must precede another if it happens before an atomic which coherence puts ahead of
 * one that happens before the other. It then synchronises with that other. Fences that no such
 * chain links can be put in either order, so a race that none prevents is real. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum { MOST_COMPARISONS = 1 << 24 };

typedef struct {
    const graph_event *event;
    uint32_t rank; /* in coherence order: even for a write, and one more for its reads */
} ranked_access;

typedef struct {
    run_state *run;
    arena *mem;
    LIST(const graph_event *) fences; /* those before `known` precede the item's next access */
    size_t known;
    LIST(ranked_access) atomics;
    uint32_t *latest; /* for each location, the highest rank before one fence */
    uint64_t comparisons;
} fence_search;

static bool is_fence(const graph_event *each)
{
    return each->what.kind == EVENT_FENCE && each->what.order == ORDER_SEQ_CST;
}

static bool leads_to(const trace *earlier, const graph_event *later)
{
    return trace_same_item(earlier, &later->what) ? earlier->tick < later->what.tick
                                                  : happens_before_leads_to(earlier, later);
}

static void mark_known(fence_search *self, size_t index)
{
    const graph_event *fence = self->fences.items[index];
    self->fences.items[index] = self->fences.items[self->known];
    self->fences.items[self->known++] = fence;
}

static bool rank_atomics(fence_search *self)
{
    const run_state *run = self->run;
    uint32_t *ranks = ARENA_NEW(self->mem, uint32_t, run->now.events.count);
    bool *is_ranked = ARENA_NEW(self->mem, bool, run->now.location_count);
    self->latest = ARENA_NEW(self->mem, uint32_t, run->now.location_count);
    bool ok = ranks && is_ranked && self->latest;
    for (size_t i = 0; ok && i < run->now.events.count; i++) {
        const graph_event *each = run->now.events.items[i];
        const graph_location *location = each->location;
        if (!location)
            continue;
        for (uint32_t at = 1; !is_ranked[location->number] && at < location->writes.count; at++)
            ranks[location->writes.items[at]->index] = 2 * at;
        is_ranked[location->number] = true;
        if (each->source)
            ranks[i] = each->source->index == NO_INDEX ? 1 : ranks[each->source->index] + 1;
        ok = LIST_ADD(self->mem, self->atomics, (ranked_access){each, ranks[i]});
    }
    return ok;
}

static void mark_fences_before(fence_search *self, const graph_event *bound,
                               const graph_event *fence)
{
    self->comparisons += self->fences.count - self->known;
    for (size_t i = self->known; i < self->fences.count; i++) {
        const trace *other = &self->fences.items[i]->what;
        if ((bound == fence || trace_are_inclusive(self->run->setting, other, &fence->what)) &&
            leads_to(other, bound))
            mark_known(self, i);
    }
}

static void mark_predecessors(fence_search *self, const graph_event *fence)
{
    const ranked_access *end = self->atomics.items + self->atomics.count;
    memset(self->latest, 0, self->run->now.location_count * sizeof *self->latest);
    self->comparisons += self->atomics.count;
    for (const ranked_access *each = self->atomics.items;
         each < end && each->event->index < fence->index; each++) {
        uint32_t *latest = &self->latest[each->event->location->number];
        if (each->rank > *latest && leads_to(&each->event->what, fence))
            *latest = each->rank;
    }
    mark_fences_before(self, fence, fence);
    for (const ranked_access *each = self->atomics.items; each < end; each++)
        if (each->rank < self->latest[each->event->location->number])
            mark_fences_before(self, each->event, fence);
}

/* Whether a fence follows the one access, and another precedes the other. */
static bool list_fences(fence_search *self, const trace *earlier, const run_thread *item)
{
    run_state *run = self->run;
    bool has_follower = false;
    for (size_t i = 0; i < run->now.events.count; i++) {
        const graph_event *each = run->now.events.items[i];
        if (!is_fence(each))
            continue;
        if (!run_allocated(run, LIST_ADD(self->mem, self->fences, each)))
            return false;
        has_follower |= leads_to(earlier, each);
        if (happens_before_precedes(&each->what, item))
            mark_known(self, self->fences.count - 1);
    }
    return has_follower && self->known > 0;
}

bool fence_order_excuses(run_state *run, const run_thread *self, const trace *earlier)
{
    /* A serial run does not keep its clocks, and coherence is partial once something races. */
    if (!run->setting->ptx || run->now.seq_cst_count < 2 || run->order || run->now.has_loose_race ||
        run->unit.joined.count > 0)
        return false;
    arena_reset(run->consistency_mem);
    fence_search search = {run, run->consistency_mem};
    bool is_excused = false;
    bool may_be = list_fences(&search, earlier, self) && run_allocated(run, rank_atomics(&search));
    for (size_t next = 0; may_be && !is_excused && next < search.known; next++) {
        is_excused = leads_to(earlier, search.fences.items[next]);
        if (!is_excused)
            mark_predecessors(&search, search.fences.items[next]);
        if (search.comparisons > MOST_COMPARISONS) {
            run_leave_gap(run, GAP_SEQ_CST, search.fences.items[next]->what.step);
            is_excused = true;
        }
    }
    run->fuel_used += run->now.events.count + search.comparisons;
    return is_excused;
}
