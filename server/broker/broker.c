#include "server/broker/broker.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "common/protocol/transport.h"
#include "server/broker/endpoints.h"
#include "server/broker/peers.h"
#include "server/broker/scheduler.h"
#include "server/broker/zap_auth.h"
#include "server/store/jobs.h"
#include "server/store/needs.h"
#include "server/store/reports.h"
#include "server/store/wholes.h"
#include "server/store/workers.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double upkeep_seconds = 0.5;
static const double record_seconds = 0.5;
static const double key_check_seconds = 1; /* that a revoked key may go on working */

/* After this server was away or stalled, live workers get this long to renew their leases. */
static const double grace_seconds = 3;

enum { TICK_MS = 100, MESSAGES_PER_ROUND = 256 };

/* A broker that stalls in a transaction keeps rows locked that other brokers need. PostgreSQL ends
 * its session if it is between statements. If it is within one, the other brokers do, with
 * end_stalled_sql. */
#define SESSION_NAME "phasecheck-broker"
static const char session_sql[] =
    "SET synchronous_commit = off; SET application_name = '" SESSION_NAME "';"
    "SET idle_in_transaction_session_timeout = '3s'; LISTEN " CHANNEL_WORK
    "; LISTEN " CHANNEL_ENDED;
static const char end_stalled_sql[] =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL) WHERE application_name = "
    "'" SESSION_NAME "'"
    " AND datid = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND wait_event_type = 'Client' AND xact_start < now() - make_interval(secs => $1)";

struct broker {
    void *context, *socket;
    pthread_t thread;
    bool started;
    atomic_bool stopping;
    broker_plan plan;
    void *auth; /* the ZAP handler's socket */
    endpoints ports;
    PGconn *db; /* NULL while it is away */
    peer_list peers;
    scheduler shares;
    double upkeep_at, serving_since;
    bool outage_logged;
};

static bool open_socket(broker *self, error_info *err)
{
    self->context = zmq_ctx_new();
    void *socket = self->socket = zmq_socket(self->context, ZMQ_ROUTER);
    self->ports.router = socket;
    return (transport_set_limits(socket) && transport_set(socket, ZMQ_LINGER, 0) &&
            transport_set(socket, ZMQ_ROUTER_HANDOVER, 1) &&
            transport_set(socket, ZMQ_SNDHWM, 16) && transport_set(socket, ZMQ_RCVHWM, 2) &&
            transport_set(socket, ZMQ_TCP_KEEPALIVE, 1) &&
            transport_set(socket, ZMQ_TCP_KEEPALIVE_IDLE, 60) &&
            zap_auth_open(&self->auth, self->context, socket)) ||
           error_set(err, ERROR_SYSTEM, NO_POS, "cannot listen for workers on %s: %s",
                     self->plan.endpoint, zmq_strerror(errno));
}

static void free_message(void *data, void *unused)
{
    (void)unused;
    free(data);
}

