/* The last task of a counter. All other tickets come before its own in every order, so once it has
 * acquired, it follows all that their holders released. It takes such cells as if they were new.
 *
 * Which ticket is last is known only at the end. So any task that has acquired takes what it may,
 * and the end of the attempt checks that only last ones did. */
#include "worker/search/lockstep/order_parts.h"

static bool releases(memory_ordering ordering)
{
    return ordering >= ORDER_RELEASE;
}

/* A release and an acquire synchronise only if they name the same scope. Both are held against the
 * counter's. */
void order_last_note_fence(lockstep_machine *self, const instruction *step, bool is_release)
{
    order_thread *thread = self->order;
    bool orders = is_release ? releases(step->order) : program_order_acquires(step->order);
    if (!orders || !(step->regions & REGION_GLOBAL) || step->scope < SCOPE_DEVICE ||
        thread->speculation)
        return;
    thread->clock++;
    thread->has_fenced |= is_release;
    EACH_LANE(self, {
        order_lane *state = &thread->lanes[lane];
        if (is_release && !state->site) {
            state->fence_scope = step->scope;
            state->fence_time = thread->clock;
            state->is_fence_pooled = false;
            state->fence_synced = thread->synced[false];
        } else if (!is_release && state->site && state->owner) {
            /* The fence must follow the ticket in the same item. */
            state->has_acquired |= state->holds && state->site->step->scope == step->scope;
        }
    });
}

/* In PTX, where only fence.sc releases and acquires, a fence and the update may be those of two
 * lanes with a barrier between them. */
static void pool_fences(lockstep_machine *self)
{
    order_lane *lanes = self->order->lanes;
    bool has_holder = false;
    EACH_LANE(self, {
        lanes[lane].is_fence_pooled = lanes[lane].fence_time != 0;
        self->order->has_pooled_fences |= lanes[lane].is_fence_pooled;
        has_holder |=
            lanes[lane].holds && lanes[lane].site && lanes[lane].site->mode == AS_GROUP_TASK;
    });
    EACH_LANE(self, lanes[lane].holds |= has_holder);
}

void order_last_note_barrier(lockstep_machine *self)
{
    if ((self->order->has_fenced || self->order->open_tasks) &&
        self->order->order->code.kernel.observes_updates && !self->setting->plan->has_other_orders)
        pool_fences(self);
    order_lane *lanes = self->order->lanes;
    bool has_acquired = false;
    for (size_t lane = 0; self->order->open_tasks && lane < self->size; lane++)
        has_acquired |= lanes[lane].has_acquired;
    for (size_t lane = 0; has_acquired && lane < self->size; lane++) {
        assert(lanes[lane].site->mode == AS_GROUP_TASK);
        lanes[lane].has_acquired = true;
    }
}

static void note_release(order_release *release, size_t lane, uint32_t time, uint32_t synced)
{
    if (time > atomic_load_explicit(&release->times[lane], memory_order_relaxed))
        atomic_store_explicit(&release->times[lane], time, memory_order_relaxed);
    if (synced > atomic_load_explicit(&release->synced, memory_order_relaxed))
        atomic_store_explicit(&release->synced, synced, memory_order_relaxed);
}

bool order_last_release(lockstep_machine *self, const order_access *what, order_counter *counter)
{
    order_thread *thread = self->order;
    const instruction *step = what->op->step;
    const order_lane *state = &thread->lanes[what->lane];
    bool by_fence = state->fence_time && state->fence_scope == step->scope;
    if (state->site || step->op != OP_UPDATE || step->scope < SCOPE_DEVICE ||
        !(releases(step->order) || by_fence || thread->has_pooled_fences))
        return true;
    _Atomic(order_release *) *slot = &thread->order->releases[self->group];
    order_release *release = atomic_load(slot);
    if (!release) {
        release = arena_alloc(thread->mem, 1, sizeof *release + self->size * sizeof(atomic_uint));
        if (!release)
            return false;
        release->counter = counter;
        atomic_store(slot, release);
    }
    if (release->counter != counter)
        return true;
    if (releases(step->order))
        note_release(release, what->lane, ++thread->clock, thread->synced[false]);
    else if (by_fence)
        note_release(release, what->lane, state->fence_time, state->fence_synced);
    for (size_t lane = 0; thread->has_pooled_fences && lane < self->size; lane++) {
        const order_lane *other = &thread->lanes[lane];
        if (other->is_fence_pooled && other->fence_scope == step->scope)
            note_release(release, lane, other->fence_time, other->fence_synced);
    }
    thread->has_pooled_fences = false;
    return true;
}

bool order_last_has_released(const lockstep_machine *self, size_t lane)
{
    const order_thread *thread = self->order;
    const order_release *release = atomic_load(&thread->order->releases[self->group]);
    uint32_t time = release ? atomic_load_explicit(&release->times[lane], memory_order_relaxed) : 0;
    return time > thread->synced[false] && time > thread->synced[true];
}

/* The counter to which a group has released its accesses up to this one, or NULL. */
static const order_counter *released_to(const order_launch *order, uint32_t group, uint32_t time,
                                        uint16_t lane)
{
    const order_release *release = atomic_load(&order->releases[group]);
    if (!release)
        return NULL;
    if (time < atomic_load_explicit(&release->synced, memory_order_relaxed))
        return release->counter;
    bool is_one = lane < MAX_LANES;
    uint32_t end = is_one ? lane + 1U : launch_group_size(&order->code.kernel.sizes, group);
    for (uint32_t each = is_one ? lane : 0; each < end; each++)
        if (time >= atomic_load_explicit(&release->times[each], memory_order_relaxed))
            return NULL;
    return release->counter;
}

