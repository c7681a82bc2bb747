/* Private to the stateful search. A function that returns false, NULL or NO_INDEX makes the search
 * give up. */
#ifndef WORKER_SEARCH_STATEFUL_PARTS_H
#define WORKER_SEARCH_STATEFUL_PARTS_H

#include "common/base/deadline.h"
#include "worker/search/stateful/stateful.h"

/* The state of one item, stopped with a request. Equal points are stored once. */
typedef struct {
    machine *vm;
    const machine_request *request;
    uint32_t item;
    uint32_t location; /* that it accesses; NO_INDEX for none, or for a buffer that nobody writes */
    bool is_atomic;    /* in the launch's one scope; other atomics are checked as if plain */
    bool was_passed;   /* an item went on from here; other points come only from trial reads */
    uint32_t last_step, last_next; /* caches its last answer, and 1 plus the next point */
} item_point;

/* A fact is an event that may or may not happen before an item's next step; if it does, the item
 * knows it. A fact stands for the latest event of its kind. */
typedef enum {
    FACT_PLAIN_WRITE,
    FACT_PLAIN_READ,   /* by the item `subject` */
    FACT_ATOMIC_WRITE, /* likewise */
    FACT_ATOMIC_READ,  /* at the point `subject`, which led to the point `successor` */
    /* The value `subject` has been replaced, so an item that knows this cannot read that value. */
    FACT_UPDATED,
    FACT_OVERWRITTEN,
    FACT_KIND_COUNT
} fact_kind;

typedef struct {
    uint32_t location, kind, subject, successor;
} fact;

typedef struct {
    uint32_t object, size;
    int64_t offset;
    uint32_t initial; /* a value */
    uint32_t message; /* a holder, or NO_INDEX before its first atomic access */
    uint8_t region;
    uint8_t kinds;         /* of access seen: bit 0 plain, bit 1 atomic */
    bool has_writing_wait; /* a compare-exchange that may wait by writing what it read */
    bool is_awaited;       /* under --lock-step: some value of it makes an item wait */
    LIST(uint32_t) facts[FACT_KIND_COUNT];
} state_location;

/* Values are numbered, and this is the number of one that was never written. */
enum { VALUE_UNWRITTEN = 0 };

/* A holder is a set of known facts: a view. Each item has its own, one for what its reads have
 * received, and one for what its fences will release. A fence on both regions synchronises either
 * region through a location in the other, but only with another such fence, so those views are kept
 * apart. After the items' holders comes one that knows nothing, and then one for each atomic
 * location, with what its last write releases. */
enum {
    HOLDER_OWN,
    HOLDER_HEARD,
    HOLDER_HEARD_BOTH,
    HOLDER_FENCED,
    HOLDER_FENCED_BOTH,
    ITEM_HOLDERS
};

/* The capacity of a state. An attempt that needs more starts again. */
typedef struct {
    uint32_t locations, messages, fact_words;
} state_room;

/* Set in an item's entry of `points` once it has made an update, if symmetry is in use or there
 * are several groups. */
#define POINT_HAS_MOVED (UINT32_C(1) << 31)

typedef struct {
    const explore_setting *setting;
    arena *mem;
    uint64_t work, most_work; /* in steps, of all attempts */
    double overtime_end;      /* until this time, the search may go past `most_work` */
    uint32_t item_count, item_holders;
    uint32_t *group_starts; /* each group's first item, and then the number of items */
    uint32_t *groups;       /* of each item */
    memory_scope scope;
    state_room room, wanted;

    machine *scratch;
    index_map point_numbers, step_numbers, value_numbers, byte_numbers;
    LIST(item_point) points;
    LIST(uint32_t) steps; /* the point that each point and answer lead to */
    LIST(machine_value) values;
    LIST(state_location) locations;
    index_map facts;
    word *facts_in[REGION_GLOBAL + REGION_LOCAL + 1]; /* for each set of regions */
    uint32_t message_count;
    bool saw_wait;
    bool may_stall; /* a group may wait for one that has not started */
    /* Under --lock-step. */
    LIST(uint32_t) waiting_sites; /* a point for each place at which an item may wait */
    bool has_blocked_update;      /* among the items that were tried in this state */
    bool may_hold_lanes;          /* a lane that spins may hold up the one that it waits for */
    launch_coverage coverage;     /* only the fields about open inputs */

    /* The state that is being changed. `points` and `memory` are adjacent, and identify it. */
    struct {
        uint32_t *points;
        uint32_t *memory; /* each location's value XOR its initial one */
        word *unknown;    /* for each holder, the facts that it may not know */
    } now;
} state_search;

