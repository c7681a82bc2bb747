#include "worker/daemon/rotation.h"

#include "common/os/log.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_SUSPENDED_PER_CORE = 8 };

void rotation_init(rotation *self, size_t core_count)
{
    TAILQ_INIT(&self->entries);
    self->max_suspended = core_count * MAX_SUSPENDED_PER_CORE;
}

bool rotation_add(rotation *self, held_task *task)
{
    rotation_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return false;
    entry->place.task = task;
    TAILQ_INSERT_TAIL(&self->entries, entry, link);
    return true;
}

rotation_entry *rotation_find(const rotation *self, uint32_t owner)
{
    rotation_entry *entry = TAILQ_FIRST(&self->entries);
    while (entry && entry->place.task->job->setup->fields.owner != owner)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

held_task *rotation_switch(rotation *self, rotation_entry *entry, slot *core, double now)
{
    slot next = entry->place;
    TAILQ_REMOVE(&self->entries, entry, link);
    if (core->task) {
        slot_suspend(core, now);
        *entry = (rotation_entry){.place = *core, .due = now + ROTATION_TURN_SECONDS};
        *core = (slot){0};
        TAILQ_INSERT_TAIL(&self->entries, entry, link);
        rotation_enforce_limits(self, now);
    } else {
        free(entry);
    }
    if (!next.pid)
        return next.task;
    slot_kill(core);
    *core = next;
    slot_resume(core);
    return NULL;
}

held_task *rotation_remove(rotation *self, rotation_entry *entry)
{
    held_task *task = entry->place.task;
    slot_kill(&entry->place);
    TAILQ_REMOVE(&self->entries, entry, link);
    free(entry);
    return task;
}

/* The suspended task of the newest job, if there are too many or they hold too much. */
static slot *find_excess(const rotation *self, double now)
{
    slot *newest = NULL;
    size_t count = 0;
    double held_mib = 0;
    double allowed_mib = 0;
    for (rotation_entry *entry = TAILQ_FIRST(&self->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        slot *place = &entry->place;
        if (!place->pid)
            continue;
        count++;
        held_mib += slot_suspended_mib(place, now);
        allowed_mib = fmax(allowed_mib, slot_allowed_mib(place));
        if (!newest || wire_compare_leases(&place->task->lease, &newest->task->lease) > 0)
            newest = place;
    }
    return count > self->max_suspended || (count > 1 && held_mib > allowed_mib) ? newest : NULL;
}

void rotation_enforce_limits(rotation *self, double now)
{
    for (slot *place = NULL; (place = find_excess(self, now));) {
        held_task *task = place->task;
        log_job(task->job->setup->fields.id, "no room to keep a task suspended; it will restart");
        slot_kill(place);
        place->task = task;
    }
}
