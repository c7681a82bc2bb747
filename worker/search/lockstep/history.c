/* Remembers which sequences of accesses to a local object have no conflict.
 *
 * Whether the accesses of one epoch conflict depends only on their addresses and lanes, and on the
 * sub-groups' barriers between them. Groups and turns mostly repeat the same few sequences, so
 * these are kept in a tree. While an epoch follows a path of the tree, or has only reads, the
 * shadow is left behind. It catches up when the epoch takes a new turn. */
#include "common/base/hash.h"
#include "worker/search/lockstep/parts.h"

enum { NODES_PER_BUCKET = 4 };

struct history_node {
    history_access access; /* with no pattern, a barrier of the lanes' sub-groups */
    history_node *parent;
    history_node *last_child; /* that was taken, which is likely to be taken again */
    history_node *next;       /* in its bucket */
    bool has_writes;          /* it or an ancestor */
    lane_mask lanes;
};

bool history_init(lockstep_machine *self, arena *mem)
{
    self->history.buckets = ARENA_NEW(mem, history_node *, self->patterns.bucket_count);
    for (size_t i = 0; i < self->local_objects.count; i++) {
        lockstep_local *local = &self->locals[self->local_objects.items[i]];
        local->root = ARENA_NEW(mem, history_node, 1);
        if (!local->root)
            return false;
    }
    return self->history.buckets != NULL;
}

void history_clear(lockstep_machine *self)
{
    memset(self->history.buckets, 0, self->patterns.bucket_count * sizeof(history_node *));
    self->history.count = 0;
    self->history.is_full = false;
    for (size_t i = 0; i < self->local_objects.count; i++)
        self->locals[self->local_objects.items[i]].root->last_child = NULL;
}

/* The shadow is cleared when the epochs wrap. Otherwise an old access could pass for a present
 * one, and whether it did would depend on what this thread had seen before. */
void history_start_epoch(lockstep_machine *self, bool starts_group)
{
    self->local_epoch = self->local_epoch % SHADOW_LAST_EPOCH + 1;
    for (size_t i = 0; i < self->local_objects.count; i++) {
        lockstep_local *local = &self->locals[self->local_objects.items[i]];
        bool wraps = self->local_epoch == 1;
        if (local->is_marked &&
            (local->is_incoherent || local->has_exited_users ? starts_group : wraps)) {
            memset(local->shadow, 0, local->cell_count * sizeof *local->shadow);
            local->is_marked = local->has_exited_users = false;
        }
        for (size_t at = 0; wraps && local->has_exited_users && at < local->cell_count; at++)
            if (!(local->shadow[at] & SHADOW_SEVERAL_GROUPS))
                local->shadow[at] = 0;
        local->reached = local->marked =
            local->is_incoherent || local->has_exited_users ? NULL : local->root;
    }
}

#define EACH_IN_MASK(self, mask, lane)                                                             \
    for (size_t word_ = 0; 64 * word_ < (self)->size; word_++)                                     \
        for (uint64_t rest_ = (mask)->words[word_], lane;                                          \
             rest_ && ((lane) = 64 * word_ + (uint64_t)__builtin_ctzll(rest_), true);              \
             rest_ &= rest_ - 1)

static bool mark(const lockstep_machine *self, lockstep_local *local, const history_access *access,
                 const lane_mask *lanes)
{
    const shadow_layout layout = self->local_layout;
    uint64_t usage = access->writes ? USAGE_EXCLUSIVE : USAGE_READ;
    uint64_t visit = (uint64_t)self->local_epoch << SHADOW_EPOCH_SHIFT | usage << SHADOW_USE_SHIFT;
    local->is_marked = true;
    EACH_IN_MASK (self, lanes, lane) {
        uint64_t own = shadow_visit(&layout, visit, self->sub_epochs[1], lane);
        uint64_t *words =
            local->shadow + ((access->start + access->pattern->row[lane]) >> local->granule_shift);
        for (int i = 0; i < access->size >> local->granule_shift; i++)
            if (!shadow_note(&layout, words + i, own))
                return false;
    }
    return true;
}

static void move_sub_epochs(lockstep_machine *self, const lane_mask *lanes, uint32_t amount)
{
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    for (uint32_t lane = 0; lane < self->size; lane += width)
        if (lane_mask_has(lanes, lane))
            self->sub_epochs[1][self->layout.sub_group_of[lane]] += amount;
}

