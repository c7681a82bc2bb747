#include "worker/search/axiomatic/enumerate/search.h"

#include "common/os/thread_pool.h"
#include "worker/search/axiomatic/enumerate/walker.h"

/* Most tests end before this many pauses, and so never pay for a thread. */
enum { PAUSES_BEFORE_HELP = 4 };

typedef struct searcher {
    search *owner;
    arena *mem;
    walker *walk;
    walk_share share;
    struct searcher *next;      /* in the list of all */
    struct searcher *next_idle; /* under the lock */
    bool has_share;             /* under the lock */
} searcher;

struct search {
    walk_plan plan;
    const search_limits *limits;
    searcher first;
    thread_pool pool; /* only the first searcher uses this and `pauses` */
    uint32_t pauses;

    /* Hints that are read without the lock, and checked again under it. */
    atomic_bool someone_idle, stopped;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    searcher *idle;
    size_t busy_count;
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

static void share_work(search *self, walker *giver)
{
    pthread_mutex_lock(&self->lock);
    while (self->idle && walker_give(giver, &self->idle->share)) {
        self->idle->has_share = true;
        self->idle = self->idle->next_idle;
        self->busy_count++;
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

/* A helper that lacks memory only makes the search slower. */
static void *help(void *argument)
{
    search *self = argument;
    arena *mem = arena_create(self->limits->budget);
    searcher *me = mem ? ARENA_NEW(mem, searcher, 1) : NULL;
    pthread_mutex_lock(&self->lock); /* which also keeps visitors from being created at once */
    bool is_ready = me && create_searcher(me, self, mem);
    if (is_ready) {
        me->next = self->first.next;
        self->first.next = me;
    }
    pthread_mutex_unlock(&self->lock);
    if (!is_ready)
        arena_destroy(mem);
    else if (wait_for_share(me, false))
        work(me);
    return NULL;
}

static bool pause_walk(void *context, walker *walk, error_info *err)
{
    search *self = context;
    if (atomic_load_explicit(&self->stopped, memory_order_relaxed))
        return error_set(err, ERROR_SYSTEM, NO_POS, "another thread has stopped the search");
    if (atomic_load_explicit(&self->someone_idle, memory_order_relaxed))
        share_work(self, walk);
    else if (walk == self->first.walk && self->pauses++ >= PAUSES_BEFORE_HELP)
        thread_pool_grow(&self->pool, help, self);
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
        self->pool.spare_cores = limits->steps ? NULL : limits->spare_cores;
        self->busy_count = 1;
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
    thread_pool_join(&self->pool);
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
