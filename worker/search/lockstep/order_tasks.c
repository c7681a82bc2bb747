/* Tickets as tasks. If all who update a counter do so alike, and have the same state as far as they
 * go on to use it, then what is done with a ticket does not depend on who holds it. Every order
 * runs the same tasks. Each is checked under a number of its own, as if anyone might run it.
 *
 * A task is run by a team: one item, a sub-group or a group. Whatever its holders do not have alike
 * is marked as their own, and may not reach a branch or an address. */
#include "worker/search/lockstep/order_parts.h"

enum { OWNERS_AT_ONCE = 4096 };

typedef struct {
    uint32_t first, count;
} team;

static team team_of(const lockstep_machine *self, const order_site *site, size_t lane)
{
    uint32_t width = site->mode == AS_ITEM_TASK    ? 1
                     : site->mode == AS_GROUP_TASK ? self->size
                                                   : self->setting->plan->kernel->sizes.sub_group;
    return (team){width == 1 ? (uint32_t)lane : (uint32_t)lane / width * width, width};
}

/* Where a lane that is not active waits, or NULL if it has ended. */
static const operation *place_of(const lockstep_machine *self, size_t lane)
{
    for (size_t i = 0; i < self->waiting_count; i++)
        if (lane_mask_has(&self->waiting[i].mask, lane))
            return self->waiting[i].at;
    for (size_t i = 0; i < self->parked_count; i++)
        if (lane_mask_has(&self->parked[i].mask, lane))
            return self->parked[i].at;
    return NULL;
}

static bool add_state(order_thread *thread, int64_t value, uint32_t reg)
{
    return LIST_ADD(thread->mem, thread->state, value) &&
           LIST_ADD(thread->mem, thread->state_registers, reg);
}

/* Adds the registers that holders should have alike to the state, and marks the others. */
static bool add_registers(lockstep_machine *self, order_site *site, size_t lane,
                          const register_list *live, register_range results)
{
    order_thread *thread = self->order;
    for (const uint32_t *reg = live->items; reg < live->items + live->count; reg++) {
        if (register_range_has(results, *reg))
            continue;
        uint8_t taint = order_taint(self, *reg, lane);
        if (taint & ~site->own[*reg]) {
            if (!order_may_change(thread->order))
                return false;
            site->own[*reg] |= taint | LANE_OWN;
            order_corrected(thread->order);
        }
        if (site->own[*reg])
            order_set_taint(self, *reg, lane, site->own[*reg]);
        else if (!add_state(thread, lockstep_value_at(self, *reg, lane), *reg))
            return false;
    }
    return true;
}

/* Lanes that are in different iterations might not meet at a rendezvous of the task. */
static bool is_in_step(lockstep_machine *self, const operation *at, size_t lane, size_t holder)
{
    const machine_plan *plan = self->setting->plan;
    for (uint32_t loop = at->counter; loop != NO_INDEX; loop = plan->outer_counters.items[loop]) {
        const int64_t *turns = lockstep_read(self, self->first_counter + loop);
        if (turns[lane] != turns[holder])
            return false;
    }
    return true;
}

static int64_t written_by(const lockstep_machine *self, const order_access *what)
{
    const operation *op = what->op;
    return lockstep_value_at(self, op->step->op == OP_COMPARE_EXCHANGE ? op->c : op->b, what->lane);
}

/* Holders must update alike. For a claim it is enough that none writes the sentinel: only the first
 * can then find it there, and the others learn nothing more. */
static bool add_update(lockstep_machine *self, const order_access *what)
{
    uint32_t sentinel = what->site->sentinel;
    int64_t written = written_by(self, what);
    int64_t compared =
        lockstep_value_at(self, sentinel == NO_INDEX ? what->op->b : sentinel, what->lane);
    bool claims = sentinel != NO_INDEX && !order_taint(self, sentinel, what->lane) &&
                  sign_extend(written, what->op->size) != sign_extend(compared, what->op->size);
    return add_state(self->order, compared, NO_INDEX) && add_state(self->order, claims, NO_INDEX) &&
           add_state(self->order, claims ? 0 : written, NO_INDEX);
}

