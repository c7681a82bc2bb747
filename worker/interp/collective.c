/* Reductions, scans and shuffles over the items of a group. */
#include "worker/interp/parts.h"

#include <assert.h>
#include <math.h>

int64_t machine_identity(opcode op, value_type type)
{
    bool is_float = number_is_float(type);
    int64_t greatest = INT64_MAX >> (64 - number_width(type));
    switch (op) {
    case OP_MULTIPLY:
        return is_float ? number_bits(1, type) : 1;
    case OP_BOTH:
        return 1;
    case OP_AND:
    case OP_UNSIGNED_MIN:
        return -1;
    case OP_MIN:
        return is_float ? number_bits(INFINITY, type) : greatest;
    case OP_MAX:
        return is_float ? number_bits(-INFINITY, type) : -greatest - 1;
    default:
        return 0;
    }
}

static cell operand_of(const machine *item, uint32_t index)
{
    return cell_import(item->request.operands[index]);
}

static void give(machine *item, cell value)
{
    item->answer = value;
    item->has_answer = true;
}

static void shuffle(machine *const *items, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!items[i])
            continue;
        cell id = operand_of(items[i], 1);
        const machine *source = items[(uint64_t)id.bits < count ? id.bits : i];
        cell value =
            source ? operand_of(source, 0) : (cell){0, taint_from(items[i]->request.step->origin)};
        value.taint = taint_join(value.taint, taint_smear(id.taint, items[i]->at->size));
        give(items[i], value);
    }
}

static cell combine(const instruction *step, cell a, cell b)
{
    cell total = {0, taint_smear(taint_join(a.taint, b.taint), program_type_size(step->type))};
    program_compute(step->update, step->type, a.bits, b.bits, &total.bits);
    return total;
}

void machine_collective(machine *const *items, uint32_t count)
{
    assert(count > 0);
    if (!items[0] || items[0]->request.step->immediate >= COLLECTIVE_SHUFFLE) {
        shuffle(items, count);
        return;
    }
    const instruction *step = items[0]->request.step;
    cell total = {machine_identity(step->update, step->type)};
    for (uint32_t i = 0; i < count; i++) {
        assert(items[i] && items[i]->request.stop == WANTS_COLLECTIVE);
        cell before = total;
        total = i == 0 ? operand_of(items[0], 0) : combine(step, total, operand_of(items[i], 0));
        give(items[i], step->immediate == COLLECTIVE_EXCLUSIVE_SCAN ? before : total);
    }
    for (uint32_t i = 0; step->immediate == COLLECTIVE_REDUCE && i < count; i++)
        give(items[i], total);
}
