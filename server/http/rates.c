#include "server/http/rates.h"

#include "common/os/process.h"

#include <math.h>
#include <pthread.h>

static const double minute = 60;

struct rates {
    arena *mem;
    pthread_mutex_t lock;
    /* For each token's number, when its allowance will be full again if no more requests come. */
    LIST(double) refilled_at;
};

rates *rates_create(arena *mem)
{
    rates *token_rates = ARENA_NEW(mem, rates, 1);
    if (token_rates)
        *token_rates = (rates){mem, PTHREAD_MUTEX_INITIALIZER};
    return token_rates;
}

double rates_take(rates *token_rates, const token *holder)
{
    size_t number = (size_t)holder->number;
    double now = process_clock();
    double wait = 1;
    pthread_mutex_lock(&token_rates->lock);
    bool ok = true;
    while (ok && token_rates->refilled_at.count <= number)
        ok = LIST_ADD(token_rates->mem, token_rates->refilled_at, 0);
    if (ok) {
        double owed = fmax(token_rates->refilled_at.items[number] - now, 0) +
                      minute / (double)holder->limits.rate;
        wait = fmax(owed - minute, 0);
        if (wait == 0)
            token_rates->refilled_at.items[number] = now + owed;
    }
    pthread_mutex_unlock(&token_rates->lock);
    return wait;
}