static bool add_ids(lockstep_machine *self, const order_site *site, size_t lane)
{
    order_thread *thread = self->order;
    uint32_t first = thread->order->code.body->register_count;
    bool ok = true;
    for (uint32_t i = 0; i < self->setting->plan->kernel->sizes.dimensions; i++) {
        if (!site->own[first + OWN_GROUP_ID + i])
            ok &= add_state(thread, self->place.group[i], first + OWN_GROUP_ID + i);
        if (!site->own[first + OWN_LOCAL_ID + i] && site->mode == AS_ITEM_TASK)
            ok &= add_state(thread, self->local_ids[i][lane], first + OWN_LOCAL_ID + i);
    }
    return ok;
}

static bool gather_state(lockstep_machine *self, const order_access *what, team members)
{
    order_thread *thread = self->order;
    const order_code *code = &thread->order->code;
    const operation *op = what->op;
    thread->state.count = thread->state_registers.count = 0;
    if (!add_update(self, what) || !add_ids(self, what->site, what->lane) ||
        !add_state(thread, (int64_t)(what->lane - members.first), NO_INDEX))
        return false;
    for (size_t lane = members.first; lane < members.first + members.count; lane++) {
        if (lane == what->lane)
            continue;
        const operation *at = place_of(self, lane);
        if (lane_mask_has(&self->active.mask, lane) ||
            (at && !is_in_step(self, at, lane, what->lane)))
            return order_blame_site(thread->order, what->site);
        if (!add_state(thread, at ? at - code->routine->code : -1, NO_INDEX) ||
            (at && !add_registers(self, what->site, lane,
                                  code->live[order_index_of(code, at->step)], (register_range){0})))
            return false;
    }
    return add_registers(self, what->site, what->lane, code->live[what->site->resume],
                         instruction_writes(op->step)) &&
           !thread->order->is_corrected;
}

/* A register in which two holders differ becomes their own. Any other difference rules the mode
 * out.
 */
static bool compare_state(order_thread *thread, order_counter *counter, arena *mem)
{
    size_t size = thread->state.count;
    if (!counter->state) {
        counter->state = arena_copy(mem, thread->state.items, size, sizeof *counter->state);
        counter->state_size = size;
        return counter->state != NULL;
    }
    if (size == counter->state_size &&
        memcmp(counter->state, thread->state.items, size * sizeof *counter->state) == 0)
        return true;
    if (!order_may_change(thread->order))
        return false;
    for (size_t i = 0; i < size && i < counter->state_size; i++) {
        uint32_t reg = thread->state_registers.items[i];
        if (thread->state.items[i] == counter->state[i])
            continue;
        if (reg == NO_INDEX)
            return order_blame_site(thread->order, counter->site);
        counter->site->own[reg] |= LANE_OWN;
    }
    assert(size == counter->state_size); /* lanes in the same places have the same registers */
    return order_corrected(thread->order);
}

static void forget_private(lockstep_machine *self, size_t lane)
{
    lockstep_taint_private(self, lane, LANE_UNWRITTEN);
}

/* A group's task starts with local memory that counts as unwritten, and has no history. So it may
 * not touch, before its first barrier, what any group has touched since its last. */
static void forget_local(lockstep_machine *self)
{
    order_thread *thread = self->order;
    const machine_plan *plan = self->setting->plan;
    for (uint32_t i = 0; i < plan->object_count; i++) {
        bool is_incoherent = plan->code->objects.items[i].is_incoherent;
        thread->uses[i].is_used_before_task |=
            plan->objects[i].space == SPACE_LOCAL && thread->uses[i].time != 0 &&
            (is_incoherent || thread->uses[i].time >= thread->synced[true]);
    }
    thread->stamp++;
    thread->task_entry_time = thread->clock;
}

