/* Builds programs step by step, already tidy, and keeps those that are their own canonical form. */
#include "common/base/deadline.h"
#include "worker/laws/counterexample_search.h"

#include <string.h>

enum { MOST_BARRIERS = 2, FORMS_BETWEEN_CLOCKS = 1024 };

typedef struct {
    test_vocabulary words;
    double deadline;
    small_taker *take;
    void *context;
    small_test form;
    unsigned left; /* of the size */
    unsigned barriers;
    unsigned forms; /* so far, kept or not */
    uint8_t flags[MOST_BARRIERS];
    uint8_t writes[SMALL_TEST_NAMES];
} lister;

/* The thread that is being written. */
typedef struct {
    unsigned left, length; /* without its barriers */
    unsigned barriers;     /* so far */
} cursor;

static bool is_worth_trying(const lister *self)
{
    unsigned users[SMALL_TEST_NAMES] = {0};
    unsigned groups = 0;
    unsigned phases = 0;
    EACH_THREAD (&self->form, thread) {
        unsigned phase = 0;
        groups |= 1U << thread->group;
        EACH_STEP (thread, step) {
            phase += step->kind == STEP_BARRIER;
            if (step_is_access(step)) {
                users[step->location] |= 1U << (thread - self->form.threads);
                phases |= 1U << phase;
            }
        }
    }
    for (size_t i = 0; i < self->form.location_count; i++)
        if (__builtin_popcount(users[i]) < 2 || self->writes[i] == 0)
            return false;
    return self->barriers == 0 || (__builtin_popcount(groups) < self->form.thread_count &&
                                   phases & 1 && phases >> self->barriers & 1);
}

/* The first location is global, since swapping the two regions gives a symmetric program. */
static bool declare(lister *self)
{
    small_test *form = &self->form;
    unsigned choices = 1U << form->location_count;
    for (unsigned local = 0; local < (self->words.no_gpu ? 1 : choices); local += 2) {
        for (unsigned plain = 0; plain < (self->words.no_types ? 1 : choices); plain++) {
            for (size_t i = 0; i < form->location_count; i++)
                form->locations[i] = (small_test_location){local >> i & 1, plain >> i & 1};
            if (self->words.no_types)
                small_test_declare_by_use(form);
            if (!small_test_is_sensible(form))
                continue;
            small_test canonical = small_test_canonical(form);
            if (memcmp(&canonical, form, sizeof *form) == 0 && !self->take(self->context, form))
                return false;
        }
    }
    memset(form->locations, 0, sizeof form->locations);
    return true;
}

static bool add_thread(lister *self, unsigned longest);
static bool add_step(lister *self, cursor at);

static bool go_on_with(lister *self, cursor at, small_test_step step)
{
    small_test_thread *thread = &self->form.threads[self->form.thread_count - 1];
    uint8_t locations = self->form.location_count;
    self->form.location_count += step_is_access(&step) && step.location == locations;
    if (step_writes(&step))
        step.value = ++self->writes[step.location];
    *(step.kind == STEP_BARRIER ? &at.barriers : &at.left) += step.kind == STEP_BARRIER ? 1 : -1U;
    small_test_append(thread, step);
    bool ok = add_step(self, at);
    small_test_remove(thread, thread->length - 1U);
    self->writes[step.location] -= step_writes(&step);
    self->form.location_count = locations;
    return ok;
}

static bool go_on_with_each_order(lister *self, cursor at, small_test_step step)
{
    for (step.order = AS_PLAIN; step.order <= AS_SEQ_CST; step.order++) {
        bool has_scopes = step_has_scope(&step) && !self->words.no_gpu;
        for (step.scope = FOR_DEVICE; step.scope <= (has_scopes ? FOR_WORK_GROUP : FOR_DEVICE);
             step.scope++)
            if (step_takes_order(step.kind, step.order) && !go_on_with(self, at, step))
                return false;
    }
    return true;
}

/* A fence or a branch stands between two accesses, and a branch right after its read. */
static bool add_link(lister *self, cursor at, small_test_step last)
{
    for (uint8_t value = 0;
         last.target && value < self->left + at.length + self->writes[last.location]; value++)
        if (!go_on_with(self, at,
                        (small_test_step){STEP_IF, .value = value, .source = last.target}))
            return false;
    step_regions most = self->words.no_gpu ? IN_GLOBAL : IN_BOTH;
    for (step_regions regions = IN_GLOBAL; last.kind != STEP_FENCE && regions <= most; regions++)
        if (!go_on_with_each_order(self, at, (small_test_step){STEP_FENCE, .regions = regions}))
            return false;
    return true;
}

static bool add_step(lister *self, cursor at)
{
    const small_test_thread *thread = &self->form.threads[self->form.thread_count - 1];
    small_test_step last =
        thread->length ? thread->steps[thread->length - 1] : (small_test_step){0};
    if (at.barriers < self->barriers && last.kind != STEP_IF &&
        !go_on_with(self, at,
                    (small_test_step){STEP_BARRIER, .regions = self->flags[at.barriers],
                                      .value = (uint8_t)(at.barriers + 1)}))
        return false;
    if (at.left == 0)
        return at.barriers < self->barriers || add_thread(self, at.length);
    /* A new location needs two accesses, in different threads. */
    unsigned locations = self->form.location_count;
    locations += locations < SMALL_TEST_NAMES && self->left > 0;
    for (unsigned location = 0; location < locations; location++)
        for (step_kind kind = STEP_LOAD; kind <= STEP_EXCHANGE; kind++)
            if (!go_on_with_each_order(self, at, (small_test_step){kind, (uint8_t)location}))
                return false;
    return at.left == 1 || at.left == at.length || add_link(self, at, last);
}

/* In a canonical form, no thread is longer than the one before it. */
static bool add_thread(lister *self, unsigned longest)
{
    small_test *form = &self->form;
    /* At large sizes, minutes can pass between two programs that are kept. */
    if (++self->forms % FORMS_BETWEEN_CLOCKS == 0 && deadline_now() > self->deadline)
        return false;
    if (self->left == 0)
        return !is_worth_trying(self) || declare(self);
    if (form->thread_count == SMALL_TEST_THREADS)
        return true;
    unsigned groups = 1;
    EACH_THREAD (form, thread)
        if (!self->words.no_gpu && thread->group + 2U > groups)
            groups = thread->group + 2U;
    bool ok = true;
    small_test_thread *thread = &form->threads[form->thread_count++];
    for (unsigned length = 1; ok && length <= longest && length <= self->left; length++) {
        self->left -= length;
        for (unsigned group = 0; ok && group < groups; group++) {
            thread->group = (uint8_t)group;
            ok = add_step(self, (cursor){length, length, 0});
        }
        self->left += length;
    }
    form->threads[--form->thread_count].group = 0;
    return ok;
}

static bool add_barriers(lister *self)
{
    if (!add_thread(self, self->left))
        return false;
    if (self->words.no_gpu || self->barriers == MOST_BARRIERS || self->left <= 2)
        return true;
    bool ok = true;
    self->left--;
    uint8_t *flags = &self->flags[self->barriers++];
    for (*flags = IN_GLOBAL; ok && *flags <= IN_BOTH; ++*flags)
        ok = add_barriers(self);
    self->barriers--;
    self->left++;
    return ok;
}

bool small_programs(unsigned size, test_vocabulary words, double deadline, small_taker *take,
                    void *context)
{
    return add_barriers(&(lister){words, deadline, take, context, .left = size});
}
