#include "worker/daemon/event_loop.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "common/protocol/build_id.h"
#include "common/protocol/transport.h"
#include "worker/daemon/abilities.h"
#include "worker/daemon/link.h"
#include "worker/daemon/runner.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const double batch_seconds = 0.1;   /* of work to hold for each slot */
static const double report_seconds = 0.05; /* that a report may wait to be sent with others */
static const double release_seconds = 1;   /* until an unstarted task is given back */
static const double resend_seconds = 2;
static const double slowest_bytes_per_second = 4e6;
static const double silence_seconds = 10;
static const double absence_seconds = 120; /* of the server, after which an idle worker gives up */

enum { MAX_TASKS_PER_SLOT = 256, FIRST_TASKS_PER_SLOT = 4, TICK_MS = 50 };
enum { POLL_SIGNALS, POLL_SERVER, POLL_HANDSHAKES, POLL_SLOTS };

typedef struct {
    const event_loop_plan *plan;
    char host[HOST_NAME_MAX + 1];
    char devices[ABILITIES_TEXT_BYTES];
    toolchain tools;
    server_link link;
    int signals;
    zmq_pollitem_t *polled;
    arena *scratch;
    backlog work;
    runner run;
    uint64_t sequence;
    double sent_at, heard_at;
    double resend_at; /* 0 unless a reply is awaited */
    bool was_full;    /* the last SYNC wanted no task */
    bool asked;       /* the last SYNC wanted tasks, and no WAKE has come since */
    bool got_no_task; /* the last SYNC wanted tasks, and its reply had none */
    bool connected;
    bool silence_logged;
    double busy_at;  /* when it last held a task */
    double leave_at; /* the end of the drain; INFINITY until a signal comes */
} event_loop;

/* How many tasks to hold: many if they are quick, so that a round trip is spread over them, and
 * one for each slot if they are slow, so that other workers get their share. */
static size_t window(const event_loop *self)
{
    double per_slot = fmax(1, fmin(batch_seconds / self->run.mean_seconds, MAX_TASKS_PER_SLOT));
    return (size_t)fmin(floor(per_slot) * (double)self->run.slot_count, WIRE_MAX_BATCH_TASKS);
}

static bool is_draining(const event_loop *self)
{
    return isfinite(self->leave_at);
}

static size_t room(const event_loop *self)
{
    size_t unfinished = self->work.waiting_count + self->run.busy_count;
    size_t size = window(self);
    bool server_lags = self->work.finished_count > WIRE_MAX_BATCH_TASKS;
    return unfinished < size && !server_lags && !is_draining(self) ? size - unfinished : 0;
}

static bool is_time_to_sync(const event_loop *self, double now)
{
    if (self->resend_at > 0)
        return now >= self->resend_at;
    if (!self->got_no_task && room(self) > 0 && self->work.waiting_count <= window(self) / 2)
        return true;
    if (self->work.finished_count > 0)
        return self->run.busy_count == 0 || self->work.has_unsent ||
               now - self->sent_at >= report_seconds;
    return now - self->sent_at >= WIRE_HEARTBEAT_SECONDS;
}

static bool fill_sync(event_loop *self, double now, bool releases_all, wire_sync *sync)
{
    double cutoff = releases_all || is_draining(self) ? INFINITY : now - release_seconds;
    if (!backlog_release(&self->work, cutoff, self->scratch, sync))
        return false;
    if (sync->released.count > 0)
        self->run.mean_seconds = release_seconds;
    sync->wanted = sync->leaving ? 0 : (uint32_t)room(self);
    return runner_list_leases(&self->run, self->scratch, &sync->held) &&
           backlog_fill_sync(&self->work, self->scratch, sync);
}

/* A task that was held while a compiler changed may have run either version, or a half-written
 * file. So every task is given back with no report, and every child is ended, since its confinement
 * names the old files. */
static bool check_tools(event_loop *self)
{
    if (!toolchain_refresh(&self->tools, self->scratch))
        return false;
    log_line("the compilers have changed");
    runner_stop(&self->run);
    backlog_discard_reports(&self->work);
    return true;
}

