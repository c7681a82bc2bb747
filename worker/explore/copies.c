/* Asynchronous copies. Each is made at once, by an item of its own that follows the group's last
 * barrier and that nothing but waiting for its event comes after. */
#include "worker/explore/run.h"

enum { TO, FROM, COUNT, STRIDE, EVENT };

static machine_value access_bytes(run_state *run, actor *copier, const actor *leader,
                                  int64_t pointer, uint32_t size, const machine_value *written)
{
    const explore_setting *setting = run->setting;
    machine_request request = {.stop = written ? WANTS_STORE : WANTS_LOAD,
                               .step = leader->request->step,
                               .function = leader->request->function,
                               .object = pointer_object(pointer),
                               .size = size,
                               .offset = pointer_offset(pointer),
                               .is_write = written != NULL};
    if (written)
        request.operands[0] = *written;
    copier->request = &request;
    machine_value value = {0};
    const program_object *object = request.object < setting->code->objects.count
                                       ? &setting->code->objects.items[request.object]
                                       : NULL;
    if (object && object->space != SPACE_PRIVATE &&
        (object->is_unbounded ||
         (request.offset >= 0 && (uint64_t)request.offset + size <= object->size))) {
        value = access_for_copier(run, copier, &request);
    } else {
        request.stop = FAULT_OUT_OF_BOUNDS;
        request.object = object ? request.object : NO_INDEX;
        run_report_fault(run, copier, &request);
    }
    copier->request = NULL;
    return value;
}

static void copy_elements(run_state *run, actor *copier, const actor *leader)
{
    const machine_value *operands = leader->request->operands;
    const program *code = run->setting->code;
    uint64_t element = (uint64_t)leader->request->step->immediate;
    uint32_t target = pointer_object(operands[TO].bits);
    bool gathers = target < code->objects.count && code->objects.items[target].space == SPACE_LOCAL;
    uint64_t stride = (uint64_t)operands[STRIDE].bits * element;
    uint32_t piece = sizeof(int64_t);
    while (element % piece != 0)
        piece /= 2;
    for (uint64_t i = 0; i < (uint64_t)operands[COUNT].bits && run_in_time(run); i++) {
        uint64_t from = (uint64_t)operands[FROM].bits + i * (gathers ? stride : element);
        uint64_t to = (uint64_t)operands[TO].bits + i * (gathers ? element : stride);
        for (uint64_t at = 0; at < element && run->now.status == RUN_GOING; at += piece) {
            machine_value value =
                access_bytes(run, copier, leader, (int64_t)(from + at), piece, NULL);
            access_bytes(run, copier, leader, (int64_t)(to + at), piece, &value);
            run->fuel_used += 16;
        }
    }
}

void copies_start(run_state *run, group_state *group, uint32_t first, uint32_t count)
{
    const actor *leader = &group->actors[first];
    const machine_value *operands = leader->request->operands;
    pending_copy copy = {operands[EVENT].bits, FIRST_COPIER + (uint32_t)group->copies.count};
    if (copy.event == 0)
        copy.event = (int64_t)group->copies.count + 1;
    actor copier = {.vm = leader->vm,
                    .group = group,
                    .item = copy.copier,
                    .sub_group = copy.copier,
                    .barriers = leader->barriers,
                    .last_barrier = leader->last_barrier,
                    .knows.clocks = {group->shared[0], group->shared[1]}};
    clock_entry alone = {clock_key(CLOCK_ITEM, group->id, leader->item), leader->tick};
    for (int region = 0; group->size == 1 && region < REGION_COUNT; region++)
        run_allocated(run, clock_raise(&copier.knows.clocks[region], &alone, 1, run->mem));
    for (int i = TO; i < EVENT && !run->open_address; i++)
        if (operands[i].is_open)
            run->open_address = leader->request->step;
    copy_elements(run, &copier, leader);
    run_allocated(run, LIST_ADD(group->mem, group->copies, copy));
    for (uint32_t i = first; i < first + count; i++)
        machine_answer(group->machines[i], (machine_value){.bits = copy.event}, false);
}

/* All items must wait alike, so what one has waited for also precedes the group's next copy. */
void copies_wait(run_state *run, actor *self)
{
    group_state *group = self->group;
    for (size_t i = 0; i < group->copies.count; i++) {
        const pending_copy *copy = &group->copies.items[i];
        clock_entry done = {clock_key(CLOCK_ITEM, group->id, copy->copier), UINT32_MAX};
        if (copy->event != self->request->operands[0].bits)
            continue;
        for (int region = 0; region < REGION_COUNT; region++)
            run_allocated(run, clock_raise(&group->shared[region], &done, 1, run->mem) &&
                                   clock_raise(&self->knows.clocks[region], &done, 1, run->mem));
    }
    run->fuel_used += group->copies.count;
}
