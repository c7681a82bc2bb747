#include "worker/search/axiomatic/paths/space.h"

/* The path's arrival at the same passage of the same label, or NULL. */
static const event *arrival_like(const thread_path *path, const event *barrier)
{
    if (path->passes[barrier->location] <= barrier->passes) {
        const event *last = &path->arrival.what;
        return path->end == PATH_BLOCKS && last->location == barrier->location &&
                       last->passes == barrier->passes
                   ? last
                   : NULL;
    }
    const path_event *each = path->events.items;
    while (each->what.kind != EVENT_BARRIER || each->what.location != barrier->location ||
           each->what.passes != barrier->passes)
        each++;
    return &each->what;
}

static bool is_justified(const search_space *space, const thread_path *const *paths, uint32_t count,
                         const path_event *arrival, bool passes)
{
    const event *barrier = &arrival->what;
    const program_thread *threads = space->code->threads.items;
    int64_t present = 0;
    int64_t punctual = 0;
    bool lacks_one = false;
    for (uint32_t t = 0; t < count; t++) {
        if (!set_has(space->labels + t * space->label_words, barrier->location) ||
            !same_work_group(&threads[t], &threads[barrier->thread]))
            continue;
        const event *other = arrival_like(paths[t], barrier);
        lacks_one |= !other && thread_has_barrier(space->code, t, barrier->location, barrier->name);
        present += other && other->name == barrier->name;
        punctual += other && other->name == barrier->name && !other->is_late;
    }
    if (!(event_tags(barrier) & TAG_QUORUM))
        return passes != lacks_one;
    int64_t quorum = paths[barrier->thread]->formulas.items[arrival->value].value;
    return passes ? punctual >= quorum : present < quorum;
}

bool named_barriers_agree(const search_space *space, const thread_path *const *paths,
                          uint32_t count)
{
    const program_thread *threads = space->code->threads.items;
    for (uint32_t t = count; t < space->code->threads.count; t++)
        if (same_work_group(&threads[t], &threads[count - 1]))
            return true;
    for (uint32_t t = 0; t < count; t++) {
        const thread_path *path = paths[t];
        if (!same_work_group(&threads[t], &threads[count - 1]))
            continue;
        if (path->end == PATH_BLOCKS && !is_justified(space, paths, count, &path->arrival, false))
            return false;
        for (const path_event *each = path->events.items;
             each < path->events.items + path->events.count; each++)
            if (each->what.kind == EVENT_BARRIER && !(event_tags(&each->what) & TAG_ARRIVES) &&
                !is_justified(space, paths, count, each, true))
                return false;
    }
    return true;
}
