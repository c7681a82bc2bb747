#include "server/http/rates.h"

#include "common/base/arena.h"
#include "common/os/process.h"

#include <math.h>
#include <pthread.h>

static const double minute = 60;

struct rates {
    arena *mem;
    pthread_mutex_t lock;
    /* For each token's number, when its allowance will be full again if no more requests come. */
    LIST(double) paid_until;
};

rates *rates_create(void)
{
    arena *mem = arena_create(NULL);
    rates *meter = mem ? ARENA_NEW(mem, rates, 1) : NULL;
    if (meter)
        *meter = (rates){mem, PTHREAD_MUTEX_INITIALIZER};
    else
        arena_destroy(mem);
    return meter;
}

void rates_destroy(rates *meter)
{
    if (meter)
        arena_destroy(meter->mem);
}

double rates_take(rates *meter, const token *holder)
{
    size_t number = (size_t)holder->number;
    double now = process_clock();
    double wait = 1;
    pthread_mutex_lock(&meter->lock);
    bool ok = true;
    while (ok && meter->paid_until.count <= number)
        ok = LIST_ADD(meter->mem, meter->paid_until, 0);
    if (ok) {
        double owed =
            fmax(meter->paid_until.items[number] - now, 0) + minute / (double)holder->limits.rate;
        wait = fmax(owed - minute, 0);
        if (wait == 0)
            meter->paid_until.items[number] = now + owed;
    }
    pthread_mutex_unlock(&meter->lock);
    return wait;
}
