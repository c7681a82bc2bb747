#include "common/testgen/small_test.h"

#include <assert.h>
#include <string.h>

bool step_takes_order(step_kind kind, step_order order)
{
    if (kind == STEP_LOAD)
        return order != AS_RELEASE && order != AS_ACQ_REL;
    if (kind == STEP_STORE)
        return order != AS_ACQUIRE && order != AS_ACQ_REL;
    return order >= (kind == STEP_FENCE ? AS_ACQUIRE : AS_RELAXED);
}

small_test_step *small_test_append(small_test_thread *thread, small_test_step step)
{
    if (thread->length == SMALL_TEST_STEPS)
        return NULL;
    if (step_reads(&step)) {
        step.target = 1;
        EACH_STEP (thread, earlier)
            step.target += earlier->target != 0;
    }
    thread->steps[thread->length] = step;
    return &thread->steps[thread->length++];
}

void small_test_remove(small_test_thread *thread, size_t index)
{
    assert(index < thread->length);
    thread->length--;
    memmove(&thread->steps[index], &thread->steps[index + 1],
            (thread->length - index) * sizeof *thread->steps);
    thread->steps[thread->length] = (small_test_step){0};
}

const small_test_step *small_test_setter(const small_test_thread *thread, uint8_t target)
{
    EACH_STEP (thread, step)
        if (step->target == target)
            return step;
    return NULL;
}

unsigned small_test_size(const small_test *test)
{
    unsigned size = 0;
    unsigned labels = 0;
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            if (step->kind == STEP_BARRIER)
                labels |= 1U << step->value;
            else
                size++;
        }
    }
    return size + (unsigned)__builtin_popcount(labels);
}

void small_test_find_uses(const small_test *test, uint8_t uses[SMALL_TEST_LOCATIONS])
{
    memset(uses, 0, SMALL_TEST_LOCATIONS);
    EACH_THREAD (test, thread)
        EACH_STEP (thread, step)
            if (step_is_access(step))
                uses[step->location] |= step->order == AS_PLAIN ? USED_PLAINLY : USED_ATOMICALLY;
}

void small_test_declare_by_use(small_test *test)
{
    uint8_t uses[SMALL_TEST_LOCATIONS];
    small_test_find_uses(test, uses);
    for (size_t i = 0; i < test->location_count; i++)
        test->locations[i].is_declared_plain = uses[i] & USED_PLAINLY;
}

small_test small_test_with_default(small_test form, small_test_aspect kind)
{
    if (kind == ASPECT_TYPES)
        small_test_declare_by_use(&form);
    for (size_t i = 0; kind == ASPECT_REGIONS && i < form.location_count; i++)
        form.locations[i].is_local = false;
    EACH_THREAD (&form, thread) {
        if (kind == ASPECT_GROUPS)
            thread->group = thread->device = 0;
        EACH_STEP (thread, step) {
            step->scope = kind == ASPECT_SCOPES ? FOR_DEVICE : step->scope;
            step->regions = kind == ASPECT_REGIONS && step->regions ? IN_GLOBAL : step->regions;
        }
    }
    return form;
}

bool small_test_is_sensible(const small_test *test)
{
    unsigned values[SMALL_TEST_LOCATIONS] = {0};
    unsigned groups[SMALL_TEST_LOCATIONS] = {0};
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            if (step_writes(step))
                values[step->location] |= 1U << step->value;
            if (step_is_access(step))
                groups[step->location] |= 1U << thread->group;
        }
    }
    for (size_t i = 0; i < test->location_count; i++)
        if (test->locations[i].is_local && __builtin_popcount(groups[i]) > 1)
            return false;
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            const small_test_step *read =
                step->source ? small_test_setter(thread, step->source) : step;
            if (!read ||
                (step->kind == STEP_IF && !((values[read->location] | 1) >> step->value & 1)))
                return false;
        }
    }
    return true;
}

/* Numbers things from 1, in the order in which they are first seen. */
typedef struct {
    uint8_t numbers[16], count;
} numbering;

