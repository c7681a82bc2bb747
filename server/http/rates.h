/* Each token's rate of requests to this server. A minute's worth may come at once. */
#ifndef SERVER_HTTP_RATES_H
#define SERVER_HTTP_RATES_H

#include "server/store/tokens.h"

typedef struct rates rates;

/* NULL if memory is out. It goes on allocating from `mem`, which nothing else may then do. */
rates *rates_create(arena *mem);

/* Counts a request and gives 0, or gives the seconds until one is allowed. It is thread-safe. */
double rates_take(rates *token_rates, const token *holder);

#endif
