/* The tasks that wait for a turn on one of a worker's cores, first come first served. Each keeps
 * its lease, and one that has run keeps its suspended child too.
 *
 * Suspended children hold memory. Together they may hold only as much as the largest of their
 * limits, and there may be only so many. Past that, those of the newest jobs are killed, and their
 * tasks start again at their next turn. The oldest job's task is spared, so every task ends. */
#ifndef WORKER_DAEMON_ROTATION_H
#define WORKER_DAEMON_ROTATION_H

#include "worker/daemon/slot.h"

enum { ROTATION_TURN_SECONDS = 2 };

typedef struct rotation_entry {
    TAILQ_ENTRY(rotation_entry) link;
    slot place; /* with a task; it has no child unless that task is suspended */
    double due; /* from when it may take a busy core */
} rotation_entry;

typedef struct {
    TAILQ_HEAD(, rotation_entry) entries;
    size_t max_suspended;
} rotation;

void rotation_init(rotation *self, size_t core_count);

/* Adds a task that has not started. False if memory is out. */
bool rotation_add(rotation *self, held_task *task);

/* The first entry with a task of that owner, or NULL. */
rotation_entry *rotation_find(const rotation *self, uint32_t owner);

/* Gives `core` to the entry. A task that runs there is suspended, and becomes the last entry. The
 * entry's task is resumed if it is suspended, and otherwise returned for the caller to start. */
held_task *rotation_switch(rotation *self, rotation_entry *entry, slot *core, double now);

/* Kills the entry's child, and returns its task. */
held_task *rotation_remove(rotation *self, rotation_entry *entry);

/* Kills suspended children until the rest are within the bounds. */
void rotation_enforce_limits(rotation *self, double now);

#endif
