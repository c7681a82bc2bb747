/* The grid's barrier. The live threads of a block come to it together, straight from their block's
 * barrier, so its passages are told apart by counting. */
#include "worker/search/axiomatic/paths/item.h"
#include "worker/search/meeting.h"

void item_grid_barrier(item_run *run)
{
    uint64_t key = run->extra.grid_passes;
    path_extra blocked = run->extra;
    blocked.awaited = item_number_rendezvous(run, &key, sizeof key);
    item_may_end(run, PATH_BLOCKS, blocked);
    run->stopped |= !meeting_admits_grid(run->plan->known->kernel);
    run->extra.grid_passes++;
    item_add_fence(run, EVENT_BARRIER, blocked.awaited);
}

bool kernel_waits_for_grid(const thread_path *path)
{
    return path->end == PATH_BLOCKS && path->stop->op == OP_SYNCHRONIZE;
}

bool kernel_grid_agrees(const kernel_space *space, const thread_path *const *paths, uint32_t count)
{
    uint32_t passes = 0, arrivals = 0, fewest_arrivals = UINT32_MAX;
    for (uint32_t t = 0; t < count; t++)
        passes = paths[t]->extra->grid_passes > passes ? paths[t]->extra->grid_passes : passes;
    for (uint32_t t = 0; t < count; t++) {
        uint32_t own = paths[t]->extra->grid_passes + kernel_waits_for_grid(paths[t]);
        if (kernel_waits_for_grid(paths[t]) && own <= passes)
            return false;
        arrivals = own > arrivals ? own : arrivals;
        if (t + 1 < space->code.threads.count &&
            kernel_threads_meet(&space->code, MEETS_GROUP, t, t + 1))
            continue;
        fewest_arrivals = arrivals < fewest_arrivals ? arrivals : fewest_arrivals;
        arrivals = 0;
    }
    bool must_open = count == space->code.threads.count && fewest_arrivals > passes &&
                     meeting_admits_grid(space->known->kernel);
    return fewest_arrivals >= passes && !must_open;
}
