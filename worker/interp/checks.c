/* Finds the faults after which an operation still takes place. The machine stops to report one,
 * and then starts the operation again. */
#include "worker/interp/parts.h"

uint32_t machine_defined_taint(const instruction *step, cell value, cell test)
{
    uint32_t size = program_type_size(step->type);
    uint32_t taint = taint_join(value.taint, taint_smear(test.taint, size));
    if (test.bits || test.taint)
        return taint;
    return taint_smear(taint_join(taint, taint_from(step->origin)), size);
}

bool machine_guess_defines(const program *code, const instruction *step, cell a, cell b, cell c)
{
    if (step->op == OP_SELECT)
        return a.taint & TAINT_OPEN && (a.bits ? c : b).taint & TAINT_UNWRITTEN;
    if (step->op != OP_DEFINED_IF)
        return machine_guess_masks(step, a, b);
    return b.taint & TAINT_OPEN && fault_depends_on_guess(code, step, b.bits != 0);
}

bool machine_use_is_fault(fault_kind use, uint32_t taint, uint32_t bytes)
{
    return taint & bytes && (use != FAULT_USE_IN_STORE || taint_origin(taint) != ORIGIN_ALLOWED);
}

/* A value whose store an @Allow excuses stays unwritten, since an item may load it and branch on
 * it. After any other fault the verdict is settled, so the value counts as written from then on. */
uint32_t machine_taint_after_use(const machine_plan *plan, fault_kind use, uint32_t taint)
{
    item_fault fault = fault_of_use(use, taint_origin(taint));
    if (use != FAULT_USE_IN_STORE || !fault_is_allowed(plan->kernel, &fault))
        return taint & TAINT_OPEN;
    return taint_with(taint_from(ORIGIN_ALLOWED) | (taint & TAINT_OPEN), taint & TAINT_UNWRITTEN);
}

machine_value machine_stored_value(const machine_plan *plan, machine_value value)
{
    uint32_t taint = machine_taint_after_use(plan, FAULT_USE_IN_STORE, cell_import(value).taint);
    return cell_export((cell){value.bits, taint}, sizeof value.bits);
}

machine_value machine_stray_value(const machine_plan *plan, const item_fault *fault)
{
    bool is_unknown = fault_is_allowed(plan->kernel, fault) && !plan->kernel->defines_stray_reads;
    return (machine_value){.origin = ORIGIN_ALLOWED, .unwritten = is_unknown ? UINT8_MAX : 0};
}

bool machine_use(machine *self, fault_kind use, cell *value, uint32_t size)
{
    if (!machine_use_is_fault(use, value->taint, size_mask(size)))
        return true;
    item_fault fault = fault_of_use(use, taint_origin(value->taint));
    *value = (cell){value->bits, machine_taint_after_use(self->plan, use, value->taint)};
    return machine_notice(self, fault);
}

bool machine_use_address(machine *self, const operation *op, cell *value)
{
    if (value->taint & TAINT_OPEN && !self->open_address)
        self->open_address = op->step;
    return machine_use(self, FAULT_USE_IN_ADDRESS, value, sizeof value->bits);
}

bool machine_check_addresses(machine *self, const operation *op, uint32_t count)
{
    const program *code = self->plan->code;
    while (self->checks_made < count) {
        bool is_first = self->checks_made++ == 0;
        cell pointer = self->registers[is_first ? op->a : op->b];
        fault_kind kind;
        if (fault_in_address(code, op->step, pointer.bits, &kind) &&
            !(kind == FAULT_BELOW_BUFFER && pointer.taint & TAINT_OPEN))
            return machine_notice(self, fault_of_access(code, kind, pointer.bits, op->size,
                                                        is_first && op->kind != DO_LOAD));
    }
    self->checks_made = 0;
    return true;
}

bool machine_check_index(machine *self, const operation *op)
{
    cell *index = &self->registers[op->b];
    int64_t count = self->registers[op->c].bits;
    if (index->taint & TAINT_OPEN && !self->open_address)
        self->open_address = op->step;
    /* The access itself reports an index that is unwritten. */
    if ((uint64_t)index->bits < (uint64_t)count || index->taint & TAINT_UNWRITTEN ||
        (count == ANY_LENGTH && index->taint & TAINT_OPEN))
        return true;
    if (self->checks_made) {
        self->checks_made = 0;
        return true;
    }
    self->checks_made = 1;
    item_fault fault = fault_of_access(self->plan->code, FAULT_SUBSCRIPT,
                                       self->registers[op->a].bits, op->size, op->step->update);
    fault.index = index->bits;
    fault.count = count;
    return machine_notice(self, fault);
}
