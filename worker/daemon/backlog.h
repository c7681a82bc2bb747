/* The tasks that a worker holds, from their lease until the server has stored their reports. */
#ifndef WORKER_DAEMON_BACKLOG_H
#define WORKER_DAEMON_BACKLOG_H

#include "worker/daemon/setup.h"

#include <sys/queue.h>

typedef struct held_job {
    TAILQ_ENTRY(held_job) link;
    job_setup *setup;
    size_t task_count;
} held_job;

/* A task is in `waiting`, in a slot, in the rotation, or in `finished`. */
typedef struct held_task {
    TAILQ_ENTRY(held_task) link;
    held_job *job;
    wire_lease lease;
    byte_buffer message; /* the TASK, and in the end the REPORT */
    double arrived;
    uint32_t crashes;
    uint32_t stored, offered; /* bytes of its whole texts: confirmed, and sent */
} held_task;

typedef TAILQ_HEAD(held_task_list, held_task) held_task_list;

typedef struct {
    TAILQ_HEAD(held_job_list, held_job) jobs; /* the newest last */
    held_task_list waiting, finished;
    size_t waiting_count, finished_count;
    bool has_unsent; /* the last SYNC had no room for all that is finished */
} backlog;

void backlog_init(backlog *work);
void backlog_clear(backlog *work);

/* Adds a reply's setup and tasks. One that cannot be taken is left to its lease's expiry. */
void backlog_accept(backlog *work, const wire_reply *reply);

/* The next waiting task, or NULL. The caller later passes it to one of the next three functions. */
held_task *backlog_take(backlog *work);
void backlog_put_back(backlog *work, held_task *task);
void backlog_finish(backlog *work, held_task *task, byte_buffer report); /* takes `report` */
void backlog_drop(held_task *task);

/* Like backlog_take, for the task that came last. */
held_task *backlog_take_newest(backlog *work);

/* Drops the waiting and finished tasks that are among `sorted`. */
void backlog_forget(backlog *work, const wire_leases *sorted);
bool backlog_is_among(const held_task *task, const wire_leases *sorted);

/* Moves the finished tasks to `waiting`, only so that backlog_release gives them up. Their TASK
 * messages are gone, so they cannot run again. */
void backlog_discard_reports(backlog *work);

/* Drops the setups that no task needs, except the newest. */
void backlog_prune_jobs(backlog *work);

/* Gives up the waiting tasks that arrived before `time`, and lists them in `sync`. */
bool backlog_release(backlog *work, double time, arena *mem, wire_sync *sync);

/* Lists the known jobs, a batch of reports, and the other leases held. */
bool backlog_fill_sync(backlog *work, arena *mem, wire_sync *sync);

/* To be called when the server answers the last SYNC, which shows that it has stored the parts. */
void backlog_confirm(backlog *work);

#endif
