/* A branch on a value that varies. Both sides are covered in one pass over the blocks up to where
 * they join: each access there is checked as if it were made, and whatever they may set then
 * varies. The only loops allowed are retries of a compare-exchange, whose iterations make the same
 * accesses and which must end. */
#include "worker/search/lockstep/order_parts.h"

struct order_region {
    uint32_t *blocks, count, join;
    uint32_t repeated_count; /* the blocks up to the last that is in a retry loop */
    uint32_t *places;        /* for each block of the kernel, its index in `blocks` */
    lane_mask *masks;        /* the lanes that may come to each of those */
    register_list assigned;
    register_list merged;  /* those of them whose value in a block may depend on the way there */
    register_list carried; /* those whose value may come from before the branch */
};

static bool list_registers(const order_code *code, uint32_t from, order_region *region, arena *mem)
{
    const flow_block *blocks = code->routine->graph.blocks;
    uint32_t count = code->body->register_count;
    uint8_t *writes = ARENA_NEW(mem, uint8_t, count), *is_merged = ARENA_NEW(mem, uint8_t, count);
    uint8_t *is_carried = ARENA_NEW(mem, uint8_t, count);
    if (!writes || !is_merged || !is_carried)
        return false;
    for (uint32_t i = 0; i < region->count; i++)
        order_code_count_writes(code, blocks[region->blocks[i]].first,
                                blocks[region->blocks[i]].end, writes);
    for (int side = 0; side < 2; side++) {
        const register_list *live = code->live[blocks[blocks[from].successors[side]].first];
        for (uint32_t i = 0; i < live->count; i++)
            is_carried[live->items[i]] = writes[live->items[i]];
    }
    for (uint32_t reg = 0; reg < count; reg++)
        is_merged[reg] = is_carried[reg] || writes[reg] > 1;
    for (size_t i = 0; i < code->plan->constants.count; i++)
        writes[code->plan->constants.items[i].reg] = 0;
    return order_code_list(code, writes, &region->assigned, mem) &&
           order_code_list(code, is_merged, &region->merged, mem) &&
           order_code_list(code, is_carried, &region->carried, mem);
}

static const order_region *region_after(order_thread *thread, uint32_t from)
{
    const order_code *code = &thread->order->code;
    if (thread->regions[from])
        return thread->regions[from];
    order_region region = {.join = code->postdominators[from]};
    region.count = order_code_between(code, from, region.join, &region.blocks, thread->mem);
    if (region.count == NO_INDEX)
        return NULL;
    region.places = ARENA_NEW(thread->mem, uint32_t, code->routine->graph.block_count);
    region.masks = ARENA_NEW(thread->mem, lane_mask, region.count + 1);
    if (!region.places || !region.masks || !list_registers(code, from, &region, thread->mem))
        return NULL;
    for (uint32_t i = 0; i < region.count; i++) {
        uint32_t loop = code->routine->graph.blocks[region.blocks[i]].loop;
        region.places[region.blocks[i]] = i;
        if (loop != NO_INDEX && code->retries[loop].is_retry)
            region.repeated_count = i + 1;
    }
    return thread->regions[from] = arena_copy(thread->mem, &region, 1, sizeof region);
}

/* Adds a register's taint to that of the whole pass. False if it may be unwritten. */
static bool gather(lockstep_machine *self, uint32_t reg)
{
    order_thread *thread = self->order;
    uint8_t taint = lockstep_any_taint(self, reg);
    if (taint & LANE_OWN)
        EACH_LANE(self, taint |= thread->lanes[lane].site ? thread->lanes[lane].site->bit : 0);
    thread->speculation |= taint & (LANE_VARIES | LANE_OPEN);
    return !(taint & LANE_UNWRITTEN);
}

static void make_vary(lockstep_machine *self, register_list registers)
{
    for (uint32_t i = 0; i < registers.count; i++) {
        EACH_LANE(self, order_set_taint(self, registers.items[i], lane, self->order->speculation));
        order_forms_forget(self, registers.items[i]);
    }
}

/* `done` counts the blocks of the region that the pass has come to. */
static bool follow_edge(const order_code *code, const order_region *region, uint32_t done,
                        const flow_block *from, uint32_t to, const lane_mask *lanes)
{
    const flow_graph *graph = &code->routine->graph;
    uint64_t any = 0, added = 0;
    for (size_t w = 0; w < LANE_WORDS; w++)
        any |= lanes->words[w];
    if (!any || to == region->join)
        return true;
    uint32_t loop = graph->blocks[to].loop;
    if (graph->blocks[to].rank <= from->rank &&
        (loop == NO_INDEX || graph->loops.items[loop].header != to ||
         !code->retries[loop].is_retry))
        return false;
    lane_mask *known = &region->masks[region->places[to]];
    for (size_t w = 0; w < LANE_WORDS; w++) {
        added |= lanes->words[w] & ~known->words[w];
        known->words[w] |= lanes->words[w];
    }
    return !added || region->places[to] >= done;
}

