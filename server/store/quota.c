#include "server/store/quota.h"

#include <inttypes.h>

static quota_verdict compare_with_limits(const quota_claim *claim, uint64_t queued, uint64_t stored,
                                         error_info *err)
{
    const token *owner = claim->owner;
    if (stored + claim->bytes > owner->limits.stored_mib << 20) {
        error_set(err, ERROR_LIMIT, NO_POS,
                  "the token '%s' may store %" PRIu64
                  " MiB (its max-stored-mib); its jobs take %.1f MiB, and this one %.1f MiB",
                  owner->name, owner->limits.stored_mib, (double)stored / (1 << 20),
                  (double)claim->bytes / (1 << 20));
        return QUOTA_TOO_LARGE;
    }
    if (queued + claim->tasks <= owner->limits.queued)
        return QUOTA_FITS;
    error_set(err, ERROR_LIMIT, NO_POS,
              "the token '%s' may have %" PRIu64 " tasks queued (its max-queued); it has %" PRIu64
              ", and this job has %" PRIu64,
              owner->name, owner->limits.queued, queued, claim->tasks);
    return claim->tasks > owner->limits.queued ? QUOTA_TOO_LARGE : QUOTA_MUST_WAIT;
}

bool quota_admit(PGconn *db, const quota_claim *claim, quota_verdict *verdict, error_info *err)
{
    *verdict = QUOTA_FITS;
    if (claim->owner->number == 0)
        return true;
    if (!db_execute(db, "SELECT pg_advisory_xact_lock(" DB_QUOTA_LOCKS ", $1)",
                    DB_PARAMS(DB_INT(claim->owner->number)), err))
        return false;
    PGresult *rows =
        db_query(db,
                 "SELECT sum(tasks - done) FILTER (WHERE finished_at IS NULL), sum(bytes)::int8"
                 " FROM jobs WHERE owner = $1 AND number <> $2",
                 DB_PARAMS(DB_INT(claim->owner->number), DB_INT(claim->job)), err);
    if (!rows)
        return false;
    *verdict = compare_with_limits(claim, (uint64_t)db_integer(rows, 0, 0),
                                   (uint64_t)db_integer(rows, 0, 1), err);
    PQclear(rows);
    return *verdict == QUOTA_FITS;
}
