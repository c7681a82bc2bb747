/* Bounds the memory that all requests together hold. A request claims what its next step will take
 * at most, and waits its turn if that is not free. Any thread may call these.
 *
 * The memory is split into shares, each with its own queue, so that a small request never waits
 * behind a large one. A claim that is larger than its whole share is served alone.
 *
 * To rule out deadlock, a request that waits for memory holds no database connection, and no claim
 * but one on SHARE_WHOLE_JOB. A request that waits for its client holds no claim. */
#ifndef SERVER_HTTP_ADMISSION_H
#define SERVER_HTTP_ADMISSION_H

#include "common/base/arena.h"

typedef enum {
    SHARE_SMALL,
    SHARE_MEDIUM,
    SHARE_LARGE,
    SHARE_WHOLE_JOB, /* what a report or comparison keeps from one page to the next */
    SHARE_COUNT
} memory_share;

/* The largest claims that the first two shares take. */
enum { SMALL_CLAIM_BYTES = 2 << 20, MEDIUM_CLAIM_BYTES = 16 << 20 };

/* Zeroed, it holds nothing. */
typedef struct {
    memory_share share;
    size_t bytes;
} memory_claim;

typedef struct admission admission;

admission *admission_create(arena *mem, size_t bytes); /* NULL if memory is out */

memory_share admission_share_for(size_t bytes);

/* `may_wait` is asked before a wait and several times a second during it. If it says no, or the
 * server stops, this gives false and empties the claim. */
bool admission_take(admission *self, memory_claim *claim, bool (*may_wait)(void *context),
                    void *context);

/* Empties the claim. */
void admission_give(admission *self, memory_claim *claim);

/* Ends every wait, now and later. */
void admission_close(admission *self);

#endif
