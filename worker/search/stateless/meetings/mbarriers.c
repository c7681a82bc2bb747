/* PTX's mbarrier. Its state is kept here, and each use also reads its bytes, so that one which is
 * not ordered with the initialisation is a race. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/meetings/synchronize.h"

enum { MOST_ARRIVALS = (1 << 20) - 1, MOST_FAILED_TESTS = 2 };

/* The object that holds all of the barrier's bytes, aligned; or NULL. */
static const program_object *object_of(const run_state *run, int64_t pointer)
{
    const program *code = run->setting->code;
    uint32_t index = pointer_object(pointer);
    const program_object *object = index < code->objects.count ? &code->objects.items[index] : NULL;
    int64_t offset = pointer_offset(pointer);
    bool fits = object && offset >= 0 && offset % sizeof(int64_t) == 0 &&
                (object->is_unbounded || (uint64_t)offset + sizeof(int64_t) <= object->size);
    return fits && (object->space == SPACE_LOCAL || object->space == SPACE_GLOBAL) ? object : NULL;
}

/* NULL if memory is out. */
static mbarrier *find(run_state *run, const run_thread *self, bool is_local)
{
    int64_t pointer = sync_operand(self, 0);
    arena *mem = is_local ? self->group->mem : run->mem;
    sync_space *space = sync_space_of(run, is_local ? self->group : NULL);
    uint32_t index =
        space ? index_map_add(&space->numbers, mem, &pointer, sizeof pointer) : NO_INDEX;
    if (!run_allocated(run, index != NO_INDEX))
        return NULL;
    if (index < space->mbarriers.count)
        return space->mbarriers.items[index];
    mbarrier *made = ARENA_NEW(mem, mbarrier, 1);
    if (!run_allocated(run, made && LIST_ADD(mem, space->mbarriers, made)))
        return NULL;
    made->barrier.mem = mem;
    return made;
}

static bool initialize(run_state *run, run_thread *self, mbarrier *made, bool is_local)
{
    int64_t count = sync_operand(self, 1);
    arena *mem = made->barrier.mem;
    if (count < 1 || count > MOST_ARRIVALS)
        return sync_fail(run, self, BARRIER_COUNT_OUT_OF_RANGE);
    *made = (mbarrier){.barrier.mem = mem, count, count, true, self->request->step->scope};
    if (is_local)
        made->observed = ARENA_NEW(mem, uint64_t, self->group->size);
    return run_allocated(run, made->observed || !is_local) && sync_go_on(self, 0);
}

static void read_bytes(run_state *run, run_thread *self, const program_object *object)
{
    trace read = sync_trace(run, self);
    read.kind = EVENT_READ;
    read.order = ORDER_NONE;
    read.scope = SCOPE_NONE;
    read.object = pointer_object(sync_operand(self, 0));
    read.offset = pointer_offset(sync_operand(self, 0));
    read.size = sizeof(int64_t);
    read.regions = program_region_of(object);
    shadow_record(run, self, &read);
}

/* Happens-before does not fix the phase of an operation. Where atomics may do so all the same, that
 * is no finding. */
static bool doubt_phase(run_state *run, run_thread *self, barrier_fault reason)
{
    if (run->now.location_count == 0 && !run->order)
        return sync_fail(run, self, reason);
    run_leave_gap(run, GAP_BARRIER_ORDER, self->request->step);
    return true;
}

static bool has_observed(const mbarrier *barrier, const run_thread *self, uint64_t phases)
{
    return phases == 0 || (barrier->observed && barrier->observed[self->item] >= phases);
}

static bool follows_last(run_state *run, mbarrier *barrier, const run_thread *self)
{
    return has_observed(barrier, self, barrier->barrier.number) ||
           phases_follows_last(run, &barrier->barrier, self);
}

/* The item sees that the last phase has ended. It would not once the open one has ended too, so it
 * must come before that. */
static void pass(run_state *run, mbarrier *barrier, run_thread *self)
{
    phases_acquire(run, &barrier->barrier, self);
    if (barrier->observed)
        barrier->observed[self->item] = barrier->barrier.number;
    if (self->sync) {
        self->sync->failed_tests = 0;
        self->sync->may_give_up = false;
    }
    if (sync_operand(self, 2) != PHASE_BY_NUMBER)
        run_allocated(run, LIST_ADD(barrier->barrier.mem, barrier->early, sync_trace(run, self)));
}

static bool end_phase(run_state *run, mbarrier *barrier, run_thread *self)
{
    const sync_phase *before = sync_last_phase(&barrier->barrier);
    barrier->earlier.count = 0;
    for (size_t i = 0; i < before->arrivals.count; i++)
        run_allocated(run,
                      LIST_ADD(barrier->barrier.mem, barrier->earlier, before->arrivals.items[i]));
    phases_complete(run, &barrier->barrier);
    const sync_phase *passed = sync_last_phase(&barrier->barrier);
    graph_event end = {run_trace(run, self, EVENT_BARRIER), .known = passed->clocks[0]};
    bool is_in_order = true;
    for (size_t i = 0; !run->order && i < barrier->early.count; i++)
        is_in_order &= happens_before_leads_to(&barrier->early.items[i], &end);
    barrier->early.count = 0;
    barrier->pending = barrier->expected;
    for (size_t i = 0; i < passed->waiting.count; i++) {
        run_thread *each = passed->waiting.items[i];
        if (sync_operand(each, 2) == PHASE_BY_NUMBER &&
            (uint64_t)sync_operand(each, 1) >= barrier->barrier.number) {
            phases_add_waiter(run, &barrier->barrier, each);
            continue;
        }
        pass(run, barrier, each);
        sync_wake(run, each, true);
    }
    return is_in_order || doubt_phase(run, self, BARRIER_ENDS_PHASE_EARLY);
}

