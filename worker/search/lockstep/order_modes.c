/* Chooses what to try after an attempt has failed. Any choice is sound, since each mode checks its
 * own condition. Modes only rise, so the attempts come to an end. */
#include "worker/search/lockstep/order_parts.h"

/* With several threads, which failure comes first is a matter of timing. The attempt is then
 * repeated on one, so that the result is not. */
bool order_may_change(order_launch *order)
{
    if (order->has_threads)
        atomic_store(&order->must_run_alone, true);
    return !order->has_threads;
}

bool order_corrected(order_launch *order)
{
    assert(!order->has_threads);
    order->is_corrected = true;
    return false;
}

static bool is_integer_update(const instruction *step)
{
    return step->op == OP_UPDATE && (step->type == TYPE_I32 || step->type == TYPE_I64);
}

/* Its class in cell_usage.h if it commutes and nobody looks at its result, whatever it orders. */
static uint8_t commuting_class(const instruction *step)
{
    instruction relaxed = *step;
    relaxed.order = ORDER_RELAXED;
    return cell_usage_commuting_class(&relaxed);
}

static bool share_class(const order_site *site, const order_site *other)
{
    const instruction *a = site->step, *b = other->step;
    if (site->mode != other->mode || order_is_task(site) || a->scope != b->scope ||
        program_type_size(a->type) != program_type_size(b->type))
        return false;
    return site->mode != AS_EXACT || commuting_class(a) == commuting_class(b);
}

static uint8_t usage_of(const order_code *code, const order_site *site)
{
    const instruction *step = site->step;
    if (step->op == OP_LOAD && (site->mode == AS_EXACT || !site->atomic))
        return site->atomic ? USAGE_ATOMIC_READ : USAGE_READ;
    if (!site->atomic || (site->mode == AS_EXACT && !commuting_class(step)))
        return USE_EXCLUSIVE;
    for (uint8_t i = 0; i + 1 < site->atomic; i++)
        if (share_class(site, code->atomics.items[i]))
            return USE_FIRST_CLASS + i;
    return USE_FIRST_CLASS + site->atomic - 1;
}

void order_modes_give_usages(order_launch *order)
{
    const order_code *code = &order->code;
    memset(order->is_task_end, 0, code->routine->graph.block_count);
    order->has_tasks = false;
    for (size_t i = 0; i < code->sites.count; i++) {
        order_site *site = code->sites.items[i];
        site->usage = usage_of(code, site);
        order->has_tasks |= order_is_task(site);
        if (site->mode == AS_ITEM_TASK && site->early_end != NO_INDEX)
            order->is_task_end[code->routine->graph.block_of[site->early_end]] = true;
        else if (site->mode == AS_ITEM_TASK && site->end_block != NO_INDEX)
            order->is_task_end[site->end_block] = true;
    }
}

static bool has_rendezvous(const order_code *code, bool of_sub_groups)
{
    for (const instruction *step = code->body->code; step < code->body->code + code->body->length;
         step++)
        if (opcode_has(step->op, OPCODE_RENDEZVOUS) &&
            (step->group == SCOPE_SUB_GROUP) == of_sub_groups)
            return true;
    return false;
}

static bool is_retried(const order_code *code, const instruction *step)
{
    const flow_graph *graph = &code->routine->graph;
    uint32_t loop = graph->blocks[graph->block_of[order_index_of(code, step)]].loop;
    return loop != NO_INDEX && code->retries[loop].is_retry;
}

static bool applies(const order_code *code, const instruction *step, site_mode mode)
{
    const launch_sizes *sizes = &code->kernel.sizes;
    bool gives_ticket = step->op == OP_UPDATE ? !step->result_unused
                                              : step->op == OP_COMPARE_EXCHANGE &&
                                                    !step->may_fail && !is_retried(code, step);
    switch (mode) {
    case AS_ITEM_TASK:
        return gives_ticket;
    case AS_SUB_GROUP_TASK:
        return gives_ticket && launch_has_equal_groups(sizes) && has_rendezvous(code, true) &&
               launch_group_size(sizes, 0) % sizes->sub_group == 0;
    case AS_GROUP_TASK:
        return gives_ticket && launch_has_equal_groups(sizes) && has_rendezvous(code, false);
    case AS_RANGE:
        return is_integer_update(step) && (step->update == OP_ADD || step->update == OP_SUBTRACT);
    default:
        return true;
    }
}

