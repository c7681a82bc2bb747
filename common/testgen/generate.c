#include "common/base/hash.h"
#include "common/testgen/generate_parts.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

const char *generator_name(generator kind)
{
    static const char *const names[GENERATOR_COUNT] = {"mixed", "random", "cycles"};
    return names[kind];
}

unsigned draft_roll(drafting *self, unsigned sides)
{
    return (unsigned)((hash_next_random(&self->random) >> 32) * sides >> 32);
}

unsigned draft_weighted(drafting *self, const uint8_t *weights, size_t count)
{
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    assert(total > 0);
    unsigned index = 0;
    for (unsigned roll = draft_roll(self, total); index + 1 < count && roll >= weights[index];)
        roll -= weights[index++];
    return index;
}

void draft_threads(drafting *self, unsigned count)
{
    assert(count <= SMALL_TEST_THREADS);
    self->test->thread_count = (uint8_t)count;
    bool is_one_group = draft_chance(self, self->scopes == SCOPES_WORK_GROUP ? 90 : 55);
    bool has_two_devices = !is_one_group && draft_chance(self, 6);
    EACH_THREAD (self->test, thread) {
        thread->group = (uint8_t)(is_one_group ? 0 : draft_roll(self, count));
        thread->device = has_two_devices && thread->group == 1;
    }
}

step_scope draft_scope(drafting *self)
{
    if (self->scopes == SCOPES_ANY)
        return DRAFT_PICK(self, 5, 4, 1);
    return self->scopes == SCOPES_DEVICE ? FOR_DEVICE : FOR_WORK_GROUP;
}

step_regions draft_regions(drafting *self)
{
    return IN_GLOBAL + (self->has_local ? DRAFT_PICK(self, 1, 1, 2) : DRAFT_PICK(self, 8, 1, 1));
}

static step_order draft_order(drafting *self, step_kind kind)
{
    static const step_order usual[] = {AS_ACQUIRE, AS_RELEASE, AS_ACQ_REL, AS_ACQ_REL};
    if (self->orders == ORDERS_SEQ_CST)
        return AS_SEQ_CST;
    if (self->orders == ORDERS_RELEASE_ACQUIRE)
        return usual[kind];
    if (self->orders == ORDERS_RELAXED && kind != STEP_FENCE)
        return AS_RELAXED;
    step_order order = AS_PLAIN;
    while (order == AS_PLAIN || !step_takes_order(kind, order))
        order = AS_RELAXED + DRAFT_PICK(self, 2, 2, 2, 1, 3);
    return order;
}

small_test_step draft_access(drafting *self, step_kind kind, unsigned location, bool is_plain)
{
    small_test_step step = {kind, (uint8_t)location};
    if (!is_plain) {
        step.order = draft_order(self, kind);
        step.scope = draft_scope(self);
    }
    return step;
}

small_test_step draft_fence(drafting *self)
{
    small_test_step step = draft_access(self, STEP_FENCE, 0, false);
    step.regions = draft_regions(self);
    return step;
}

void draft_declare(drafting *self)
{
    small_test *test = self->test;
    small_test_declare_by_use(test);
    for (size_t i = 0; i < test->location_count; i++) {
        test->locations[i].is_declared_plain ^= draft_chance(self, 10);
        test->locations[i].is_local = self->has_local && draft_chance(self, 55);
        test->locations[i].is_local &= small_test_is_sensible(test);
    }
}

static void draft(small_test *test, const test_recipe *recipe, byte_buffer *comment)
{
    drafting self = {recipe->seed, test};
    self.random = hash_next_random(&self.random) + recipe->number;
    self.random = hash_next_random(&self.random) + recipe->attempt;
    self.random = hash_next_random(&self.random);
    bool is_cycle = recipe->kind == GENERATOR_CYCLES ||
                    (recipe->kind == GENERATOR_MIXED && recipe->number % 3 == 2);
    do {
        *test = (small_test){0};
        self.orders = DRAFT_PICK(&self, 9, 4, 3, 4);
        self.scopes = DRAFT_PICK(&self, 6, 2, 2);
        self.has_local = draft_chance(&self, 35);
    } while (!(is_cycle ? draft_cycle(&self, comment) : draft_random(&self)));
}

static void drop_gpu_features(small_test *test)
{
    for (small_test_aspect kind = ASPECT_GROUPS; kind <= ASPECT_REGIONS; kind++)
        *test = small_test_with_default(*test, kind);
    EACH_THREAD (test, thread)
        for (size_t i = thread->length; i-- > 0;)
            if (thread->steps[i].kind == STEP_BARRIER)
                small_test_remove(thread, i);
    small_test_tidy(test);
}

test_recipe suite_start(const check_options *options)
{
    return (test_recipe){(generator)option_or(options->generator, GENERATOR_MIXED),
                         option_or(options->seed, 1)};
}

bool suite_open(test_suite *suite, test_recipe first, uint64_t count, test_vocabulary words,
                memory_budget *budget, error_info *err)
{
    *suite = (test_suite){first, words, arena_create(budget), .slot_count = count + count / 2 + 1};
    if (suite->mem && (suite->seen = ARENA_NEW(suite->mem, uint64_t, suite->slot_count)))
        return true;
    arena_destroy(suite->mem);
    return error_no_memory(err);
}

static bool is_new(test_suite *suite, const small_test *test)
{
    static const uint8_t key[crypto_shorthash_KEYBYTES];
    small_test form = small_test_canonical(test);
    uint64_t hash = 0;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)&form,
                     (size_t)((uint8_t *)&form.threads[form.thread_count] - (uint8_t *)&form), key);
    hash += hash == 0;
    size_t slot = hash % suite->slot_count;
    for (; suite->seen[slot]; slot = (slot + 1) % suite->slot_count)
        if (suite->seen[slot] == hash)
            return false;
    suite->seen[slot] = hash;
    return true;
}

test_recipe suite_next(test_suite *suite, small_test *test)
{
    test_recipe recipe = suite->next;
    suite->next.number++;
    for (;; recipe.attempt++) {
        draft(test, &recipe, NULL);
        if (suite->words.no_gpu)
            drop_gpu_features(test);
        if (suite->words.no_types)
            small_test_declare_by_use(test);
        if (is_new(suite, test))
            return recipe;
    }
}

void suite_close(test_suite *suite)
{
    arena_destroy(suite->mem);
}

test_title recipe_title(const test_recipe *recipe)
{
    test_title title;
    snprintf(title.text, sizeof title.text, "%s-%" PRIu64 "-%06" PRIu64,
             generator_name(recipe->kind), recipe->seed, recipe->number);
    return title;
}

void recipe_write(byte_buffer *out, const test_recipe *recipe)
{
    small_test test;
    byte_buffer comment = {0};
    draft(&test, recipe, &comment);
    bool has_comment = comment.size > 0;
    bytes_add(&comment, "", 1);
    out->failed |= comment.failed;
    if (!out->failed)
        small_test_write(out, &test, recipe_title(recipe).text, has_comment ? comment.data : NULL);
    bytes_free(&comment);
}
