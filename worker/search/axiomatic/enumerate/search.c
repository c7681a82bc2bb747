#include "worker/search/axiomatic/enumerate/search.h"

#include "worker/search/axiomatic/enumerate/walker.h"

#include <pthread.h>

/* Most tests end before this many pauses, and so never pay for a thread. */
enum { PAUSES_BEFORE_HELP = 4, MAX_SEARCHERS = 1024 };

typedef struct searcher {
    search *owner;
    arena *mem;
    walker *walk;
    walk_share share;
    pthread_t thread;
    struct searcher *next;      /* in the list of all */
    struct searcher *next_idle; /* under the lock */
    bool has_share;             /* under the lock */
} searcher;

struct search {
    walk_plan plan;
    const search_limits *limits;
    searcher first;

    /* Hints that are read without the lock, and checked again under it. */
    atomic_bool someone_idle, stopped;
    atomic_uint pauses;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    searcher *idle;
    size_t searcher_count, busy_count;
    bool cannot_grow;
    error_info failure; /* the first; set before `stopped` */
};

static void stop(search *self, const error_info *err)
{
    pthread_mutex_lock(&self->lock);
    if (!atomic_load(&self->stopped))
        self->failure = *err;
    atomic_store(&self->stopped, true);
    pthread_mutex_unlock(&self->lock);
}

/* Waits for a share of the work. False once nobody has any left. */
static bool wait_for_share(searcher *me, bool was_busy)
{
    search *self = me->owner;
    pthread_mutex_lock(&self->lock);
    if (was_busy && --self->busy_count == 0)
        pthread_cond_broadcast(&self->changed);
    me->has_share = false;
    me->next_idle = self->idle;
    self->idle = me;
    atomic_store(&self->someone_idle, true);
    while (!me->has_share && self->busy_count > 0)
        pthread_cond_wait(&self->changed, &self->lock);
    bool has_share = me->has_share;
    pthread_mutex_unlock(&self->lock);
    return has_share;
}

static void work(searcher *me)
{
    do {
        error_info err;
        if (!atomic_load(&me->owner->stopped) && !walker_walk(me->walk, &me->share, &err))
            stop(me->owner, &err);
    } while (wait_for_share(me, true));
}

static void *help(void *argument)
{
    searcher *me = argument;
    if (wait_for_share(me, false))
        work(me);
    return NULL;
}

static void share_work(search *self, walker *giver)
{
    pthread_mutex_lock(&self->lock);
    while (self->idle && walker_give(giver, &self->idle->share)) {
        self->idle->has_share = true;
        self->idle = self->idle->next_idle;
        self->busy_count++;
        assert(self->busy_count <= self->searcher_count);
        pthread_cond_broadcast(&self->changed);
    }
    atomic_store(&self->someone_idle, self->idle != NULL);
    pthread_mutex_unlock(&self->lock);
}

static bool create_searcher(searcher *me, search *owner, arena *mem)
{
    *me =
        (searcher){owner, mem, walker_create(&owner->plan, mem),
                   .share.choices = ARENA_NEW(mem, uint32_t, walker_max_depth(owner->plan.space))};
    return me->walk && me->share.choices;
}

/* Called with the lock held. A helper that cannot be had only makes the search slower. */
static bool start_helper(search *self)
{
    arena *mem = arena_create(self->limits->budget);
    searcher *helper = mem ? ARENA_NEW(mem, searcher, 1) : NULL;
    if (!helper || !create_searcher(helper, self, mem) ||
        pthread_create(&helper->thread, NULL, help, helper) != 0) {
        arena_destroy(mem);
        return false;
    }
    helper->next = self->first.next;
    self->first.next = helper;
    self->searcher_count++;
    return true;
}

static void take_spare_core(search *self)
{
    atomic_int *spare_cores = self->limits->spare_cores;
    int spare = atomic_load(spare_cores);
    pthread_mutex_lock(&self->lock);
    if (spare > 0 && !self->cannot_grow && self->searcher_count < MAX_SEARCHERS &&
        atomic_compare_exchange_strong(spare_cores, &spare, spare - 1) && !start_helper(self)) {
        atomic_fetch_add(spare_cores, 1);
        self->cannot_grow = true;
    }
    pthread_mutex_unlock(&self->lock);
}

static bool pause_walk(void *context, walker *walk, error_info *err)
{
    search *self = context;
    atomic_int *spare_cores = self->limits->steps ? NULL : self->limits->spare_cores;
    if (atomic_load_explicit(&self->stopped, memory_order_relaxed))
        return error_set(err, ERROR_SYSTEM, NO_POS, "another thread has stopped the search");
    if (atomic_load_explicit(&self->someone_idle, memory_order_relaxed))
        share_work(self, walk);
    else if (spare_cores && atomic_load_explicit(spare_cores, memory_order_relaxed) > 0 &&
             atomic_fetch_add(&self->pauses, 1) >= PAUSES_BEFORE_HELP)
        take_spare_core(self);
    return true;
}

search *search_create(const search_space *space, const cat_model *model,
                      const execution_visitor *visitor, const search_limits *limits)
{
    arena *mem = arena_create(limits->budget);
    search *self = mem ? ARENA_NEW(mem, search, 1) : NULL;
    if (self) {
        self->plan =
            (walk_plan){space, model, visitor, limits->deadline, limits->steps, pause_walk, self};
        self->limits = limits;
        self->searcher_count = self->busy_count = 1;
    }
    if (!self || !create_searcher(&self->first, self, mem)) {
        arena_destroy(mem);
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return self;
}

void search_destroy(search *self)
{
    if (!self)
        return;
    for (searcher *helper = self->first.next; helper;) {
        searcher *next = helper->next;
        arena_destroy(helper->mem);
        helper = next;
    }
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->changed);
    arena_destroy(self->first.mem);
}

bool search_run(search *self, error_info *err)
{
    work(&self->first);
    for (searcher *helper = self->first.next; helper; helper = helper->next) {
        pthread_join(helper->thread, NULL);
        atomic_fetch_add(self->limits->spare_cores, 1);
    }
    assert(self->busy_count == 0); /* every share that was handed out has been walked */
    if (!atomic_load(&self->stopped))
        return true;
    *err = self->failure;
    return false;
}

void *search_visitor_state(const search *self, size_t index)
{
    const searcher *each = &self->first;
    for (; each && index > 0; index--)
        each = each->next;
    return each ? walker_visitor_state(each->walk) : NULL;
}

const execution *search_replay(search *self, execution_key key)
{
    return walker_replay(self->first.walk, key);
}
