/* A token's limits on queued tasks and stored bytes. */
#ifndef SERVER_STORE_QUOTA_H
#define SERVER_STORE_QUOTA_H

#include "server/store/tokens.h"

typedef enum { QUOTA_FITS, QUOTA_MUST_WAIT, QUOTA_TOO_LARGE } quota_verdict;

typedef struct {
    const token *owner;
    uint64_t tasks, bytes;
    int64_t job; /* its number if it is in `jobs` already, or 0 */
} quota_claim;

/* False, with the reason in `err`, if the claim does not fit or the database failed. Within a
 * transaction, the owner's other claims wait until that transaction ends. */
bool quota_admit(PGconn *db, const quota_claim *claim, quota_verdict *verdict, error_info *err);

#endif
