/* What the files of worker/batch share. A lane is one item of the group that is running.
 *
 * Wherever a function gives false, the run is to be given up. */
#ifndef WORKER_SEARCH_LOCKSTEP_PARTS_H
#define WORKER_SEARCH_LOCKSTEP_PARTS_H

#include "worker/interp/evaluate.h"
#include "worker/search/lockstep/lockstep.h"
#include "worker/search/lockstep/shadow.h"

enum { MAX_LANES = 1024, LANE_WORDS = MAX_LANES / 64 };

/* A value is unwritten here if any of its bytes may be, so this errs towards giving up. */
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
} lane_party;

/* A guess about an object, which an access may correct. The run then starts again. */
typedef struct {
    uint8_t granule;
    bool is_written; /* or accessed atomically; if not, it has no shadow */
} batch_facts;

/* A global object, which all threads share. A group touches a cell's bytes only once the shadow has
 * granted it the cell. */
typedef struct {
    _Atomic uint64_t *shadow;
    uint8_t *changes; /* its bytes XOR the initial ones, so that nothing need be copied */
    size_t mapped;
} batch_buffer;

typedef struct {
    uint8_t *bytes;
    uint32_t *shadow;
} batch_local;

typedef struct {
    uint64_t rank; /* the higher the better; 0 for none */
    bool is_mixed; /* in the group that is running */
} batch_mixing;

typedef struct {
    const instruction *step; /* or NULL */
    uint32_t group;
} batch_sighting;

/* What does not change during one attempt. */
typedef struct {
    const machine_plan *plan;
    const batch_facts *facts;
    const batch_buffer *buffers;
    const size_t *first_sites; /* each function's first instruction, in a count of all */
    size_t site_count;
    double deadline;
    const atomic_bool *cancelled;
    uint64_t most_work; /* for one group */
} batch_setting;

/* One thread's. */
typedef struct {
    const batch_setting *setting;
    size_t stride; /* lanes in a register */
    int64_t *values;
    uint8_t *marks;
    bool *is_marked; /* for each register: false promises that no lane has a mark */
    uint32_t first_counter, first_spare; /* registers past the program's own */
    uint8_t *private_bytes, *private_marks;
    batch_local *locals;
    uint16_t *every_lane, *some_lanes;
    int64_t *local_ids[3];

    /* Of the group that is running. */
    uint32_t group, size;
    item_place place;
    uint32_t epochs[2]; /* of global and of local memory */
    lane_set active;
    const routine *running;
    lane_party *waiting; /* for each call in turn, with the lowest operation last */
    size_t waiting_count;
    uint32_t turns, distinct_sites;

    /* What it has seen. */
    uint32_t *site_groups; /* for each instruction, the last group that shared through it, plus 1 */
    batch_mixing *mixings;
    batch_sighting open_branch, open_address;
    uint64_t work, work_before_group;
    uint32_t corrected_object; /* or NO_INDEX */
    batch_facts correction;
} batch_machine;

enum { SPARE_REGISTERS = 3 };

static inline int64_t *batch_values(const batch_machine *self, uint32_t reg)
{
    return self->values + reg * self->stride;
}

static inline uint8_t *batch_marks(const batch_machine *self, uint32_t reg)
{
    return self->marks + reg * self->stride;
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

static inline void batch_note_site(batch_machine *self, const instruction *step)
{
    const routine *owner = self->running;
    uint32_t *last = &self->site_groups[self->setting->first_sites[owner->function] +
                                        (size_t)(step - owner->source->code)];
    self->distinct_sites += *last != self->group + 1;
    *last = self->group + 1;
}

/* group.c */
batch_machine *batch_machine_create(const batch_setting *setting, arena *mem);
bool batch_run_group(batch_machine *self, uint32_t group);
void batch_declare(batch_machine *self, const plan_object *object);

/* flow.c: runs the active lanes through a function. `call` is NULL for the kernel itself. */
void batch_activate(batch_machine *self, const lane_mask *mask);
bool batch_run_routine(batch_machine *self, const routine *callee, const operation *call);

/* compute.c */
bool batch_compute(batch_machine *self, const operation *op);
void batch_set(batch_machine *self, uint32_t reg, int64_t value, uint8_t marks);
void batch_move(batch_machine *self, uint32_t to, uint32_t from);
void batch_mark(batch_machine *self, uint32_t reg, uint8_t marks);
uint8_t batch_any_marks(const batch_machine *self, uint32_t reg);
bool batch_is_uniform(const batch_machine *self, uint32_t reg);
uint32_t batch_count_true(const batch_machine *self, uint32_t reg);
/* For a value that decides a branch or an address. */
bool batch_use(batch_machine *self, uint32_t reg, const instruction *step, batch_sighting *open);

/* memory.c */
bool batch_access(batch_machine *self, const operation *op);
bool batch_copy(batch_machine *self, const operation *op);

/* meeting.c: every lane that can come has come. */
bool batch_in_step(const batch_machine *self, const operation *op);
bool batch_meet(batch_machine *self, const operation *op);

#endif