/* Moves the end of an item's task to the postdominator of a block. */
static bool end_task_after(order_launch *order, order_site *site, uint32_t block)
{
    const order_code *code = &order->code;
    const flow_graph *graph = &code->routine->graph;
    uint32_t first = graph->block_of[site->resume], *blocks = NULL;
    site->end_block = code->postdominators[block];
    site->early_end = NO_INDEX;
    uint32_t count = order_code_between(code, first, site->end_block, &blocks, order->mem);
    uint8_t *writes = site->is_assigned =
        ARENA_NEW(order->mem, uint8_t, code->body->register_count);
    if (count == NO_INDEX || !writes)
        return false;
    EACH_REGISTER (reg, instruction_writes(site->step))
        writes[reg] = 1;
    order_code_count_writes(code, site->resume, graph->blocks[first].end, writes);
    for (uint32_t i = 0; i < count; i++)
        order_code_count_writes(code, graph->blocks[blocks[i]].first, graph->blocks[blocks[i]].end,
                                writes);
    return true;
}

static bool has_any(const register_list *list, const uint8_t *is_wanted)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (is_wanted[list->items[i]])
            return true;
    return false;
}

/* What leads up to a tile's barrier must be exact. So a task ends as soon as nothing that it has
 * set is live, if that is before a barrier or a branch of the ticket's own block. */
static void end_task_early(const order_code *code, order_site *site, uint8_t *writes)
{
    const flow_graph *graph = &code->routine->graph;
    EACH_REGISTER (reg, instruction_writes(site->step))
        writes[reg] = 1;
    uint32_t end = graph->blocks[graph->block_of[site->resume]].end;
    while (end > site->resume && code->body->code[end - 1].op != OP_BARRIER &&
           code->body->code[end - 1].op != OP_JUMP_IF_ZERO)
        end--;
    for (uint32_t at = site->resume; at < end; at++) {
        if (!has_any(code->live[at], writes)) {
            site->early_end = at;
            site->is_assigned = writes;
            return;
        }
        order_code_count_writes(code, at, at + 1, writes);
    }
}

bool order_raise(order_launch *order, order_site *site, site_mode least)
{
    const order_code *code = &order->code;
    if (least > AS_ANY || !order_may_change(order))
        return false;
    assert(least > site->mode);
    for (site->mode = least; !applies(code, site->step, site->mode);)
        site->mode++;
    if (!site->bit)
        site->bit = LANE_FIRST_VARIES << order->bits_given++ % VARYING_BITS;
    if (!order_is_task(site))
        return order_corrected(order);
    site->end_block = site->early_end = NO_INDEX;
    site->uses_private = false;
    site->own = ARENA_NEW(order->mem, uint8_t, code->body->register_count + OWN_ID_COUNT);
    for (uint32_t i = 0; site->mode == AS_GROUP_TASK && i < code->plan->object_count; i++)
        order->objects[i].is_tracked |= code->plan->objects[i].space == SPACE_LOCAL;
    bool ok =
        site->own && (site->mode != AS_ITEM_TASK ||
                      end_task_after(order, site, code->routine->graph.block_of[site->resume]));
    if (ok && order->tile_width && site->mode == AS_ITEM_TASK && site->likely_object != NO_INDEX &&
        code->plan->objects[site->likely_object].space == SPACE_LOCAL) {
        uint8_t *writes = ARENA_NEW(order->mem, uint8_t, code->body->register_count);
        if ((ok = writes != NULL))
            end_task_early(code, site, writes);
    }
    return ok && order_corrected(order);
}

bool order_blame_site(order_launch *order, order_site *site)
{
    return order_raise(order, site, site->mode + 1);
}

bool order_raise_either(order_launch *order, order_site *site, order_site *other)
{
    if (site->mode == other->mode)
        return order_blame_site(order, site);
    order_site *lower = site->mode < other->mode ? site : other;
    site_mode higher = (lower == site ? other : site)->mode;
    /* A task's counter has one site. */
    return order_raise(order, lower, higher < AS_RANGE ? AS_RANGE : higher);
}

static order_site *ticket_site(const order_launch *order, uint8_t taint)
{
    for (size_t i = 0; i < order->code.atomics.count; i++) {
        order_site *site = order->code.atomics.items[i];
        if (site->bit & taint && site->mode != AS_ANY)
            return site;
    }
    return NULL;
}

