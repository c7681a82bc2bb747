/* Records who has used a cell, and how, in one word. A zeroed word is an unused cell. */
#ifndef WORKER_SEARCH_LOCKSTEP_SHADOW_H
#define WORKER_SEARCH_LOCKSTEP_SHADOW_H

#include "worker/ir/cell_usage.h"

enum {
    /* The cell's state. Local memory keeps it in a byte beside the word. */
    SHADOW_TAINT = 3, /* its value's taint XOR its initial taint */
    SHADOW_PLAIN = 4,
    SHADOW_ATOMIC = 8,
    SHADOW_MIXED = SHADOW_PLAIN | SHADOW_ATOMIC,
    SHADOW_STATE = SHADOW_TAINT | SHADOW_MIXED,

    /* The usage and the user in the last epoch. */
    SHADOW_USE_SHIFT = 4,
    SHADOW_USE = USAGE_EXCLUSIVE << SHADOW_USE_SHIFT,
    SHADOW_LANE_SHIFT = 10,
    SHADOW_LANE = 0x3ff << SHADOW_LANE_SHIFT,
    SHADOW_SEVERAL_LANES = 1 << 20, /* of that lane's sub-group */
    SHADOW_SEVERAL_SUB_GROUPS = 1 << 21,
    SHADOW_SEVERAL_GROUPS = 1 << 22,

    /* A barrier hides an earlier usage only from those who met at it. */
    SHADOW_KEPT_BY_SUB_GROUP = 1 << 23, /* until the group's next barrier */
    SHADOW_KEPT_BY_GROUP = 1 << 24,

    /* Epochs count from 1 and wrap. Mistaking an old one for the present can only add conflicts. */
    SHADOW_EPOCH_SHIFT = 25,
    SHADOW_LAST_EPOCH = 0x7ff,

    /* The highest bits number the group, and the sub-group's epoch has those that are left. */
    SHADOW_SUB_EPOCH_SHIFT = 36,
};

#define SHADOW_EPOCH ((uint64_t)SHADOW_LAST_EPOCH << SHADOW_EPOCH_SHIFT)

typedef struct lockstep_teams lockstep_teams;

/* For an access in the sub-group of a word's users, where some barriers join only a part of it.
 * Gives the new word, or 0 for a conflict. See meetings/teams.c. */
uint64_t teams_note(const lockstep_teams *teams, uint64_t known, uint64_t next, bool is_alike);

typedef struct {
    unsigned group_shift;
    uint64_t group_bits, sub_epoch_bits;
    const uint16_t *sub_group_of; /* for each lane */
    lockstep_teams *teams;        /* or NULL */
} shadow_layout;

static inline shadow_layout shadow_layout_for(uint64_t group_count, const uint16_t *sub_group_of)
{
    unsigned shift = (unsigned)__builtin_clzll(group_count);
    return (shadow_layout){shift, UINT64_MAX << shift,
                           (1ULL << shift) - (1ULL << SHADOW_SUB_EPOCH_SHIFT), sub_group_of};
}

static inline uint32_t shadow_sub_group(const shadow_layout *layout, uint64_t word)
{
    return layout->sub_group_of[(word & SHADOW_LANE) >> SHADOW_LANE_SHIFT];
}

/* Completes a visit with a lane and its sub-group's epoch. */
static inline uint64_t shadow_visit(const shadow_layout *layout, uint64_t visit,
                                    const uint32_t *sub_epochs, uint64_t lane)
{
    uint64_t sub_epoch = sub_epochs[layout->sub_group_of[lane]];
    return visit | lane << SHADOW_LANE_SHIFT |
           (sub_epoch << SHADOW_SUB_EPOCH_SHIFT & layout->sub_epoch_bits);
}

/* Adds an access to a word, and leaves its state alone. `visit` has the access's group, epochs,
 * lane and usage, and SHADOW_KEPT_BY_GROUP if its scope keeps other groups from sharing the cell.
 * False if it conflicts with an earlier access. */
static inline bool shadow_note(const shadow_layout *layout, uint64_t *word, uint64_t visit)
{
    uint64_t known = *word;
    uint64_t differs = known ^ visit;
    bool is_alike = !(differs & SHADOW_USE) && (visit & SHADOW_USE) != SHADOW_USE;
    uint64_t next = visit | (known & SHADOW_STATE);
    if (!(known & SHADOW_EPOCH)) {
        *word = next;
        return true;
    }
    if (differs & (layout->group_bits | SHADOW_SEVERAL_GROUPS)) {
        *word |= SHADOW_SEVERAL_GROUPS;
        return is_alike && !((known | visit) & SHADOW_KEPT_BY_GROUP);
    }
    next |= is_alike ? known & SHADOW_KEPT_BY_GROUP : SHADOW_KEPT_BY_GROUP;
    if (differs & SHADOW_EPOCH) {
        *word = next;
        return true;
    }
    if (known & SHADOW_SEVERAL_SUB_GROUPS ||
        (differs & SHADOW_LANE &&
         shadow_sub_group(layout, known) != shadow_sub_group(layout, visit))) {
        *word |= SHADOW_SEVERAL_SUB_GROUPS | (visit & SHADOW_KEPT_BY_GROUP);
        return is_alike && !(known & SHADOW_KEPT_BY_SUB_GROUP);
    }
    next |= is_alike ? known & SHADOW_KEPT_BY_SUB_GROUP : SHADOW_KEPT_BY_SUB_GROUP;
    if (__builtin_expect(layout->teams != NULL, 0)) {
        next = teams_note(layout->teams, known, next, is_alike);
        *word = next ? next : known;
        return next != 0;
    }
    if (differs & layout->sub_epoch_bits) {
        *word = next;
        return true;
    }
    if (differs & (SHADOW_LANE | SHADOW_SEVERAL_LANES)) {
        *word |= SHADOW_SEVERAL_LANES | (visit & SHADOW_KEPT_BY_GROUP);
        return is_alike;
    }
    *word = is_alike ? next : next | SHADOW_USE;
    return true;
}

#endif
