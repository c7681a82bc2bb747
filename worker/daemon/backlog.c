#include "worker/daemon/backlog.h"

#include "common/os/process.h"

#include <assert.h>
#include <stdlib.h>

void backlog_init(backlog *work)
{
    *work = (backlog){0};
    TAILQ_INIT(&work->jobs);
    TAILQ_INIT(&work->waiting);
    TAILQ_INIT(&work->finished);
}

void backlog_drop(held_task *task)
{
    assert(task->job->task_count > 0);
    task->job->task_count--;
    bytes_free(&task->message);
    free(task);
}

bool backlog_is_among(const held_task *task, const wire_leases *sorted)
{
    return sorted->count > 0 && bsearch(&task->lease, sorted->items, sorted->count,
                                        sizeof(wire_lease), wire_compare_leases);
}

/* Drops those among `sorted`, or all if that is NULL, and returns how many. */
static size_t drop_tasks(held_task_list *list, const wire_leases *sorted)
{
    size_t dropped = 0;
    for (held_task *task = TAILQ_FIRST(list), *next = NULL; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (!sorted || backlog_is_among(task, sorted)) {
            TAILQ_REMOVE(list, task, link);
            backlog_drop(task);
            dropped++;
        }
    }
    return dropped;
}

static void drop_idle_jobs(backlog *work, const held_job *spared)
{
    for (held_job *job = TAILQ_FIRST(&work->jobs), *next = NULL; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->task_count == 0 && job != spared) {
            TAILQ_REMOVE(&work->jobs, job, link);
            setup_destroy(job->setup);
            free(job);
        }
    }
}

void backlog_forget(backlog *work, const wire_leases *sorted)
{
    work->waiting_count -= drop_tasks(&work->waiting, sorted);
    work->finished_count -= drop_tasks(&work->finished, sorted);
}

void backlog_clear(backlog *work)
{
    backlog_forget(work, NULL);
    drop_idle_jobs(work, NULL);
    assert(TAILQ_EMPTY(&work->jobs));
}

void backlog_prune_jobs(backlog *work)
{
    drop_idle_jobs(work, TAILQ_LAST(&work->jobs, held_job_list));
}

static held_job *find_job(const backlog *work, uint64_t number)
{
    for (held_job *job = TAILQ_FIRST(&work->jobs); job; job = TAILQ_NEXT(job, link))
        if (job->setup->fields.job == number)
            return job;
    return NULL;
}

static void accept_setup(backlog *work, byte_span message)
{
    job_setup *setup = setup_create(message);
    held_job *job = setup && !find_job(work, setup->fields.job) ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        setup_destroy(setup);
        return;
    }
    job->setup = setup;
    TAILQ_INSERT_TAIL(&work->jobs, job, link);
}

static void accept_task(backlog *work, byte_span message, double now)
{
    wire_task fields;
    held_job *job = wire_decode_task(message, &fields) ? find_job(work, fields.lease.job) : NULL;
    held_task *task = job ? malloc(sizeof *task) : NULL;
    if (!task)
        return;
    *task = (held_task){.job = job, .lease = fields.lease, .arrived = now};
    job->task_count++;
    bytes_add(&task->message, message.data, message.size);
    if (task->message.failed) {
        backlog_drop(task);
        return;
    }
    TAILQ_INSERT_TAIL(&work->waiting, task, link);
    work->waiting_count++;
}

void backlog_accept(backlog *work, const wire_reply *reply)
{
    if (reply->setup.size > 0)
        accept_setup(work, reply->setup);
    double now = process_clock();
    for (size_t i = 0; i < reply->tasks.count; i++)
        accept_task(work, reply->tasks.items[i], now);
}

static held_task *take(backlog *work, held_task *task)
{
    assert((task != NULL) == (work->waiting_count > 0));
    if (task) {
        TAILQ_REMOVE(&work->waiting, task, link);
        work->waiting_count--;
    }
    return task;
}

held_task *backlog_take(backlog *work)
{
    return take(work, TAILQ_FIRST(&work->waiting));
}

held_task *backlog_take_newest(backlog *work)
{
    return take(work, TAILQ_LAST(&work->waiting, held_task_list));
}

void backlog_put_back(backlog *work, held_task *task)
{
    TAILQ_INSERT_HEAD(&work->waiting, task, link);
    work->waiting_count++;
}

void backlog_discard_reports(backlog *work)
{
    TAILQ_CONCAT(&work->waiting, &work->finished, link);
    work->waiting_count += work->finished_count;
    work->finished_count = 0;
}

void backlog_finish(backlog *work, held_task *task, byte_buffer report)
{
    bytes_free(&task->message);
    task->message = report;
    TAILQ_INSERT_TAIL(&work->finished, task, link);
    work->finished_count++;
}

bool backlog_release(backlog *work, double time, arena *mem, wire_sync *sync)
{
    for (held_task *task = TAILQ_FIRST(&work->waiting), *next = NULL; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (task->arrived >= time)
            break;
        if (!LIST_ADD(mem, sync->released, task->lease))
            return false;
        backlog_drop(take(work, task));
    }
    return true;
}

typedef struct {
    arena *mem;
    wire_sync *sync;
    size_t bytes;
    bool failed;
} report_batch;

static bool has_room(const report_batch *batch)
{
    return !batch->failed && batch->bytes < WIRE_REPORT_BATCH_BYTES &&
           batch->sync->reports.count < WIRE_MAX_BATCH_TASKS;
}

static void add_message(report_batch *batch, byte_span message)
{
    batch->failed |= !message.data || !LIST_ADD(batch->mem, batch->sync->reports, message);
    batch->bytes += message.size;
}

/* Adds the parts that the server lacks, and then the report. False if the last did not fit. */
static bool offer(report_batch *batch, held_task *task)
{
    task->offered = task->stored;
    wire_report report;
    if (!has_room(batch) || !wire_decode_report(bytes_span(&task->message), batch->mem, &report))
        return false;
    while (task->offered < report.wholes.size && has_room(batch)) {
        wire_part part = wire_part_at(&report, task->offered);
        byte_buffer message = {0};
        wire_encode_part(&message, &part);
        add_message(batch, bytes_move_to_arena(&message, batch->mem));
        task->offered += (uint32_t)part.text.size;
    }
    if (!has_room(batch))
        return false;
    assert(task->offered == report.wholes.size);
    add_message(batch, (byte_span){task->message.data, task->message.size - report.wholes.size});
    return true;
}

void backlog_confirm(backlog *work)
{
    for (held_task *task = TAILQ_FIRST(&work->finished); task; task = TAILQ_NEXT(task, link))
        task->stored = task->offered;
}

bool backlog_fill_sync(backlog *work, arena *mem, wire_sync *sync)
{
    bool ok = true;
    for (const held_job *job = TAILQ_FIRST(&work->jobs); job; job = TAILQ_NEXT(job, link))
        ok = ok && LIST_ADD(mem, sync->known_jobs, job->setup->fields.job);
    for (const held_task *task = TAILQ_FIRST(&work->waiting); task; task = TAILQ_NEXT(task, link))
        ok = ok && LIST_ADD(mem, sync->held, task->lease);
    report_batch batch = {mem, sync};
    work->has_unsent = false;
    for (held_task *task = TAILQ_FIRST(&work->finished); task; task = TAILQ_NEXT(task, link)) {
        if (offer(&batch, task))
            continue;
        work->has_unsent = true;
        ok = ok && LIST_ADD(mem, sync->held, task->lease);
    }
    return ok && !batch.failed;
}