/* Frees the message. One that cannot be delivered is dropped, as the protocol allows. */
static void send_to(broker *self, byte_span id, byte_buffer *message)
{
    zmq_msg_t body;
    if (message->failed ||
        zmq_msg_init_data(&body, message->data, message->size, free_message, NULL) != 0) {
        bytes_free(message);
        return;
    }
    if (zmq_send(self->socket, id.data, id.size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0 ||
        zmq_msg_send(&body, self->socket, ZMQ_DONTWAIT) < 0)
        zmq_msg_close(&body);
}

static void refuse(broker *self, byte_span id, const char *reason)
{
    log_line("refused a worker: %s", reason);
    self->plan.counts->refused_workers++;
    byte_buffer message = {0};
    wire_encode_refusal(&message, reason);
    send_to(self, id, &message);
}

static void wake_idle_workers(broker *self)
{
    for (peer *worker = LIST_FIRST(&self->peers); worker; worker = LIST_NEXT(worker, link)) {
        if (!worker->wants_work)
            continue;
        byte_buffer message = {0};
        wire_encode_wake(&message);
        send_to(self, (byte_span){worker->id, strlen(worker->id)}, &message);
        worker->wants_work = false;
    }
}

static void handle_failure(broker *self, const error_info *err)
{
    bool is_outage = PQstatus(self->db) != CONNECTION_OK;
    if (!is_outage || !self->outage_logged)
        log_line("%s", err->message);
    self->outage_logged = is_outage;
    self->plan.counts->database_failures++;
    if (is_outage) {
        PQfinish(self->db);
        self->db = NULL;
    }
}

static bool take_reports(const queue_access *queue, const wire_sync *sync, wire_leases *forget,
                         error_info *err)
{
    LIST(wire_report) reports = {0};
    for (size_t i = 0; i < sync->reports.count; i++) {
        wire_part part;
        wire_report report;
        if (wire_decode_part(sync->reports.items[i], &part)) {
            if (!wholes_receive(queue->db, &part, err))
                return false;
        } else if (!wire_decode_report(sync->reports.items[i], queue->mem, &report)) {
            return error_set(err, ERROR_SYNTAX, NO_POS, "a report is malformed");
        } else if (!LIST_ADD(queue->mem, reports, report) ||
                   !LIST_ADD(queue->mem, *forget, report.lease)) {
            return error_no_memory(err);
        }
    }
    return reports_store(queue->db, reports.items, reports.count, sync, queue->mem, err);
}

static bool knows_job(const wire_sync *sync, uint64_t job)
{
    for (size_t i = 0; i < sync->known_jobs.count; i++)
        if (sync->known_jobs.items[i] == job)
            return true;
    return false;
}

/* Carries out one SYNC in the database. Doing so twice is harmless. A malformed report is an
 * ERROR_SYNTAX. */
static bool exchange(scheduler *shares, const queue_access *queue, const wire_sync *sync,
                     bool may_preempt, wire_reply *reply, error_info *err)
{
    *reply = (wire_reply){.sequence = sync->sequence};
    uint64_t job = 0;
    return queue_renew(queue, &sync->held, &reply->forget, err) &&
           take_reports(queue, sync, &reply->forget, err) &&
           queue_release(queue, &sync->released, err) &&
           scheduler_assign(shares, queue, sync, may_preempt, &job, reply, err) &&
           (reply->tasks.count == 0 || knows_job(sync, job) ||
            queue_load_setup(queue, job, &reply->setup, err));
}

static bool record(broker *self, peer *worker, const wire_sync *sync, const wire_reply *reply,
                   error_info *err)
{
    worker->heard_at = process_clock();
    worker->wants_work = sync->wanted > 0 && reply->tasks.count == 0;
    if (!sync->leaving && worker->heard_at - worker->recorded_at < record_seconds)
        return true;
    worker->recorded_at = worker->heard_at;
    return workers_record(self->db, worker->id, sync, sync->held.count + reply->tasks.count, err);
}

/* The handshake admitted the key, but it may have been revoked since. */
static bool has_good_key(broker *self, byte_span id, peer *worker, const char *key)
{
    if (key && strcmp(worker->key, key) == 0 &&
        process_clock() - worker->key_checked_at < key_check_seconds)
        return true;
    error_info err;
    bool is_admitted = false;
    if (key && !zap_auth_admits(self->db, key, &is_admitted, &err)) {
        handle_failure(self, &err);
    } else if (!is_admitted) {
        refuse(self, id, "its key was revoked");
    } else {
        snprintf(worker->key, sizeof worker->key, "%s", key);
        worker->key_checked_at = process_clock();
    }
    return is_admitted;
}

static void answer_sync(broker *self, byte_span id, const char *key, byte_span message, arena *mem)
{
    wire_sync sync;
    peer *worker = wire_decode_sync(message, mem, &sync) ? peers_get(&self->peers, id) : NULL;
    if (!worker) {
        refuse(self, id, "its message is malformed");
        return;
    }
    if (!has_good_key(self, id, worker, key))
        return;
    error_info err = {0};
    wire_reply reply;
    queue_access queue = {self->db,       mem,         self->plan.terms, worker->id,
                          sync.abilities, sync.devices};
    /* Looking for tasks to preempt takes queries, so it is not done for every SYNC. */
    bool may_preempt = process_clock() - worker->recorded_at >= record_seconds;
    if (exchange(&self->shares, &queue, &sync, may_preempt, &reply, &err) &&
        record(self, worker, &sync, &reply, &err)) {
        self->plan.counts->reports += sync.reports.count;
        byte_buffer answer = {0};
        wire_encode_reply(&answer, &reply);
        send_to(self, id, &answer);
    } else if (err.code == ERROR_SYNTAX) {
        refuse(self, id, err.message);
    } else {
        handle_failure(self, &err);
    }
}

/* False if no message is waiting. Only a message's last frame counts. */
static bool serve_one(broker *self)
{
    zmq_msg_t id;
    zmq_msg_t body;
    zmq_msg_init(&id);
    zmq_msg_init(&body);
    bool received = zmq_msg_recv(&id, self->socket, ZMQ_DONTWAIT) >= 0;
    for (bool more = received; more; more = received && zmq_msg_more(&body))
        received = zmq_msg_recv(&body, self->socket, ZMQ_DONTWAIT) >= 0;
    byte_span message = transport_span(&body);
    arena *mem = received && self->db ? arena_create(NULL) : NULL;
    if (received && wire_type_of(message) == WIRE_OTHER_VERSION)
        refuse(self, transport_span(&id),
               "it speaks another version of the protocol than phasecheck " PHASECHECK_VERSION);
    else if (mem)
        answer_sync(self, transport_span(&id), zmq_msg_gets(&body, "User-Id"), message, mem);
    arena_destroy(mem);
    zmq_msg_close(&id);
    zmq_msg_close(&body);
    return received;
}

static void relay_notifications(broker *self)
{
    if (!self->db)
        return;
    if (!PQconsumeInput(self->db)) {
        error_info err;
        error_set(&err, ERROR_SYSTEM, NO_POS, "database: the connection was lost");
        handle_failure(self, &err);
        return;
    }
    for (PGnotify *note = NULL; (note = PQnotifies(self->db)); PQfreemem(note)) {
        if (strcmp(note->relname, CHANNEL_WORK) == 0) {
            wake_idle_workers(self);
        } else {
            job_notify_announce(self->plan.notifier, note->extra);
            if (note->be_pid == PQbackendPID(self->db))
                log_job(note->extra, "done");
        }
    }
}

static bool connect_database(broker *self, error_info *err)
{
    self->db = db_connect(self->plan.conninfo, err);
    if (self->db && !db_script(self->db, session_sql, err)) {
        PQfinish(self->db);
        self->db = NULL;
    }
    self->serving_since = process_clock();
    if (self->db && self->outage_logged) {
        log_line("the database is back");
        self->outage_logged = false;
    }
    return self->db != NULL;
}

static bool expire(broker *self, double now, error_info *err)
{
    if (now - self->serving_since < grace_seconds)
        return true;
    int64_t count = 0;
    peers_drop_silent(&self->peers, now - self->plan.terms.seconds);
    if (!db_execute(self->db, end_stalled_sql, DB_PARAMS(DB_INT(self->plan.terms.seconds)), err) ||
        !queue_expire(self->db, &count, err))
        return false;
    self->plan.counts->lapses += (uint64_t)count;
    if (count > 0)
        log_line("%" PRId64 " leases ran out, and their tasks are queued again", count);
    return workers_drop_silent(self->db, self->plan.terms.seconds, err) &&
           needs_review(self->db, self->plan.terms.max_wait_seconds, err);
}

static void do_upkeep(broker *self)
{
    double now = process_clock();
    if (now - self->upkeep_at < upkeep_seconds)
        return;
    if (now - self->upkeep_at > grace_seconds)
        self->serving_since = now;
    self->upkeep_at = now;
    error_info err;
    if (!(self->db ? endpoints_review(&self->ports, self->db, &err) && expire(self, now, &err)
                   : connect_database(self, &err)))
        handle_failure(self, &err);
}

static void *run(void *context)
{
    broker *self = context;
    for (bool is_last_round = false; !is_last_round;) {
        /* One more round follows the request to stop, for the local workers' final SYNCs. */
        is_last_round = atomic_load(&self->stopping);
        zmq_pollitem_t polled[] = {
            {.fd = self->db ? self->ports.listener : -1, .events = ZMQ_POLLIN},
            {.socket = self->socket, .events = ZMQ_POLLIN},
            {.fd = PQsocket(self->db), .events = ZMQ_POLLIN},
            {.socket = self->auth, .events = ZMQ_POLLIN}};
        zmq_poll(polled, sizeof polled / sizeof *polled, is_last_round ? 0 : TICK_MS);
        error_info err;
        if (polled[0].revents && !endpoints_accept(&self->ports, self->db, &err))
            handle_failure(self, &err);
        zap_auth_serve(self->auth, self->db, self->plan.counts);
        for (int served = 0; served < MESSAGES_PER_ROUND && serve_one(self); served++) {
            do_upkeep(self);
            relay_notifications(self);
        }
        do_upkeep(self);
        relay_notifications(self);
    }
    return NULL;
}

broker *broker_start(const broker_plan *plan, int *listener, error_info *err)
{
    broker *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(err);
        return NULL;
    }
    self->plan = *plan;
    self->ports =
        (endpoints){.endpoint = plan->endpoint, .listener = *listener, .counts = plan->counts};
    *listener = -1;
    if (connect_database(self, err) && open_socket(self, err) &&
        endpoints_open(&self->ports, err) && endpoints_review(&self->ports, self->db, err)) {
        self->started = pthread_create(&self->thread, NULL, run, self) == 0;
        if (self->started)
            return self;
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot start a thread");
    }
    broker_destroy(self);
    return NULL;
}

const char *broker_local_endpoint(const broker *self)
{
    return self->ports.local_endpoint;
}

void broker_destroy(broker *self)
{
    if (!self)
        return;
    atomic_store(&self->stopping, true);
    if (self->started)
        pthread_join(self->thread, NULL);
    endpoints_close(&self->ports);
    zmq_close(self->socket); /* ZeroMQ refuses NULL with an error, here and below. */
    zmq_close(self->auth);
    zmq_ctx_term(self->context);
    PQfinish(self->db);
    peers_drop_silent(&self->peers, INFINITY);
    scheduler_free(&self->shares);
    free(self);
}