/* Takes the sub-groups' epochs back to where the shadow is, and then repeats what followed. */
static void catch_up(lockstep_machine *self, lockstep_local *local)
{
    for (history_node *node = local->reached; node != local->marked; node = node->parent) {
        node->parent->last_child = node;
        if (!node->access.pattern)
            move_sub_epochs(self, &node->lanes, UINT32_MAX);
    }
    while (local->marked != local->reached) {
        const history_node *node = local->marked = local->marked->last_child;
        bool is_clean = !node->access.pattern || mark(self, local, &node->access, &node->lanes);
        assert(is_clean);
        if (!node->access.pattern)
            move_sub_epochs(self, &node->lanes, 1);
    }
}

void history_leave(lockstep_machine *self, lockstep_local *local)
{
    catch_up(self, local);
    local->reached = local->marked = NULL;
    local->is_marked = true;
}

HOT bool matches(const lockstep_machine *self, const history_node *node,
                 const history_access *access)
{
    uint64_t differs = 0;
    for (size_t w = 0; 64 * w < self->size; w++)
        differs |= node->lanes.words[w] ^ self->active.mask.words[w];
    return !differs && node->access.pattern == access->pattern &&
           node->access.start == access->start && node->access.size == access->size &&
           node->access.writes == access->writes;
}

static history_node **bucket_of(const lockstep_machine *self, const history_node *parent,
                                const history_access *access)
{
    uint64_t hash =
        hash_mix((uintptr_t)parent, (uintptr_t)access->pattern + (uint64_t)access->start);
    for (size_t w = 0; 64 * w < self->size; w++)
        hash = hash_mix(hash, self->active.mask.words[w]);
    return &self->history.buckets[hash & (self->patterns.bucket_count - 1)];
}

static history_node *find_child(const lockstep_machine *self, history_node *parent,
                                const history_access *access)
{
    if (parent->last_child && matches(self, parent->last_child, access))
        return parent->last_child;
    for (history_node *node = *bucket_of(self, parent, access); node; node = node->next)
        if (node->parent == parent && matches(self, node, access))
            return parent->last_child = node;
    return NULL;
}

static history_node *unused_node(lockstep_machine *self)
{
    history_tree *tree = &self->history;
    if (tree->count < tree->nodes.count)
        return tree->nodes.items[tree->count];
    arena *mem = self->patterns.mem;
    bool has_room = tree->count < NODES_PER_BUCKET * self->patterns.bucket_count;
    history_node *made = has_room ? ARENA_NEW(mem, history_node, 1) : NULL;
    if (made && LIST_ADD(mem, tree->nodes, made))
        return made;
    tree->is_full = true;
    return NULL;
}

static bool add_child(lockstep_machine *self, lockstep_local *local, const history_access *access)
{
    history_node *parent = local->reached;
    history_node *made = parent ? unused_node(self) : NULL;
    if (!made) {
        history_leave(self, local);
        return !access->pattern || mark(self, local, access, &self->active.mask);
    }
    bool has_writes = access->writes || parent->has_writes;
    if (has_writes && access->pattern) {
        catch_up(self, local);
        if (!mark(self, local, access, &self->active.mask))
            return false;
        local->marked = made;
    }
    history_node **bucket = bucket_of(self, parent, access);
    *made = (history_node){*access, parent, NULL, *bucket, has_writes, self->active.mask};
    local->reached = parent->last_child = *bucket = made;
    self->history.count++;
    return true;
}

bool history_note(lockstep_machine *self, lockstep_local *local, const history_access *access)
{
    history_node *known = local->reached ? find_child(self, local->reached, access) : NULL;
    if (!known)
        return add_child(self, local, access);
    local->reached = known;
    return true;
}

void history_note_sub_group_barrier(lockstep_machine *self, const lane_mask *lanes)
{
    /* A node takes its lanes from the active mask. */
    lane_mask active = self->active.mask;
    self->active.mask = *lanes;
    for (size_t i = 0; i < self->local_objects.count; i++) {
        lockstep_local *local = &self->locals[self->local_objects.items[i]];
        if (local->reached && local->reached != local->root)
            history_note(self, local, &(history_access){0});
    }
    self->active.mask = active;
}
