#include "server/broker/scheduler.h"

#include "common/os/process.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static const double surplus_seconds = 1;  /* that a task past its token's share may run */
static const double patience_seconds = 2; /* of waiting, in which every worker has been heard */
static const double head_start = 2;       /* core seconds, of a token that arrives */
static const double most_credit = 60;     /* core seconds that a token can be owed */

static const double one_token_seconds = 0.25; /* between two looks for a second token */
static const double rest_per_measure = 10; /* so that measuring takes a tenth of the time at most */
static const double longest_charge_seconds = 2; /* the most that one measure is charged for */

typedef struct account {
    token_load load;
    double spent;     /* core seconds; only differences between tokens mean anything */
    double served_at; /* when it last had a core */
    double waiting_since;
    double share; /* of the cores */
} account;

static account *find_account(const scheduler *self, int32_t owner)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->accounts[i].load.owner == owner)
            return &self->accounts[i];
    return NULL;
}

/* Charges each token for its cores since the last measure, and finds the least and most spent. */
static void charge(scheduler *self, double now, double *least, double *most)
{
    double seconds = fmin(now - self->measured_at, longest_charge_seconds);
    *least = *most = 0;
    for (size_t i = 0; i < self->count; i++) {
        account *each = &self->accounts[i];
        each->spent += each->load.cores * seconds;
        *least = i == 0 ? each->spent : fmin(*least, each->spent);
        *most = i == 0 ? each->spent : fmax(*most, each->spent);
    }
}

/* A token leaves one core to each of a lower priority, and divides the rest with the others. */
static double share_of(const pool_load *pool, int priority)
{
    double lower = 0;
    for (size_t i = 0; i < pool->tokens.count; i++)
        lower += pool->tokens.items[i].priority < priority;
    return (pool->cores - lower) / ((double)pool->tokens.count - lower);
}

static bool measure(scheduler *self, const queue_access *queue, error_info *err)
{
    double now = process_clock();
    if (now < self->stale_at)
        return true;
    pool_load pool;
    if (!shares_measure(queue, ALL_WORKERS, &pool, err))
        return false;
    account *accounts = calloc(pool.tokens.count + 1, sizeof *accounts);
    if (!accounts)
        return error_no_memory(err);
    double least = 0;
    double most = 0;
    charge(self, now, &least, &most);
    uint32_t busy_cores = 0;
    for (size_t i = 0; i < pool.tokens.count; i++) {
        const token_load *load = &pool.tokens.items[i];
        const account *old = find_account(self, load->owner);
        bool lacks_core = old && load->cores == 0 && pool.tokens.count > 1;
        accounts[i] =
            (account){.load = *load,
                      .spent = fmax(old ? old->spent : least - head_start, most - most_credit),
                      .served_at = lacks_core ? old->served_at : now,
                      .waiting_since = old && old->load.is_waiting ? old->waiting_since : now,
                      .share = share_of(&pool, load->priority)};
        busy_cores += load->cores;
    }
    free(self->accounts);
    double rest =
        pool.tokens.count > 1 ? (process_clock() - now) * rest_per_measure : one_token_seconds;
    *self = (scheduler){accounts,
                        pool.tokens.count,
                        now,
                        now + rest,
                        .has_idle_cores = busy_cores < pool.cores,
                        .is_mixed = pool.is_mixed};
    return true;
}

static bool has_its_share(const account *token)
{
    return token->load.slow_leases > 0 && token->load.slow_leases >= token->share;
}

static int compare_claims(const void *left, const void *right)
{
    const account *a = left;
    const account *b = right;
    if (has_its_share(a) != has_its_share(b))
        return has_its_share(a) ? 1 : -1;
    if (a->load.priority != b->load.priority)
        return b->load.priority - a->load.priority;
    if (has_its_share(a) && a->load.slow_leases != b->load.slow_leases)
        return a->load.slow_leases > b->load.slow_leases ? 1 : -1;
    return (a->spent > b->spent) - (a->spent < b->spent);
}

