#include "worker/daemon/runner.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "worker/daemon/answer.h"

#include <assert.h>

enum { MAX_CRASHES = 3 };

static const double newest_task_weight = 0.125;

static void lend_idle_cores(runner *run)
{
    assert(run->busy_count <= run->slot_count);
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

static bool start(runner *run, slot *place, held_task *task, error_info *err)
{
    if (!slot_start(place, task, err)) {
        backlog_put_back(run->work, task);
        return false;
    }
    run->busy_count++;
    return true;
}

static bool give_turn(runner *run, size_t core, rotation_entry *entry, double now, error_info *err)
{
    slot *place = &run->slots[core];
    run->turn_ends[core] = now + ROTATION_TURN_SECONDS;
    run->busy_count -= place->task != NULL;
    held_task *unstarted = rotation_switch(&run->turns, entry, place, now);
    if (unstarted)
        return start(run, place, unstarted, err);
    run->busy_count++;
    return true;
}

static bool fill_idle_core(runner *run, size_t core, task_supply supply, double now,
                           error_info *err)
{
    rotation_entry *first = TAILQ_FIRST(&run->turns.entries);
    const held_task *next = supply == SUPPLY_CLOSED ? NULL : TAILQ_FIRST(&run->work->waiting);
    if (first && (now >= run->turn_ends[core] || (!next && supply != SUPPLY_OPEN)))
        return give_turn(run, core, first, now, err);
    if (!next)
        return true;
    /* A token starts no new task while it has one in the rotation. This keeps the rotation
     * short. */
    if (rotation_find(&run->turns, next->job->setup->fields.owner))
        return give_turn(run, core, first, now, err);
    if (!first)
        run->turn_ends[core] = now + ROTATION_TURN_SECONDS;
    return start(run, &run->slots[core], backlog_take(run->work), err);
}

static bool end_turns(runner *run, double now, error_info *err)
{
    for (rotation_entry *first = NULL;
         (first = TAILQ_FIRST(&run->turns.entries)) && now >= first->due;) {
        size_t core = 0;
        for (size_t i = 1; i < run->slot_count; i++)
            if (run->turn_ends[i] < run->turn_ends[core])
                core = i;
        if (now < run->turn_ends[core])
            break;
        if (!give_turn(run, core, first, now, err))
            return false;
    }
    return true;
}

static void put_back_unstarted(runner *run)
{
    for (rotation_entry *entry = TAILQ_FIRST(&run->turns.entries), *next = NULL; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (!entry->place.pid)
            backlog_put_back(run->work, rotation_remove(&run->turns, entry));
    }
}

bool runner_dispatch(runner *run, task_supply supply, error_info *err)
{
    double now = process_clock();
    if (supply == SUPPLY_CLOSED)
        put_back_unstarted(run);
    for (size_t i = 0; i < run->slot_count; i++)
        if (!run->slots[i].task && !fill_idle_core(run, i, supply, now, err))
            return false;
    if (!end_turns(run, now, err))
        return false;
    lend_idle_cores(run);
    return true;
}

void runner_rotate_newest(runner *run, size_t count)
{
    assert(count <= run->work->waiting_count);
    for (; count > 0; count--) {
        held_task *task = backlog_take_newest(run->work);
        if (!rotation_add(&run->turns, task))
            backlog_put_back(run->work, task);
    }
}

bool runner_has_tasks(const runner *run)
{
    return run->busy_count > 0 || !TAILQ_EMPTY(&run->turns.entries);
}

bool runner_list_leases(const runner *run, arena *mem, wire_leases *leases)
{
    bool ok = true;
    for (size_t i = 0; i < run->slot_count; i++)
        ok = ok && (!run->slots[i].task || LIST_ADD(mem, *leases, run->slots[i].task->lease));
    for (const rotation_entry *entry = TAILQ_FIRST(&run->turns.entries); entry;
         entry = TAILQ_NEXT(entry, link))
        ok = ok && LIST_ADD(mem, *leases, entry->place.task->lease);
    return ok;
}

static void finish(runner *run, held_task *task, byte_buffer report)
{
    run->finished++;
    backlog_finish(run->work, task, report);
}

/* Finishes the task with a report of the failure. If memory is out for that too, the task is
 * dropped, and runs again when its lease expires. */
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

/* Ends the slot's child, and returns the task that it had, or NULL. */
static held_task *interrupt(runner *run, slot *place)
{
    held_task *task = place->task;
    run->busy_count -= task != NULL;
    slot_kill(place);
    return task;
}

static void handle_crash(runner *run, slot *place)
{
    double seconds = process_clock() - place->started;
    held_task *task = place->task;
    run->busy_count -= task != NULL;
    char ending[96];
    process_describe_end(slot_kill(place), ending, sizeof ending);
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
    assert(task && run->busy_count > 0);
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
    error_info overrun;
    for (size_t i = 0; i < run->slot_count; i++) {
        double seconds = now - run->slots[i].started;
        if (run->slots[i].task && slot_is_overrun(&run->slots[i], now, &overrun))
            fail(run, interrupt(run, &run->slots[i]), seconds, &overrun);
    }
    rotation_enforce_limits(&run->turns, now);
}

void runner_forget(runner *run, const wire_leases *sorted)
{
    for (size_t i = 0; i < run->slot_count; i++) {
        if (run->slots[i].task && backlog_is_among(run->slots[i].task, sorted)) {
            backlog_drop(interrupt(run, &run->slots[i]));
            run->turn_ends[i] = 0;
        }
    }
    for (rotation_entry *entry = TAILQ_FIRST(&run->turns.entries), *next = NULL; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (backlog_is_among(entry->place.task, sorted))
            backlog_drop(rotation_remove(&run->turns, entry));
    }
}

void runner_stop(runner *run)
{
    for (size_t i = 0; i < run->slot_count; i++) {
        held_task *task = interrupt(run, &run->slots[i]);
        if (task)
            backlog_put_back(run->work, task);
    }
    while (!TAILQ_EMPTY(&run->turns.entries))
        backlog_put_back(run->work, rotation_remove(&run->turns, TAILQ_FIRST(&run->turns.entries)));
}
