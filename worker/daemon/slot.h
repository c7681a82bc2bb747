/* A place to run one task at a time: a child process, started when first needed and kept until it
 * dies or is killed. Nothing here blocks on the child. */
#ifndef WORKER_DAEMON_SLOT_H
#define WORKER_DAEMON_SLOT_H

#include "worker/daemon/backlog.h"

#include <sys/types.h>

/* Zeroed, it is idle and has no child. */
typedef struct {
    pid_t pid;
    int socket;
    atomic_int *spare_cores; /* shared with the child */
    int lent_cores;
    uint64_t job;        /* whose setup the child has */
    uint32_t owner;      /* of that job */
    char *device_folder; /* that of a child which may use devices; else NULL */
    held_task *task;
    double started, measured;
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

/* Moves what can be moved to and from the child. */
slot_state slot_pump(slot *place);

/* The caller owns the buffer. */
byte_buffer slot_take_report(slot *place);

/* Whether the task is so far past its time or memory that the checker cannot be about to stop by
 * itself. If so, `err` says which. */
bool slot_is_overrun(slot *place, double now, error_info *err);

/* Sets how many cores the task may use beside its own. */
void slot_lend_cores(slot *place, int cores);

/* Ends the child, if there is one, and returns its wait status. An idle one exits by itself. */
int slot_kill(slot *place);

#endif
