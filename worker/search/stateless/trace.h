/* What is remembered of one access, fence or barrier: enough to order it, and to explain it. */
#ifndef WORKER_SEARCH_STATELESS_TRACE_H
#define WORKER_SEARCH_STATELESS_TRACE_H

#include "common/base/invariant.h"
#include "worker/ir/number.h"
#include "worker/search/stateless/setting.h"

typedef struct run_state run_state;
typedef struct run_thread run_thread;
typedef struct group_state group_state;
typedef struct graph_event graph_event;
typedef struct graph_location graph_location;
typedef struct sync_space sync_space;
typedef struct sync_item sync_item;

/* Region n has the bit 1 << n. Atomics and fences pass on only what happens in the first two. */
enum { REGION_COUNT = 3, FENCED_REGION_COUNT = 2, BOTH_REGIONS = REGION_GLOBAL | REGION_LOCAL };

/* An asynchronous copy acts as an item of its own, numbered from here. All of one item's
 * cp.async have this plus the item. */
#define FIRST_COPIER (UINT32_C(1) << 30)

typedef struct {
    const instruction *step;
    const instruction *last_barrier; /* that its item had passed, or NULL */
    int64_t offset, value;
    uint32_t group, item, sub_group;
    uint32_t tick;     /* its item's count of events */
    uint32_t barriers; /* that its item had passed */
    /* For each region, the barriers on it that its group and its sub-group had passed. */
    uint32_t epochs[REGION_COUNT], sub_epochs[REGION_COUNT];
    uint32_t object, function, context;
    uint8_t kind; /* event_kind; an update is one write */
    uint8_t order, scope, regions, size;
    uint8_t commuting_class; /* not 0 for an update that runs in one order; see cell_usage.h */
    bool in_update : 1, has_value : 1;
    bool is_probe : 1; /* a read that only a failed try would make; see retry.c */
} trace;

/* The number of an access's region. In a litmus test it may have none. */
static inline int trace_region(const trace *access)
{
    return access->regions >> 1;
}

static inline bool trace_same_item(const trace *a, const trace *b)
{
    return a->item == b->item && a->group == b->group;
}

/* Whether both store one value to the same bytes. */
static inline bool trace_same_value(const trace *a, const trace *b)
{
    return a->kind == EVENT_WRITE && b->kind == EVENT_WRITE && !a->in_update && !b->in_update &&
           a->has_value && b->has_value && a->offset == b->offset && a->size == b->size &&
           a->value == b->value;
}

static inline program_thread trace_place(const explore_setting *setting, const trace *at)
{
    if (!setting->kernel)
        return setting->code->threads.items[at->item];
    return (program_thread){.work_group = (int32_t)at->group, .sub_group = (int32_t)at->sub_group};
}

/* Identifies the sub-group, work-group or device that an event's scope names. Two events are
 * inclusive exactly if this is equal and not 0. */
static inline uint64_t trace_scope_instance(const explore_setting *setting, const trace *at)
{
    if (setting->is_c11)
        return at->order != ORDER_NONE;
    if (at->scope <= SCOPE_WORK_ITEM)
        return 0;
    program_thread place = trace_place(setting, at);
    uint64_t inner = (uint32_t)(at->scope == SCOPE_SUB_GROUP ? place.sub_group : place.device);
    uint64_t outer = at->scope <= SCOPE_WORK_GROUP ? (uint32_t)place.work_group : 0;
    if (at->scope == SCOPE_ALL_DEVICES)
        inner = 0;
    return (outer << 31 | inner) << 2 | (uint64_t)(at->scope - SCOPE_SUB_GROUP) | 1ULL << 63;
}

/* The narrowest scope that holds the items of both events, in a kernel. */
static inline memory_scope trace_distance(const trace *a, const trace *b)
{
    if (a->group != b->group)
        return SCOPE_DEVICE;
    if (a->item == b->item)
        return SCOPE_NONE;
    return a->sub_group == b->sub_group ? SCOPE_SUB_GROUP : SCOPE_WORK_GROUP;
}

/* Whether two accesses are atomic towards each other. PTX calls that morally strong, and asks only
 * that the scope of each holds the other's item. */
static inline bool trace_are_inclusive(const explore_setting *setting, const trace *a,
                                       const trace *b)
{
    if (setting->ptx)
        return a->order && b->order && a->scope >= trace_distance(a, b) &&
               b->scope >= trace_distance(a, b);
    uint64_t scope_instance = trace_scope_instance(setting, a);
    return scope_instance && scope_instance == trace_scope_instance(setting, b);
}

/* Which location's phases an access belongs to: a litmus test's element, or a kernel's variable. */
static inline uint32_t trace_subject(const explore_setting *setting, const trace *at)
{
    if (setting->kernel)
        return at->object;
    return setting->code->objects.items[at->object].first_location +
           (uint32_t)(at->offset / at->size);
}

#endif
