#include "worker/search/stateless/happens_before.h"

#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum { FREE_CLOCK_ENTRIES = 64, FUEL_PER_CLOCK_ENTRY = 2 };

static bool is_in_clock(const trace *earlier, const vector_clock *clock, const clock_chains *chains,
                        int region)
{
    return clock &&
           (clock_reaches(clock, chains, clock_key(CLOCK_ITEM, earlier->group, earlier->item),
                          earlier->tick) ||
            clock_reaches(clock, chains, clock_key(CLOCK_GROUP, earlier->group, 0),
                          earlier->epochs[region] + UINT64_C(1)) ||
            clock_reaches(clock, chains,
                          clock_key(CLOCK_SUB_GROUP, earlier->group, earlier->sub_group),
                          earlier->sub_epochs[region] + UINT64_C(1)));
}

static bool precedes_in(const trace *earlier, const run_thread *self, int region)
{
    const group_state *group = self->group;
    if (earlier->group == group->id &&
        (earlier->item == self->item || earlier->epochs[region] < group->whole.epochs[region] ||
         (earlier->sub_group == self->sub_group && self->item < FIRST_COPIER &&
          earlier->sub_epochs[region] < group->sub_groups[self->sub_group].epochs[region])))
        return true;
    return is_in_clock(earlier, self->knows.clocks[region], group->chains, region);
}

/* Whether an access happens before whatever the item does next in the same regions. */
bool happens_before_precedes(const trace *earlier, const run_thread *self)
{
    assert(!COSTLY_CHECKS || earlier->tick > 0); /* or every clock would cover it */
    return (earlier->regions & REGION_GLOBAL && precedes_in(earlier, self, 0)) ||
           (earlier->regions & REGION_LOCAL && precedes_in(earlier, self, 1)) ||
           (earlier->regions & REGION_IMAGE && precedes_in(earlier, self, 2));
}

bool happens_before_leads_to(const trace *earlier, const graph_event *later)
{
    const trace *what = &later->what;
    return (earlier->group == what->group &&
            (earlier->item == what->item || earlier->epochs[0] < what->epochs[0] ||
             (earlier->sub_group == what->sub_group &&
              earlier->sub_epochs[0] < what->sub_epochs[0]))) ||
           is_in_clock(earlier, later->known, NULL, 0);
}

bool happens_before_observes(const run_state *run, const run_thread *self, const trace *write,
                             const graph_location *location)
{
    bool is_next_observed = false, is_listed = false;
    for (size_t position = location->writes.count; position-- > 1;) {
        const graph_event *each = location->writes.items[position];
        bool is_observed = false;
        for (const graph_event *read = each->readers; read; read = read->next_reader) {
            bool is_present = read->what.tick == self->tick && read->what.item == self->item &&
                              read->what.group == self->group->id;
            is_observed |= !is_present &&
                           trace_are_inclusive(run->setting, &each->what, &read->what) &&
                           ((read->what.in_update && is_next_observed) ||
                            happens_before_precedes(&read->what, self));
        }
        bool is_meant = trace_same_item(&each->what, write) && each->what.step == write->step &&
                        each->what.tick <= write->tick;
        if (is_meant && is_listed && happens_before_precedes(&each->what, self))
            break;
        if (is_meant && !is_observed)
            return false;
        is_listed |= is_meant;
        is_next_observed = is_observed;
    }
    return is_listed;
}

/* The regions that an access or a fence orders. */
static uint8_t regions_of(const run_state *run, const trace *end)
{
    return run->setting->ptx ? BOTH_REGIONS : end->regions;
}

static uint64_t instance_at(const run_state *run, trace end, memory_scope scope)
{
    end.scope = scope;
    return trace_scope_instance(run->setting, &end);
}

/* In PTX an acquire also takes what was released to a narrower scope that holds its item. */
static bool is_addressed_to(const run_state *run, const message *sent, const trace *end)
{
    if (!run->setting->ptx)
        return sent->scope_instance == trace_scope_instance(run->setting, end);
    for (memory_scope scope = SCOPE_SUB_GROUP; scope <= end->scope && scope <= SCOPE_DEVICE;
         scope++)
        if (sent->scope_instance == instance_at(run, *end, scope))
            return !sent->place || sent->place == pointer_make(end->object, end->offset);
    return false;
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
           a->is_seq_cst == b->is_seq_cst && a->place == b->place &&
           a->is_handed_on == b->is_handed_on;
}

