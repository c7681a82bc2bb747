/* Private to the chained search. A function that returns false or NULL makes the attempt give up.
 */
#ifndef WORKER_SEARCH_CHAINED_PARTS_H
#define WORKER_SEARCH_CHAINED_PARTS_H

#include "worker/search/chained/chained.h"

enum { MOST_STATES = 1 << 21 }; /* of one group */

typedef struct chained_cell chained_cell;

/* A write to one cell of global memory, which every path of its group makes. */
typedef struct chained_write {
    const struct chained_write *previous; /* to that cell */
    chained_cell *place;
    const vector_clock *message; /* what it releases on every path */
    machine_value value;
    uint32_t group, item;
    uint32_t number;       /* among its group's writes, from 1 */
    uint32_t first_number; /* that of its group's first write to the cell */
    bool is_atomic;        /* in the launch's one scope; other atomics are checked as if plain */
    bool is_update;
    bool is_ticket; /* each group up to its own has made one update of the cell, and no more */
} chained_write;

/* Accesses of one usage, by items of the current group, that a later access must follow. */
typedef struct {
    uint32_t epoch;     /* of the group; 0 if there are none */
    uint32_t sub_epoch; /* of the sub-group */
    uint32_t items;     /* an item, MARK_SUB_GROUP plus a sub-group, or MARK_GROUP */
    uint32_t usage;     /* see cell_usage.h */
} chained_mark;

#define MARK_SUB_GROUP (UINT32_C(1) << 31)
#define MARK_GROUP UINT32_MAX

struct chained_cell {
    /* On the current path. */
    struct {
        machine_value value;
        chained_mark older, newer; /* the older ones happen before the newer */
        uint32_t writer;           /* 1 plus the last group that wrote it, or 0 */
    } now;
    /* Of all paths so far. */
    uint32_t reader;           /* 1 plus the first group that read it, or 0 */
    const chained_write *last; /* of the groups that have been explored */
    uint8_t write_usage;
    uint8_t kinds;           /* of access seen: bit 0 plain, bit 1 atomic */
    bool has_open_order;     /* of its writes, so that nothing may read it */
    bool has_private_access; /* see program_is_private */
    bool has_plain_read;     /* or one that is checked as if plain */
    bool has_polling_write;  /* an update that keeps the value, and is taken for a read */
};

typedef struct {
    page_key key;
    chained_cell cells[PAGE_CELLS];
} chained_page;

typedef struct {
    arena *mem;
    index_map numbers;
    LIST(chained_page *) pages;
    chained_page *recent[16];
} chained_space;

typedef struct {
    machine *vm;
    uint64_t digest; /* 0 if it has not run since the group's first check of a state */
    /* Its views: what happens before its next step, what its next fence acquires, and what its
     * writes release. A time is a count of writes. */
    const vector_clock *own, *heard, *fenced;
    /* The counts of writes at its group's and its sub-group's last barrier on global memory. */
    uint32_t group_writes, sub_group_writes;
    uint32_t depth; /* of choices, when it was last saved */
} chained_item;

/* The part of a state that is small enough to copy at each choice. The hashes are sums by XOR. */
typedef struct {
    uint32_t item; /* that runs */
    uint32_t write_count, machines_used;
    uint32_t epochs[FENCED_REGION_COUNT];
    uint64_t mark_hashes[FENCED_REGION_COUNT]; /* of the marks in the current epoch */
    uint64_t hash;                             /* of the items, and of local memory */
    /* The loop counters that the items' digests leave out, as hashes. */
    uint64_t group_iterations;     /* at the group's last rendezvous */
    uint64_t sub_group_iterations; /* at the last rendezvous of the sub-group that runs */
} chained_state;

typedef struct {
    chained_state state;
    size_t trail_length;
    uint32_t taken, options;
    uint32_t path; /* that took the current option */
} chained_choice;

typedef struct {
    void *place;
    size_t size;
    uint64_t bytes[7];
} chained_change;

typedef struct {
    uint32_t path, depth;
} chained_visit;

