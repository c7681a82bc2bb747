#include "worker/daemon/runner.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "worker/daemon/answer.h"

enum { MAX_CRASHES = 3 };

static const double newest_task_weight = 0.125;

static void lend_idle_cores(runner *run)
{
    size_t idle = run->slot_count - run->busy_count;
    size_t borrowers = run->busy_count;
    for (size_t i = 0; i < run->slot_count && borrowers > 0; i++) {
        if (!run->slots[i].task)
            continue;
        size_t share = idle / borrowers--;
        slot_lend_cores(&run->slots[i], (int)share);
        idle -= share;
    }
}

bool runner_dispatch(runner *run, error_info *err)
{
    for (size_t i = 0; i < run->slot_count && run->work->waiting_count > 0; i++) {
        if (run->slots[i].task)
            continue;
        held_task *task = backlog_take(run->work);
        if (!slot_start(&run->slots[i], task, err)) {
            backlog_put_back(run->work, task);
            return false;
        }
        run->busy_count++;
    }
    lend_idle_cores(run);
    return true;
}

static void finish(runner *run, held_task *task, byte_buffer report)
{
    run->finished++;
    backlog_finish(run->work, task, report);
}

/* Where not even a report of the failure can be made, the lease lapses and the task runs again. */
static void fail(runner *run, held_task *task, double seconds, const error_info *failure)
{
    wire_task fields;
    byte_buffer report = {0};
    if (wire_decode_task(bytes_span(&task->message), &fields) &&
        answer_with_failure(&report, &fields, seconds, &task->job->setup->fields, failure)) {
        log_job(task->job->setup->fields.id, "%s: %s", fields.source.name, failure->message);
        finish(run, task, report);
    } else {
        bytes_free(&report);
        backlog_drop(task);
    }
}

static held_task *interrupt(runner *run, slot *place, int *status)
{
    held_task *task = place->task;
    run->busy_count -= task != NULL;
    *status = slot_kill(place);
    return task;
}

static void handle_crash(runner *run, slot *place)
{
    int status = 0;
    double seconds = process_clock() - place->started;
    held_task *task = interrupt(run, place, &status);
    char ending[96];
    process_describe_end(status, ending, sizeof ending);
    log_job(task ? task->job->setup->fields.id : NULL, "a child %s", ending);
    if (!task)
        return;
    if (++task->crashes < MAX_CRASHES) {
        backlog_put_back(run->work, task);
        return;
    }
    error_info failure;
    error_set(&failure, ERROR_SYSTEM, NO_POS,
              "the checker crashed on this file %d times; the last time it %s", MAX_CRASHES,
              ending);
    fail(run, task, seconds, &failure);
}

static void collect(runner *run, slot *place)
{
    held_task *task = place->task;
    place->task = NULL;
    run->busy_count--;
    double seconds = process_clock() - place->started;
    run->mean_seconds += (seconds - run->mean_seconds) * newest_task_weight;
    byte_buffer report = slot_take_report(place);
    if (report.failed)
        backlog_drop(task);
    else
        finish(run, task, report);
}

void runner_serve(runner *run, slot *place)
{
    slot_state state = slot_pump(place);
    if (state == SLOT_FINISHED)
        collect(run, place);
    else if (state == SLOT_BROKEN)
        handle_crash(run, place);
}

void runner_enforce_limits(runner *run, double now)
{
    int status = 0;
    error_info overrun;
    for (size_t i = 0; i < run->slot_count; i++) {
        double seconds = now - run->slots[i].started;
        if (run->slots[i].task && slot_is_overrun(&run->slots[i], now, &overrun))
            fail(run, interrupt(run, &run->slots[i], &status), seconds, &overrun);
    }
}

void runner_forget(runner *run, const wire_leases *sorted)
{
    int status = 0;
    for (size_t i = 0; i < run->slot_count; i++)
        if (run->slots[i].task && backlog_is_among(run->slots[i].task, sorted))
            backlog_drop(interrupt(run, &run->slots[i], &status));
}

void runner_stop(runner *run)
{
    int status = 0;
    for (size_t i = 0; i < run->slot_count; i++) {
        held_task *task = interrupt(run, &run->slots[i], &status);
        if (task)
            backlog_put_back(run->work, task);
    }
}
