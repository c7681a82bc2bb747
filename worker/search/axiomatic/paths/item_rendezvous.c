/* Fences, barriers and collectives. */
#include "worker/search/axiomatic/paths/item.h"

uint32_t item_first_of(const item_run *run, rendezvous_width width)
{
    uint32_t first = run->thread;
    while (first > 0 && kernel_threads_meet(run->code, width, first - 1, first))
        first--;
    return first;
}

uint32_t item_end_of(const item_run *run, rendezvous_width width)
{
    uint32_t end = run->thread + 1;
    while (end < run->code->threads.count && kernel_threads_meet(run->code, width, end - 1, end))
        end++;
    return end;
}

void item_add_fence(item_run *run, event_kind kind, uint32_t rendezvous)
{
    item_mark_reached(run);
    const instruction *step = run->frame->step;
    item_add_event(run, (path_event){{step, run->thread, rendezvous, .kind = kind, step->order,
                                      step->scope, step->regions}});
    if ((step->regions | step->narrowed) & REGION_IMAGE)
        run->image_fence = (uint32_t)run->path.events.count;
}

uint32_t item_number_rendezvous(item_run *run, const uint64_t *key, size_t size)
{
    uint32_t index = index_map_add(&run->plan->rendezvous, run->plan->mem, key, size);
    return item_allocated(run, index != NO_INDEX) ? index + 1 : 0;
}

uint32_t item_identify_rendezvous(item_run *run, uint64_t arguments)
{
    const program_thread *thread = &run->code->threads.items[run->thread];
    rendezvous_width width = rendezvous_width_of(run->frame->step);
    uint64_t key[] = {(uintptr_t)run->frame->step,
                      run->context,
                      item_iterations(run),
                      (uint64_t)thread->work_group,
                      width == MEETS_GROUP ? 0 : (uint64_t)thread->sub_group,
                      run->extra.met[width],
                      arguments};
    return item_number_rendezvous(run, key, sizeof key);
}

/* Whether the others arrive is not known here, so the item may block before it, or pass. */
uint32_t item_rendezvous(item_run *run, uint64_t arguments)
{
    rendezvous_width width = rendezvous_width_of(run->frame->step);
    uint32_t *met = run->extra.met;
    path_extra blocked = run->extra;
    blocked.awaited = item_identify_rendezvous(run, arguments);
    item_may_end(run, PATH_BLOCKS, blocked);
    uint64_t sequence[] = {met[MEETS_SUB_GROUP], blocked.awaited};
    met[MEETS_SUB_GROUP] = item_number_rendezvous(run, sequence, sizeof sequence);
    if (width == MEETS_GROUP)
        met[MEETS_GROUP] = blocked.awaited;
    item_add_fence(run, EVENT_BARRIER, blocked.awaited);
    return blocked.awaited;
}

item_value item_offer_of(item_run *run, uint32_t rendezvous, uint32_t thread)
{
    formula peer = {FORMULA_PEER, run->frame->step->type,
                    .value = (int64_t)rendezvous << 32 | thread, .origin = run->frame->step};
    return (item_value){.formula = item_add_formula(run, peer)};
}

static item_value combine(item_run *run, uint32_t rendezvous, uint32_t first, uint32_t end)
{
    const instruction *step = run->frame->step;
    if (first == end)
        return (item_value){.bits = machine_identity(step->update, step->type)};
    item_value total = item_offer_of(run, rendezvous, first);
    for (uint32_t t = first + 1; t < end; t++)
        total =
            item_compute(run, step->update, step->type, total, item_offer_of(run, rendezvous, t));
    return total;
}

static item_value shuffle(item_run *run, uint32_t rendezvous, uint32_t first, uint32_t end)
{
    const instruction *step = run->frame->step;
    item_value source = run->frame->registers[step->b];
    uint64_t index = (uint64_t)item_settle(run, source);
    item_value taken =
        item_offer_of(run, rendezvous, index < end - first ? first + (uint32_t)index : run->thread);
    return item_apply(run, (formula){OP_SELECT, .type = step->type}, source, taken, taken);
}

void item_collective(item_run *run)
{
    const instruction *step = run->frame->step;
    item_value *registers = run->frame->registers;
    collective_offer offer = {.formula = item_formula_of(run, registers[step->a])};
    bool is_uniform = step->immediate != COLLECTIVE_SHUFFLE || step->group != SCOPE_SUB_GROUP;
    /* A shuffle does not block. The items that come to the same one are matched once every item's
     * path has been chosen. */
    offer.rendezvous = is_uniform ? item_rendezvous(run, 0) : item_identify_rendezvous(run, 0);
    if (!is_uniform)
        item_add_fence(run, EVENT_BARRIER, offer.rendezvous);
    run->plan->space->has_taint |= !is_uniform;
    item_allocated(run, LIST_ADD(run->plan->scratch, run->offers, offer));
    run->plan->space->has_collectives = true;
    assert(offer.rendezvous != 0 || run->failed);
    uint32_t first = item_first_of(run, rendezvous_width_of(step));
    uint32_t end = item_end_of(run, rendezvous_width_of(step));
    if (step->immediate == COLLECTIVE_INCLUSIVE_SCAN ||
        step->immediate == COLLECTIVE_EXCLUSIVE_SCAN)
        end = run->thread + (step->immediate == COLLECTIVE_INCLUSIVE_SCAN);
    registers[step->result] = step->immediate >= COLLECTIVE_SHUFFLE
                                  ? shuffle(run, offer.rendezvous, first, end)
                                  : combine(run, offer.rendezvous, first, end);
}