static void send_sync(event_loop *self, double now, bool leaving)
{
    bool has_new_tools = check_tools(self);
    wire_sync sync = {.sequence = ++self->sequence,
                      .host = self->host,
                      .version = PHASECHECK_VERSION,
                      .build = build_id,
                      .compilers = *self->tools.versions ? self->tools.versions : NULL,
                      .abilities = abilities_find(&self->tools, self->devices, self->scratch),
                      .devices = self->devices,
                      .pid = (uint32_t)getpid(),
                      .threads = is_draining(self) ? 0 : (uint32_t)self->run.slot_count,
                      .finished = self->run.finished,
                      .leaving = leaving,
                      .takes_turns = !TAILQ_EMPTY(&self->run.turns.entries)};
    byte_buffer message = {.failed = !fill_sync(self, now, leaving || has_new_tools, &sync)};
    wire_encode_sync(&message, &sync);
    bool sent = !message.failed &&
                zmq_send(self->link.socket, message.data, message.size, ZMQ_DONTWAIT) >= 0;
    double timeout = sent ? resend_seconds : report_seconds;
    self->resend_at = now + timeout + (double)message.size / slowest_bytes_per_second;
    self->sent_at = now;
    self->asked = sync.wanted > 0;
    self->was_full = sync.wanted == 0;
    bytes_free(&message);
    arena_reset(self->scratch);
}

static void take_reply(event_loop *self, wire_reply *reply)
{
    if (reply->forget.count > 0)
        qsort(reply->forget.items, reply->forget.count, sizeof(wire_lease), wire_compare_leases);
    backlog_forget(&self->work, &reply->forget);
    runner_forget(&self->run, &reply->forget);
    size_t earlier = self->work.waiting_count;
    backlog_accept(&self->work, reply);
    if (reply->sequence == self->sequence) {
        if (self->was_full)
            runner_rotate_newest(&self->run, self->work.waiting_count - earlier);
        self->resend_at = 0;
        backlog_confirm(&self->work);
        self->got_no_task = self->asked && reply->tasks.count == 0;
        /* A reply omits the setups that its SYNC listed, so they are kept until it comes. */
        backlog_prune_jobs(&self->work);
    }
    if (!self->connected)
        log_line("connected to %s", self->plan->endpoint);
    self->connected = true;
    self->silence_logged = false;
    self->heard_at = process_clock();
}

static bool take_message(event_loop *self, byte_span message, error_info *err)
{
    const char *reason = NULL;
    wire_reply reply;
    if (wire_decode_refusal(message, &reason))
        return error_set(err, ERROR_USAGE, NO_POS, "the server refused this worker: %s", reason);
    if (wire_type_of(message) == WIRE_WAKE)
        self->asked = self->got_no_task = false;
    else if (wire_decode_reply(message, self->scratch, &reply))
        take_reply(self, &reply);
    else
        log_line("ignored a malformed message from the server");
    arena_reset(self->scratch);
    return true;
}

static bool receive(event_loop *self, error_info *err)
{
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    bool ok = zmq_msg_recv(&frame, self->link.socket, ZMQ_DONTWAIT) < 0 ||
              take_message(self, transport_span(&frame), err);
    zmq_msg_close(&frame);
    return ok;
}

static bool wait_for_events(event_loop *self, error_info *err)
{
    self->polled[POLL_SIGNALS] = (zmq_pollitem_t){.fd = self->signals, .events = ZMQ_POLLIN};
    self->polled[POLL_SERVER] = (zmq_pollitem_t){.socket = self->link.socket, .events = ZMQ_POLLIN};
    self->polled[POLL_HANDSHAKES] =
        (zmq_pollitem_t){.socket = self->link.monitor, .events = ZMQ_POLLIN};
    for (size_t i = 0; i < self->run.slot_count; i++) {
        const slot *place = &self->run.slots[i];
        self->polled[POLL_SLOTS + i] = (zmq_pollitem_t){
            .fd = place->pid ? place->socket : -1,
            .events = place->outgoing.size ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN};
    }
    return zmq_poll(self->polled, (int)(POLL_SLOTS + self->run.slot_count), TICK_MS) >= 0 ||
           errno == EINTR || error_set(err, ERROR_SYSTEM, NO_POS, "cannot poll: %m");
}

static void note_silence(event_loop *self, double now)
{
    if (now - self->heard_at > silence_seconds && !self->silence_logged) {
        log_line("no answer from %s; still trying%s", self->plan->endpoint,
                 self->plan->key && !self->connected ? ". Is the key from this server's database?"
                                                     : "");
        self->connected = false;
        self->silence_logged = true;
    }
}

