/* Who has used a cell, and how, in one word. A zeroed word is a cell that nobody has used.
 *
 * Local memory has the 32 bits that concern the items of one group. Global memory has 32 more above
 * them, which concern groups. Each function gives false on a conflict. */
#ifndef WORKER_SEARCH_LOCKSTEP_SHADOW_H
#define WORKER_SEARCH_LOCKSTEP_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

/* Those who share a cell must all have one usage, other than USE_ALONE. The rest are merged
 * updates, by operation, size and scope. */
enum { USE_READ, USE_ATOMIC_READ, USE_FIRST_COMMUTING, USE_ALONE = 63 };

enum {
    SHADOW_TAINT = 3, /* how the marks of its value differ from those that it started with */
    SHADOW_PLAIN = 4,
    SHADOW_ATOMIC = 8,
    SHADOW_MIXED = SHADOW_PLAIN | SHADOW_ATOMIC,
    SHADOW_USE_SHIFT = 4,
    SHADOW_USE = USE_ALONE << SHADOW_USE_SHIFT,
    SHADOW_LANE_SHIFT = 10,
    SHADOW_LANE = 0x7ff << SHADOW_LANE_SHIFT, /* all ones for several */
    SHADOW_EPOCH_SHIFT = 21,
    /* Epochs count from 1 and wrap. Mistaking an old one for the present can only add conflicts. */
    SHADOW_LAST_EPOCH = 0x7ff,
    SHADOW_GROUP_SHIFT = 6,
    SHADOW_SEVERAL_GROUPS = (1 << 26) - 1,
};

/* `visit` has the epoch, the lane, the usage, and SHADOW_PLAIN or SHADOW_ATOMIC. */
static inline bool shadow_note_item(uint32_t *word, uint32_t visit)
{
    uint32_t differs = *word ^ visit;
    if (differs >> SHADOW_EPOCH_SHIFT == 0) {
        if (!(differs & SHADOW_LANE))
            visit |= differs & SHADOW_USE ? SHADOW_USE : 0;
        else if (differs & SHADOW_USE || (visit & SHADOW_USE) == SHADOW_USE)
            return false;
        else
            visit |= SHADOW_LANE;
    }
    *word = visit | (*word & (SHADOW_TAINT | SHADOW_MIXED));
    return true;
}

/* `visit` is the group plus 1, above its usage. */
static inline bool shadow_note_group(uint32_t *word, uint32_t visit)
{
    uint32_t differs = *word ^ visit;
    if (*word == 0)
        *word = visit;
    else if (differs >> SHADOW_GROUP_SHIFT == 0)
        *word |= differs ? USE_ALONE : 0;
    else if (differs & USE_ALONE || (visit & USE_ALONE) == USE_ALONE)
        return false;
    else
        *word |= (uint32_t)SHADOW_SEVERAL_GROUPS << SHADOW_GROUP_SHIFT;
    return true;
}

#endif
