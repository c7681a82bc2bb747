/* Makes and starts a machine, and tells what it has seen. */
#include "worker/interp/parts.h"

#include <assert.h>

/* An access to private memory moves a whole word, and keeps what it needs of it. */
enum { PRIVATE_SLACK = sizeof(uint64_t) };

machine *machine_create(const machine_plan *plan, arena *mem)
{
    machine *self = ARENA_NEW(mem, machine, 1);
    if (!self)
        return NULL;
    self->plan = plan;
    self->registers = ARENA_NEW(mem, cell, plan->register_count + 1);
    self->stack = ARENA_NEW(mem, call_frame, plan->height + 1);
    self->counters = ARENA_NEW(mem, uint64_t, plan->outer_counters.count + 1);
    self->privates = ARENA_NEW(mem, private_state, plan->privates.count + 1);
    self->bytes = ARENA_NEW(mem, uint8_t, plan->private_size + PRIVATE_SLACK);
    self->byte_taint = ARENA_NEW(mem, uint8_t, plan->private_size + PRIVATE_SLACK);
    if (!self->registers || !self->stack || !self->counters || !self->privates || !self->bytes ||
        !self->byte_taint)
        return NULL;
    for (size_t i = 0; i < plan->constants.count; i++)
        self->registers[plan->constants.items[i].reg].bits = plan->constants.items[i].bits;
    return self;
}

void machine_start(machine *self, uint32_t group, uint32_t item)
{
    const machine_plan *plan = self->plan;
    const launch *kernel = plan->kernel;
    assert(kernel || item < plan->code->threads.count);
    const routine *entry = &plan->routines[kernel ? kernel->kernel->function
                                                  : plan->code->threads.items[item].function];
    self->running = entry;
    self->at = entry->code;
    self->depth = self->context = 0;
    self->has_stopped = self->has_answer = self->transfer.is_active = false;
    self->checks_made = 0;
    self->open_branch = self->open_address = NULL;
    self->item = item;
    self->run++;
    for (size_t i = 0; i < entry->zeroed.count; i++)
        self->registers[entry->zeroed.items[i]] = (cell){0};
    if (!kernel)
        return;
    launch_place(&kernel->sizes, group, item, &self->place);
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        launch_argument argument = kernel->arguments.items[i];
        self->registers[entry->frame + i] =
            (cell){argument.bits, argument.is_open ? TAINT_OPEN : 0};
    }
}

void machine_assign(machine *self, const machine *other)
{
    const machine_plan *plan = self->plan;
    assert(other->plan == plan && other != self);
    machine own = *self;
    *self = *other;
    self->registers = memcpy(own.registers, other->registers, plan->register_count * sizeof(cell));
    self->stack = memcpy(own.stack, other->stack, other->depth * sizeof *own.stack);
    self->counters =
        memcpy(own.counters, other->counters, plan->outer_counters.count * sizeof *own.counters);
    self->privates =
        memcpy(own.privates, other->privates, plan->privates.count * sizeof *own.privates);
    self->bytes = memcpy(own.bytes, other->bytes, plan->private_size);
    self->byte_taint = memcpy(own.byte_taint, other->byte_taint, plan->private_size);
}

void machine_answer(machine *self, machine_value value, bool wrote)
{
    assert(self->has_stopped);
    /* Whether a compare-exchange writes is a branch, even if the code never looks. */
    if (self->request.stop == WANTS_COMPARE_EXCHANGE && !self->open_branch &&
        (value.is_open || self->request.operands[0].is_open))
        self->open_branch = self->request.step;
    self->answer = cell_import(value);
    self->wrote = wrote;
    self->has_answer = true;
}

const machine_request *machine_last_request(const machine *self)
{
    return &self->request;
}

uint32_t machine_context(const machine *self)
{
    return self->context;
}

int64_t machine_register(const machine *self, uint32_t reg)
{
    assert(reg < self->running->source->register_count);
    return self->registers[self->running->frame + reg].bits;
}

const instruction *machine_open_branch(const machine *self)
{
    return self->open_branch;
}

const instruction *machine_open_address(const machine *self)
{
    return self->open_address;
}
