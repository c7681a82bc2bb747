/* Atomics, fences and barriers whose order, scope or regions are operands. */
#include "worker/front/builtins/builtins.h"

#include <spirv/unified1/spirv.h>

enum {
    LOCAL_BIT = SpvMemorySemanticsWorkgroupMemoryMask,
    GLOBAL_BIT = SpvMemorySemanticsCrossWorkgroupMemoryMask,
    IMAGE_BIT = SpvMemorySemanticsImageMemoryMask,
    REGION_BITS = LOCAL_BIT | GLOBAL_BIT | IMAGE_BIT,
    ACQUIRE_BIT = SpvMemorySemanticsAcquireMask,
    RELEASE_BIT = SpvMemorySemanticsReleaseMask,
};

const builtin_meaning builtin_spirv_orders[] = {
    {SpvMemorySemanticsSequentiallyConsistentMask, SpvMemorySemanticsSequentiallyConsistentMask,
     ORDER_SEQ_CST},
    {SpvMemorySemanticsAcquireReleaseMask, SpvMemorySemanticsAcquireReleaseMask, ORDER_ACQ_REL},
    {ACQUIRE_BIT | RELEASE_BIT, ACQUIRE_BIT, ORDER_ACQUIRE},
    {ACQUIRE_BIT | RELEASE_BIT, RELEASE_BIT, ORDER_RELEASE},
    {ACQUIRE_BIT | RELEASE_BIT, 0, ORDER_RELAXED},
    {0, 0, ORDER_ACQ_REL},
};

const builtin_meaning builtin_spirv_scopes[] = {
    {UINT32_MAX, SpvScopeDevice, SCOPE_DEVICE},
    {UINT32_MAX, SpvScopeWorkgroup, SCOPE_WORK_GROUP},
    {UINT32_MAX, SpvScopeCrossDevice, SCOPE_ALL_DEVICES},
    {UINT32_MAX, SpvScopeSubgroup, SCOPE_SUB_GROUP},
    {0, 0, SCOPE_WORK_ITEM},
};

const builtin_meaning builtin_spirv_regions[] = {
    {REGION_BITS, 0, 0},
    {REGION_BITS, LOCAL_BIT, REGION_LOCAL},
    {REGION_BITS, GLOBAL_BIT, REGION_GLOBAL},
    {REGION_BITS, LOCAL_BIT | GLOBAL_BIT, REGION_LOCAL | REGION_GLOBAL},
    {REGION_BITS, IMAGE_BIT, REGION_IMAGE},
    {REGION_BITS, IMAGE_BIT | LOCAL_BIT, REGION_IMAGE | REGION_LOCAL},
    {REGION_BITS, IMAGE_BIT | GLOBAL_BIT, REGION_IMAGE | REGION_GLOBAL},
    {0, 0, REGION_IMAGE | REGION_LOCAL | REGION_GLOBAL},
};

uint8_t builtin_meaning_of(const builtin_meaning *rows, int64_t operand)
{
    while (((uint32_t)operand & rows->mask) != rows->bits)
        rows++;
    return rows->meaning;
}

static void branch_on(ir_builder *self, instruction step, const builtin_setting *open,
                      uint8_t unscoped)
{
    uint32_t done = ir_label(self);
    if (!step.choice)
        step.choice = done % UINT16_MAX + 1;
    for (const builtin_meaning *row = open->rows;; row++) {
        ((uint8_t *)&step)[open->field] = row->meaning;
        if (!row->mask)
            break;
        uint32_t next = ir_label(self);
        uint32_t masked = ir_binary_with(self, OP_AND, TYPE_I32, open->operand, (int32_t)row->mask);
        ir_jump_if_zero(self, ir_binary_with(self, OP_EQUAL, TYPE_I32, masked, row->bits), next);
        builtin_emit_ordered(self, step, open + 1, unscoped);
        ir_jump(self, done);
        ir_place_label(self, next);
    }
    builtin_emit_ordered(self, step, open + 1, unscoped);
    ir_place_label(self, done);
}

/* All items meet at a barrier, but it orders memory only within its scope. */
static void emit_barrier(ir_builder *self, instruction step, uint8_t unscoped)
{
    if (step.scope >= step.group) {
        ir_emit(self, step);
        return;
    }
    instruction narrow = step;
    step.scope = step.group;
    step.regions &= step.group == SCOPE_WORK_GROUP ? unscoped : 0;
    step.narrowed = narrow.regions &= ~step.regions;
    ir_emit(self, step);
    narrow.group = SCOPE_SUB_GROUP;
    if (narrow.scope == SCOPE_SUB_GROUP && narrow.regions)
        ir_emit(self, narrow);
}

void builtin_emit_ordered(ir_builder *self, instruction step, const builtin_setting *open,
                          uint8_t unscoped)
{
    for (; open->rows; open++) {
        int64_t known = 0;
        if (!ir_is_constant(self, open->operand, &known)) {
            branch_on(self, step, open, unscoped);
            return;
        }
        ((uint8_t *)&step)[open->field] = builtin_meaning_of(open->rows, known);
    }
    if (step.op == OP_BARRIER)
        emit_barrier(self, step, unscoped);
    else if (step.op != OP_FENCE || step.order != ORDER_RELAXED)
        ir_emit(self, step);
}
