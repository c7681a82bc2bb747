/* What the generators share. Each random draw is a statement of its own, since C leaves the order
 * of operands open, and a suite must not depend on the compiler. */
#ifndef COMMON_TESTGEN_GENERATE_PARTS_H
#define COMMON_TESTGEN_GENERATE_PARTS_H

#include "common/testgen/generate.h"

typedef enum { ORDERS_ANY, ORDERS_SEQ_CST, ORDERS_RELEASE_ACQUIRE, ORDERS_RELAXED } order_style;
typedef enum { SCOPES_DEVICE, SCOPES_WORK_GROUP, SCOPES_ANY } scope_style;

/* A test that is being generated. Most steps keep to one style, or nearly all tests would race. */
typedef struct {
    uint64_t random;
    small_test *test;
    order_style orders;
    scope_style scopes;
    bool has_local;
} drafting;

/* From 0 to `sides` - 1. */
unsigned draft_roll(drafting *self, unsigned sides);

static inline bool draft_chance(drafting *self, unsigned percent)
{
    return draft_roll(self, 100) < percent;
}

/* An index, as likely as its weight. */
unsigned draft_weighted(drafting *self, const uint8_t *weights, size_t count);
#define DRAFT_PICK(self, ...)                                                                      \
    draft_weighted(self, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

void draft_threads(drafting *self, unsigned count);
step_scope draft_scope(drafting *self);
step_regions draft_regions(drafting *self);
small_test_step draft_fence(drafting *self);
small_test_step draft_access(drafting *self, step_kind kind, unsigned location, bool is_plain);

/* Gives each location a region and a type that suit its accesses. */
void draft_declare(drafting *self);

/* Each is false if its test is unusable. A cycle's edges are named in `names`, if not NULL. */
bool draft_random(drafting *self);
bool draft_cycle(drafting *self, byte_buffer *names);

#endif
