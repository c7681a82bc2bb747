/* Private to the lock-step search. A lane is one item of the group that is running. A function that
 * returns false makes the search give up. */
#ifndef WORKER_SEARCH_LOCKSTEP_PARTS_H
#define WORKER_SEARCH_LOCKSTEP_PARTS_H

#include "common/base/invariant.h"
#include "worker/interp/evaluate.h"
#include "worker/search/lockstep/lockstep.h"
#include "worker/search/lockstep/shadow.h"

enum { MAX_LANES = 1024, LANE_WORDS = MAX_LANES / 64 };
static_assert(MAX_LANES - 1 <= SHADOW_LANE >> SHADOW_LANE_SHIFT, "a word has room for a lane");

/* A lane's taint. A value counts as unwritten if any of its bytes is, which errs towards giving
 * up. */
enum { LANE_UNWRITTEN = 1, LANE_OPEN = 2 };

typedef struct {
    uint64_t words[LANE_WORDS];
} lane_mask;

typedef struct {
    lane_mask mask;
    const uint16_t *list; /* ascending */
    uint32_t count;
    bool is_range; /* with no gaps, so that loops over it can be vectorised */
} lane_set;

/* Lanes that wait for the others to come to an operation. */
typedef struct {
    const operation *at;
    lane_mask mask;
} waiting_lanes;

/* A guess about an object, which an access may correct. The run then starts again. */
typedef struct {
    uint8_t granule;
    bool is_written; /* or accessed atomically; if not, it has no shadow */
} lockstep_facts;

/* A global object, which all threads share. A group touches a cell's bytes only once the shadow has
 * granted it the cell. */
typedef struct {
    _Atomic uint64_t *shadow;
    uint8_t *changes; /* its bytes XOR the initial ones, so that nothing need be copied */
    size_t mapped;
} lockstep_buffer;

typedef struct {
    uint8_t *bytes;
    uint64_t *shadow;
    uint8_t *states; /* the SHADOW_STATE of each cell */
} lockstep_local;

/* How many barriers on one region a lane has passed, of its group and of its sub-group. */
typedef struct {
    uint32_t group, sub_group;
} lockstep_epoch;

typedef struct {
    uint64_t rank; /* the higher the better; 0 for none */
    bool is_mixed; /* in the group that is running */
} lockstep_mixing;

typedef struct {
    const instruction *step; /* or NULL */
    uint32_t group;
} lockstep_sighting;

typedef struct order_launch order_launch; /* see order.h */
typedef struct order_thread order_thread;

/* What does not change during one attempt. */
typedef struct {
    const machine_plan *plan;
    const lockstep_facts *facts;
    const lockstep_buffer *buffers;
    const size_t *first_sites; /* each function's first instruction, in a count of all */
    size_t site_count;
    double deadline;
    const atomic_bool *cancelled;
    uint64_t most_work; /* for one group */
} lockstep_setting;

/* The state of one thread. */
typedef struct {
    const lockstep_setting *setting;
    order_thread *order; /* NULL unless the run tracks order */
    size_t stride;       /* lanes in a register */
    int64_t *values;
    uint8_t *taint;
    bool *is_tainted;                    /* for each register; if false, no lane of it is tainted */
    uint32_t first_counter, first_spare; /* registers past the program's own */
    uint8_t *private_bytes, *private_taint;
    lockstep_local *locals;
    uint16_t *every_lane, *some_lanes;
    shadow_layout layout;
    int64_t *local_ids[3];

    /* Of the group that is running. */
    uint32_t group, size;
    item_place place;
    uint32_t epochs[2];      /* of global and of local memory */
    uint32_t *sub_epochs[2]; /* likewise, for each sub-group */
    lane_set active;
    const routine *running;
    waiting_lanes *waiting; /* for each call in turn, with the lowest operation last */
    size_t waiting_count;
    uint32_t turns, distinct_sites;

    /* What it has seen. */
    uint32_t *site_groups; /* for each instruction, 1 plus the last group that ran it */
    lockstep_mixing *mixings;
    lockstep_sighting open_branch, open_address;
    uint64_t work, work_before_group;
    uint32_t corrected_object; /* or NO_INDEX */
    lockstep_facts correction;
} lockstep_machine;

