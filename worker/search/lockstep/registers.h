/* Reading and writing the lanes of registers.
 *
 * A register holds its values as a pattern, as a row of 32-bit numbers, or as a row of 64-bit ones,
 * and is converted when it is asked for another. So a row is good only until the register is next
 * written. Its taints are always a row of bytes. */
#ifndef WORKER_SEARCH_LOCKSTEP_REGISTERS_H
#define WORKER_SEARCH_LOCKSTEP_REGISTERS_H

#include "worker/search/lockstep/state.h"

/* Whether a lane that is not active may read the register before it writes it. */
bool lockstep_others_need(const lockstep_machine *self, uint32_t reg);

/* The values of all lanes, to read. */
const int64_t *lockstep_read(const lockstep_machine *self, uint32_t reg);

/* The values of all lanes, to read and write. The register loses its cheaper forms. */
static inline int64_t *lockstep_values(const lockstep_machine *self, uint32_t reg)
{
    lane_register *own = &self->registers[reg];
    if (!(own->holds & HOLDS_WIDE))
        lockstep_read(self, reg);
    own->value = (patterned){0};
    own->holds = HOLDS_WIDE;
    return self->values + reg * self->stride;
}

/* The same, for a caller that writes every active lane and has already read its operands. */
int64_t *lockstep_overwrite(const lockstep_machine *self, uint32_t reg);

/* The values less the register's base, or NULL if it has only a wide row. */
static inline const int32_t *lockstep_row(const lockstep_machine *self, uint32_t reg)
{
    const lane_register *own = &self->registers[reg];
    if (own->value.pattern)
        return own->value.pattern->row;
    return own->holds & (HOLDS_NARROW | HOLDS_OFFSETS) ? own->narrow : NULL;
}

static inline int64_t lockstep_value_at(const lockstep_machine *self, uint32_t reg, size_t lane)
{
    const int32_t *row = lockstep_row(self, reg);
    return row ? (int64_t)((uint64_t)self->registers[reg].value.base + (uint64_t)row[lane])
               : self->values[reg * self->stride + lane];
}

/* Whether its values are known to fit in 32 bits. */
static inline bool lockstep_is_narrow(const lockstep_machine *self, uint32_t reg)
{
    const lane_register *own = &self->registers[reg];
    return own->holds & HOLDS_NARROW || (own->value.pattern && patterned_is_narrow(own->value));
}

const int32_t *lockstep_fill_narrow(const lockstep_machine *self, uint32_t reg);

/* The low 32 bits of the active lanes' values. */
static inline const int32_t *lockstep_narrow(const lockstep_machine *self, uint32_t reg)
{
    const lane_register *own = &self->registers[reg];
    if (own->holds & HOLDS_NARROW)
        return own->narrow;
    return own->value.pattern && own->value.base == 0 ? own->value.pattern->row
                                                      : lockstep_fill_narrow(self, reg);
}

/* Over the active lanes. The second is of lockstep_row, which must not be NULL. */
row_bounds lockstep_bounds_of(const lockstep_machine *self, const int32_t *row);

static inline row_bounds lockstep_active_bounds(const lockstep_machine *self, uint32_t reg)
{
    const lane_pattern *pattern = self->registers[reg].value.pattern;
    if (pattern && (self->active.count == self->size || pattern->extent == 0))
        return (row_bounds){0, pattern->extent, pattern->bits};
    return lockstep_bounds_of(self, lockstep_row(self, reg));
}

/* These concern the active lanes. The last fills a mask with those that it counts. */
bool lockstep_is_uniform(const lockstep_machine *self, uint32_t reg);
uint32_t lockstep_count_true(const lockstep_machine *self, uint32_t reg);
uint32_t lockstep_true_lanes(const lockstep_machine *self, uint32_t reg, lane_mask *mask);

void lockstep_merge_pattern(lockstep_machine *self, uint32_t reg, patterned value);

/* These write the values of the active lanes, and not their taints. */
static inline void lockstep_give_pattern(lockstep_machine *self, uint32_t reg, patterned value)
{
    lane_register *own = &self->registers[reg];
    if (own->value.pattern == value.pattern && own->value.base == value.base)
        return;
    if (self->active.count < self->size) {
        lockstep_merge_pattern(self, reg, value);
        return;
    }
    own->value = value;
    own->holds = 0;
}

void lockstep_give_scratch(lockstep_machine *self, uint32_t reg, int64_t base); /* plus `base` */
void lockstep_copy_values(lockstep_machine *self, uint32_t to, uint32_t from);
void lockstep_advance(lockstep_machine *self, uint32_t reg, int32_t amount);

/* These write both. */
void lockstep_set(lockstep_machine *self, uint32_t reg, int64_t value, uint8_t taint);
void lockstep_move(lockstep_machine *self, uint32_t to, uint32_t from);

static inline uint8_t *lockstep_taint(const lockstep_machine *self, uint32_t reg)
{
    return self->taint + reg * self->stride;
}

uint8_t lockstep_any_taint(const lockstep_machine *self, uint32_t reg);

/* The three functions after these call them, unless no taint is involved. */
void lockstep_fill_taint(lockstep_machine *self, uint32_t reg, uint8_t taint);
void lockstep_merge_taints(lockstep_machine *self, uint32_t result, uint32_t a, uint32_t b,
                           uint32_t c);
bool lockstep_use_tainted(lockstep_machine *self, uint32_t reg, const instruction *step,
                          lockstep_sighting *open);

static inline void lockstep_set_taint(lockstep_machine *self, uint32_t reg, uint8_t taint)
{
    if (taint || self->is_tainted[reg])
        lockstep_fill_taint(self, reg, taint);
}

static inline void lockstep_join_taint(lockstep_machine *self, uint32_t result, uint32_t a,
                                       uint32_t b, uint32_t c)
{
    if (self->is_tainted[a] | self->is_tainted[b] | self->is_tainted[c])
        lockstep_merge_taints(self, result, a, b, c);
    else
        lockstep_set_taint(self, result, 0);
}

/* For a value that decides a branch or an address. False if a lane has any taint but LANE_OPEN. */
static inline bool lockstep_use(lockstep_machine *self, uint32_t reg, const instruction *step,
                                lockstep_sighting *open)
{
    return !(self->is_tainted[reg] || COSTLY_CHECKS) || lockstep_use_tainted(self, reg, step, open);
}

#endif