static bool arrive(run_state *run, run_thread *self, mbarrier *barrier)
{
    bool is_copy = self->request->step->immediate == SYNC_COPY_ARRIVE;
    int64_t count = is_copy ? !sync_operand(self, 1) : sync_operand(self, 1);
    int64_t number = (int64_t)barrier->barrier.number;
    if (count > barrier->pending || (count < 1 && !is_copy))
        return sync_fail(run, self, BARRIER_HAS_TOO_MANY_ARRIVALS);
    if (!follows_last(run, barrier, self) && !doubt_phase(run, self, BARRIER_PHASE_IS_OPEN))
        return false;
    trace at = sync_trace(run, self);
    if (is_copy)
        phases_release_copies(run, &barrier->barrier, own_copies_hand_over(run, self));
    else
        phases_release(run, &barrier->barrier, self, &at);
    if (count == 0)
        run_allocated(run, LIST_ADD(barrier->barrier.mem, barrier->early, at));
    barrier->expected -= sync_operand(self, 2) == ARRIVAL_FOR_GOOD ? count : 0;
    barrier->pending -= count;
    if (sync_operand(self, 2) == ARRIVAL_ELECTS)
        number = 2 * number + (barrier->pending == 0);
    return (count == 0 || barrier->pending > 0 || end_phase(run, barrier, self)) &&
           sync_go_on(self, number);
}

/* Whether a test that is not just a wait fails this time. Only a few failures in a row are tried.
 */
static bool chooses_to_fail(run_state *run, run_thread *self, bool has_ended)
{
    sync_item *own = sync_item_of(run, self);
    uint32_t choice = NO_INDEX;
    if (!own || (run->order && has_ended))
        return false;
    own->may_give_up = true;
    if (own->failed_tests == MOST_FAILED_TESTS) {
        run_leave_gap(run, GAP_ENDLESS, self->request->step);
        return false;
    }
    if (!run->order && run_choose(run, self, 2, &choice) == 0)
        return false;
    own->failed_tests++;
    own->may_give_up = false;
    return true;
}

/* Whether the phase before the last has ended before the item's next step. Any arrival since
 * shows that, and so do all of its own. */
static bool follows_earlier(mbarrier *barrier, const run_thread *self)
{
    const sync_phase *last = sync_last_phase(&barrier->barrier);
    for (size_t i = 0; i < last->arrivals.count; i++)
        if (happens_before_precedes(&last->arrivals.items[i], self))
            return true;
    for (size_t i = 0; i < barrier->earlier.count; i++)
        if (!happens_before_precedes(&barrier->earlier.items[i], self))
            return false;
    return true;
}

static bool test(run_state *run, run_thread *self, mbarrier *barrier)
{
    uint64_t open = barrier->barrier.number, wanted = (uint64_t)sync_operand(self, 1);
    bool is_parity = sync_operand(self, 2) == PHASE_BY_PARITY;
    bool has_ended = is_parity ? (wanted ^ open) & 1 : wanted < open;
    if (sync_operand(self, 2) == PHASE_BY_TOKEN && open - wanted > 1)
        return sync_fail(run, self, BARRIER_PHASE_IS_STALE);
    /* A parity is also that of the phase two before, which must be over. */
    if (is_parity && !has_ended && !follows_last(run, barrier, self) &&
        !doubt_phase(run, self, BARRIER_PHASE_IS_OPEN))
        return false;
    if (is_parity && has_ended && open > 1 && !has_observed(barrier, self, open - 1) &&
        !run->order && !follows_earlier(barrier, self) &&
        !doubt_phase(run, self, BARRIER_PHASE_IS_OPEN))
        return false;
    bool may_fail = !self->request->only_waits && !(has_ended && follows_last(run, barrier, self));
    if (may_fail && chooses_to_fail(run, self, has_ended))
        return sync_go_on(self, false);
    if (!has_ended) {
        phases_add_waiter(run, &barrier->barrier, self);
        return false;
    }
    pass(run, barrier, self);
    machine_answer(self->vm, (machine_value){.bits = true}, false);
    return true;
}

bool mbarriers_serve(run_state *run, run_thread *self)
{
    const program_object *object = object_of(run, sync_operand(self, 0));
    int64_t kind = self->request->step->immediate;
    if (!object)
        return sync_fail(run, self, BARRIER_IS_NOT_INITIALIZED);
    bool is_local = object->space == SPACE_LOCAL;
    if (!is_local && !run->setting->together) {
        run_stop(run, RUN_NEEDS_OTHERS);
        return false;
    }
    mbarrier *barrier = find(run, self, is_local);
    if (!barrier)
        return false;
    if (kind == SYNC_MBARRIER_INIT)
        return initialize(run, self, barrier, is_local);
    if (!barrier->is_valid && !is_local) {
        run_refuse(
            run, self->request->step,
            "a barrier in global memory that the kernel has not initialised is not supported");
        return false;
    }
    if (!barrier->is_valid)
        return sync_fail(run, self, BARRIER_IS_NOT_INITIALIZED);
    read_bytes(run, self, object);
    barrier->is_valid = kind != SYNC_MBARRIER_INVALIDATE;
    if (!barrier->is_valid)
        return sync_go_on(self, 0);
    trace use = run_trace(run, self, EVENT_BARRIER);
    if (!barrier->first_use.step)
        barrier->first_use = use;
    if (trace_distance(&barrier->first_use, &use) > barrier->scope)
        return sync_fail(run, self, BARRIER_HAS_NARROW_SCOPE);
    return kind == SYNC_MBARRIER_TEST ? test(run, self, barrier) : arrive(run, self, barrier);
}
