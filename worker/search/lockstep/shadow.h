/* Records who has used a cell, and how, in one word. A zeroed word is an unused cell.
 *
 * Local memory has the 32 bits that concern the items of one group. Global memory has 32 more above
 * them, which cell_usage_add_group keeps. */
#ifndef WORKER_SEARCH_LOCKSTEP_SHADOW_H
#define WORKER_SEARCH_LOCKSTEP_SHADOW_H

#include "worker/ir/cell_usage.h"

enum {
    SHADOW_TAINT = 3, /* its value's taint XOR its initial taint */
    SHADOW_PLAIN = 4,
    SHADOW_ATOMIC = 8,
    SHADOW_MIXED = SHADOW_PLAIN | SHADOW_ATOMIC,
    SHADOW_USE_SHIFT = 4,
    SHADOW_USE = USAGE_EXCLUSIVE << SHADOW_USE_SHIFT,
    SHADOW_LANE_SHIFT = 10,
    SHADOW_LANE = 0x7ff << SHADOW_LANE_SHIFT, /* all ones for several */
    SHADOW_EPOCH_SHIFT = 21,
    /* Epochs count from 1 and wrap. Mistaking an old one for the present can only add conflicts. */
    SHADOW_LAST_EPOCH = 0x7ff,

};

/* `visit` has the epoch, the lane, the usage, and SHADOW_PLAIN or SHADOW_ATOMIC. False if the items
 * may not share the cell. */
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

#endif