static void note_leases(account *token, size_t count, uint32_t cores)
{
    token->load.cores += cores;
    token->load.leases += (uint32_t)count;
    if (token->load.has_slow_job)
        token->load.slow_leases += (uint32_t)count;
    if (cores > 0)
        token->served_at = process_clock();
}

/* Whether the holder, after losing this task and `taken` others, still has as many cores as the
 * waiter. */
static bool is_surplus(const running_task *task, const token_load *holder, const token_load *waiter,
                       size_t taken)
{
    size_t cores = waiter->cores + taken;
    return task->seconds >= surplus_seconds && task->rank >= cores + 2 &&
           holder->cores >= cores + taken + 2 &&
           (cores == 0 || waiter->priority >= holder->priority);
}

static bool is_youngest(const running_task *task, const token_load *holder, size_t taken)
{
    return task->rank + taken >= holder->cores;
}

static bool has_waited(const account *waiter)
{
    return process_clock() - waiter->waiting_since >= patience_seconds;
}

/* Chooses tasks past their token's share. At first only a token's youngest task qualifies, since it
 * loses the least work, and only if no core is idle. Once the waiter has waited long enough for
 * every worker to be heard, any such task does. */
static bool choose_past_share(const scheduler *self, const running_tasks *running,
                              const account *waiter, arena *mem, running_tasks *victims,
                              error_info *err)
{
    for (size_t i = 0; i < running->count; i++) {
        const running_task *task = &running->items[i];
        const account *holder = find_account(self, task->owner);
        if (!holder || task->rank <= holder->share ||
            !is_surplus(task, &holder->load, &waiter->load, victims->count))
            continue;
        bool is_best = !self->has_idle_cores && is_youngest(task, &holder->load, victims->count);
        if ((is_best || has_waited(waiter)) && !LIST_ADD(mem, *victims, *task))
            return error_no_memory(err);
    }
    return true;
}

/* A token may stay short of its share because it needs a compiler or a device that only some
 * workers have, and another token holds all of those within its own share. So the cores of alike
 * workers are shared out separately. The waiter gets no more than its share in this way, since the
 * excess would be preempted again. */
static bool choose_among_alike(const scheduler *self, const account *waiter,
                               const queue_access *queue, running_tasks *victims, error_info *err)
{
    double shortfall = floor(waiter->share) - waiter->load.cores;
    if (!self->is_mixed || shortfall < 1 || !has_waited(waiter))
        return true;
    pool_load alike;
    running_tasks running = {0};
    if (!shares_measure(queue, ALIKE_WORKERS, &alike, err) ||
        !shares_list_running(queue, ALIKE_WORKERS, &running, err))
        return false;
    const token_load *own = shares_find_token(&alike, waiter->load.owner);
    for (size_t i = 0; own && i < running.count && (double)victims->count < shortfall; i++) {
        const running_task *task = &running.items[i];
        const token_load *holder = shares_find_token(&alike, task->owner);
        if (holder && is_surplus(task, holder, own, victims->count) &&
            is_youngest(task, holder, victims->count) && !LIST_ADD(queue->mem, *victims, *task))
            return error_no_memory(err);
    }
    return true;
}

/* The waiter's tasks are leased first, so that nothing is stopped for one that cannot run here. */
static bool preempt_for(scheduler *self, account *waiter, const running_tasks *running,
                        const queue_access *queue, uint64_t *job, wire_reply *reply,
                        error_info *err)
{
    running_tasks victims = {0};
    if (!choose_past_share(self, running, waiter, queue->mem, &victims, err) ||
        (victims.count == 0 && !choose_among_alike(self, waiter, queue, &victims, err)))
        return false;
    if (victims.count == 0)
        return true;
    if (!queue_lease(queue, waiter->load.owner, (uint32_t)victims.count, job, &reply->tasks, err))
        return false;
    assert(reply->tasks.count <= victims.count);
    for (size_t i = 0; i < reply->tasks.count; i++) {
        bool is_preempted = false;
        if (!shares_preempt(queue, victims.items[i].lease, &is_preempted, err))
            return false;
        if (is_preempted && !LIST_ADD(queue->mem, reply->forget, victims.items[i].lease))
            return error_no_memory(err);
        self->stale_at = 0;
    }
    return true;
}

