#include "worker/daemon/slot.h"

#include "worker/daemon/driver_folder.h"
#include "worker/daemon/spawn.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* The checker keeps to its limits by itself, and then reports what it found. A child is killed only
 * if that fails, so these margins leave room for its code and for writing the results. */
static const double spare_share = 1.25;
static const double spare_seconds = 3;
static const double spare_mib = 256;
static const double measure_seconds = 0.1;
static const double suspended_measure_seconds = 0.5;
static const double exit_seconds = 5;

enum { LENGTH_BYTES = sizeof(uint32_t), READ_BYTES = 64 << 10 };

static child_shared *map_shared(int memory)
{
    if (memory < 0 || ftruncate(memory, sizeof(child_shared)) != 0)
        return NULL;
    void *shared = mmap(NULL, sizeof(child_shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

static bool start_child(slot *place, char *device_folder, error_info *err)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_set(err, ERROR_SYSTEM, NO_POS, "cannot make a socket: %m");
    int memory = memfd_create("task-shared", MFD_CLOEXEC);
    child_shared *shared = map_shared(memory);
    const char *arguments[] = {"phasecheck-task", CHILD_FLAG, device_folder, NULL};
    process_spec spec = {
        .arguments = arguments, .shared_fds = {sockets[1], memory}, .shared_count = 2};
    if (!shared)
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot share memory: %m");
    pid_t pid = shared ? spawn_self(spec, err) : -1;
    close(sockets[1]);
    if (memory >= 0)
        close(memory);
    if (pid < 0) {
        close(sockets[0]);
        if (shared)
            munmap(shared, sizeof *shared);
        return false;
    }
    *place = (slot){.pid = pid, .socket = sockets[0], .shared = shared};
    place->device_folder = device_folder;
    return true;
}

static void enqueue(slot *place, byte_span message)
{
    bytes_add_u32(&place->outgoing, (uint32_t)message.size);
    bytes_add(&place->outgoing, message.data, message.size);
}

static bool send_some(slot *place)
{
    if (place->outgoing.size == 0)
        return true;
    ssize_t step = send(place->socket, place->outgoing.data + place->sent,
                        place->outgoing.size - place->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (step < 0)
        return errno == EAGAIN;
    place->sent += (size_t)step;
    if (place->sent == place->outgoing.size) {
        bytes_free(&place->outgoing);
        place->sent = 0;
    }
    return true;
}

bool slot_start(slot *place, held_task *task, error_info *err)
{
    assert(!place->task);
    /* Each token gets a new child, so that an input which takes over a child cannot forge the
     * results of another token. */
    uint32_t owner = task->job->setup->fields.owner;
    bool uses_device = task->job->setup->options.mode == MODE_DEVICE;
    if (place->owner != owner || uses_device != (place->device_folder != NULL))
        slot_kill(place);
    char *folder = uses_device && !place->pid ? driver_folder_make(err) : NULL;
    if (!place->pid && ((uses_device && !folder) || !start_child(place, folder, err))) {
        driver_folder_remove(folder);
        return false;
    }
    place->owner = owner;
    if (place->job != task->lease.job)
        enqueue(place, task->job->setup->message);
    enqueue(place, bytes_span(&task->message));
    if (place->outgoing.failed) {
        bytes_free(&place->outgoing);
        return error_no_memory(err);
    }
    place->job = task->lease.job;
    place->task = task;
    place->started = place->measured = process_clock();
    send_some(place); /* A failure shows again in slot_pump. */
    return true;
}

/* A child is not trusted. The server would refuse the whole worker for a malformed report, and
 * would accept a report on any lease. */
static bool is_own_report(const slot *place)
{
    byte_span message = {place->incoming.data + LENGTH_BYTES, place->incoming.size - LENGTH_BYTES};
    arena *mem = arena_create(NULL);
    wire_report report;
    bool ok = mem && wire_decode_report(message, mem, &report) &&
              wire_compare_leases(&report.lease, &place->task->lease) == 0;
    arena_destroy(mem);
    return ok;
}

slot_state slot_pump(slot *place)
{
    byte_buffer *in = &place->incoming;
    char *end = bytes_reserve(in, READ_BYTES);
    if (!end || !send_some(place))
        return SLOT_BROKEN;
    ssize_t got = recv(place->socket, end, in->capacity - in->size, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return SLOT_BUSY;
    if (got <= 0 || !place->task)
        return SLOT_BROKEN;
    in->size += (size_t)got;
    if (in->size < LENGTH_BYTES)
        return SLOT_BUSY;
    size_t expected = LENGTH_BYTES + (size_t)bytes_read_u32(in->data);
    if (expected > WIRE_MAX_REPORT_BYTES || in->size > expected)
        return SLOT_BROKEN;
    if (in->size < expected)
        return SLOT_BUSY;
    return is_own_report(place) ? SLOT_FINISHED : SLOT_BROKEN;
}

byte_buffer slot_take_report(slot *place)
{
    byte_buffer report = {0};
    bytes_add(&report, place->incoming.data + LENGTH_BYTES, place->incoming.size - LENGTH_BYTES);
    if (place->incoming.size > READ_BYTES)
        bytes_free(&place->incoming);
    place->incoming.size = 0;
    return report;
}

double slot_allowed_mib(const slot *place)
{
    return (double)place->task->job->setup->options.memory_mib * spare_share + spare_mib;
}

bool slot_is_overrun(slot *place, double now, error_info *err)
{
    const check_options *options = &place->task->job->setup->options;
    if (now - place->started > options->timeout * spare_share + spare_seconds)
        return !error_set(err, ERROR_TIMEOUT, NO_POS,
                          "the check was killed after it overran its %g s; raise --timeout",
                          options->timeout);
    if (now - place->measured < measure_seconds)
        return false;
    place->measured = now;
    double resident_mib = (double)(process_resident_bytes(place->pid) >> 20);
    if (resident_mib > slot_allowed_mib(place))
        return !error_set(err, ERROR_MEMORY, NO_POS,
                          "the check was killed after it overran its %" PRIu64
                          " MiB; raise --memory",
                          options->memory_mib);
    return false;
}

static void stop_and_measure(slot *place, double now)
{
    place->suspended_mib = (double)(process_suspend(place->pid) >> 20);
    place->measured = now;
}

void slot_suspend(slot *place, double now)
{
    assert(place->pid > 0 && place->task);
    place->shared->suspended_seconds = NAN;
    place->suspended_at = process_clock();
    stop_and_measure(place, now);
}

double slot_suspended_mib(slot *place, double now)
{
    if (now - place->measured >= suspended_measure_seconds)
        stop_and_measure(place, now);
    return place->suspended_mib;
}

void slot_resume(slot *place)
{
    assert(place->pid > 0 && place->task);
    double seconds = process_clock() - place->suspended_at;
    place->started += seconds;
    place->suspended_seconds += seconds;
    place->shared->suspended_seconds = place->suspended_seconds;
    process_resume(place->pid);
}

void slot_lend_cores(slot *place, int cores)
{
    /* The search takes cores from this counter and returns them, so only the change is added. The
     * counter is negative while the search still uses cores that the worker has taken back. */
    if (cores != place->lent_cores)
        atomic_fetch_add(&place->shared->spare_cores, cores - place->lent_cores);
    place->lent_cores = cores;
}

int slot_kill(slot *place)
{
    if (!place->pid)
        return 0;
    close(place->socket);
    int status = process_stop(place->pid, place->task ? SIGKILL : SIGCONT, exit_seconds);
    munmap(place->shared, sizeof *place->shared);
    bytes_free(&place->outgoing);
    bytes_free(&place->incoming);
    driver_folder_remove(place->device_folder);
    *place = (slot){0};
    return status;
}