static bool number_task(order_thread *thread, order_lane *task, bool is_local)
{
    if (is_local) {
        task->lane = thread->next_lane++;
        return task->lane < LANE_NUMBER;
    }
    if (thread->next_owner == thread->last_owner) {
        uint64_t first = atomic_fetch_add(&thread->order->next_owner, OWNERS_AT_ONCE);
        if (first + OWNERS_AT_ONCE >= SEVERAL_OWNERS)
            return false;
        thread->next_owner = (uint32_t)first;
        thread->last_owner = (uint32_t)first + OWNERS_AT_ONCE;
    }
    task->owner = thread->next_owner++;
    return true;
}

/* If one tile has all the holders of a local counter, its barriers order the tasks too. */
static bool place_task(order_thread *thread, const order_lane *task, size_t holder)
{
    order_counter *counter = task->counter;
    order_site *site = task->site;
    if (task->ticket == 0)
        counter->tile = thread->tile_of[holder];
    thread->tile_of[task->lane] = site->spans_tiles ? task->lane : counter->tile;
    if (site->spans_tiles || counter->tile == thread->tile_of[holder])
        return true;
    return order_may_change(thread->order) && (site->spans_tiles = true) &&
           order_corrected(thread->order);
}

bool order_task_begin(lockstep_machine *self, const order_access *what, order_counter *counter)
{
    order_thread *thread = self->order;
    order_site *site = what->site;
    team members = team_of(self, site, what->lane);
    bool fits = !thread->speculation && (!what->is_local || site->mode == AS_ITEM_TASK);
    fits &= !(what->is_local && order_last_has_released(self, what->lane)) &&
            !(site->mode == AS_GROUP_TASK && order_ranges_await_local(thread));
    for (size_t lane = members.first; lane < members.first + members.count; lane++)
        fits &= !thread->lanes[lane].site || thread->lanes[lane].site == site;
    if (counter->count == 0)
        counter->first_written = written_by(self, what);
    counter->writes_differ |= counter->first_written != written_by(self, what);
    order_lane task = {site, counter, counter->count++};
    if (!fits || !number_task(thread, &task, what->is_local))
        return order_blame_site(thread->order, site);
    if ((what->is_local && thread->tile_of && !place_task(thread, &task, what->lane)) ||
        !gather_state(self, what, members) ||
        !compare_state(thread, counter, what->is_local ? thread->group_mem : thread->mem) ||
        (!what->is_local && !order_last_release(self, what, counter)))
        return false;
    for (size_t lane = members.first; lane < members.first + members.count; lane++) {
        thread->open_tasks += !thread->lanes[lane].site;
        thread->lanes[lane] = task;
        if (members.count > 1)
            thread->lanes[lane].lane = (uint16_t)lane;
        if (site->uses_private)
            forget_private(self, lane);
    }
    thread->lanes[what->lane].holds = true;
    thread->lanes[what->lane].has_acquired =
        !what->is_local && program_order_acquires(what->op->step->order);
    thread->last_task = site;
    if (site->mode == AS_GROUP_TASK)
        forget_local(self);
    return true;
}

/* A register that a task might have set may differ with the ticket that the item got. If it is
 * unwritten, it would be so for any other item that got this ticket. */
bool order_task_end(lockstep_machine *self, size_t lane, uint32_t at)
{
    order_thread *thread = self->order;
    const order_code *code = &thread->order->code;
    order_site *site = thread->lanes[lane].site;
    const register_list *live = code->live[at];
    for (const uint32_t *reg = live->items; reg < live->items + live->count; reg++) {
        uint8_t taint = order_taint(self, *reg, lane);
        if (site->is_assigned[*reg]) {
            if (taint & LANE_UNWRITTEN)
                return order_blame_site(thread->order, site);
            taint |= site->bit;
            order_forget_form(thread, *reg, lane);
        }
        order_set_taint(self, *reg, lane, taint & ~LANE_OWN);
    }
    if (site->uses_private)
        forget_private(self, lane);
    thread->lanes[lane] = (order_lane){0};
    thread->open_tasks--;
    return true;
}