/* How much the views keep. Forgetting is sound, and lets more states merge. */
typedef struct {
    bool is_lasting; /* views outlast a rendezvous, and a release passes on what was acquired */
    uint32_t reach;  /* they keep the groups within this distance of the one that was last read */
} chained_recall;

typedef struct {
    uint8_t granule;
    bool is_written, was_read, is_mixed;
} chained_object;

typedef struct {
    const explore_setting *setting;
    memory_scope scope;
    bool are_groups_alike;
    uint64_t work, most_work; /* in steps, of all attempts */
    double deadline;
    chained_object *objects;
    chained_recall recall;

    /* For one attempt. */
    arena *mem;
    bool has_wrong_facts, lacks_view; /* reasons for another attempt */
    bool has_forgotten;               /* some view has */
    chained_space global;
    const chained_cell *counter; /* that gives out tickets, or NULL */
    uint32_t last_epoch;
    uint64_t next_look_at_clock;
    chained_item *items;
    machine **members;                           /* room for those of a collective */
    uint32_t (*sub_epochs)[FENCED_REGION_COUNT]; /* each sub-group's, since the group's barrier */
    LIST(machine *) machines;                    /* the first are in use */
    LIST(chained_choice) choices;
    LIST(chained_change) trail;
    LIST(chained_write) writes;              /* of the current group */
    LIST(chained_visit) visits;              /* of each of its states */
    const instruction *last_poll, *waits_at; /* reads of an earlier group's flag, or NULL */
    launch_coverage coverage;

    /* For one group, in `local.mem`. */
    struct {
        uint32_t id, size;
        uint32_t path; /* counts the paths */
        bool has_all_writes;
        bool is_hashing, has_chosen, resumes;
        chained_space local;
        index_map states;
    } group;
    chained_state now;
} chained_search;

typedef enum { CHAINED_GIVES_UP, CHAINED_GOES_ON, CHAINED_PATH_ENDS } chained_step;

static inline uint32_t chained_sub_group_of(const chained_search *self, uint32_t item)
{
    return item / self->setting->sub_group_size;
}

/* states.c */
bool chained_save(chained_search *self, void *place, size_t size); /* before it changes */
chained_item *chained_edit(chained_search *self, uint32_t item);   /* likewise, with its machine */
bool chained_take_machine(chained_search *self, machine **vm);
bool chained_rehash(chained_search *self, uint32_t item, bool counts_iterations);
typedef enum {
    VISIT_AT_READ,
    VISIT_AT_STOP,
    VISIT_WITH_SUB_GROUP,
    VISIT_WITH_GROUP
} chained_visit_kind;
chained_step chained_visit_state(chained_search *self, chained_visit_kind kind);
/* At an atomic read of the running item. Option 0 must be the last write. */
chained_step chained_choose(chained_search *self, uint32_t options, uint32_t *taken);
bool chained_backtrack(chained_search *self); /* false if no choice has an option left */

/* groups.c */
bool chained_explore_group(chained_search *self, uint32_t group);

/* cells.c */
chained_cell *chained_cell_at(chained_search *self, uint32_t object, int64_t offset);
machine_value chained_final_byte(const chained_search *self, uint32_t object, int64_t offset);
/* Checks the running item's access against the others of its group, and records it. */
bool chained_mark_access(chained_search *self, chained_cell *place, uint32_t object, uint8_t usage);
bool chained_pass_epoch(chained_search *self, const instruction *barrier, uint32_t first_item);

/* access.c */
chained_step chained_access(chained_search *self);
bool chained_commit_writes(chained_search *self);

/* views.c. Those with no item are of the running one. */
bool chained_follows(const chained_search *self, const chained_write *write);
void chained_end_views(chained_search *self, chained_item *item);              /* at a rendezvous */
bool chained_has_read(const chained_search *self, const chained_write *write); /* or a later one */
bool chained_read(chained_search *self, const chained_write *write, memory_ordering order);
bool chained_release(chained_search *self, chained_write *write, memory_ordering order,
                     bool is_first_path);
bool chained_keep_message(chained_search *self, chained_write *write);
bool chained_fence(chained_search *self, const instruction *step);
bool chained_share_views(chained_search *self, const instruction *barrier, uint32_t first,
                         uint32_t end);

#endif
