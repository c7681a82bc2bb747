/* Reductions, scans, votes and shuffles over the items of a group. */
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
    bool lacks_one = false;
    for (uint32_t i = 0; i < count; i++)
        lacks_one |= !items[i];
    for (uint32_t i = 0; i < count; i++) {
        machine *item = items[i];
        if (!item)
            continue;
        const instruction *step = item->request.step;
        bool is_of_warp = step->meeting != MEETING_OF_ALL;
        cell id = operand_of(item, 1);
        const machine *source = (uint64_t)id.bits < count ? items[id.bits]
                                : is_of_warp              ? NULL
                                                          : item;
        cell value = source ? operand_of(source, 0) : (cell){0, taint_from(step->origin)};
        value.taint = taint_join(value.taint, taint_smear(id.taint, item->at->size));
        give(item, value);
        /* Other inputs might name a lane that takes no part. */
        if (is_of_warp && id.taint & TAINT_OPEN && !item->open_address &&
            (lacks_one || count < item->plan->kernel->sizes.sub_group))
            item->open_address = step;
    }
}

static void vote(machine *const *items, uint32_t count, bool matches)
{
    cell ballot = {0};
    for (uint32_t i = 0; i < count; i++) {
        cell value = items[i] ? operand_of(items[i], 0) : (cell){0};
        ballot.bits |= (int64_t)((uint64_t)(value.bits != 0) << i);
        ballot.taint = taint_smear(taint_join(ballot.taint, value.taint), sizeof ballot.bits);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!items[i])
            continue;
        uint64_t equal = 0;
        for (uint32_t other = 0; matches && other < count; other++)
            if (items[other] && operand_of(items[other], 0).bits == operand_of(items[i], 0).bits)
                equal |= UINT64_C(1) << other;
        give(items[i], (cell){matches ? (int64_t)equal : ballot.bits, ballot.taint});
    }
}

static cell combine(const instruction *step, cell a, cell b)
{
    cell total = {0, taint_smear(taint_join(a.taint, b.taint), program_type_size(step->type))};
    program_compute(step->update, step->type, a.bits, b.bits, &total.bits);
    return total;
}

/* The first item takes part. */
static void scan(machine *const *items, uint32_t count)
{
    const instruction *step = items[0]->request.step;
    cell total = {machine_identity(step->update, step->type)};
    for (uint32_t i = 0; i < count; i++) {
        if (!items[i])
            continue;
        assert(items[i]->request.stop == WANTS_COLLECTIVE);
        cell before = total;
        total = i == 0 ? operand_of(items[0], 0) : combine(step, total, operand_of(items[i], 0));
        give(items[i], step->immediate == COLLECTIVE_EXCLUSIVE_SCAN ? before : total);
    }
    for (uint32_t i = 0; step->immediate == COLLECTIVE_REDUCE && i < count; i++)
        if (items[i])
            give(items[i], total);
}

void machine_collective(machine *const *items, uint32_t count)
{
    uint32_t first = 0;
    while (first + 1 < count && !items[first])
        first++;
    assert(items[first]);
    int64_t kind = items[first]->request.step->immediate;
    if (kind >= COLLECTIVE_SHUFFLE)
        shuffle(items, count);
    else if (kind == COLLECTIVE_BALLOT || kind == COLLECTIVE_MATCH)
        vote(items, count, kind == COLLECTIVE_MATCH);
    else
        scan(items + first, count - first);
}
