#include "common/base/time_share.h"

#include "common/base/deadline.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The work of a turn that is cut is lost, so first turns are short. They only let the quick
 * searches finish before the slow ones divide the rest. */
enum { FIRST_TURNS_PER_LIMIT = 16 };

typedef struct {
    size_t index;
    double longest_turn; /* in seconds */
    size_t charged;
} unfinished;

typedef struct {
    const time_share *plan;
    unfinished *waiting;
    size_t waiting_count;
    void *earlier_result;
} scheduler;

/* Adds the search to those that wait, unless it ends within its turn. */
static bool take_turn(scheduler *self, unfinished next, double seconds)
{
    const time_share *plan = self->plan;
    void *result = (char *)plan->results + next.index * plan->result_size;
    memcpy(self->earlier_result, result, plan->result_size);
    memset(result, 0, plan->result_size);
    memory_budget_refund(plan->budget, next.charged);
    size_t used = atomic_load(&plan->budget->used);
    double end = deadline_now() + seconds;
    end = end < plan->deadline ? end : plan->deadline;
    if (!plan->run(plan->context, next.index, end, result))
        return false;
    if (deadline_now() < end)
        return true;
    if (next.longest_turn > 0 && seconds < next.longest_turn)
        memcpy(result, self->earlier_result, plan->result_size);
    else
        next.longest_turn = seconds;
    size_t used_now = atomic_load(&plan->budget->used);
    next.charged = used_now > used ? used_now - used : 0;
    assert(self->waiting_count < plan->count);
    self->waiting[self->waiting_count++] = next;
    return true;
}

static int by_longest_turn(const void *left, const void *right)
{
    const unfinished *a = left;
    const unfinished *b = right;
    if (a->longest_turn != b->longest_turn)
        return a->longest_turn < b->longest_turn ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

/* The search whose longest turn was shortest goes next. It divides the time left equally with each
 * other search for which that share would be longer than any turn that it has had. */
static bool take_long_turn(scheduler *self)
{
    qsort(self->waiting, self->waiting_count, sizeof *self->waiting, by_longest_turn);
    double left = self->plan->deadline - deadline_now();
    size_t sharers = 1;
    while (sharers < self->waiting_count &&
           self->waiting[sharers].longest_turn * (double)(sharers + 1) < left)
        sharers++;
    unfinished next = self->waiting[0];
    self->waiting[0] = self->waiting[--self->waiting_count];
    return take_turn(self, next, left / (double)sharers);
}

static bool take_turns(scheduler *self)
{
    const time_share *plan = self->plan;
    double first_turn = (plan->deadline - deadline_now()) / FIRST_TURNS_PER_LIMIT;
    for (size_t i = 0; i + 1 < plan->count; i++)
        if (!take_turn(self, (unfinished){i}, first_turn / (double)(self->waiting_count + 1)))
            return false;
    /* No quick search is left to wait for the last one, so its first turn is a long one. */
    double share = (plan->deadline - deadline_now()) / (double)(self->waiting_count + 1);
    bool ok = take_turn(self, (unfinished){plan->count - 1}, share);
    while (ok && self->waiting_count > 0 && deadline_now() < plan->deadline)
        ok = take_long_turn(self);
    return ok;
}

bool time_share_run(const time_share *plan)
{
    if (plan->count < 2)
        return plan->count == 0 || plan->run(plan->context, 0, plan->deadline, plan->results);
    scheduler self = {plan, calloc(plan->count, sizeof *self.waiting),
                      .earlier_result = malloc(plan->result_size)};
    bool ok = self.waiting && self.earlier_result && take_turns(&self);
    free(self.waiting);
    free(self.earlier_result);
    return ok;
}
