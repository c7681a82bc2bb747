/* Each batch of programs is tried on all cores, and its verdicts are then counted in order. */
#include "worker/laws/counterexample_search.h"

#include "common/base/deadline.h"
#include "common/os/thread_pool.h"

#include <assert.h>
#include <stdlib.h>

/* Shrinking may end in a local minimum, so a law stays open for a few counterexamples. */
enum { BATCH = 1024, CHUNK = 8, MOST_COUNTEREXAMPLES = 8 };

typedef struct {
    small_test form;
    law_set applies, breaks;
} entry;

typedef struct {
    const counterexample_search_plan *plan;
    law_record *records;
    law_set open;
    bool is_random;
    entry *batch;
    size_t count;
    atomic_size_t next;
    atomic_bool has_failed;
    error_info failure; /* written by whoever sets `has_failed` */
} counterexample_search;

static allowed_outcomes open_finder(const counterexample_search_plan *plan)
{
    allowed_outcomes finder = {plan->options,
                               {plan->limits.deadline, plan->limits.budget, NULL},
                               arena_create(plan->limits.budget)};
    if (!finder.mem)
        error_no_memory(&finder.failure);
    return finder;
}

static void close_finder(counterexample_search *self, allowed_outcomes *finder)
{
    if (allowed_outcomes_has_failed(finder) && !atomic_exchange(&self->has_failed, true))
        self->failure = finder->failure;
    arena_destroy(finder->mem);
    bytes_free(&finder->text);
}

static void try_entry(const counterexample_search *self, allowed_outcomes *finder, entry *each)
{
    arena_reset(finder->mem);
    law_case tried = {finder, &self->plan->models, &each->form};
    violation found;
    each->applies = each->breaks = 0;
    for (law_id law = 0; law < LAW_COUNT; law++) {
        law_verdict verdict =
            self->open >> law & 1 ? law_try(law, &tried, &found) : LAW_DOES_NOT_APPLY;
        each->applies |= (law_set)(verdict != LAW_DOES_NOT_APPLY) << law;
        each->breaks |= (law_set)(verdict == LAW_BROKEN) << law;
    }
}

static void *try_batch(void *context)
{
    counterexample_search *self = context;
    allowed_outcomes finder = open_finder(self->plan);
    for (size_t start = 0; !allowed_outcomes_has_failed(&finder) &&
                           (start = atomic_fetch_add(&self->next, CHUNK)) < self->count;)
        for (size_t i = start; i < start + CHUNK && i < self->count; i++)
            try_entry(self, &finder, &self->batch[i]);
    close_finder(self, &finder);
    return NULL;
}

static void keep_counterexample(counterexample_search *self, law_id law, const small_test *form)
{
    law_record *record = &self->records[law];
    allowed_outcomes finder = open_finder(self->plan);
    small_test shrunk = finder.mem ? law_shrink(law, &finder, &self->plan->models, form) : *form;
    close_finder(self, &finder);
    if (record->counterexamples++ == 0 ||
        small_test_size(&shrunk) < small_test_size(&record->smallest))
        record->smallest = shrunk;
    if (record->counterexamples == MOST_COUNTEREXAMPLES ||
        small_test_size(&record->smallest) <= record->size + 1)
        self->open &= ~(1U << law);
}

static void count_entry(counterexample_search *self, const entry *each)
{
    for (law_id law = 0; law < LAW_COUNT; law++) {
        law_record *record = &self->records[law];
        if (!(self->open >> law & 1))
            continue;
        ++*(self->is_random ? &record->random_count : &record->small_count);
        record->tested += each->applies >> law & 1;
        if (each->breaks >> law & 1)
            keep_counterexample(self, law, &each->form);
    }
}

static bool has_more_to_do(counterexample_search *self)
{
    if (self->open && deadline_now() > self->plan->limits.deadline &&
        !atomic_exchange(&self->has_failed, true))
        error_set(&self->failure, ERROR_TIMEOUT, NO_POS, "the time ran out");
    return self->open && !atomic_load(&self->has_failed);
}

/* Tries the programs that are waiting, and returns whether the search should go on. */
static bool flush(counterexample_search *self)
{
    thread_pool pool = {self->plan->limits.spare_cores};
    atomic_store(&self->next, 0);
    for (size_t i = 0; i == pool.count && i < self->count / CHUNK; i++)
        thread_pool_grow(&pool, try_batch, self);
    try_batch(self);
    thread_pool_join(&pool);
    for (size_t i = 0; i < self->count && !atomic_load(&self->has_failed); i++)
        count_entry(self, &self->batch[i]);
    self->count = 0;
    return has_more_to_do(self);
}

static bool take(void *context, const small_test *form)
{
    counterexample_search *self = context;
    self->batch[self->count++].form = *form;
    return self->count < BATCH || flush(self);
}

static bool try_small(counterexample_search *self)
{
    for (unsigned size = 1; size <= self->plan->size; size++) {
        if (!small_programs(size, self->plan->words, self->plan->limits.deadline, take, self)) {
            bool goes_on = has_more_to_do(self); /* It notes that the time has run out. */
            assert(!goes_on);
            return goes_on;
        }
        if (!flush(self))
            return false;
        for (law_id law = 0; law < LAW_COUNT; law++)
            if (self->open >> law & 1)
                self->records[law].size = size;
    }
    return true;
}

static void try_random(counterexample_search *self)
{
    const counterexample_search_plan *plan = self->plan;
    test_suite suite;
    if (!suite_open(&suite, plan->first, plan->count, plan->words, plan->limits.budget,
                    &self->failure)) {
        atomic_store(&self->has_failed, true);
        return;
    }
    self->is_random = true;
    bool goes_on = true;
    for (uint64_t i = 0; goes_on && i < plan->count; i++) {
        small_test form;
        suite_next(&suite, &form);
        small_test_tidy(&form);
        goes_on = take(self, &form);
    }
    if (goes_on)
        flush(self);
    suite_close(&suite);
}

bool counterexample_search_run(const counterexample_search_plan *plan, law_record *records,
                               error_info *err)
{
    counterexample_search self = {plan, records, plan->laws,
                                  .batch = malloc(BATCH * sizeof(entry))};
    if (!self.batch)
        return error_no_memory(err);
    if (try_small(&self))
        try_random(&self);
    free(self.batch);
    *err = self.failure;
    return !atomic_load(&self.has_failed);
}