static const message *prepend(run_state *run, const message *list, const message *added)
{
    message *copy = arena_copy(run->now.view_mem, added, 1, sizeof *added);
    run_allocated(run, copy != NULL);
    if (!copy)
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
    uint8_t regions = regions_of(run, end);
    for (; list; list = list->next) {
        uint8_t via = list->via & regions;
        if (!via || !is_addressed_to(run, list, end) ||
            (list->is_handed_on && end->order != ORDER_SEQ_CST))
            continue;
        if ((list->is_seq_cst && end->order == ORDER_SEQ_CST) ||
            (list->regions == BOTH_REGIONS && (regions & BOTH_REGIONS) == BOTH_REGIONS))
            via = BOTH_REGIONS;
        self->last_acquire = end->step;
        for (int region = 0; region < FENCED_REGION_COUNT; region++) {
            bool is_inside = regions >> region & 1;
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
    uint8_t regions = regions_of(run, end);
    message sent = {.scope_instance = trace_scope_instance(run->setting, end),
                    .regions = regions & BOTH_REGIONS,
                    .via = regions & BOTH_REGIONS,
                    .is_seq_cst = end->order == ORDER_SEQ_CST};
    if (end->order < ORDER_RELEASE || !sent.scope_instance || !sent.via)
        return list;
    for (int region = 0; region < FENCED_REGION_COUNT; region++) {
        if (!(regions >> region & 1)) {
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
    if (!run->setting->ptx)
        return with_message(run, list, sent);
    /* The narrower of its scope and the acquire's must hold both items. */
    for (memory_scope scope = SCOPE_SUB_GROUP; scope <= SCOPE_DEVICE; scope++) {
        sent.scope_instance = instance_at(run, *end, scope < end->scope ? scope : end->scope);
        if (run->setting->ptx->acquire_scopes >> scope & 1)
            list = with_message(run, list, sent);
    }
    return list;
}

/* Adds the messages of `more` that have the place `from`, with the place `to`. */
static const message *with_moved(run_state *run, const message *list, const message *more,
                                 int64_t from, int64_t to)
{
    for (; more; more = more->next) {
        message moved = *more;
        moved.place = to;
        if (more->place == from)
            list = with_message(run, list, moved);
        run->fuel_used++;
    }
    return list;
}

/* In PTX they pass only between accesses that are morally strong. A serial run does not keep the
 * write, and takes them to be. */
static const message *messages_to(const run_state *run, const graph_event *read)
{
    const trace *write = &read->source->what;
    bool passes =
        !run->setting->ptx || !write->step || trace_are_inclusive(run->setting, write, &read->what);
    return passes ? read->source->messages : NULL;
}

void happens_before_read(run_state *run, run_thread *self, const graph_event *read)
{
    if (read->what.order == ORDER_NONE || read->what.step->tags & TAG_REDUCTION)
        return;
    const trace *what = &read->what;
    const message *received = messages_to(run, read);
    happens_before_acquire(run, self, what, received, NULL);
    if (run->setting->has_fences)
        self->knows.heard = with_messages(run, self->knows.heard, received, regions_of(run, what));
    if (!run->setting->ptx || !run->setting->ptx->acquires_late)
        return;
    happens_before_acquire(run, self, what, self->knows.heard_at, NULL);
    if (!program_order_acquires(what->order) || what->scope < SCOPE_DEVICE)
        self->knows.heard_at = with_moved(run, self->knows.heard_at, received, 0,
                                          pointer_make(what->object, what->offset));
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
    const message *inherited = read ? messages_to(run, read) : NULL;
    if (run->setting->is_c11) {
        write->sequence_head =
            happens_before_release(run, self, what, own_sequence_head(write), NULL);
        inherited = with_messages(run, inherited, write->sequence_head, what->regions);
    } else if (run->setting->ptx && run->setting->ptx->releases_early) {
        int64_t place = pointer_make(what->object, what->offset);
        self->knows.released_at =
            with_moved(run, self->knows.released_at,
                       happens_before_release(run, self, what, NULL, NULL), 0, place);
        inherited = with_moved(run, inherited, self->knows.released_at, place, 0);
    } else {
        inherited = happens_before_release(run, self, what, inherited, NULL);
    }
    if (what->order != ORDER_NONE)
        write->messages = with_messages(run, inherited, self->knows.fenced, regions_of(run, what));
}

static const message **list_of(run_thread *self, bool is_heard)
{
    return is_heard ? &self->knows.heard : &self->knows.fenced;
}

/* Joining by halves keeps the copies of clocks few. */
static const message *gather(run_state *run, run_thread *const *members, size_t count,
                             bool is_heard, bool was_handed_on)
{
    if (count > 1) {
        size_t half = count / 2;
        const message *low = gather(run, members, half, is_heard, was_handed_on);
        const message *high = gather(run, members + half, count - half, is_heard, was_handed_on);
        return low && high ? with_messages(run, low, high, BOTH_REGIONS) : low ? low : high;
    }
    const message *found = NULL;
    for (const message *each = *list_of(*members, is_heard); each; each = each->next) {
        message handed = *each;
        handed.is_handed_on = true;
        if (each->is_seq_cst && each->is_handed_on == was_handed_on)
            found = prepend(run, found, &handed);
    }
    return found;
}

void happens_before_pool(run_state *run, run_thread *const *members, size_t count)
{
    for (int is_heard = 0; is_heard < 2; is_heard++) {
        const message *pooled =
            with_messages(run, gather(run, members, count, is_heard, true),
                          gather(run, members, count, is_heard, false), BOTH_REGIONS);
        for (size_t i = 0; pooled && i < count; i++) {
            const message **list = list_of(members[i], is_heard), *joined = pooled;
            for (const message *each = *list; each; each = each->next)
                if (!each->is_handed_on)
                    joined = prepend(run, joined, each);
            *list = joined;
        }
    }
}
