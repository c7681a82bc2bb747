/* Starts work-groups as they are needed, and reuses the machines and memory of finished ones. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

#include <string.h>

static uint32_t size_of(const explore_setting *setting, uint32_t group)
{
    return setting->kernel ? launch_group_size(&setting->kernel->sizes, group)
                           : (uint32_t)setting->code->threads.count;
}

/* Sized for the first group, which is as large as any. */
static group_state *create_group(run_state *run)
{
    uint32_t size = size_of(run->setting, 0);
    group_state *group = ARENA_NEW(run->lasting, group_state, 1);
    if (!group || !LIST_ADD(run->lasting, run->all_groups, group))
        return NULL;
    group->mem = arena_create(run->setting->budget);
    group->threads = ARENA_NEW(run->lasting, run_thread, size);
    group->machines = ARENA_NEW(run->lasting, machine *, size);
    group->sub_groups = ARENA_NEW(run->lasting, rendezvous_place, size);
    group->present = ARENA_NEW(run->lasting, machine *, size);
    group->entries = ARENA_NEW(run->lasting, clock_entry, 2 * (size_t)size);
    group->waits = ARENA_NEW(run->lasting, meeting_wait, size);
    bool ok = group->mem && group->threads && group->machines && group->sub_groups &&
              group->present && group->entries && group->waits;
    for (uint32_t i = 0; ok && i < size; i++) {
        group->machines[i] =
            machine_create(machine_plan_with_joins(run->setting->plan), run->lasting);
        ok = group->machines[i] != NULL;
    }
    return ok ? group : NULL;
}

static group_state *take_group(run_state *run)
{
    group_state *group = run->now.spare_groups;
    if (group)
        run->now.spare_groups = group->next_spare;
    else if (run->now.groups_taken < run->all_groups.count)
        group = run->all_groups.items[run->now.groups_taken++];
    else if ((group = create_group(run)))
        run->now.groups_taken++;
    return group;
}

void groups_start_next(run_state *run)
{
    assert(run->now.groups_started < run->unit.group_count);
    group_state *group = take_group(run);
    if (!run_allocated(run, group && LIST_ADD(run->mem, run->now.groups, group)))
        return;
    arena_reset(group->mem);
    size_t kept = offsetof(group_state, id);
    memset((char *)group + kept, 0, sizeof *group - kept);
    uint32_t number = (run->now.groups_started + run->now.group_shift) % run->unit.group_count;
    group->id = run->order ? serial_group_at(run, number) : run->unit.first_group + number;
    if (run_starts(run))
        group->id = run_starts(run)->choose_group(run, group->id);
    run->now.groups_started++;
    assert(group->id < run->setting->group_count);
    group->size = group->unfinished = size_of(run->setting, group->id);
    group->slot = (uint32_t)run->now.groups.count - 1;
    group->local.mem = group->mem;
    group->chains = run->order ? &run->now.chains : NULL;
    if (run->now.groups.count * group->size > run->most.resident_items)
        run_stop(run, RUN_CUT_SHORT);
    uint32_t sub_group_size = run->setting->sub_group_size;
    for (uint32_t i = 0, sub_group = 0, lane = 0; i < group->size; i++) {
        group->threads[i] =
            (run_thread){group->machines[i], group, .item = i, .sub_group = sub_group};
        group->sub_groups[sub_group] = (rendezvous_place){0};
        machine_start(group->machines[i], group->id, i);
        if (++lane == sub_group_size) {
            lane = 0;
            sub_group++;
        }
    }
    for (uint32_t i = 0; i < group->size; i++)
        run_make_ready(run, &group->threads[run_turn_of(run, i, group->size)]);
    run->fuel_used += 8 * (uint64_t)group->size;
}

void groups_retire(run_state *run, group_state *group)
{
    assert(group->unfinished == 0 && run->now.groups.items[group->slot] == group);
    group_state *last = run->now.groups.items[--run->now.groups.count];
    run->now.groups.items[group->slot] = last;
    last->slot = group->slot;
    group->next_spare = run->now.spare_groups;
    run->now.spare_groups = group;
}

void groups_note_open_inputs(run_state *run, const run_thread *self)
{
    if (!run->covered.open_branch)
        run->covered.open_branch = machine_open_branch(self->vm);
    if (!run->covered.open_address)
        run->covered.open_address = machine_open_address(self->vm);
}
