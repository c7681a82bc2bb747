/* Applies any simplification that keeps the law broken, until none does. This ends, since each one
 * makes the test shorter or moves something towards a default. */
#include "worker/laws/law.h"

#include <string.h>

typedef struct {
    law_id law;
    allowed_outcomes *finder;
    const law_models *models;
    small_test best;
} shrinking;

static bool offer(shrinking *self, small_test simpler)
{
    if (!small_test_is_sensible(&simpler))
        return false;
    small_test_tidy(&simpler);
    if (simpler.location_count == 0 || memcmp(&simpler, &self->best, sizeof simpler) == 0)
        return false;
    arena_reset(self->finder->mem);
    violation found;
    if (law_try(self->law, &(law_case){self->finder, self->models, &simpler}, &found) !=
            LAW_BROKEN ||
        allowed_outcomes_has_failed(self->finder))
        return false;
    self->best = simpler;
    return true;
}

/* Also removes the branches and dependencies on the step's register. */
static void drop_step(small_test_thread *thread, size_t index)
{
    uint8_t target = thread->steps[index].target;
    small_test_remove(thread, index);
    for (size_t i = thread->length; target && i-- > 0;) {
        if (thread->steps[i].source == target && thread->steps[i].kind == STEP_IF)
            small_test_remove(thread, i);
        else if (thread->steps[i].source == target)
            thread->steps[i].source = 0;
    }
}

typedef enum { DROP_BARRIER, DROP_LOCATION } sweep_kind;

static small_test without_all(small_test form, sweep_kind kind, unsigned which)
{
    EACH_THREAD (&form, thread) {
        for (size_t i = thread->length; i-- > 0;) {
            const small_test_step *step = &thread->steps[i];
            if (kind == DROP_BARRIER ? step->kind == STEP_BARRIER && step->value == which + 1
                                     : step_is_access(step) && step->location == which)
                drop_step(thread, i);
        }
    }
    return form;
}

static bool remove_something(shrinking *self)
{
    for (size_t t = 0; t < self->best.thread_count; t++) {
        small_test simpler = self->best;
        simpler.threads[t] = (small_test_thread){0};
        if (offer(self, simpler))
            return true;
    }
    for (unsigned which = 0; which < SMALL_TEST_NAMES; which++)
        if (offer(self, without_all(self->best, DROP_LOCATION, which)) ||
            offer(self, without_all(self->best, DROP_BARRIER, which)))
            return true;
    for (size_t t = 0; t < self->best.thread_count; t++) {
        for (size_t i = 0; i < self->best.threads[t].length; i++) {
            small_test simpler = self->best;
            drop_step(&simpler.threads[t], i);
            if (self->best.threads[t].steps[i].kind != STEP_BARRIER && offer(self, simpler))
                return true;
        }
    }
    return false;
}

enum { STEP_VARIANTS = 5 + AS_SEQ_CST };

static bool simplify_step(small_test_thread *thread, size_t index, unsigned variant)
{
    small_test_step *step = &thread->steps[index];
    if (variant < 2 && step->kind == STEP_EXCHANGE) {
        step->kind = variant ? STEP_STORE : STEP_LOAD;
        *(variant ? &step->target : &step->value) = 0;
        if (!step_takes_order(step->kind, step->order))
            step->order = step->order != AS_ACQ_REL ? AS_RELAXED
                          : variant                 ? AS_RELEASE
                                                    : AS_ACQUIRE;
    } else if (variant == 2) {
        step->scope = FOR_DEVICE;
    } else if (variant == 3 && step->kind == STEP_STORE) {
        step->source = 0;
    } else if (variant == 4 && step->kind == STEP_FENCE) {
        step->regions = IN_GLOBAL;
    } else if (variant > 5 && variant - 5 < step->order) {
        step->order = (uint8_t)(variant - 5);
        return step_takes_order(step->kind, step->order);
    }
    return true;
}

static bool simplify_something(shrinking *self)
{
    for (small_test_aspect kind = 0; kind <= ASPECT_TYPES; kind++)
        if (offer(self, small_test_with_default(self->best, kind)))
            return true;
    for (size_t t = 0; t < self->best.thread_count; t++) {
        for (size_t i = 0; i < self->best.threads[t].length; i++) {
            for (unsigned variant = 0; variant < STEP_VARIANTS; variant++) {
                small_test simpler = self->best;
                if (simplify_step(&simpler.threads[t], i, variant) && offer(self, simpler))
                    return true;
            }
        }
    }
    return false;
}

small_test law_shrink(law_id law, allowed_outcomes *finder, const law_models *models,
                      const small_test *form)
{
    shrinking self = {law, finder, models, *form};
    while (remove_something(&self) || simplify_something(&self))
        continue;
    return self.best;
}