static bool leave_block(lockstep_machine *self, const order_region *region, uint32_t done,
                        uint32_t index)
{
    const order_code *code = &self->order->order->code;
    const flow_block *block = &code->routine->graph.blocks[index];
    const instruction *last = &code->body->code[block->end - 1];
    lane_mask sides[2] = {self->active.mask, self->active.mask};
    for (size_t w = (self->size + 63) / 64; w < LANE_WORDS; w++)
        sides[0].words[w] = sides[1].words[w] = 0;
    if (last->op == OP_JUMP_IF_ZERO) {
        if (lockstep_any_taint(self, last->a) & LANE_OPEN && !self->open_branch.step)
            self->open_branch = (lockstep_sighting){last, self->group};
        if (!gather(self, last->a))
            return false;
        const int64_t *tests = lockstep_read(self, last->a);
        EACH_LANE(self, {
            if (!(order_taint(self, last->a, lane) & LANE_INEXACT))
                sides[tests[lane] != 0].words[lane / 64] &= ~(UINT64_C(1) << lane % 64);
        });
    }
    for (int side = 0; side < 2; side++)
        if (block->successors[side] != NO_INDEX &&
            !follow_edge(code, region, done, block, block->successors[side], &sides[side]))
            return false;
    return true;
}

static bool may_speculate(const operation *op)
{
    switch (op->kind) {
    case DO_ASSUME:
    case DO_DECLARE:
    case DO_ENTER_LOOP:
    case DO_COUNT_LOOP:
    case DO_CALL:
    case DO_IMAGE:
    case DO_GROUP:
        return false;
    default:
        return op->kind != DO_STOP || op->immediate == WANTS_FENCE;
    }
}

static bool cover_block(lockstep_machine *self, const order_region *region, uint32_t index)
{
    const order_code *code = &self->order->order->code;
    make_vary(self, region->merged);
    for (const operation *op = code->block_ops[index]; op && order_block_of(code, op) == index;
         op++) {
        if (op->kind == DO_JUMP || op->kind == DO_BRANCH || op->kind == DO_RETURN)
            break;
        self->work += self->active.count;
        if (!may_speculate(op) || !order_step_execute(self, op))
            return false;
        EACH_REGISTER (reg, live_sets_results(op->step))
            if (!gather(self, reg))
                return false;
    }
    return true;
}

static bool cover_region(lockstep_machine *self, const order_region *region, uint32_t from)
{
    memset(region->masks, 0, region->count * sizeof *region->masks);
    for (uint32_t i = 0; i < region->carried.count; i++)
        if (!gather(self, region->carried.items[i]))
            return false;
    if (!leave_block(self, region, 0, from))
        return false;
    for (uint32_t i = 0; i < region->count; i++) {
        if (memcmp(&region->masks[i], &(lane_mask){0}, sizeof(lane_mask)) == 0)
            continue;
        lockstep_activate(self, &region->masks[i]);
        self->order->speculates_in_loop = i < region->repeated_count;
        if (!cover_block(self, region, region->blocks[i]) ||
            !leave_block(self, region, i + 1, region->blocks[i]))
            return false;
    }
    return true;
}

/* Where the lanes go on. A loop that they were in already is not entered anew. */
static const operation *operation_at_join(const order_code *code, uint32_t join, uint32_t from)
{
    const flow_graph *graph = &code->routine->graph;
    if (join == NO_INDEX)
        return code->last_op;
    const operation *first = code->block_ops[join];
    return first + (first->kind == DO_ENTER_LOOP &&
                    flow_loop_contains(graph, graph->blocks[join].loop, from));
}

bool order_branch_speculate(lockstep_machine *self, const operation *op, const operation **next)
{
    order_thread *thread = self->order;
    order_launch *order = thread->order;
    uint8_t test = lockstep_any_taint(self, op->a);
    size_t blamed = self->active.list[0];
    for (uint32_t at = 0; !(order_taint(self, op->a, blamed) & LANE_INEXACT); at++)
        blamed = self->active.list[at];
    if (!order->speculates_on_tickets && (test & LANE_OWN || order_is_of_ticket(order, test))) {
        if (order_may_change(order))
            order->has_refused_ticket = true;
        return order_blame_value(self, blamed, test);
    }
    uint32_t from = order_block_of(&order->code, op);
    const order_region *region = region_after(thread, from);
    if (!region)
        return false;
    lane_mask all = self->active.mask;
    bool is_covered = gather(self, op->a) && cover_region(self, region, from);
    lockstep_activate(self, &all);
    make_vary(self, region->assigned);
    thread->speculation = 0;
    thread->speculates_in_loop = false;
    EACH_LANE(self, thread->lanes[lane].added = NULL);
    *next = operation_at_join(&order->code, region->join, from);
    return is_covered || (self->corrected_object == NO_INDEX && !order->is_corrected &&
                          order_blame_value(self, blamed, test));
}
