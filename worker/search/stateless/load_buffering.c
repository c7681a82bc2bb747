/* Notices where Vulkan or PTX may allow an execution that this search cannot make.
 *
 * The search lets a read take only a write that does not follow it through program order, barriers
 * and reads-from. Vulkan forbids less: the write must not follow in the order of that location. If
 * an execution has such a cycle, then one without a cycle has a read that leads to a write of its
 * own location and is not ordered before it. So it is enough to look for that pair in each run.
 *
 * PTX orders the pair by happens-before. It also forbids a cycle of dependencies, so only the reads
 * that may be overtaken count, and coherence forbids one within a location. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"

/* Each such read costs a pass over the graph. A launch with more has too many executions anyway. */
enum { MOST_CONTENDED_READS = 256 };

/* The events that a read leads to by a path whose first step the model may reorder. */
typedef struct {
    const graph_event *read;
    uint8_t *is_reached; /* for each event; in PTX a reach_kind */
    /* For each group of the unit, its first event that is reached, or NULL. PTX has two. */
    const graph_event **first_reached;
} read_successors;

/* `later` ran after `earlier`. The barriers of sub-groups are not counted apart, so one that the
 * later item has passed is taken to lie between the two. */
static bool barrier_lies_between(const graph_event *earlier, const graph_event *later)
{
    return earlier->what.group == later->what.group &&
           (earlier->group_barriers < later->group_barriers ||
            later->group_barriers < later->what.barriers);
}

static bool is_ordered_before(const trace *earlier, const trace *later)
{
    int region = trace_region(earlier);
    return earlier->group == later->group &&
           (earlier->item == later->item || earlier->epochs[region] < later->epochs[region] ||
            (earlier->sub_group == later->sub_group &&
             earlier->sub_epochs[region] < later->sub_epochs[region]));
}

static bool is_reached(const read_successors *found, const graph_event *each)
{
    return each && each->index != NO_INDEX && each->index > found->read->index &&
           found->is_reached[each->index];
}

static bool follows(const read_successors *found, const graph_event *each,
                    const graph_event *first_of_group)
{
    const graph_event *read = found->read;
    if (each->location == read->location && is_ordered_before(&read->what, &each->what))
        return false;
    return trace_same_item(&read->what, &each->what) || barrier_lies_between(read, each) ||
           is_reached(found, each->previous) || is_reached(found, each->source) ||
           (first_of_group && barrier_lies_between(first_of_group, each));
}

static bool leads_to_own_location(run_state *run, read_successors *found)
{
    const graph_event *read = found->read;
    for (uint32_t group = 0; group < run->unit.group_count; group++)
        found->first_reached[group] = NULL;
    run->fuel_used += run->now.events.count - read->index;
    for (size_t i = read->index + 1; i < run->now.events.count; i++) {
        const graph_event *each = run->now.events.items[i];
        assert(each->index == i &&
               each->what.group - run->unit.first_group < run->unit.group_count);
        const graph_event **first = &found->first_reached[each->what.group - run->unit.first_group];
        found->is_reached[i] = follows(found, each, *first);
        if (!found->is_reached[i])
            continue;
        /* A compare-exchange that failed in this execution may write in the one with the cycle. */
        if (each->location == read->location && each->what.step->op != OP_LOAD)
            return true;
        if (!*first)
            *first = each;
    }
    return false;
}

typedef enum { UNREACHED, BY_OWN_LOCATION, BY_OTHER_LOCATION } reach_kind;

static reach_kind reach_of(const read_successors *found, const graph_event *each)
{
    return is_reached(found, each) ? found->is_reached[each->index] : UNREACHED;
}

/* `firsts` are the group's first events that are reached in each of the two ways, or NULL. */
static reach_kind reach_in_ptx(const run_state *run, const read_successors *found,
                               const graph_event *each, const graph_event *const *firsts)
{
    reach_kind kind = reach_of(found, each->previous);
    reach_kind by_source = reach_of(found, each->source);
    if (by_source && each->location != found->read->location)
        return BY_OTHER_LOCATION;
    kind = by_source > kind ? by_source : kind;
    for (reach_kind way = kind + 1; way <= BY_OTHER_LOCATION; way++)
        if (firsts[way - 1] &&
            (run->setting->ptx->passes_values || barrier_lies_between(firsts[way - 1], each)))
            kind = way;
    return kind || !happens_before_leads_to(&found->read->what, each) ? kind : BY_OWN_LOCATION;
}

static bool closes_cycle_in_ptx(run_state *run, read_successors *found)
{
    const graph_event *read = found->read;
    for (size_t i = 0; i < 2 * (size_t)run->unit.group_count; i++)
        found->first_reached[i] = NULL;
    run->fuel_used += run->now.events.count - read->index + run->unit.group_count;
    for (size_t i = read->index + 1; i < run->now.events.count; i++) {
        const graph_event *each = run->now.events.items[i];
        const graph_event **firsts =
            &found->first_reached[2 * (size_t)(each->what.group - run->unit.first_group)];
        reach_kind kind = found->is_reached[i] = reach_in_ptx(run, found, each, firsts);
        if (kind == BY_OTHER_LOCATION && each->location == read->location &&
            each->what.step->op != OP_LOAD && !happens_before_leads_to(&read->what, each))
            return true;
        if (kind && !firsts[kind - 1])
            firsts[kind - 1] = each;
    }
    return false;
}

void load_buffering_check(run_state *run)
{
    const ptx_rules *ptx = run->setting->ptx;
    if (ptx && run->now.location_count < 2)
        return;
    read_successors found = {.is_reached = ARENA_NEW(run->mem, uint8_t, run->now.events.count),
                             .first_reached = ARENA_NEW(run->mem, const graph_event *,
                                                        2 * (size_t)run->unit.group_count)};
    if (!run_allocated(run, found.is_reached && found.first_reached))
        return;
    uint32_t contended = 0;
    for (size_t i = 0; i < run->now.events.count && run->unit.gap == GAP_NONE; i++) {
        const graph_event *read = found.read = run->now.events.items[i];
        /* Where plain accesses race, the caller does not rely on this search for their values. */
        if (read->choice == NO_INDEX || read->what.order == ORDER_NONE ||
            !run->unit.choices.items[read->choice].may_postpone ||
            (ptx && !ptx_site_of(ptx, read->what.step).may_be_overtaken))
            continue;
        if (++contended > MOST_CONTENDED_READS && !ptx)
            run_leave_gap(run, GAP_CONTENTION, read->what.step);
        else if (ptx ? closes_cycle_in_ptx(run, &found) : leads_to_own_location(run, &found))
            run_leave_gap(run, GAP_LOAD_BUFFERING, read->what.step);
    }
}
