/* Seeded suites of litmus tests. A test follows from its recipe alone, so that workers can make
 * their own. Stored jobs hold recipes, so what a recipe gives must never change. */
#ifndef COMMON_TESTGEN_GENERATE_H
#define COMMON_TESTGEN_GENERATE_H

#include "common/base/arena.h"
#include "common/options/options.h"
#include "common/testgen/small_test.h"

typedef enum { GENERATOR_MIXED, GENERATOR_RANDOM, GENERATOR_CYCLES, GENERATOR_COUNT } generator;

typedef struct {
    generator kind;
    uint64_t seed, number;
    uint32_t attempt; /* earlier attempts gave tests that the suite already had */
} test_recipe;

/* What a suite leaves out. Zeroed, nothing. */
typedef struct {
    bool no_gpu;   /* barriers, scopes, work-groups and local memory */
    bool no_types; /* a location is `int` just if it has a plain access */
} test_vocabulary;

/* Tests with consecutive numbers, no two of which have the same canonical form. */
typedef struct {
    test_recipe next;
    test_vocabulary words;
    arena *mem;
    uint64_t *seen; /* open addressing; hashes, or 0 */
    size_t slot_count;
} test_suite;

const char *generator_name(generator kind);

/* Test number 0 of the suite that the options name. */
test_recipe suite_start(const check_options *options);

/* suite_next may then be called at most `count` times. `budget` may be NULL. */
bool suite_open(test_suite *suite, test_recipe first, uint64_t count, test_vocabulary words,
                memory_budget *budget, error_info *err);
test_recipe suite_next(test_suite *suite, small_test *test);
void suite_close(test_suite *suite);

/* "random-7-000123", for seed 7 and number 123. */
typedef struct {
    char text[64];
} test_title;
test_title recipe_title(const test_recipe *recipe);

void recipe_write(byte_buffer *out, const test_recipe *recipe);

#endif
