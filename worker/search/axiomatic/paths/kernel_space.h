/* The search space of a kernel: a thread for each work-item, and the paths traced through it.
 *
 * A value from shared memory can lead to too many paths to trace: any address, any number of turns.
 * So a path goes only where an earlier search saw a consistent execution go, and otherwise ends as
 * PATH_UNEXPLORED. The caller searches, adds the choices made at such ends to what is known, and
 * builds again, until no execution reaches one. */
#ifndef WORKER_SEARCH_AXIOMATIC_PATHS_KERNEL_SPACE_H
#define WORKER_SEARCH_AXIOMATIC_PATHS_KERNEL_SPACE_H

#include "worker/ir/launch.h"
#include "worker/search/axiomatic/paths/layout.h"
#include "worker/search/axiomatic/paths/space.h"

enum { KERNEL_MAX_ITEMS = 256 };

typedef enum {
    NOTE_FAULT,          /* in every execution that takes the path */
    NOTE_FAULT_IF_FIXED, /* unless an open input decides the formula */
    NOTE_USE,            /* of a formula that may be unwritten or open */
    NOTE_GUESS,          /* a formula that is put to machine_guess_defines */
} note_kind;

/* Something on a path that is no event. It has no padding, so that it can be a key. */
typedef struct {
    const instruction *step;
    item_fault fault; /* without its origin, for a use */
    uint32_t kind, context;
    uint32_t formula, bytes; /* a bit for each byte that is used */
} path_note;

typedef struct {
    uint32_t rendezvous, formula;
} collective_offer;

/* A rendezvous is a barrier or a collective. Each passage of one has a number, which also
 * identifies the sequence of those before it; 0 is none. */
typedef enum { MEETS_GROUP, MEETS_SUB_GROUP } rendezvous_width;

/* A meeting of CUDA, HIP or PTX that waits for its members. */
typedef struct {
    uint32_t rendezvous;
    rendezvous_width width;
    uint64_t mask; /* 0 for a block */
} path_meeting;

/* For the thread at this place in its block or its warp. */
static inline bool path_meeting_has(path_meeting meeting, uint32_t place)
{
    return meeting.width == MEETS_GROUP || meeting.mask >> place & 1;
}

typedef struct path_extra {
    const path_meeting *meetings; /* that it has passed */
    size_t meeting_count;
    uint32_t partition; /* 0, or 1 plus the rule for its opportunistic meetings */
    const path_note *notes;
    const collective_offer *offers;
    const uint32_t *orders; /* of a group's first item: a number for each asynchronous copy */
    size_t note_count, offer_count, order_count;
    uint32_t order;  /* of a copier: the copy that it makes, or 0 for none */
    uint32_t met[2]; /* the work-group's last rendezvous, and the last of either width */
    uint32_t grid_passes;
    uint32_t context; /* of the path's `stop` */

    uint32_t awaited;      /* PATH_BLOCKS: the rendezvous */
    uint64_t awaited_mask; /* and its mask */
    uint32_t turn_start;   /* PATH_WAITS: the first event of the turn */
    uint32_t chosen;       /* PATH_UNEXPLORED: the formula that makes the choice, */
    uint64_t fork;         /* and which choice it is */
    const char *obstacle;  /* PATH_FAILS: why */
} path_extra;

static inline rendezvous_width rendezvous_width_of(const instruction *step)
{
    return step->group == SCOPE_SUB_GROUP ? MEETS_SUB_GROUP : MEETS_GROUP;
}

/* After the items come the threads that make asynchronous copies, which are in no sub-group. */
static inline bool is_copier(const program_thread *thread)
{
    return thread->sub_group < 0;
}

/* Which of its work-group's copies it makes. */
static inline uint32_t copier_ordinal(const program_thread *thread)
{
    return (uint32_t)~thread->sub_group;
}

typedef struct {
    const instruction *call;
    size_t caller; /* the context in which the call stands */
} call_context;

typedef LIST(int64_t) fork_options;

/* All that is learnt about a kernel from one search to the next. It only grows. */
typedef struct {
    const launch *kernel;
    arena *mem;
    program code;            /* the launch's, with threads and with one more object: */
    uint32_t copy_flags;     /* a byte for each asynchronous copy, which is set when it is done */
    LIST(result_item) items; /* for each thread; a copier has its group's first */
    machine *query_vm;       /* answers queries, and has the plan of private memory */
    struct item_flow *flows; /* for each function */
    memory_layout layout;
    index_map forks;
    LIST(fork_options) options; /* for each fork, ascending */
    index_map contexts;         /* of call_context; a context is 1 plus its index, or 0 for none */
    uint64_t fuel;              /* the instructions that one path may run */
} kernel_knowledge;

typedef struct kernel_space {
    search_space base;
    program code; /* the knowledge's, with the count of locations */
    const kernel_knowledge *known;
    location_list locations;
    bool **reached; /* as in launch_coverage */
    bool has_split_atomics, has_collectives, has_taint;
} kernel_space;

/* It lives in `mem`. A launch with too many items is an ERROR_LIMIT. */
bool kernel_knowledge_create(kernel_knowledge *known, const launch *kernel, arena *mem,
                             error_info *err);

/* These are false if memory is out. `leader` is the first thread of the copier's group. */
bool kernel_knowledge_add_copier(kernel_knowledge *known, uint32_t leader, uint32_t ordinal);
bool kernel_knowledge_add_option(kernel_knowledge *known, uint64_t fork, int64_t value);

/* Traces every item; of `rules`, only the limits are used. The space lives in `mem`, which this
 * resets, and stays valid as more is known. Too many events are an ERROR_LIMIT. */
bool kernel_space_build(kernel_space *space, kernel_knowledge *known, const path_rules *rules,
                        arena *mem, memory_budget *budget, error_info *err);

/* The location that holds a byte, or NO_INDEX. */
uint32_t kernel_space_locate(const kernel_space *space, memory_place place);

/* Whether two threads are in one work-group, or in one sub-group. */
bool kernel_threads_meet(const program *code, rendezvous_width width, uint32_t a, uint32_t b);

/* Whether the last of `count` chosen paths agrees with the earlier ones: the items of a group have
 * passed the same rendezvous, and are not all blocked at the next. */
bool kernel_rendezvous_agree(const kernel_space *space, const thread_path *const *paths,
                             uint32_t count);

/* meetings.c. The first is the part of that for all meetings but MEETING_OF_ALL. The second is for
 * a thread that blocks at one; see meeting_find_divergence. */
bool kernel_meetings_agree(const kernel_space *space, const thread_path *const *paths,
                           uint32_t count);
uint32_t kernel_meetings_find_absent(const kernel_space *space, const thread_path *const *paths,
                                     uint32_t thread, bool blames_loops);

/* grid_barriers.c. The second is whether every block has come to each passage that a thread makes,
 * and some block stays away from one at which a thread blocks. */
bool kernel_waits_for_grid(const thread_path *path);
bool kernel_grid_agrees(const kernel_space *space, const thread_path *const *paths, uint32_t count);

#endif
