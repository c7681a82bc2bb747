/* Asynchronous copies. Each is made at once, by an extra item. Its accesses happen after the
 * group's last barrier, and happen before only what follows a wait for its event. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

enum { TO, FROM, COUNT, STRIDE, EVENT };

/* Only the bytes in `used` count, since the copy also takes padding. */
static machine_value use_as_stored(run_state *run, const run_thread *copier, machine_value value,
                                   uint32_t used)
{
    if (!(value.unwritten & used) || value.origin == ORIGIN_ALLOWED)
        return value;
    item_fault fault = fault_of_use(FAULT_USE_IN_STORE, value.origin);
    run_report_fault(run, copier, &fault);
    return machine_stored_value(run->setting->plan, value);
}

static machine_value access_bytes(run_state *run, run_thread *copier, const run_thread *leader,
                                  int64_t pointer, uint32_t size, const machine_value *written,
                                  uint32_t used)
{
    const explore_setting *setting = run->setting;
    machine_request request = {.stop = written ? WANTS_STORE : WANTS_LOAD,
                               .step = leader->request->step,
                               .function = leader->request->function,
                               .object = pointer_object(pointer),
                               .size = size,
                               .offset = pointer_offset(pointer),
                               .is_write = written != NULL};
    copier->request = &request;
    machine_value value;
    const program_object *object = request.object < setting->code->objects.count
                                       ? &setting->code->objects.items[request.object]
                                       : NULL;
    if (object && object->space != SPACE_PRIVATE &&
        (object->is_unbounded ||
         (request.offset >= 0 && (uint64_t)request.offset + size <= object->size))) {
        if (written)
            request.operands[0] = use_as_stored(run, copier, *written, used);
        access_serve(run, copier);
        value = copier->gathered;
    } else {
        item_fault fault =
            fault_of_access(setting->code, FAULT_OUTSIDE_OBJECT, pointer, size, written != NULL);
        run_report_fault(run, copier, &fault);
        value = machine_stray_value(setting->plan, &fault);
    }
    copier->request = NULL;
    return value;
}

static void copy_elements(run_state *run, run_thread *copier, const run_thread *leader)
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
                access_bytes(run, copier, leader, (int64_t)(from + at), piece, NULL, 0);
            uint32_t used =
                value.unwritten
                    ? fault_bytes_used_by_copy(code, leader->request->step, (int64_t)(to + at),
                                               (int64_t)(from + at), at, piece)
                    : 0;
            access_bytes(run, copier, leader, (int64_t)(to + at), piece, &value, used);
            run->fuel_used += 16;
        }
    }
}

void copies_start(run_state *run, group_state *group, uint32_t first, uint32_t count)
{
    const run_thread *leader = &group->threads[first];
    const machine_value *operands = leader->request->operands;
    pending_copy copy = {operands[EVENT].bits, FIRST_COPIER + (uint32_t)group->copies.count};
    item_fault unawaited =
        fault_of_access(run->setting->code, FAULT_UNAWAITED_COPY, operands[TO].bits, 0, true);
    copy.start = run_trace_fault(run, leader, &unawaited);
    if (copy.event == 0)
        copy.event = (int64_t)group->copies.count + 1;
    run_thread copier = {.vm = leader->vm,
                         .group = group,
                         .item = copy.copier,
                         .sub_group = copy.copier,
                         .barriers = leader->barriers,
                         .last_barrier = leader->last_barrier,
                         .knows.clocks = {group->shared[0], group->shared[1]}};
    clock_entry alone = {clock_key(CLOCK_ITEM, group->id, leader->item), leader->tick};
    for (int region = 0; group->size == 1 && region < REGION_COUNT; region++)
        run_allocated(run, clock_raise(&copier.knows.clocks[region], &alone, 1, run->mem));
    for (int i = TO; i < EVENT && !run->covered.open_address; i++)
        if (operands[i].is_open)
            run->covered.open_address = leader->request->step;
    copy_elements(run, &copier, leader);
    run_allocated(run, LIST_ADD(group->mem, group->copies, copy));
    for (uint32_t i = first; i < first + count; i++)
        machine_answer(group->machines[i], (machine_value){.bits = copy.event}, false);
}

/* A copy that has been awaited also happens before the group's later copies. */
void copies_wait(run_state *run, group_state *group, uint32_t first, uint32_t count)
{
    for (size_t i = 0; i < group->copies.count; i++) {
        pending_copy *copy = &group->copies.items[i];
        clock_entry done = {clock_key(CLOCK_ITEM, group->id, copy->copier), UINT32_MAX};
        if (copy->event != group->threads[first].request->operands[0].bits || copy->is_awaited)
            continue;
        copy->is_awaited = true;
        for (int region = 0; region < REGION_COUNT; region++) {
            run_allocated(run, clock_raise(&group->shared[region], &done, 1, run->mem));
            for (run_thread *self = group->threads + first; self < group->threads + first + count;
                 self++)
                run_allocated(run, clock_raise(&self->knows.clocks[region], &done, 1, run->mem));
        }
    }
    run->fuel_used += group->copies.count;
}

void copies_report_unawaited(run_state *run, const group_state *group)
{
    for (size_t i = 0; i < group->copies.count; i++) {
        trace start = group->copies.items[i].start;
        item_fault fault = {FAULT_UNAWAITED_COPY, NO_INDEX, start.object, .is_write = true};
        start.object = NO_INDEX;
        if (!group->copies.items[i].is_awaited)
            run_sight_fault(run, &fault, &start);
    }
}
