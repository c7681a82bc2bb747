/* Which accesses may share a cell: a few bytes of shared memory that no access splits.
 *
 * Unordered accesses to a cell neither race nor change what anyone reads if they all have the same
 * usage, and that is not USAGE_EXCLUSIVE. Then they are all plain reads, or all atomic reads, or
 * all commuting updates of one class. Plain and atomic reads are kept apart so that a search sees
 * where both kinds occur, and can check the location's phases. */
#ifndef WORKER_IR_CELL_USAGE_H
#define WORKER_IR_CELL_USAGE_H

#include "worker/ir/program.h"

enum {
    USAGE_NONE,
    USAGE_ATOMIC_READ,
    USAGE_READ,
    USAGE_FIRST_COMMUTING, /* then one for each class of commuting updates */
    USAGE_BITS = 6,
    USAGE_EXCLUSIVE = (1 << USAGE_BITS) - 1,
    USAGE_SEVERAL_GROUPS = (1 << (32 - USAGE_BITS)) - 1,
};

/* Numbers the updates of integers that commute with themselves, or gives -1. Additions and
 * subtractions are 0. */
int cell_usage_commuting_index(opcode update);

/* The usage of a relaxed update of integers whose result is unused, and which commutes with all
 * others of its operation, size and scope. USAGE_NONE for any other instruction. */
uint8_t cell_usage_commuting_class(const instruction *step);
opcode cell_usage_commuting_operation(uint8_t commuting_class);

static inline bool cell_usage_commutes(uint8_t usage)
{
    return usage >= USAGE_FIRST_COMMUTING && usage != USAGE_EXCLUSIVE;
}

/* The usage of an access among all the items of `sharers`, which an update's scope must include. */
static inline uint8_t cell_usage_of(const instruction *step, bool writes, uint8_t commuting_class,
                                    memory_scope sharers)
{
    if (!writes)
        return step->order == ORDER_NONE ? USAGE_READ : USAGE_ATOMIC_READ;
    return commuting_class && step->scope >= sharers ? commuting_class : USAGE_EXCLUSIVE;
}

/* The usage of a cell after one more access by the same user. */
static inline uint8_t cell_usage_join(uint8_t known, uint8_t usage)
{
    return known == USAGE_NONE || known == usage ? usage : USAGE_EXCLUSIVE;
}

/* Adds a group's use to a cell's word, which is 0 at first. Both have a group's number above
 * USAGE_BITS, and a usage below. False if the groups may not share the cell. */
static inline bool cell_usage_add_group(uint32_t *known, uint32_t visit)
{
    uint32_t differs = *known ^ visit;
    if (*known == 0)
        *known = visit;
    else if (differs >> USAGE_BITS == 0)
        *known |= differs ? USAGE_EXCLUSIVE : 0;
    else if (differs & USAGE_EXCLUSIVE || (visit & USAGE_EXCLUSIVE) == USAGE_EXCLUSIVE)
        return false;
    else
        *known |= (uint32_t)USAGE_SEVERAL_GROUPS << USAGE_BITS;
    return true;
}

/* The largest size of cell, up to `granule`, that an access does not split. `alignment` is its
 * offset or-ed with its size. */
static inline uint8_t cell_usage_granule(uint8_t granule, uint64_t alignment)
{
    alignment |= granule;
    return (uint8_t)(alignment & -alignment);
}

#endif