static inline const item_point *stateful_point_of(const state_search *self, uint32_t item)
{
    return &self->points.items[self->now.points[item] & ~POINT_HAS_MOVED];
}

static inline uint32_t stateful_empty_holder(const state_search *self)
{
    return self->item_count * self->item_holders;
}

static inline uint32_t stateful_holder_count(const state_search *self)
{
    return stateful_empty_holder(self) + 1 + self->room.messages;
}

/* Whether the steps and the time allow it to go on, and its answer can still count. */
static inline bool stateful_may_go_on(const state_search *self)
{
    bool has_steps = self->work < self->most_work;
    return !self->may_hold_lanes &&
           deadline_now() < (has_steps ? self->setting->deadline : self->overtime_end);
}

/* points.c */
uint32_t stateful_first_point(state_search *self, uint32_t item);
uint32_t stateful_next_point(state_search *self, uint32_t point, uint32_t answer, bool wrote);
uint32_t stateful_value(state_search *self, machine_value value, uint32_t size);
/* NO_INDEX if no access has touched the byte. */
uint32_t stateful_location_at(const state_search *self, uint32_t object, int64_t offset);

/* views.c */
bool stateful_knows(const state_search *self, uint32_t item, uint32_t fact_number);
bool stateful_knows_all(const state_search *self, uint32_t item, uint32_t location, fact_kind kind);
void stateful_learn_all(state_search *self, uint32_t item, uint32_t location, fact_kind kind);
bool stateful_renew(state_search *self, uint32_t item, fact what);
bool stateful_may_acquire(const state_search *self, memory_ordering order);
void stateful_acquire(state_search *self, uint32_t item, uint32_t location, memory_ordering order);
void stateful_release(state_search *self, uint32_t item, uint32_t location,
                      const instruction *step);
void stateful_fence(state_search *self, uint32_t item, const instruction *step);
/* For the items of a group from `first` on that have not finished. */
/* Whether an atomic or a fence synchronises here: it has the launch's one scope, or in PTX any that
 * holds every item. */
bool stateful_is_in_scope(const state_search *self, const instruction *step);
void stateful_barrier(state_search *self, uint32_t first, unsigned regions);

/* stalls.c: `choices` are the items that can update next, in rising order */
void stateful_note_store(state_search *self, const item_point *at);
void stateful_note_choices(state_search *self, const uint32_t *choices, uint32_t count,
                           bool are_groups_alike);

/* load_buffering.c: whether PTX may allow a cycle of `sb` and `rf` among the points */
bool stateful_may_buffer_loads(const state_search *self);

/* held_lanes.c; `choices` are the items that can update next */
void stateful_note_wait(state_search *self, uint32_t point);
void stateful_note_blocked(state_search *self, const uint32_t *choices, uint32_t count);
bool stateful_suits_lock_step(const state_search *self, size_t outcome_count);

/* steps.c */
typedef enum { MOVE_REFUSED, MOVE_BLOCKED, MOVE_POSSIBLE } move_status;
move_status stateful_can_update(state_search *self, uint32_t item);
bool stateful_update(state_search *self, uint32_t item);
/* Makes every step that needs no choice. */
bool stateful_come_to_rest(state_search *self);

#endif
