/* The hooks through which the interpreter lets a run track order. */
#include "worker/search/lockstep/order_parts.h"

static bool has_inexact(lockstep_machine *self, uint32_t reg)
{
    return lockstep_any_taint(self, reg) & LANE_INEXACT;
}

static bool blame(lockstep_machine *self, uint32_t reg)
{
    for (uint32_t at = 0; at < self->active.count; at++) {
        size_t lane = self->active.list[at];
        if (order_taint(self, reg, lane) & LANE_INEXACT)
            return order_blame_value(self, lane, order_taint(self, reg, lane));
    }
    return false;
}

/* Where a test varies, the result may be undefined or unwritten though in this run it is not. */
static bool compute_on_test(lockstep_machine *self, const operation *op, uint32_t test)
{
    order_thread *thread = self->order;
    EACH_LANE(self, {
        uint8_t either = op->kind == DO_SELECT
                             ? order_taint(self, op->b, lane) | order_taint(self, op->c, lane)
                             : LANE_UNWRITTEN;
        thread->per_lane[lane] = order_taint(self, test, lane) & LANE_INEXACT ? either : 0;
    });
    if (!lockstep_compute(self, op))
        return false;
    EACH_LANE(self, order_set_taint(self, op->result, lane,
                                    order_taint(self, op->result, lane) | thread->per_lane[lane]));
    order_forms_forget(self, op->result);
    return true;
}

static bool compute(lockstep_machine *self, const operation *op)
{
    order_thread *thread = self->order;
    if (op->kind == DO_SELECT && has_inexact(self, op->a))
        return compute_on_test(self, op, op->a);
    if (op->kind == DO_DEFINED_IF && has_inexact(self, op->b))
        return compute_on_test(self, op, op->b);
    if ((op->kind == DO_ASSUME || op->kind == DO_QUERY) && has_inexact(self, op->a))
        return blame(self, op->a);
    bool is_done = false;
    if (thread->forms.count && !order_forms_compute(self, op, &is_done))
        return false;
    if (is_done)
        return true;
    if (op->kind == DO_CHECK_INDEX && (has_inexact(self, op->b) || has_inexact(self, op->c)))
        return blame(self, has_inexact(self, op->b) ? op->b : op->c);
    if (op->kind == DO_DECLARE && !order_task_use_private(self))
        return false;
    if (op->kind == DO_QUERY && thread->open_tasks ? !order_task_query(self, op)
                                                   : !lockstep_compute(self, op))
        return false;
    if (op->kind != DO_ENTER_LOOP && op->kind != DO_COUNT_LOOP && op->kind != DO_DECLARE)
        EACH_REGISTER (reg, instruction_writes(op->step))
            order_forms_forget(self, reg);
    return true;
}

bool order_step_execute(lockstep_machine *self, const operation *op)
{
    bool is_done = false;
    switch (op->kind) {
    case DO_USE_COMPARED: /* the access itself has checked that */
        return true;
    case DO_STOP:
        assert(op->immediate == WANTS_FENCE);
        lockstep_note_site(self, op->step);
        order_last_note_fence(self, op->step, false);
        order_last_note_fence(self, op->step, true);
        return true;
    case DO_COPY:
        return order_memory_allows_copy(self, op) && lockstep_copy(self, op);
    case DO_LOAD:
    case DO_STORE:
    case DO_ATOMIC:
        if (!order_memory_access(self, op, &is_done))
            return false;
        if (!is_done && op->kind == DO_LOAD)
            order_forms_forget(self, op->result);
        return is_done || lockstep_access(self, op);
    default:
        return compute(self, op);
    }
}

static bool end_tasks(lockstep_machine *self, const operation *op, uint32_t block)
{
    const order_code *code = &self->order->order->code;
    uint32_t index = order_index_of(code, op->step);
    for (uint32_t at = 0; at < self->active.count; at++) {
        size_t lane = self->active.list[at];
        const order_site *site = self->order->lanes[lane].site;
        if (!site)
            continue;
        bool is_early = site->early_end != NO_INDEX;
        if (is_early ? site->early_end > index : site->end_block != block)
            continue;
        if (!order_task_end(self, lane,
                            is_early ? index : code->routine->graph.blocks[block].first))
            return false;
    }
    return true;
}

