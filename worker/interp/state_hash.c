/* Hashes of an item's state: for recognising a wait, and for matching items at a barrier. */
#include "common/base/hash.h"
#include "worker/interp/parts.h"

static uint64_t mix_cell(uint64_t hash, cell value)
{
    uint64_t taint = value.taint & (TAINT_UNWRITTEN | TAINT_OPEN);
    return hash_mix_strong(hash_mix_strong(hash, value.bits), taint << 32 | value.written_bits);
}

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)bytes + at,
               size - at < sizeof word ? size - at : sizeof word);
        hash = hash_mix_strong(hash, word);
    }
    return hash;
}

/* A fault may stop an item where no live registers were listed. Then all registers are hashed. */
static uint64_t mix_frame(uint64_t hash, const machine *self, const routine *owner,
                          const operation *op)
{
    const cell *frame = self->registers + owner->frame;
    uint32_t count = op->live ? op->live->count : owner->source->register_count;
    hash = hash_mix_strong(hash, (uint64_t)owner->function << 32 | (uint64_t)(op - owner->code));
    for (uint32_t i = 0; i < count; i++)
        hash = mix_cell(hash, frame[op->live ? op->live->items[i] : i]);
    return hash;
}

static bool is_in_scope(const machine *self, const plan_object *object)
{
    for (uint32_t i = 0; i < self->depth; i++)
        if (self->stack[i].caller->function == object->owner)
            return true;
    return object->owner == NO_INDEX || object->owner == self->running->function;
}

static uint64_t mix_private(uint64_t hash, const machine *self)
{
    for (size_t slot = 0; slot < self->plan->privates.count; slot++) {
        const plan_object *object = &self->plan->objects[self->plan->privates.items[slot]];
        if (self->privates[slot].run != self->run || !is_in_scope(self, object))
            continue;
        hash = mix_bytes(hash_mix_strong(hash, slot), self->bytes + object->start, object->size);
        hash = mix_bytes(hash, self->byte_taint + object->start, object->size);
    }
    return hash;
}

static uint64_t mix_transfer(uint64_t hash, const transfer_state *transfer)
{
    hash = mix_cell(hash_mix_strong(hash_mix_strong(hash, transfer->done), transfer->is_holding),
                    transfer->held);
    hash = mix_bytes(hash, transfer->pixel, sizeof transfer->pixel);
    return mix_bytes(hash, transfer->colour, sizeof transfer->colour);
}

static bool is_in_loop(const machine *self)
{
    for (uint32_t i = 0; i < self->depth; i++)
        if (self->stack[i].call->is_in_loop)
            return true;
    return self->at->is_in_loop;
}

static uint64_t hash_state(const machine *self)
{
    /* The kind of stop is mixed first, or it could cancel against the small index of the operation.
     */
    uint64_t hash = hash_mix_strong(0, self->request.stop + 1);
    hash = mix_frame(hash, self, self->running, self->at);
    for (uint32_t i = 0; i < self->depth; i++)
        hash = mix_frame(hash, self, self->stack[i].caller, self->stack[i].call);
    hash = mix_private(hash, self);
    if (self->transfer.is_active)
        hash = mix_transfer(hash, &self->transfer);
    if (self->has_answer)
        hash = hash_mix_strong(mix_cell(hash, self->answer), self->wrote);
    return hash ? hash : 1;
}

uint64_t machine_state_hash(const machine *self)
{
    return is_in_loop(self) ? hash_state(self) : 0;
}

uint64_t machine_digest(const machine *self)
{
    return hash_mix_strong(hash_state(self), machine_iterations(self));
}

static uint64_t mix_counters(uint64_t hash, const machine *self, const operation *op)
{
    for (uint32_t at = op->counter; at != NO_INDEX; at = self->plan->outer_counters.items[at])
        hash = hash_mix_strong(hash, self->counters[at]);
    return hash;
}

uint64_t machine_iterations(const machine *self)
{
    uint64_t hash = mix_counters(0, self, self->at);
    for (uint32_t i = 0; i < self->depth; i++)
        hash = mix_counters(hash, self, self->stack[i].call);
    return hash;
}

uint64_t machine_group_iterations(const machine *self)
{
    const machine_plan *plan = self->plan;
    uint64_t hash = 0;
    for (uint32_t depth = 0; depth <= self->depth; depth++) {
        const operation *op = depth < self->depth ? self->stack[depth].call : self->at;
        for (uint32_t at = op->counter; at != NO_INDEX; at = plan->outer_counters.items[at])
            if (plan->gathers_group.items[at])
                hash = hash_mix_strong(hash, self->counters[at]);
    }
    return hash;
}
