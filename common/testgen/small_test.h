/* A small litmus test as plain data: what the generators make, and what the laws rewrite. */
#ifndef COMMON_TESTGEN_SMALL_TEST_H
#define COMMON_TESTGEN_SMALL_TEST_H

#include "common/base/bytes.h"

/* Values and registers stay below 16, and there are at most 16 of them and of locations together,
 * so that an outcome fits in one word. Only a rewriting into phases has more locations. */
enum { SMALL_TEST_THREADS = 4, SMALL_TEST_STEPS = 14, SMALL_TEST_ACCESSES = 12 };
enum { SMALL_TEST_NAMES = 4, SMALL_TEST_LOCATIONS = 12 };

typedef enum {
    STEP_LOAD,
    STEP_STORE,
    STEP_EXCHANGE,
    STEP_FENCE,
    STEP_BARRIER,
    STEP_IF,  /* guards what follows, up to the thread's next barrier or its end */
    STEP_COPY /* of one register to another */
} step_kind;

typedef enum { AS_PLAIN, AS_RELAXED, AS_ACQUIRE, AS_RELEASE, AS_ACQ_REL, AS_SEQ_CST } step_order;
typedef enum { FOR_DEVICE, FOR_WORK_GROUP, FOR_ALL_DEVICES } step_scope;
typedef enum { IN_GLOBAL = 1, IN_LOCAL = 2, IN_BOTH = 3 } step_regions;

/* A field that does not apply is 0. Registers are numbered from 1 in each thread. */
typedef struct {
    uint8_t kind, location, order, scope, regions;
    uint8_t value;  /* that is written or compared with; or a barrier's label */
    uint8_t target; /* the register that is set */
    uint8_t source; /* the one that is tested or copied, or that a store's value depends on */
    uint8_t wanted; /* 1 + the value that the condition asks of `target`, or 0 */
} small_test_step;

typedef struct {
    uint8_t group, device, length;
    small_test_step steps[SMALL_TEST_STEPS];
} small_test_thread;

typedef struct {
    bool is_local, is_declared_plain;
    uint8_t initial;
    uint8_t wanted; /* 1 + the final value that the condition asks for, or 0 */
    /* In a rewriting: this is phase number `phase`, from 1, of the location `whole`. It is no part
     * of an outcome, and only executions in which it ends as `wanted` count. */
    uint8_t phase, whole;
} small_test_location;

typedef struct {
    uint8_t thread_count, location_count;
    small_test_location locations[SMALL_TEST_LOCATIONS];
    small_test_thread threads[SMALL_TEST_THREADS];
} small_test;

/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name that is declared. */
#define EACH_THREAD(test, thread)                                                                  \
    for (__typeof__(&(test)->threads[0]) thread = (test)->threads;                                 \
         (thread) < (test)->threads + (test)->thread_count; (thread)++)
#define EACH_STEP(thread, step)                                                                    \
    for (__typeof__(&(thread)->steps[0]) step = (thread)->steps;                                   \
         (step) < (thread)->steps + (thread)->length; (step)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool step_is_access(const small_test_step *step)
{
    return step->kind <= STEP_EXCHANGE;
}

static inline bool step_reads(const small_test_step *step)
{
    return step_is_access(step) && step->kind != STEP_STORE;
}

static inline bool step_writes(const small_test_step *step)
{
    return step_is_access(step) && step->kind != STEP_LOAD;
}

static inline bool step_has_scope(const small_test_step *step)
{
    return step->order != AS_PLAIN;
}

/* Whether OpenCL C lets this kind of step have this order. */
bool step_takes_order(step_kind kind, step_order order);

/* Adds a step at the end of a thread, and gives it a register if it reads. NULL if it is full. */
small_test_step *small_test_append(small_test_thread *thread, small_test_step step);
void small_test_remove(small_test_thread *thread, size_t index);

/* The step that sets a register, or NULL. */
const small_test_step *small_test_setter(const small_test_thread *thread, uint8_t target);

/* Accesses, fences and branches, and each barrier once. */
unsigned small_test_size(const small_test *test);

/* For each location, bit 0 if it has a plain access and bit 1 if it has an atomic one. */
enum { USED_PLAINLY = 1, USED_ATOMICALLY = 2 };
void small_test_find_uses(const small_test *test, uint8_t uses[SMALL_TEST_LOCATIONS]);

/* Declares `int` just the locations that have a plain access. */
void small_test_declare_by_use(small_test *test);

/* With one work-group, device scope only, global memory only, or types by use. */
typedef enum { ASPECT_GROUPS, ASPECT_SCOPES, ASPECT_REGIONS, ASPECT_TYPES } small_test_aspect;
small_test small_test_with_default(small_test form, small_test_aspect kind);

/* Whether each branch tests a register that is set, for 0 or a value that is written, and each
 * local location stays in one work-group. */
bool small_test_is_sensible(const small_test *test);

/* Numbers locations, values, registers, labels, groups and devices in the order of the text. Drops
 * the condition, empty threads and unused locations. */
void small_test_tidy(small_test *test);

/* One form for all tests that differ only in those numbers, in the order of their threads, or by
 * swapping global and local memory. */
small_test small_test_canonical(const small_test *test);

/* As an OPENCL litmus test that observes every register and location. `comment` may be NULL. */
void small_test_write(byte_buffer *out, const small_test *test, const char *title,
                      const char *comment);

#endif