/* A task may meet only its own team. */
bool order_task_allows(lockstep_machine *self, const operation *op)
{
    bool counts = op->kind == DO_ENTER_LOOP || op->kind == DO_COUNT_LOOP;
    site_mode needed =
        counts || op->step->group == SCOPE_SUB_GROUP ? AS_SUB_GROUP_TASK : AS_GROUP_TASK;
    for (uint32_t at = 0; at < self->active.count; at++) {
        order_site *site = self->order->lanes[self->active.list[at]].site;
        if (site && site->mode < needed)
            return order_raise(self->order->order, site, needed);
    }
    return true;
}

static bool is_own(const lockstep_machine *self, const order_lane *task, work_item_query query,
                   uint64_t dimension)
{
    const launch_sizes *sizes = &self->setting->plan->kernel->sizes;
    site_mode mode = task->site->mode;
    const uint8_t *ids = task->site->own + self->order->order->code.body->register_count;
    bool is_used = dimension < sizes->dimensions;
    bool group = is_used && ids[OWN_GROUP_ID + dimension];
    bool local = is_used && (mode == AS_SUB_GROUP_TASK || ids[OWN_LOCAL_ID + dimension]);
    switch (query) {
    case QUERY_GLOBAL_ID:
        return group || local;
    case QUERY_GROUP_ID:
        return group;
    case QUERY_LOCAL_ID:
        return local;
    case QUERY_GLOBAL_LINEAR_ID:
        return true;
    case QUERY_LOCAL_SIZE:
    case QUERY_SUB_GROUP_COUNT:
        return task->owner != 0 && !launch_has_equal_groups(sizes);
    case QUERY_LOCAL_LINEAR_ID:
    case QUERY_SUB_GROUP_ID:
        return mode != AS_GROUP_TASK;
    case QUERY_SUB_GROUP_SIZE:
    case QUERY_SUB_GROUP_LOCAL_ID:
        return mode == AS_ITEM_TASK;
    default:
        return false;
    }
}

bool order_task_query(lockstep_machine *self, const operation *op)
{
    order_thread *thread = self->order;
    EACH_LANE(self, {
        const order_lane *task = &thread->lanes[lane];
        thread->per_lane[lane] =
            task->site && is_own(self, task, (work_item_query)op->immediate,
                                 (uint64_t)lockstep_value_at(self, op->a, lane));
    });
    if (!lockstep_compute(self, op))
        return false;
    EACH_LANE(self, order_set_taint(self, op->result, lane,
                                    order_taint(self, op->result, lane) |
                                        (thread->per_lane[lane] ? LANE_OWN : 0)));
    return true;
}

/* Private memory is not compared, so it counts as unwritten in and after a task that uses it. */
bool order_task_use_private(lockstep_machine *self)
{
    order_thread *thread = self->order;
    for (uint32_t at = 0; thread->open_tasks && at < self->active.count; at++) {
        order_site *site = thread->lanes[self->active.list[at]].site;
        if (site && !site->uses_private)
            return order_may_change(thread->order) && (site->uses_private = true) &&
                   order_corrected(thread->order);
    }
    return true;
}

/* Which local memory a task would use depends on its holder, unless a whole group runs it or its
 * counter is local too. */
bool order_task_note_local(lockstep_machine *self, const order_access *what)
{
    order_thread *thread = self->order;
    const order_lane *task = &thread->lanes[what->lane];
    order_use *use = &thread->uses[what->object];
    use->time = thread->clock;
    if (!task->site || !task->owner)
        return true;
    if (task->site->mode != AS_GROUP_TASK)
        return order_raise(thread->order, task->site, AS_GROUP_TASK);
    use->is_used_before_barrier |=
        thread->synced[true] <= thread->task_entry_time ||
        self->setting->plan->code->objects.items[what->object].is_incoherent;
    return true;
}

bool order_tasks_finish(order_launch *order)
{
    for (uint32_t i = 0; i < order->code.plan->object_count; i++) {
        bool before_task = false, before_barrier = false;
        order_site *site = NULL;
        for (const order_thread *each = order->threads; each; each = each->next) {
            before_task |= each->uses[i].is_used_before_task;
            before_barrier |= each->uses[i].is_used_before_barrier;
            site = each->uses[i].is_used_before_barrier ? each->last_task : site;
        }
        if (before_task && before_barrier)
            return order_blame_site(order, site);
    }
    return true;
}