static uint8_t number_of(numbering *self, uint8_t old)
{
    assert(old < sizeof self->numbers);
    if (!self->numbers[old])
        self->numbers[old] = ++self->count;
    return self->numbers[old];
}

typedef struct {
    numbering locations, labels, groups, devices, values[SMALL_TEST_LOCATIONS];
} renaming;

static void copy_renamed(small_test *to, const small_test *from, const small_test_thread *old,
                         renaming *names)
{
    small_test_thread *thread = &to->threads[to->thread_count++];
    numbering registers = {0};
    thread->group = number_of(&names->groups, old->group) - 1;
    thread->device = number_of(&names->devices, old->device) - 1;
    EACH_STEP (old, each) {
        small_test_step step = *each;
        if (step_is_access(&step)) {
            const small_test_location *place = &from->locations[step.location];
            step.location = number_of(&names->locations, step.location) - 1;
            to->locations[step.location] =
                (small_test_location){place->is_local, place->is_declared_plain};
        }
        if (step_writes(&step))
            step.value = number_of(&names->values[step.location], step.value);
        else if (step.kind == STEP_BARRIER)
            step.value = number_of(&names->labels, step.value);
        step.source = registers.numbers[step.source];
        step.target = step.target ? number_of(&registers, step.target) : 0;
        step.wanted = 0;
        thread->steps[thread->length++] = step;
    }
}

static small_test tidy_in_order(const small_test *test, const uint8_t *order)
{
    small_test tidy = {0};
    renaming names = {0};
    for (size_t i = 0; i < test->thread_count; i++)
        if (test->threads[order[i]].length > 0)
            copy_renamed(&tidy, test, &test->threads[order[i]], &names);
    tidy.location_count = names.locations.count;
    EACH_THREAD (&tidy, thread)
        EACH_STEP (thread, step)
            if (step->kind == STEP_IF)
                step->value = names.values[small_test_setter(thread, step->source)->location]
                                  .numbers[step->value];
    return tidy;
}

void small_test_tidy(small_test *test)
{
    *test = tidy_in_order(test, (const uint8_t[SMALL_TEST_THREADS]){0, 1, 2, 3});
}

static void swap_regions(small_test *test)
{
    for (size_t i = 0; i < test->location_count; i++)
        test->locations[i].is_local ^= true;
    EACH_THREAD (test, thread)
        EACH_STEP (thread, step)
            if (step->regions == IN_GLOBAL || step->regions == IN_LOCAL)
                step->regions ^= IN_BOTH;
}

/* A key for sorting threads, which no renaming changes. Longer threads have a greater one. */
static uint64_t rank_of(const small_test_thread *thread)
{
    uint32_t mix = 0;
    uint64_t length = 0;
    EACH_STEP (thread, step) {
        mix = mix * 251 + (step->kind * 6U + step->order) * 3U + step->scope;
        length += step->kind != STEP_BARRIER;
    }
    return length << 32 | mix;
}

typedef struct {
    const small_test *test;
    uint64_t ranks[SMALL_TEST_THREADS];
    uint8_t order[SMALL_TEST_THREADS];
    small_test least;
} arrangement;

/* Tries each order of the threads in which their ranks never rise. */
static void arrange(arrangement *self, size_t placed, unsigned taken)
{
    size_t count = self->test->thread_count;
    if (placed == count) {
        small_test form = tidy_in_order(self->test, self->order);
        if (form.locations[0].is_local)
            swap_regions(&form);
        if (self->least.thread_count == 0 || memcmp(&form, &self->least, sizeof form) < 0)
            self->least = form;
        return;
    }
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        if (!(taken >> i & 1) && self->ranks[i] > highest)
            highest = self->ranks[i];
    for (size_t i = 0; i < count; i++) {
        if (!(taken >> i & 1) && self->ranks[i] == highest) {
            self->order[placed] = (uint8_t)i;
            arrange(self, placed + 1, taken | 1U << i);
        }
    }
}

small_test small_test_canonical(const small_test *test)
{
    arrangement self = {test};
    for (size_t i = 0; i < test->thread_count; i++)
        self.ranks[i] = rank_of(&test->threads[i]);
    arrange(&self, 0, 0);
    return self.least;
}
