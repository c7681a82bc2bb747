/* The depth-first search over one group's choices. A trail undoes the changes to memory and to the
 * items, and hashes that are kept up to date identify a state, so a step costs the same in a group
 * of any size. */
#include "common/base/hash.h"
#include "worker/search/chained/parts.h"

enum { STEPS_PER_COPY = 8, STEPS_PER_HASH = 8, STEPS_PER_STATE = 16 };

bool chained_save(chained_search *self, void *place, size_t size)
{
    if (self->choices.count == 0)
        return true;
    if (!LIST_ADD(self->mem, self->trail, (chained_change){place, size}))
        return false;
    chained_change *change = &self->trail.items[self->trail.count - 1];
    assert(size <= sizeof change->bytes);
    memcpy(change->bytes, place, size);
    return true;
}

bool chained_take_machine(chained_search *self, machine **vm)
{
    if (self->now.machines_used == self->machines.count) {
        machine *fresh = machine_create(self->setting->plan, self->mem);
        if (!fresh || !LIST_ADD(self->mem, self->machines, fresh))
            return false;
    }
    *vm = self->machines.items[self->now.machines_used++];
    return true;
}

chained_item *chained_edit(chained_search *self, uint32_t item)
{
    chained_item *edited = &self->items[item];
    if (edited->depth == self->choices.count)
        return edited;
    const machine *old = edited->vm;
    if (!chained_save(self, edited, sizeof *edited) || !chained_take_machine(self, &edited->vm))
        return NULL;
    machine_assign(edited->vm, old);
    edited->depth = (uint32_t)self->choices.count;
    self->work += STEPS_PER_COPY;
    return edited;
}

static uint64_t mix_view(chained_search *self, uint64_t hash, const vector_clock *clock)
{
    size_t count = clock ? clock->count : 0;
    for (size_t i = 0; i < count; i++)
        hash =
            hash_mix_strong(hash_mix_strong(hash, clock->entries[i].key), clock->entries[i].time);
    self->work += count;
    return hash_mix_strong(hash, count);
}

/* Iterations may be left out at a rendezvous, where its items have made the same ones, since only a
 * difference between items can matter. */
bool chained_rehash(chained_search *self, uint32_t item, bool counts_iterations)
{
    if (!self->group.is_hashing)
        return true;
    chained_item *each = chained_edit(self, item);
    if (!each)
        return false;
    uint64_t hash = 0;
    if (machine_last_request(each->vm)->stop != FINISHED) {
        hash = counts_iterations ? 0 : machine_state_hash(each->vm);
        hash = hash ? hash : machine_digest(each->vm);
        hash = hash_mix_strong(hash, (uint64_t)each->group_writes << 32 | each->sub_group_writes);
        hash = mix_view(self, mix_view(self, mix_view(self, hash, each->own), each->heard),
                        each->fenced);
    }
    hash = hash_mix_strong(hash, (uint64_t)item + 1);
    self->now.hash ^= each->digest ^ hash;
    each->digest = hash;
    self->work += STEPS_PER_HASH;
    return true;
}

static bool is_on_path(const chained_search *self, chained_visit visit)
{
    return visit.depth == 0 || (visit.depth <= self->choices.count &&
                                self->choices.items[visit.depth - 1].path <= visit.path);
}

/* After the choice at which it branches off, a path takes only last writes. So one that meets a
 * state of its own would go round for ever. */
chained_step chained_visit_state(chained_search *self, chained_visit_kind kind)
{
    if (!self->group.is_hashing)
        return CHAINED_GOES_ON;
    const chained_state *now = &self->now;
    uint64_t key = hash_mix_strong(now->hash, (uint64_t)now->item << 32 | now->write_count);
    key = hash_mix_strong(hash_mix_strong(key, now->mark_hashes[0]), now->mark_hashes[1]);
    key = hash_mix_strong(hash_mix_strong(key, now->group_iterations), now->sub_group_iterations);
    key = hash_mix_strong(key, kind);
    uint32_t index = index_map_add(&self->group.states, self->group.local.mem, &key, sizeof key);
    self->work += STEPS_PER_STATE;
    if (index >= MOST_STATES)
        return CHAINED_GIVES_UP;
    if (index == self->visits.count)
        return LIST_ADD(self->mem, self->visits,
                        (chained_visit){self->group.path, (uint32_t)self->choices.count})
                   ? CHAINED_GOES_ON
                   : CHAINED_GIVES_UP;
    chained_visit earlier = self->visits.items[index];
    if (!self->waits_at && is_on_path(self, earlier))
        self->waits_at = self->last_poll;
    return earlier.path == self->group.path ? CHAINED_GIVES_UP : CHAINED_PATH_ENDS;
}

chained_step chained_choose(chained_search *self, uint32_t options, uint32_t *taken)
{
    self->group.is_hashing = self->group.has_chosen = true;
    if (self->group.resumes) {
        const chained_choice *choice = &self->choices.items[self->choices.count - 1];
        assert(choice->options == options);
        self->group.resumes = false;
        *taken = choice->taken;
        return CHAINED_GOES_ON;
    }
    *taken = 0;
    if (!chained_rehash(self, self->now.item, true))
        return CHAINED_GIVES_UP;
    chained_step step = chained_visit_state(self, VISIT_AT_READ);
    if (step != CHAINED_GOES_ON || options == 1)
        return step;
    chained_choice first = {self->now, self->trail.count, 0, options, self->group.path};
    return LIST_ADD(self->mem, self->choices, first) ? CHAINED_GOES_ON : CHAINED_GIVES_UP;
}

bool chained_backtrack(chained_search *self)
{
    for (; self->choices.count > 0; self->choices.count--) {
        chained_choice *choice = &self->choices.items[self->choices.count - 1];
        while (self->trail.count > choice->trail_length) {
            const chained_change *change = &self->trail.items[--self->trail.count];
            memcpy(change->place, change->bytes, change->size);
        }
        if (++choice->taken < choice->options) {
            self->now = choice->state;
            choice->path = ++self->group.path;
            self->group.resumes = true;
            return true;
        }
    }
    return false;
}
