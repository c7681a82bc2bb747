#include "server/store/postgres/probe.h"

#include "common/os/process.h"
#include "common/os/wait.h"
#include "server/store/postgres/db.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

enum { ROUND_SECONDS = 1, READY_SECONDS = 3, STALLED_SECONDS = 10 };

struct db_probe {
    const char *conninfo;
    pthread_t thread;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t wanted, answered;
    bool is_wanted, is_stopping;
    uint64_t begun, ended; /* rounds */
    double silent_since;   /* the start of the first round that has had no answer; or 0 */
    bool is_up;            /* by the last round that ended; or else `failure` says why not */
    error_info failure;
};

/* The query names a table, so that a lock which blocks every job also blocks the probe. */
static const char sql[] = "SELECT FROM jobs LIMIT 0";

static bool answers_in_time(PGconn *db)
{
    bool ok = PQsendQuery(db, sql);
    struct pollfd socket = {.fd = PQsocket(db), .events = POLLIN};
    for (PGresult *rows = NULL; ok; PQclear(rows)) {
        while (ok && PQisBusy(db))
            ok = poll(&socket, 1, READY_SECONDS * 1000) > 0 && PQconsumeInput(db);
        if (!ok || !(rows = PQgetResult(db)))
            break;
        ok = PQresultStatus(rows) == PGRES_TUPLES_OK;
    }
    return ok;
}

/* A new connection may work when the old one is lost or stalled, as behind a proxy after a
 * failover. Its query has no time limit, so that sessions do not pile up behind a long lock. */
static bool ask(const char *conninfo, PGconn **db, error_info *err)
{
    if (*db && answers_in_time(*db))
        return true;
    PQfinish(*db);
    *db = db_connect(conninfo, err);
    return *db && db_script(*db, sql, err);
}

static void *run(void *context)
{
    db_probe *self = context;
    PGconn *db = NULL;
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping) {
        self->is_wanted = false;
        self->begun++;
        double begun_at = process_clock();
        if (self->silent_since == 0)
            self->silent_since = begun_at;
        pthread_mutex_unlock(&self->lock);
        error_info err = {0};
        bool is_up = ask(self->conninfo, &db, &err);
        pthread_mutex_lock(&self->lock);
        /* A quick refusal ends the silence, but a timeout does not. */
        if (is_up || process_clock() - begun_at < READY_SECONDS)
            self->silent_since = 0;
        self->is_up = is_up;
        self->failure = err;
        self->ended++;
        pthread_cond_broadcast(&self->answered);
        double next = process_clock() + ROUND_SECONDS;
        while (!self->is_wanted && !self->is_stopping &&
               wait_until(&self->wanted, &self->lock, next))
            continue;
    }
    pthread_mutex_unlock(&self->lock);
    PQfinish(db);
    return NULL;
}

db_probe *probe_start(const char *conninfo)
{
    db_probe *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (db_probe){.conninfo = conninfo,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .wanted = PTHREAD_COND_INITIALIZER,
                       .answered = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&self->thread, NULL, run, self) == 0)
        return self;
    free(self);
    return NULL;
}

void probe_stop(db_probe *probe)
{
    pthread_mutex_lock(&probe->lock);
    probe->is_stopping = true;
    pthread_cond_signal(&probe->wanted);
    pthread_mutex_unlock(&probe->lock);
    pthread_join(probe->thread, NULL);
    free(probe);
}

static double silent_seconds(const db_probe *self)
{
    return self->silent_since > 0 ? process_clock() - self->silent_since : 0;
}

static bool fail_for_silence(double seconds, error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "database: it has not answered for %.0f s",
                     seconds);
}

bool probe_is_ready(db_probe *probe, error_info *err)
{
    double deadline = process_clock() + READY_SECONDS;
    pthread_mutex_lock(&probe->lock);
    uint64_t round = probe->begun + 1;
    probe->is_wanted = true;
    pthread_cond_signal(&probe->wanted);
    while (probe->ended < round && silent_seconds(probe) < READY_SECONDS &&
           wait_until(&probe->answered, &probe->lock, deadline))
        continue;
    bool is_ready = probe->ended >= round && probe->is_up;
    if (probe->ended < round)
        fail_for_silence(fmax(silent_seconds(probe), READY_SECONDS), err);
    else
        *err = probe->failure;
    pthread_mutex_unlock(&probe->lock);
    return is_ready;
}

bool probe_is_responsive(db_probe *probe, error_info *err)
{
    pthread_mutex_lock(&probe->lock);
    double seconds = silent_seconds(probe);
    pthread_mutex_unlock(&probe->lock);
    return seconds < STALLED_SECONDS || fail_for_silence(seconds, err);
}