static bool preempt(scheduler *self, const queue_access *queue, uint64_t *job, wire_reply *reply,
                    error_info *err)
{
    running_tasks running = {0};
    bool ok = shares_list_running(queue, ALL_WORKERS, &running, err);
    for (size_t i = 0; ok && i < self->count && reply->tasks.count == 0; i++)
        if (self->accounts[i].load.is_waiting)
            ok = preempt_for(self, &self->accounts[i], &running, queue, job, reply, err);
    return ok;
}

static int compare_served(const void *left, const void *right)
{
    const account *a = left;
    const account *b = right;
    return (a->served_at > b->served_at) - (a->served_at < b->served_at);
}

/* Gives a full worker one task of the token that has gone longest without a core. If the worker's
 * tasks already take turns, it waits one more heartbeat, so that other workers are chosen first. */
static bool oversubscribe(scheduler *self, const queue_access *queue, const wire_sync *sync,
                          uint64_t *job, wire_messages *tasks, error_info *err)
{
    double patience = patience_seconds + (sync->takes_turns ? WIRE_HEARTBEAT_SECONDS : 0);
    qsort(self->accounts, self->count, sizeof(account), compare_served);
    for (size_t i = 0; i < self->count && tasks->count == 0; i++) {
        account *token = &self->accounts[i];
        if (!token->load.is_waiting || token->load.leases > 0 ||
            process_clock() - fmax(token->served_at, token->waiting_since) < patience)
            continue;
        if (!queue_lease(queue, token->load.owner, 1, job, tasks, err))
            return false;
        note_leases(token, tasks->count, (uint32_t)tasks->count);
    }
    return true;
}

static bool lease_by_claim(scheduler *self, const queue_access *queue, const wire_sync *sync,
                           uint64_t *job, wire_messages *tasks, error_info *err)
{
    double free_cores = fmax(0, (double)sync->threads - (double)sync->held.count);
    for (size_t i = 0; i < self->count && tasks->count == 0; i++) {
        account *token = &self->accounts[i];
        if (!token->load.is_waiting || (sync->takes_turns && has_its_share(token)))
            continue;
        double room = fmax(1, floor(token->share - token->load.slow_leases));
        double wanted = token->load.has_slow_job ? fmin(room, sync->wanted) : sync->wanted;
        if (!queue_lease(queue, token->load.owner, (uint32_t)wanted, job, tasks, err))
            return false;
        note_leases(token, tasks->count, (uint32_t)fmin((double)tasks->count, free_cores));
    }
    return true;
}

bool scheduler_assign(scheduler *self, const queue_access *queue, const wire_sync *sync,
                      bool may_preempt, uint64_t *job, wire_reply *reply, error_info *err)
{
    /* Whether a token may go on with its turn depends on the task that it has just finished. */
    if (sync->takes_turns && sync->wanted > 0)
        self->stale_at = 0;
    if (!measure(self, queue, err))
        return false;
    size_t waiting = 0;
    for (size_t i = 0; i < self->count; i++)
        waiting += self->accounts[i].load.is_waiting;
    if (self->count > 1 && waiting > 0) {
        qsort(self->accounts, self->count, sizeof(account), compare_claims);
        bool is_full = !sync->leaving && sync->threads > 0 && sync->held.count >= sync->threads;
        if (may_preempt && is_full && !preempt(self, queue, job, reply, err))
            return false;
        if (may_preempt && is_full && sync->wanted == 0)
            return oversubscribe(self, queue, sync, job, &reply->tasks, err);
    }
    if (sync->wanted == 0)
        return true;
    /* A suspended task has a better claim to the core than a token that has its share. */
    if (sync->takes_turns)
        return lease_by_claim(self, queue, sync, job, &reply->tasks, err);
    if (waiting > 1 && !lease_by_claim(self, queue, sync, job, &reply->tasks, err))
        return false;
    /* This also covers what has come since the last measure, so that no core idles. */
    return reply->tasks.count > 0 ||
           queue_lease(queue, QUEUE_ANY_OWNER, sync->wanted, job, &reply->tasks, err);
}

void scheduler_free(scheduler *self)
{
    free(self->accounts);
}