bool order_is_of_ticket(const order_launch *order, uint8_t taint)
{
    return ticket_site(order, taint) != NULL;
}

bool order_blame_value(lockstep_machine *self, size_t lane, uint8_t taint)
{
    order_launch *order = self->order->order;
    order_site *own = self->order->lanes[lane].site;
    order_site *site = own && taint & (LANE_OWN | LANE_UNWRITTEN) ? own : ticket_site(order, taint);
    if (!site)
        return false;
    if (site == own || site->mode != AS_ITEM_TASK || site->end_block == NO_INDEX)
        return order_blame_site(order, site);
    return order_may_change(order) && end_task_after(order, site, site->end_block) &&
           order_corrected(order);
}

static bool allows_race(const launch *kernel, uint32_t object)
{
    return !kernel->tracks_racy_loads && (launch_allows(kernel, FINDING_DATA_RACE, object) ||
                                          launch_allows_only_same_value(kernel, object));
}

/* Whether the two do not race, as far as the cell shows. */
static bool are_inclusive(const order_access *what, const instruction *other)
{
    const instruction *step = what->site->step;
    return step->scope == other->scope &&
           program_type_size(step->type) == program_type_size(other->type);
}

bool order_blame_conflict(lockstep_machine *self, const order_access *what, const order_cell *known)
{
    order_thread *thread = self->order;
    order_launch *order = thread->order;
    order_object *object = &order->objects[what->object];
    if (!what->is_local && atomic_load(&order->is_taken[what->object]))
        return order_may_change(order) && (object->is_never_taken = true) && order_corrected(order);
    order_site *other = known->atomic ? order->code.atomics.items[known->atomic - 1] : NULL;
    if (what->site->atomic && other && are_inclusive(what, other->step) &&
        (what->site->mode != AS_ANY || other->mode != AS_ANY))
        return order_raise_either(order, what->site, other);
    if (allows_race(&order->code.kernel, what->object))
        return order_may_change(order) && (object->is_racy = true) && order_corrected(order);
    if (thread->lanes[what->lane].site)
        return order_blame_site(order, thread->lanes[what->lane].site);
    if (thread->speculation)
        return order_blame_value(self, what->lane, thread->speculation);
    bool was_task = (known->lane & LANE_NUMBER) >= MAX_LANES ||
                    (!what->is_local && known->owner > order->group_count);
    return was_task && thread->last_task && order_is_task(thread->last_task) &&
           order_blame_site(order, thread->last_task);
}

/* An object whose race is allowed must be tracked, since a conflict elsewhere ends the search. For
 * the others this only saves attempts: the last task may be the first to need one. */
void order_modes_guess_tracked(order_launch *order)
{
    const order_code *code = &order->code;
    for (uint32_t i = 0; i < code->plan->object_count; i++)
        order->objects[i].is_tracked = allows_race(&code->kernel, i);
    bool follows_ticket = false;
    for (size_t i = 0; i < code->sites.count; i++) {
        const order_site *site = code->sites.items[i];
        follows_ticket |= site->atomic && applies(code, site->step, AS_ITEM_TASK);
        if (site->likely_object != NO_INDEX)
            order->objects[site->likely_object].is_tracked |=
                site->atomic ||
                (follows_ticket && code->plan->objects[site->likely_object].space == SPACE_GLOBAL);
    }
}

/* A branch on a ticket is first taken to mean that the ticket needs another mode, which may keep it
 * exact. Only if none will do are both sides of such branches covered. Tiles come last, since a
 * barrier of the whole warp then orders nothing between two of them. */
bool order_modes_start_again(order_launch *order)
{
    if (!order->speculates_on_tickets && order->has_refused_ticket) {
        order->speculates_on_tickets = true;
    } else if (!order->tile_width && order->narrowest_tile) {
        order->tile_width = order->narrowest_tile;
        order->speculates_on_tickets = order->has_refused_ticket = false;
    } else {
        return false;
    }
    order->bits_given = 0;
    for (size_t i = 0; i < order->code.sites.count; i++) {
        order->code.sites.items[i]->mode = AS_EXACT;
        order->code.sites.items[i]->bit = 0;
    }
    for (uint32_t i = 0; i < order->code.plan->object_count; i++)
        order->objects[i] = (order_object){order->objects[i].is_tracked};
    return true;
}