enum { SPARE_REGISTERS = 3 };

static inline int64_t *lockstep_values(const lockstep_machine *self, uint32_t reg)
{
    return self->values + reg * self->stride;
}

static inline uint8_t *lockstep_taint(const lockstep_machine *self, uint32_t reg)
{
    return self->taint + reg * self->stride;
}

static inline lockstep_epoch lockstep_epoch_of(const lockstep_machine *self, bool is_local,
                                               size_t lane)
{
    return (lockstep_epoch){self->epochs[is_local],
                            self->sub_epochs[is_local][self->layout.sub_group_of[lane]]};
}

/* Whether neither program order nor a barrier orders two accesses of one group to one region.
 * Epochs are only tested for equality, so a caller may keep just their low bits. shadow_note
 * applies the same rule to all the earlier accesses of a cell at once. */
static inline bool lockstep_are_unordered(const lockstep_machine *self, size_t lane,
                                          lockstep_epoch epoch, size_t other_lane,
                                          lockstep_epoch other_epoch)
{
    const uint16_t *sub_group_of = self->layout.sub_group_of;
    return lane != other_lane && epoch.group == other_epoch.group &&
           (sub_group_of[lane] != sub_group_of[other_lane] ||
            epoch.sub_group == other_epoch.sub_group);
}

/* Runs the statement with `lane` as each active lane. */
#define EACH_LANE(self, ...)                                                                       \
    do {                                                                                           \
        const uint16_t *list_ = (self)->active.list;                                               \
        size_t count_ = (self)->active.count;                                                      \
        if ((self)->active.is_range) {                                                             \
            for (size_t lane = list_[0], end_ = lane + count_; lane < end_; lane++)                \
                __VA_ARGS__;                                                                       \
        } else {                                                                                   \
            for (size_t at_ = 0; at_ < count_; at_++) {                                            \
                size_t lane = list_[at_];                                                          \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        }                                                                                          \
    } while (0)

static inline void lockstep_note_site(lockstep_machine *self, const instruction *step)
{
    const routine *owner = self->running;
    uint32_t *last = &self->site_groups[self->setting->first_sites[owner->function] +
                                        (size_t)(step - owner->source->code)];
    self->distinct_sites += *last != self->group + 1;
    *last = self->group + 1;
}

/* lockstep.c. Zeroed memory whose pages cost nothing until they are touched, or NULL. */
void *lockstep_map(memory_budget *budget, size_t size);
void lockstep_unmap(memory_budget *budget, void *start, size_t size);

/* group.c */
lockstep_machine *lockstep_machine_create(const lockstep_setting *setting, arena *mem);
bool lockstep_run_group(lockstep_machine *self, uint32_t group);
void lockstep_declare(lockstep_machine *self, const plan_object *object);

/* flow.c: runs the active lanes through a function. `call` is NULL for the kernel itself. */
void lockstep_activate(lockstep_machine *self, const lane_mask *mask);
bool lockstep_run_routine(lockstep_machine *self, const routine *callee, const operation *call);

/* compute.c */
bool lockstep_compute(lockstep_machine *self, const operation *op);
void lockstep_set(lockstep_machine *self, uint32_t reg, int64_t value, uint8_t taint);
void lockstep_move(lockstep_machine *self, uint32_t to, uint32_t from);
bool lockstep_is_uniform(const lockstep_machine *self, uint32_t reg);
uint32_t lockstep_count_true(const lockstep_machine *self, uint32_t reg);
/* For a value that decides a branch or an address. False if it is unwritten in some lane. */
bool lockstep_use(lockstep_machine *self, uint32_t reg, const instruction *step,
                  lockstep_sighting *open);

/* memory.c */
bool lockstep_access(lockstep_machine *self, const operation *op);
bool lockstep_copy(lockstep_machine *self, const operation *op);

/* rendezvous.c. `op` is a rendezvous, or a call that leads to one. */
/* Whether only sub-groups meet there, and all lanes of the active ones have come. */
bool lockstep_is_complete(const lockstep_machine *self, const operation *op);
/* For these two, every lane that can come to `op` has come. */
bool lockstep_in_step(const lockstep_machine *self, const operation *op);
bool lockstep_rendezvous(lockstep_machine *self, const operation *op);

#endif
