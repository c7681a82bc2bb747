/* Leases on tasks. A lease is a row of `queue` with a worker, an expiry and an attempt number. It
 * stays good, even past its expiry, until the task is leased again under the next number.
 *
 * Nothing here waits for a lock: a row that another transaction has is passed over. */
#ifndef SERVER_STORE_QUEUE_H
#define SERVER_STORE_QUEUE_H

#include "common/protocol/wire.h"
#include "server/store/postgres/db.h"

typedef struct {
    uint32_t seconds;          /* that a lease lasts unless it is renewed */
    uint32_t max_lapses;       /* expired leases after which the task becomes an error */
    uint32_t max_wait_seconds; /* for a worker that can run it; likewise */
} lease_terms;

typedef struct {
    PGconn *db;
    arena *mem; /* for all that is returned */
    lease_terms terms;
    const char *worker;
    const char *abilities, *devices; /* as in its wire_sync */
} queue_access;

/* A lease as three parameters of a statement. */
#define DB_LEASE(lease) DB_INT((lease).job), DB_INT((lease).position), DB_INT((lease).attempt)

enum { QUEUE_ANY_OWNER = -1 };

/* Leases up to `wanted` tasks of the job whose turn it is among those of `owner`, and adds their
 * TASK messages to `tasks`. */
bool queue_lease(const queue_access *queue, int32_t owner, uint32_t wanted, uint64_t *job,
                 wire_messages *tasks, error_info *err);

/* Gives a job's SETUP message, or an empty span if the job is gone. */
bool queue_load_setup(const queue_access *queue, uint64_t job, byte_span *message, error_info *err);

/* Extends the leases that are still good, and adds the others to `lost`. */
bool queue_renew(const queue_access *queue, const wire_leases *held, wire_leases *lost,
                 error_info *err);

bool queue_release(const queue_access *queue, const wire_leases *released, error_info *err);

/* Makes the tasks whose leases have run out available again, and counts them. */
bool queue_expire(PGconn *db, int64_t *count, error_info *err);

#endif
