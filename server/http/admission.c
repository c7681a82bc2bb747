#include "server/http/admission.h"

#include "common/os/process.h"
#include "common/os/wait.h"

#include <assert.h>
#include <sys/queue.h>

static const double recheck_seconds = 0.25;

static const size_t twelfths[SHARE_COUNT] = {
    [SHARE_SMALL] = 2, [SHARE_MEDIUM] = 3, [SHARE_LARGE] = 5, [SHARE_WHOLE_JOB] = 2};

typedef struct waiter {
    TAILQ_ENTRY(waiter) link;
    pthread_cond_t served;
    size_t bytes;
    bool is_served;
} waiter;

typedef struct {
    size_t size, used;
    TAILQ_HEAD(, waiter) waiters;
} share;

struct admission {
    pthread_mutex_t lock;
    share shares[SHARE_COUNT];
    bool is_closed;
};

admission *admission_create(arena *mem, size_t bytes)
{
    admission *self = ARENA_NEW(mem, admission, 1);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    for (size_t i = 0; i < SHARE_COUNT; i++) {
        self->shares[i].size = bytes / 12 * twelfths[i];
        TAILQ_INIT(&self->shares[i].waiters);
    }
    return self;
}

memory_share admission_share_for(size_t bytes)
{
    if (bytes <= SMALL_CLAIM_BYTES)
        return SHARE_SMALL;
    return bytes <= MEDIUM_CLAIM_BYTES ? SHARE_MEDIUM : SHARE_LARGE;
}

static void serve_waiters(share *from)
{
    assert(from->used <= from->size);
    for (waiter *first = NULL;
         (first = TAILQ_FIRST(&from->waiters)) && first->bytes <= from->size - from->used;) {
        TAILQ_REMOVE(&from->waiters, first, link);
        from->used += first->bytes;
        first->is_served = true;
        pthread_cond_signal(&first->served);
    }
}

bool admission_take(admission *self, memory_claim *claim, bool (*may_wait)(void *context),
                    void *context)
{
    share *from = &self->shares[claim->share];
    waiter me = {.served = PTHREAD_COND_INITIALIZER,
                 .bytes = claim->bytes < from->size ? claim->bytes : from->size};
    pthread_mutex_lock(&self->lock);
    TAILQ_INSERT_TAIL(&from->waiters, &me, link);
    serve_waiters(from);
    for (bool is_patient = true; is_patient && !me.is_served && !self->is_closed;) {
        pthread_mutex_unlock(&self->lock);
        is_patient = may_wait(context);
        pthread_mutex_lock(&self->lock);
        if (is_patient && !me.is_served)
            wait_until(&me.served, &self->lock, process_clock() + recheck_seconds);
    }
    if (!me.is_served) {
        TAILQ_REMOVE(&from->waiters, &me, link);
        serve_waiters(from);
    }
    pthread_mutex_unlock(&self->lock);
    pthread_cond_destroy(&me.served);
    claim->bytes = me.is_served ? me.bytes : 0;
    return me.is_served;
}

void admission_give(admission *self, memory_claim *claim)
{
    if (claim->bytes == 0)
        return;
    share *from = &self->shares[claim->share];
    pthread_mutex_lock(&self->lock);
    assert(claim->bytes <= from->used);
    from->used -= claim->bytes;
    serve_waiters(from);
    pthread_mutex_unlock(&self->lock);
    claim->bytes = 0;
}

void admission_close(admission *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_closed = true;
    pthread_mutex_unlock(&self->lock);
}