/* The updates of its own counter come before its own in their order, so an atomic access follows
 * them. A plain one needs each of them to be a release, except in PTX, where the task has
 * observed them. */
static bool may_take_counter(const order_launch *order, const order_access *what,
                             const order_lane *task)
{
    const instruction *update = task->site->step, *step = what->op->step;
    const order_counter *held = what->memory->links[what->cells - what->memory->cells];
    if (held != task->counter || step->type != update->type || update->op != OP_UPDATE)
        return false;
    if (order->code.kernel.observes_updates)
        return task->holds || task->has_acquired;
    return (task->has_acquired && releases(update->order)) ||
           (task->holds && what->site->atomic && step->scope == update->scope);
}

static bool may_take(lockstep_machine *self, const order_access *what, const order_cell *shadow)
{
    order_thread *thread = self->order;
    const order_lane *task = &thread->lanes[what->lane];
    if (shadow->flags & CELL_COUNTS)
        return what->site != task->site && may_take_counter(thread->order, what, task);
    if (!task->has_acquired || shadow->flags & CELL_TAKEN)
        return false;
    if (shadow->owner != SEVERAL_OWNERS)
        return shadow->owner <= thread->order->group_count &&
               released_to(thread->order, shadow->owner - 1, shadow->time, shadow->lane) ==
                   task->counter;
    order_use *use = &thread->uses[what->object];
    use->is_unreleased |= use->taken_by && use->taken_by != task->counter;
    use->taken_by = task->counter;
    return true;
}

bool order_last_take(lockstep_machine *self, const order_access *what, order_cell *shadow)
{
    order_thread *thread = self->order;
    order_launch *order = thread->order;
    const order_lane *task = &thread->lanes[what->lane];
    const order_object *object = &order->objects[what->object];
    if (!task->site || !task->owner || shadow->owner == 0 || object->is_never_taken ||
        object->is_racy || order->code.kernel.code.objects.items[what->object].is_incoherent)
        return true;
    if (shadow->owner == task->owner) {
        /* Each later access must follow the earlier holders as the first one did. */
        bool is_counter = what->memory->links[what->cells - what->memory->cells] == task->counter;
        return !(shadow->flags & CELL_TAKEN) ||
               (is_counter ? may_take_counter(order, what, task) : task->has_acquired) ||
               order_blame_conflict(self, what, shadow);
    }
    if (!may_take(self, what, shadow))
        return true;
    atomic_store(&order->is_taken[what->object], true);
    uint_fast64_t first = atomic_load(&task->counter->first_taker);
    while ((first == 0 || first > task->ticket + 1) &&
           !atomic_compare_exchange_weak(&task->counter->first_taker, &first, task->ticket + 1))
        continue;
    /* As if the task's group had used it before its last barrier, and nobody else may. */
    *shadow =
        (order_cell){task->owner, .lane = what->visitor.lane, .uses = {USE_EXCLUSIVE},
                     .taint = shadow->taint, .flags = (shadow->flags & ~CELL_COUNTS) | CELL_TAKEN};
    return true;
}

/* A cell that several groups have used does not say when. So for such cells, all accesses to the
 * object must have been released, but for those of the task that takes them. */
void order_last_note_access(lockstep_machine *self, const order_access *what)
{
    order_thread *thread = self->order;
    const order_lane *task = &thread->lanes[what->lane];
    order_use *use = &thread->uses[what->object];
    if (order_is_task(what->site))
        return;
    if (task->site) {
        bool is_other = !task->has_acquired || (use->task && use->task != task->owner);
        use->task = is_other ? SEVERAL_OWNERS : task->owner;
        return;
    }
    bool is_first = use->time < thread->synced[false];
    use->lane = is_first || use->lane == what->lane ? (uint16_t)what->lane : SEVERAL_LANES;
    use->time = thread->clock;
}

void order_last_end_group(lockstep_machine *self)
{
    order_thread *thread = self->order;
    thread->has_pooled_fences = false;
    for (uint32_t i = 0; i < self->setting->plan->object_count; i++) {
        order_use *use = &thread->uses[i];
        if (use->time && self->setting->plan->objects[i].space == SPACE_GLOBAL) {
            const order_counter *to = released_to(thread->order, self->group, use->time, use->lane);
            use->is_unreleased |= !to || (use->released_to && use->released_to != to);
            use->released_to = to;
        }
        use->time = 0;
    }
}

static bool was_released(const order_launch *order, uint32_t object)
{
    const order_counter *taker = NULL;
    for (const order_thread *each = order->threads; each; each = each->next)
        taker = each->uses[object].taken_by ? each->uses[object].taken_by : taker;
    for (const order_thread *each = order->threads; taker && each; each = each->next) {
        const order_use *use = &each->uses[object];
        if (use->is_unreleased || (use->released_to && use->released_to != taker) ||
            use->task == SEVERAL_OWNERS || (use->task && use->taken_by != taker))
            return false;
    }
    return true;
}

bool order_last_finish(order_launch *order)
{
    bool are_last = true;
    for (const order_thread *thread = order->threads; thread; thread = thread->next)
        for (const order_counter *each = thread->counters; each; each = each->next)
            are_last &= !order_is_task(each->site) || atomic_load(&each->first_taker) == 0 ||
                        atomic_load(&each->first_taker) == each->count;
    bool holds = true;
    for (uint32_t i = 0; i < order->code.plan->object_count; i++) {
        if (!atomic_load(&order->is_taken[i]) || (are_last && was_released(order, i)))
            continue;
        if (!order_may_change(order))
            return false;
        order->objects[i].is_never_taken = true;
        holds = order_corrected(order);
    }
    return holds;
}
