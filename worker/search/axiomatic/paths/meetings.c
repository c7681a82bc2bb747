/* Whether the paths of a block's threads fit together at the meetings of CUDA, HIP and PTX, and who
 * is to blame where they block. */
#include "worker/search/axiomatic/paths/kernel_space.h"
#include "worker/search/meeting.h"

typedef struct {
    const program *code;
    const thread_path *const *paths;
    uint32_t first, chosen, end; /* the block's threads; those before `chosen` have paths */
    uint32_t warp_size;
    uint32_t passed[KERNEL_MAX_ITEMS]; /* for each thread, how many of its meetings */
} block_paths;

static uint32_t first_of_block(const program *code, uint32_t thread)
{
    while (thread > 0 && kernel_threads_meet(code, MEETS_GROUP, thread - 1, thread))
        thread--;
    return thread;
}

static uint32_t end_of_block(const program *code, uint32_t thread)
{
    while (thread + 1 < code->threads.count &&
           kernel_threads_meet(code, MEETS_GROUP, thread, thread + 1))
        thread++;
    return thread + 1;
}

/* Whether a thread's meeting is one that another has to come to, unless it exits. */
static bool concerns(const block_paths *self, path_meeting meeting, uint32_t thread, uint32_t other)
{
    return kernel_threads_meet(self->code, meeting.width, thread, other) &&
           path_meeting_has(meeting, (other - self->first) % self->warp_size);
}

static const path_meeting *next_meeting(const block_paths *self, uint32_t thread)
{
    const path_extra *extra = self->paths[thread]->extra;
    return self->passed[thread] < extra->meeting_count ? &extra->meetings[self->passed[thread]]
                                                       : NULL;
}

/* Threads that have no path yet are taken to come. */
static bool pass_next(block_paths *self, uint32_t thread)
{
    const path_meeting *meeting = next_meeting(self, thread);
    for (uint32_t t = self->first; meeting && t < self->chosen; t++) {
        const path_meeting *theirs = next_meeting(self, t);
        if (concerns(self, *meeting, thread, t) &&
            (theirs ? theirs->rendezvous != meeting->rendezvous
                    : self->paths[t]->end != PATH_FINISHES))
            return false;
    }
    for (uint32_t t = self->first; meeting && t < self->chosen; t++)
        self->passed[t] += concerns(self, *meeting, thread, t) && next_meeting(self, t);
    return meeting != NULL;
}

static bool waits_at_meeting(const thread_path *path)
{
    return path->end == PATH_BLOCKS && path->stop->meeting != MEETING_OF_ALL;
}

static bool blocks_for_nobody(const block_paths *self, uint32_t thread)
{
    const thread_path *path = self->paths[thread];
    if (!waits_at_meeting(path))
        return false;
    path_meeting meeting = {path->extra->awaited, rendezvous_width_of(path->stop),
                            path->extra->awaited_mask};
    for (uint32_t t = self->end; t-- > self->first;)
        if (concerns(self, meeting, thread, t) &&
            (t >= self->chosen || (self->paths[t]->end != PATH_FINISHES &&
                                   self->paths[t]->extra->awaited != meeting.rendezvous)))
            return false;
    return concerns(self, meeting, thread, thread);
}

bool kernel_meetings_agree(const kernel_space *space, const thread_path *const *paths,
                           uint32_t count)
{
    uint32_t last = count - 1, rule = paths[last]->extra->partition;
    for (uint32_t t = 0; rule && t < last; t++)
        if (paths[t]->extra->partition && paths[t]->extra->partition != rule)
            return false;
    block_paths self = {&space->code,
                        paths,
                        first_of_block(&space->code, last),
                        count,
                        end_of_block(&space->code, last),
                        space->known->kernel->sizes.sub_group};
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t t = self.first; t < count; t++)
            while (pass_next(&self, t))
                has_moved = true;
    }
    for (uint32_t t = self.first; t < count; t++)
        if (next_meeting(&self, t) || blocks_for_nobody(&self, t))
            return false;
    return true;
}

uint32_t kernel_meetings_find_absent(const kernel_space *space, const thread_path *const *paths,
                                     uint32_t thread, bool blames_loops)
{
    meeting_wait waits[KERNEL_MAX_ITEMS];
    uint32_t first = first_of_block(&space->code, thread), end = end_of_block(&space->code, thread);
    for (uint32_t t = first; t < end; t++) {
        const thread_path *path = paths[t];
        waits[t - first] =
            waits_at_meeting(path)
                ? (meeting_wait){path->stop, path->extra->awaited, path->extra->awaited_mask}
                : (meeting_wait){.is_stuck = blames_loops && path->end == PATH_WAITS};
    }
    meeting_find_divergence(waits, end - first, space->known->kernel->sizes.sub_group);
    uint32_t absent = waits[thread - first].absent;
    return absent == NO_INDEX ? NO_INDEX : first + absent;
}
