/* A place to run one task at a time: a child process, started when first needed and kept until it
 * dies or is killed. Nothing here blocks on the child. */
#ifndef WORKER_DAEMON_SLOT_H
#define WORKER_DAEMON_SLOT_H

#include "worker/daemon/backlog.h"
#include "worker/daemon/child.h"

#include <sys/types.h>

/* Zeroed, it is idle and has no child. */
typedef struct {
    pid_t pid;
    int socket;
    child_shared *shared;
    int lent_cores;
    uint64_t job;        /* whose setup the child has */
    uint32_t owner;      /* of that job */
    char *device_folder; /* that of a child which may use devices; else NULL */
    held_task *task;
    double started; /* moved forward by the length of each suspension */
    double measured, suspended_at;
    double suspended_seconds; /* over the child's life */
    double suspended_mib;     /* at the last measure */
    byte_buffer outgoing, incoming;
    size_t sent;
} slot;

typedef enum {
    SLOT_BUSY,
    SLOT_FINISHED, /* see slot_take_report */
    SLOT_BROKEN,   /* the child died or broke the protocol: see slot_kill */
} slot_state;

/* On success the slot holds `task` until the caller takes it back by clearing that member. */
bool slot_start(slot *place, held_task *task, error_info *err);

/* Sends to and receives from the child, as far as that can be done without blocking. */
slot_state slot_pump(slot *place);

/* The caller owns the buffer. */
byte_buffer slot_take_report(slot *place);

/* Whether the task is so far past its time or memory that the checker cannot be about to stop by
 * itself. If so, `err` says which. */
bool slot_is_overrun(slot *place, double now, error_info *err);

/* The memory past which the task is overrun. */
double slot_allowed_mib(const slot *place);

/* Stops the task with its compilers, and its clock. Until it is resumed, the slot is only to be
 * measured or killed. */
void slot_suspend(slot *place, double now);
void slot_resume(slot *place);

/* What a suspended task and its compilers hold. It also stops a compiler that was just starting. */
double slot_suspended_mib(slot *place, double now);

/* Sets how many cores the task may use beside its own. */
void slot_lend_cores(slot *place, int cores);

/* Ends the child, if there is one, and returns its wait status. An idle one exits by itself. */
int slot_kill(slot *place);

#endif