bool order_perform(lockstep_machine *self, const operation *op, const operation **next)
{
    order_thread *thread = self->order;
    if (thread->open_tasks) {
        uint32_t block = order_block_of(&thread->order->code, op);
        bool meets = op->kind == DO_ENTER_LOOP || op->kind == DO_COUNT_LOOP ||
                     op->kind == DO_GROUP ||
                     (op->kind == DO_STOP && op->immediate == WANTS_BARRIER);
        if ((thread->order->is_task_end[block] && !end_tasks(self, op, block)) ||
            (meets && !order_task_allows(self, op)))
            return false;
    }
    if (op->kind == DO_BRANCH) {
        uint8_t taint = lockstep_any_taint(self, op->a);
        if (taint & LANE_UNWRITTEN)
            return order_blame_value(self, self->active.list[0], taint);
        return !(taint & LANE_INEXACT) || order_branch_speculate(self, op, next);
    }
    bool is_own = op->kind < DO_JUMP || (op->kind >= DO_LOAD && op->kind <= DO_COPY) ||
                  (op->kind == DO_STOP && op->immediate == WANTS_FENCE);
    *next = is_own ? op + 1 : NULL;
    return !is_own || order_step_execute(self, op);
}

static bool pass_barrier(lockstep_machine *self, const instruction *step)
{
    order_thread *thread = self->order;
    bool is_for_group = step->group != SCOPE_SUB_GROUP;
    if (is_for_group && !order_ranges_close(self, step->regions & REGION_LOCAL))
        return false;
    order_last_note_fence(self, step, true);
    thread->clock++;
    for (int is_local = 0; is_local < 2; is_local++) {
        if (!(step->regions & (is_local ? REGION_LOCAL : REGION_GLOBAL)))
            continue;
        if (is_for_group)
            thread->synced[is_local] = thread->clock;
        else
            EACH_LANE(self,
                      thread->sub_synced[is_local][order_sub_groups(self)[lane]] = thread->clock);
    }
    if (is_for_group && step->regions & REGION_GLOBAL)
        order_last_note_barrier(self);
    order_last_note_fence(self, step, false);
    return true;
}

bool order_rendezvous(lockstep_machine *self, const operation *op)
{
    if (op->kind != DO_GROUP)
        return pass_barrier(self, op->step);
    if (op->immediate >= COLLECTIVE_SHUFFLE && has_inexact(self, op->b))
        return blame(self, op->b);
    return order_forms_collective(self, op);
}

bool order_use_mask(lockstep_machine *self, const operation *op)
{
    return !has_inexact(self, op->c) || blame(self, op->c);
}

uint32_t order_tile_width(const lockstep_machine *self)
{
    uint32_t width = self->order->order->tile_width;
    return width ? width : self->setting->plan->kernel->sizes.sub_group;
}

void order_note_tile(lockstep_machine *self, uint32_t width)
{
    order_launch *order = self->order->order;
    /* What comes later would depend on the number of threads. */
    bool is_early = !order->has_threads && self->work <= WORK_BEFORE_HELP;
    if (is_early && (!order->narrowest_tile || width < order->narrowest_tile))
        order->narrowest_tile = width;
}

bool order_has_tasks(const lockstep_machine *self)
{
    return self->order->open_tasks > 0;
}

void order_start_group(lockstep_machine *self)
{
    order_thread *thread = self->order;
    memset(thread->lanes, 0, self->size * sizeof *thread->lanes);
    memset(thread->has_forms, 0, self->setting->plan->register_count + 1);
    arena_reset(thread->group_mem);
    thread->open_tasks = 0;
    thread->has_fenced = false;
    thread->next_lane = MAX_LANES;
    thread->stamp++;
    thread->synced[0] = thread->synced[1] = ++thread->clock;
}

bool order_end_group(lockstep_machine *self)
{
    order_thread *thread = self->order;
    if (!order_ranges_close(self, true))
        return false;
    order_ranges_end_group(thread);
    if (thread->order->has_tasks)
        order_last_end_group(self);
    /* If the clock has outgrown a cell's room for it, an old access may have passed for ordered. */
    return thread->clock >> TIME_BITS == 0 && thread->stamp >> TIME_BITS == 0;
}