static void take_signal(event_loop *self, double now)
{
    struct signalfd_siginfo signal;
    if (read(self->signals, &signal, sizeof signal) < 0)
        return;
    self->leave_at = is_draining(self) ? now : now + (double)self->plan->drain_seconds;
    if (self->run.busy_count > 0)
        log_line("stopping: %zu running tasks get up to %.0f s", self->run.busy_count,
                 self->leave_at - now);
}

static bool is_done(event_loop *self, double now)
{
    bool holds_work = runner_has_tasks(&self->run) || self->work.finished_count > 0;
    if (is_draining(self))
        return !holds_work || now >= self->leave_at;
    if (holds_work || self->work.waiting_count > 0)
        self->busy_at = now;
    /* The queue may have filled after the server's last reply, so no later time counts as idle. */
    if (!self->got_no_task || self->heard_at - self->busy_at < self->plan->idle_seconds)
        return false;
    log_line("the queue is empty");
    return true;
}

static bool is_abandoned(const event_loop *self, double now, error_info *err)
{
    return now - self->heard_at > fmax(self->plan->idle_seconds, absence_seconds) &&
           !error_set(err, ERROR_SYSTEM, NO_POS, "no answer from %s; giving up",
                      self->plan->endpoint);
}

static task_supply supply(const event_loop *self)
{
    if (is_draining(self))
        return SUPPLY_CLOSED;
    return self->got_no_task ? SUPPLY_EMPTY : SUPPLY_OPEN;
}

static bool serve(event_loop *self, error_info *err)
{
    while (!is_done(self, process_clock())) {
        double now = process_clock();
        if (is_abandoned(self, now, err) || !runner_dispatch(&self->run, supply(self), err))
            return false;
        note_silence(self, now);
        if (is_time_to_sync(self, now))
            send_sync(self, now, false);
        if (!wait_for_events(self, err))
            return false;
        if (self->polled[POLL_SIGNALS].revents)
            take_signal(self, process_clock());
        if (self->polled[POLL_HANDSHAKES].revents && !link_check_handshake(&self->link, err))
            return false;
        for (size_t i = 0; i < self->run.slot_count; i++)
            if (self->polled[POLL_SLOTS + i].revents)
                runner_serve(&self->run, &self->run.slots[i]);
        runner_enforce_limits(&self->run, process_clock());
        if (self->polled[POLL_SERVER].revents && !receive(self, err))
            return false;
    }
    return true;
}

static bool catch_signals(event_loop *self, error_info *err)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    self->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    return self->signals >= 0 || error_set(err, ERROR_SYSTEM, NO_POS, "cannot catch signals: %m");
}

bool event_loop_run(const event_loop_plan *plan, error_info *err)
{
    size_t threads = plan->threads;
    event_loop self = {.plan = plan,
                       .leave_at = INFINITY,
                       .busy_at = process_clock(),
                       .signals = -1,
                       .polled = calloc(POLL_SLOTS + threads, sizeof(zmq_pollitem_t)),
                       .scratch = arena_create(NULL),
                       .heard_at = process_clock()};
    self.run = (runner){.work = &self.work,
                        .slots = calloc(threads, sizeof(slot)),
                        .turn_ends = calloc(threads, sizeof(double)),
                        .slot_count = threads,
                        .mean_seconds = batch_seconds / FIRST_TASKS_PER_SLOT};
    backlog_init(&self.work);
    rotation_init(&self.run.turns, threads);
    gethostname(self.host, sizeof self.host - 1);
    source_make_printable(self.host);

    bool ok = self.polled && self.scratch && self.run.slots && self.run.turn_ends;
    if (!ok)
        error_no_memory(err);
    ok = ok && catch_signals(&self, err);
    if (ok) {
        abilities_find_devices(self.devices);
        toolchain_refresh(&self.tools, self.scratch);
    }
    ok = ok && link_open(&self.link, plan->endpoint, plan->key, err);
    if (ok) {
        log_line("worker %s has %zu threads", self.link.id, threads);
        ok = serve(&self, err);
        runner_stop(&self.run);
        send_sync(&self, process_clock(), true);
    }
    link_close(&self.link);
    if (self.signals >= 0)
        close(self.signals);
    backlog_clear(&self.work);
    arena_destroy(self.scratch);
    free(self.run.turn_ends);
    free(self.run.slots);
    free(self.polled);
    return ok;
}
