/* Asynchronous copies. A work-group's nth copy is a thread of its own, with a path for each copy
 * that the group's first item may request there. It follows the group's last barriers and the
 * copies that were awaited, and ends by releasing a flag, which a wait for its event acquires. */
#include "worker/search/axiomatic/paths/item.h"

static void order_copy(item_run *run, copy_order order)
{
    item_plan *plan = run->plan;
    order.step = run->frame->step;
    order.function = run->frame->function;
    order.context = run->context;
    order.group = (uint32_t)run->code->threads.items[run->thread].work_group;
    order.ordinal = (uint32_t)run->copies.count;
    uint32_t index = index_map_add(&plan->orders, plan->mem, &order, sizeof order);
    item_allocated(run, index != NO_INDEX && LIST_ADD(plan->scratch, run->orders, index + 1) &&
                            kernel_knowledge_add_copier(plan->known, run->thread, order.ordinal));
}

/* The last barrier that names each region, in their order. */
static void find_barriers(const item_run *run, copy_order *order)
{
    unsigned wanted = REGION_GLOBAL | REGION_LOCAL;
    size_t slot = COPY_BARRIERS;
    for (size_t e = run->path.events.count; e-- > 0 && wanted;) {
        const path_event *each = &run->path.events.items[e];
        if (each->what.kind != EVENT_BARRIER ||
            rendezvous_width_of(each->what.origin) != MEETS_GROUP ||
            !(slot == COPY_BARRIERS || each->what.regions & wanted))
            continue;
        wanted &= ~each->what.regions;
        order->barriers[--slot] = (copy_barrier){each->what.origin, each->what.location,
                                                 each->context, each->what.regions};
    }
}

void item_start_copy(item_run *run)
{
    const instruction *step = run->frame->step;
    if (rendezvous_width_of(step) != MEETS_GROUP || run->copies.count == MAX_COPIES) {
        item_refuse(run, "the general search takes up to 64 asynchronous copies, each by a whole "
                         "work-group; use the model opencl-phased with the fast search");
        return;
    }
    bool leads = item_first_of(run, MEETS_GROUP) == run->thread;
    copy_order order = {.awaited = run->awaited_copies};
    const uint32_t sources[] = {step->a, step->b, step->c, step->c + 1};
    int64_t shared_event = item_address(run, step->c + 2);
    uint64_t arguments = hash_mix(0, (uint64_t)shared_event);
    for (size_t i = 0; i < COPY_OPERANDS; i++) {
        order.operands[i] = (uint64_t)item_address(run, sources[i]);
        arguments = hash_mix(arguments, order.operands[i]);
    }
    int64_t to = (int64_t)order.operands[COPY_TO];
    item_check_address(run, step->a, to, true);
    item_check_address(run, step->b, (int64_t)order.operands[COPY_FROM], false);
    item_rendezvous(run, arguments);
    if (run->stopped)
        return;
    /* In a group of one item, the copy follows all that the item has done. */
    if (leads && item_end_of(run, MEETS_GROUP) == run->thread + 1)
        run->path.events.items[run->path.events.count - 1].what.regions =
            REGION_GLOBAL | REGION_LOCAL;
    if (leads) {
        find_barriers(run, &order);
        order_copy(run, order);
    }
    int64_t name = shared_event ? shared_event : (int64_t)run->copies.count + 1;
    path_note unawaited = {step, fault_of_access(run->code, FAULT_UNAWAITED_COPY, to, 0, true),
                           .context = run->context};
    item_allocated(run, LIST_ADD(run->plan->scratch, run->copies, (started_copy){name, unawaited}));
    run->frame->registers[step->result] = (item_value){.bits = name};
}

void item_await_copies(item_run *run)
{
    int64_t name = item_address(run, run->frame->step->a);
    item_rendezvous(run, (uint64_t)name);
    for (uint32_t i = 0; i < run->copies.count; i++) {
        if (run->copies.items[i].event != name || run->awaited_copies >> i & 1)
            continue;
        item_signal(run, i, ORDER_ACQUIRE);
        run->awaited_copies |= (uint64_t)1 << i;
    }
}

/* It ends at the first write out of bounds, since a wild count could take for ever. */
static void copy_elements(item_run *run, const copy_order *order)
{
    const uint64_t *operands = order->operands;
    uint64_t element = (uint64_t)order->step->immediate;
    uint32_t target = pointer_object((int64_t)operands[COPY_TO]);
    bool gathers =
        target < run->code->objects.count && run->code->objects.items[target].space == SPACE_LOCAL;
    uint64_t stride = operands[COPY_STRIDE] * element;
    uint32_t size = sizeof(int64_t);
    while (element % size != 0)
        size /= 2;
    for (uint64_t i = 0; i < operands[COPY_COUNT]; i++) {
        uint64_t from = operands[COPY_FROM] + i * (gathers ? stride : element);
        uint64_t to = operands[COPY_TO] + i * (gathers ? element : stride);
        for (uint64_t at = 0; at < element; at += size)
            if (++run->steps > run->plan->rules->max_events ||
                !item_copy_piece(run, to, from, at, size))
                return;
    }
}

static void make_copy(item_run *run, const copy_order *order)
{
    for (const copy_barrier *each = order->barriers; each < order->barriers + COPY_BARRIERS;
         each++) {
        run->context = each->context;
        if (each->step)
            item_add_event(run, (path_event){.what = {each->step, run->thread, each->rendezvous,
                                                      .kind = EVENT_BARRIER,
                                                      .regions = (uint8_t)each->regions}});
    }
    run->context = order->context;
    run->frame->step = order->step;
    for (uint32_t i = 0; i < order->ordinal; i++)
        if (order->awaited >> i & 1)
            item_signal(run, i, ORDER_ACQUIRE);
    copy_elements(run, order);
    item_signal(run, order->ordinal, ORDER_RELEASE);
}

void item_run_copier(item_run *run)
{
    const index_map *orders = &run->plan->orders;
    const program_thread *self = &run->code->threads.items[run->thread];
    uint32_t taken = item_choose(run, (uint32_t)orders->keys.count + 1);
    const copy_order *order = taken ? orders->keys.items[taken - 1].bytes : NULL;
    if (order &&
        (order->group != (uint32_t)self->work_group || order->ordinal != copier_ordinal(self)))
        return;
    if (!item_begin(run, order ? order->function : self->function))
        return;
    run->extra.order = taken;
    if (order)
        make_copy(run, order);
    item_end(run, PATH_FINISHES);
}
