/* What one work-item can do wrong by itself. Every search reports it in this form. */
#ifndef WORKER_IR_FAULT_H
#define WORKER_IR_FAULT_H

#include "worker/ir/launch.h"

/* A value that is unwritten or undefined carries its origin: NO_INDEX if that is unknown, the
 * object that was never written, or one of these. */
enum {
    /* An @Allow has excused the fault that gave the value, which is still not known. A front end
     * also gives this to a value that is defined but not computed. */
    ORIGIN_ALLOWED = 1 << 22,
    ORIGIN_FIRST_SOURCE, /* and then the index of one of the program's `undefined_sources` */
    ORIGIN_END = (1 << 23) - 1,
};

static inline bool origin_is_undefined(uint32_t origin)
{
    return origin >= ORIGIN_ALLOWED && origin != NO_INDEX;
}

typedef enum {
    FAULT_OUTSIDE_OBJECT, /* or through a null or wild pointer, or a write to constant memory */
    FAULT_BELOW_BUFFER,   /* outside a buffer of any length, whatever the inputs */
    FAULT_SUBSCRIPT,      /* past an array or vector that is part of an object */
    FAULT_MISALIGNED,
    FAULT_UNAWAITED_COPY,
    FAULT_ASSERTION,  /* or a trap; the item goes no further */
    FAULT_AT_BARRIER, /* likewise; `index` is a barrier_fault */
    /* From here, the uses of a value that is unwritten or undefined. */
    FAULT_USE_IN_BRANCH,
    FAULT_USE_IN_ADDRESS,
    FAULT_USE_IN_COMPARISON, /* of a compare-exchange */
    FAULT_USE_IN_STORE,      /* to global memory */
    FAULT_USE_IN_OUTCOME,    /* by a term of the final condition, once the kernel has ended */
} fault_kind;

/* What is wrong at an OP_SYNCHRONIZE. */
typedef enum {
    BARRIER_LACKS_GROUP,
    BARRIER_LACKS_ROOM,       /* for all groups at once */
    BARRIER_HAS_NO_SUCH_NAME, /* from here, of a named barrier */
    BARRIER_COUNTS_PART_OF_WARP,
    BARRIER_COUNTS_DIFFER,
    BARRIER_REACHED_TWICE,
    BARRIER_NEVER_OPENS,
    BARRIER_IS_NOT_INITIALIZED, /* from here, of an mbarrier */
    BARRIER_COUNT_OUT_OF_RANGE,
    BARRIER_HAS_NARROW_SCOPE,
    BARRIER_HAS_TOO_MANY_ARRIVALS,
    BARRIER_PHASE_IS_OPEN, /* to the schedule */
    BARRIER_PHASE_IS_STALE,
    BARRIER_ENDS_PHASE_EARLY,
    BARRIER_PHASE_NEVER_ENDS,
    BARRIER_FAULT_COUNT
} barrier_fault;

/* It has no padding, so that it can be part of a key. */
typedef struct {
    uint32_t kind;   /* fault_kind */
    uint32_t origin; /* of the value that is used */
    /* The access, or the term of the outcome. `object` is NO_INDEX if there is none. */
    uint32_t object, size;
    int64_t offset;
    int64_t index, count; /* of a subscript */
    uint64_t is_write;
} item_fault;

static inline bool fault_is_use(const item_fault *fault)
{
    return fault->kind >= FAULT_USE_IN_BRANCH;
}

static inline item_fault fault_of_use(fault_kind use, uint32_t origin)
{
    return (item_fault){.kind = use, .origin = origin, .object = NO_INDEX};
}

item_fault fault_of_access(const program *code, fault_kind kind, int64_t pointer, uint32_t size,
                           bool is_write);

finding_kind fault_finding_kind(const item_fault *fault);

/* The object or origin that an @Allow names, and that tells two findings at one place apart. */
static inline uint32_t fault_subject(const item_fault *fault)
{
    return fault_is_use(fault) ? fault->origin : fault->object;
}

/* Whether the unknown value decides control flow or an address, so that the search, which tried
 * one value for it, may have missed executions. */
static inline bool fault_steers(const item_fault *fault)
{
    return fault_is_use(fault) && fault->kind != FAULT_USE_IN_STORE;
}

/* `kernel` is NULL for a litmus test. fault_note_overrun adds to the launch's `overruns`. */
bool fault_is_allowed(const launch *kernel, const item_fault *fault);
void fault_note_overrun(const launch *kernel, const item_fault *fault);

/* Whether it is a fault to end with a value of this origin in a term of the final condition. */
bool fault_spoils_outcome(const launch *kernel, uint32_t origin);

/* The bits of a pointer that fault_in_address looks at. If they equal the instruction's
 * `alignment_lead`, it finds nothing. */
uint64_t fault_address_mask(const instruction *step);

/* Finds a fault that does not keep the access from being made. FAULT_BELOW_BUFFER is one only if
 * no open input has decided the pointer, which the caller knows. */
bool fault_in_address(const program *code, const instruction *step, int64_t pointer,
                      fault_kind *kind);

/* A bit for each byte that a copy uses by moving it: one that goes to global memory and is no
 * padding. The piece starts `done` bytes into the copy, or into an asynchronous one's element. */
uint32_t fault_bytes_used_by_copy(const program *code, const instruction *step, int64_t to,
                                  int64_t from, uint64_t done, uint32_t size);

/* An OP_DEFINED_IF whose test an open input decides gives a defined value, since the guess may be
 * one that no host would pass. This says whether the verdict then rests on the guess. */
bool fault_depends_on_guess(const program *code, const instruction *step, bool holds);

/* What a result assumes of the open inputs in order to pass an OP_DEFINED_IF, or NULL. */
const char *fault_assumption(const program *code, const instruction *step);

#endif
