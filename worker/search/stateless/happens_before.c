#include "worker/search/stateless/happens_before.h"

#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum { FREE_CLOCK_ENTRIES = 64, FUEL_PER_CLOCK_ENTRY = 2 };

static bool precedes_in(const trace *earlier, const run_thread *self, int region)
{
    const group_state *group = self->group;
    if (earlier->group == group->id &&
        (earlier->item == self->item || earlier->epochs[region] < group->whole.epochs[region] ||
         (earlier->sub_group == self->sub_group && self->item < FIRST_COPIER &&
          earlier->sub_epochs[region] < group->sub_groups[self->sub_group].epochs[region])))
        return true;
    const vector_clock *clock = self->knows.clocks[region];
    const clock_chains *chains = group->chains;
    return clock &&
           (clock_reaches(clock, chains, clock_key(CLOCK_ITEM, earlier->group, earlier->item),
                          earlier->tick) ||
            clock_reaches(clock, chains, clock_key(CLOCK_GROUP, earlier->group, 0),
                          earlier->epochs[region] + UINT64_C(1)) ||
            clock_reaches(clock, chains,
                          clock_key(CLOCK_SUB_GROUP, earlier->group, earlier->sub_group),
                          earlier->sub_epochs[region] + UINT64_C(1)));
}

/* Whether an access happens before whatever the item does next in the same regions. */
bool happens_before_precedes(const trace *earlier, const run_thread *self)
{
    assert(!COSTLY_CHECKS || earlier->tick > 0); /* or every clock would cover it */
    return (earlier->regions & REGION_GLOBAL && precedes_in(earlier, self, 0)) ||
           (earlier->regions & REGION_LOCAL && precedes_in(earlier, self, 1)) ||
           (earlier->regions & REGION_IMAGE && precedes_in(earlier, self, 2));
}

/* Each copy of a large clock takes time and memory, which a budget must bound. */
static void charge_for(run_state *run, const vector_clock *clock)
{
    if (clock && clock->count > FREE_CLOCK_ENTRIES)
        run->fuel_used += FUEL_PER_CLOCK_ENTRY * clock->count;
}

static bool is_alike(const message *a, const message *b)
{
    return a->scope_instance == b->scope_instance && a->regions == b->regions && a->via == b->via &&
           a->is_seq_cst == b->is_seq_cst;
}

static const message *prepend(run_state *run, const message *list, const message *added)
{
    message *copy = arena_copy(run->now.view_mem, added, 1, sizeof *added);
    if (!run_allocated(run, copy != NULL))
        return list;
    copy->next = list;
    return copy;
}

static const message *with_message(run_state *run, const message *list, message added)
{
    const message *alike = list;
    while (alike && !is_alike(alike, &added))
        alike = alike->next;
    if (!alike)
        return prepend(run, list, &added);
    bool grows = false;
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        const vector_clock *joined = alike->clocks[region];
        run_allocated(run, clock_join(&joined, added.clocks[region], run->now.view_mem));
        grows |= joined != alike->clocks[region];
        added.clocks[region] = joined;
        charge_for(run, joined);
    }
    if (!grows)
        return list;
    const message *rest = alike->next;
    for (; list != alike; list = list->next)
        rest = prepend(run, rest, list);
    return prepend(run, rest, &added);
}

/* Adds the messages of `more` that can pass through a location in `regions`. */
static const message *with_messages(run_state *run, const message *list, const message *more,
                                    uint8_t regions)
{
    for (; more; more = more->next) {
        message passed = *more;
        passed.via &= regions;
        if (passed.via)
            list = with_message(run, list, passed);
    }
    return list;
}

/* `relayed`, which may be NULL, gets the clocks that arrive for regions that `end` does not
 * name. */
void happens_before_acquire(run_state *run, run_thread *self, const trace *end, const message *list,
                            const vector_clock **relayed)
{
    if (end->order != ORDER_ACQUIRE && end->order < ORDER_ACQ_REL)
        return;
    uint64_t scope_instance = trace_scope_instance(run->setting, end);
    for (; list; list = list->next) {
        uint8_t via = list->via & end->regions;
        if (!scope_instance || list->scope_instance != scope_instance || !via)
            continue;
        if ((list->is_seq_cst && end->order == ORDER_SEQ_CST) ||
            (list->regions == BOTH_REGIONS && (end->regions & BOTH_REGIONS) == BOTH_REGIONS))
            via = BOTH_REGIONS;
        self->last_acquire = end->step;
        for (int region = 0; region < FENCED_REGION_COUNT; region++) {
            bool is_inside = end->regions >> region & 1;
            if (via >> region & 1 && (is_inside || relayed))
                run_allocated(run,
                              clock_join(is_inside ? &self->knows.clocks[region] : &relayed[region],
                                         list->clocks[region], run->now.view_mem));
        }
    }
}

const message *happens_before_release(run_state *run, const run_thread *self, const trace *end,
                                      const message *list, const vector_clock *const *relayed)
{
    message sent = {.scope_instance = trace_scope_instance(run->setting, end),
                    .regions = end->regions & BOTH_REGIONS,
                    .via = end->regions & BOTH_REGIONS,
                    .is_seq_cst = end->order == ORDER_SEQ_CST};
    if (end->order < ORDER_RELEASE || !sent.scope_instance || !sent.via)
        return list;
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        if (!(end->regions >> region & 1)) {
            sent.clocks[region] = relayed ? relayed[region] : NULL;
            continue;
        }
        clock_entry own[3] = {{clock_key(CLOCK_ITEM, end->group, end->item), end->tick}};
        size_t count = 1;
        if (end->sub_epochs[region])
            own[count++] = (clock_entry){clock_key(CLOCK_SUB_GROUP, end->group, end->sub_group),
                                         end->sub_epochs[region]};
        if (end->epochs[region])
            own[count++] =
                (clock_entry){clock_key(CLOCK_GROUP, end->group, 0), end->epochs[region]};
        sent.clocks[region] = self->knows.clocks[region];
        run_allocated(run, clock_raise(&sent.clocks[region], own, count, run->now.view_mem));
        charge_for(run, sent.clocks[region]);
    }
    return with_message(run, list, sent);
}

void happens_before_read(run_state *run, run_thread *self, const graph_event *read)
{
    if (read->what.order == ORDER_NONE)
        return;
    happens_before_acquire(run, self, &read->what, read->source->messages, NULL);
    if (run->setting->has_fences)
        self->knows.heard =
            with_messages(run, self->knows.heard, read->source->messages, read->what.regions);
}

static const message *own_sequence_head(const graph_event *write)
{
    for (const graph_event *earlier = write->previous; earlier; earlier = earlier->previous)
        if (earlier->location == write->location && earlier->what.kind == EVENT_WRITE)
            return earlier->sequence_head;
    return NULL;
}

/* `read` is that of the same update, or NULL. */
void happens_before_write(run_state *run, run_thread *self, graph_event *write,
                          const graph_event *read)
{
    const trace *what = &write->what;
    assert(!read || write->previous == read);
    const message *inherited = read ? read->source->messages : NULL;
    if (run->setting->is_c11) {
        write->sequence_head =
            happens_before_release(run, self, what, own_sequence_head(write), NULL);
        inherited = with_messages(run, inherited, write->sequence_head, what->regions);
    } else {
        inherited = happens_before_release(run, self, what, inherited, NULL);
    }
    if (what->order != ORDER_NONE)
        write->messages = with_messages(run, inherited, self->knows.fenced, what->regions);
}
