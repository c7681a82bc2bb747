/* A candidate execution: all that a search passes to the consistency checker.
 *
 * The events are the initial writes, where event i writes location i, and then each thread's in the
 * order of its text. `rf` and `co` may be partly chosen: each is a pair of bounds. */
#ifndef WORKER_CAT_CANDIDATE_H
#define WORKER_CAT_CANDIDATE_H

#include "common/base/index_map.h"
#include "common/base/invariant.h"
#include "common/base/matrix.h"
#include "common/result/names.h"
#include "worker/ir/program.h"

typedef struct {
    const instruction *origin; /* NULL for an initial write */
    uint32_t thread;           /* NO_INDEX for an initial write */
    uint32_t location;         /* for a barrier, its label; NO_INDEX for a fence */
    union {
        uint32_t passes;    /* how often the thread has already passed this barrier */
        uint32_t reference; /* of an access: 0, or the number of its alias */
    };
    uint8_t kind, order, scope, regions;
    bool declared_plain; /* its location's type */
    bool in_update;      /* one of a read and the write right after it, which `rmw` joins */
    uint8_t name;        /* of a barrier that has one */
    bool is_late;        /* it passes a barrier after others have made its quorum */
    uint32_t rank;       /* if it is below an earlier event's of its thread, they are unsequenced */
} event;

/* Whether program order relates two events of one thread, which lie in one array. */
static inline bool event_is_sequenced(const event *a, const event *b)
{
    return a->rank == b->rank || (a < b) == (a->rank < b->rank);
}

/* An image lies in global memory, so to a model an access to one is in both regions. */
static inline uint8_t event_regions(event_kind kind, uint8_t regions)
{
    return kind <= EVENT_WRITE && regions == REGION_IMAGE ? REGION_IMAGE | REGION_GLOBAL : regions;
}

static inline uint32_t event_tags(const event *e)
{
    return e->origin ? e->origin->tags : 0;
}

/* Whether two accesses to one location are sure to take effect in program order: an alias or a
 * proxy makes one thread act as several. */
static inline bool event_same_strand(const event *a, const event *b)
{
    return a->thread == b->thread && a->reference == b->reference &&
           !((event_tags(a) ^ event_tags(b)) & TAG_PROXIES) && event_is_sequenced(a, b);
}

static inline bool event_is_access(const event *e)
{
    return e->kind == EVENT_READ || e->kind == EVENT_WRITE;
}

typedef enum { BOUND_MUST, BOUND_MAY } bound_side;

typedef struct {
    word *bounds[2];  /* the pairs in every completion of the candidate, and those in any */
    uint64_t version; /* the search must change it whenever it changes the bounds */
} chosen_relation;

typedef enum {
    DEPENDS_DATA,
    DEPENDS_ADDRESS,
    DEPENDS_CONTROL,
    DEPENDS_COMPARISON,
    DEPENDS_COUNT
} dependency_kind;

typedef struct {
    matrix_shape shape;
    const event *events;
    const program_thread *threads;
    const uint32_t *thread_starts; /* each thread's first event, then the number of events */
    uint32_t thread_count;
    word *dependencies[DEPENDS_COUNT]; /* from reads; needed only if the model uses them */
    chosen_relation rf, co;
} candidate;

static inline bool same_device(const program_thread *a, const program_thread *b)
{
    return a->device == b->device;
}

static inline bool same_work_group(const program_thread *a, const program_thread *b)
{
    return same_device(a, b) && a->work_group == b->work_group;
}

static inline bool same_sub_group(const program_thread *a, const program_thread *b)
{
    return same_work_group(a, b) && a->sub_group == b->sub_group;
}

/* Whether a litmus thread's text has a barrier with this label that may have this name. */
static inline bool thread_has_barrier(const program *code, uint32_t thread, int64_t label,
                                      uint8_t name)
{
    const program_function *body = &code->functions.items[code->threads.items[thread].function];
    for (const instruction *step = body->code; step < body->code + body->length; step++)
        if (step->op == OP_BARRIER && step->immediate == label &&
            (!(step->tags & TAG_NAME_IS_FIXED) || step->c == name))
            return true;
    return false;
}

/* Whether two events are the same passage of one barrier by different threads. */
static inline bool candidate_barriers_meet(const candidate *graph, const event *a, const event *b)
{
    return a->kind == EVENT_BARRIER && b->kind == EVENT_BARRIER && a->thread != b->thread &&
           a->location == b->location && a->passes == b->passes && a->name == b->name &&
           (same_work_group(&graph->threads[a->thread], &graph->threads[b->thread]) ||
            (a->origin && a->origin->op == OP_SYNCHRONIZE));
}

#endif
