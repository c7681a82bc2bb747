/* Barriers that some lanes take no part in.
 *
 * A barrier starts an epoch if all that stay away have exited, and none of those has touched the
 * region since the group's epoch began. Otherwise it orders less, or is left out, which can only
 * add conflicts. */
#include "worker/search/lockstep/order.h"

/* The lanes of a warp that have exited with accesses that no barrier orders. */
static uint64_t unordered_lanes(const lockstep_machine *self, bool is_local, uint32_t first)
{
    return meetings_in_warp(self, &self->live.exited, first) &
           meetings_in_warp(self, &self->live.touched[is_local], first);
}

static bool has_unordered_lanes(const lockstep_machine *self, bool is_local)
{
    uint64_t any = 0;
    for (size_t w = 0; self->live.exited_count && 64 * w < self->size; w++)
        any |= self->live.exited.words[w] & self->live.touched[is_local].words[w];
    return any;
}

static bool may_have_exited_user(const lockstep_machine *self, uint64_t word)
{
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    uint32_t lane = (word & SHADOW_LANE) >> SHADOW_LANE_SHIFT;
    uint64_t exited = unordered_lanes(self, true, lane - lane % width);
    return word & SHADOW_SEVERAL_SUB_GROUPS ||
           (word & SHADOW_SEVERAL_LANES ? exited : exited >> lane % width & 1);
}

/* A cell that such a lane has used is from now on treated as if another group had used it. */
static void keep_exited_users(lockstep_machine *self, lockstep_local *local)
{
    history_leave(self, local);
    for (uint64_t *word = local->shadow; word < local->shadow + local->cell_count; word++) {
        if ((*word & SHADOW_EPOCH) >> SHADOW_EPOCH_SHIFT != self->local_epoch ||
            *word & SHADOW_SEVERAL_GROUPS || !may_have_exited_user(self, *word))
            continue;
        *word = (*word & ~(uint64_t)SHADOW_KEPT_BY_GROUP) | SHADOW_SEVERAL_GROUPS |
                (*word & SHADOW_KEPT_BY_SUB_GROUP ? SHADOW_KEPT_BY_GROUP : 0);
        local->has_exited_users = true;
    }
}

bool meetings_pass_block_barrier(lockstep_machine *self, const operation *op)
{
    bool leaves_global = has_unordered_lanes(self, false);
    bool leaves_local = has_unordered_lanes(self, true);
    if (self->order &&
        (leaves_global || leaves_local || (self->live.exited_count && order_has_tasks(self)) ||
         !order_rendezvous(self, op)))
        return false;
    for (size_t i = 0; leaves_local && i < self->local_objects.count; i++)
        keep_exited_users(self, &self->locals[self->local_objects.items[i]]);
    if (self->sync && (leaves_global || leaves_local))
        return false;
    if (self->sync)
        lockstep_sync_note_barrier(self);
    /* The cells of global memory are too many to look through, so it stays in its epoch. */
    for (int is_local = leaves_global; is_local < 2; is_local++) {
        lockstep_pass_group_barrier(self, is_local);
        self->live.touched[is_local] = (lane_mask){0};
    }
    return true;
}

static bool is_whole(const lockstep_machine *self, warp_meeting meeting, bool is_local)
{
    return meeting.lanes == meetings_live_lanes(self, meeting.first) &&
           !unordered_lanes(self, is_local, meeting.first);
}

/* The lanes of the meeting that are in tiles of which it leaves nobody out. */
static uint64_t in_whole_tiles(const lockstep_machine *self, warp_meeting meeting, uint32_t width)
{
    uint64_t left_out = (meetings_live_lanes(self, meeting.first) & ~meeting.lanes) |
                        unordered_lanes(self, false, meeting.first) |
                        unordered_lanes(self, true, meeting.first);
    uint64_t lanes = meeting.lanes;
    for (uint64_t tile = meeting_lanes(width); left_out; tile = tile << (width - 1) << 1) {
        lanes &= left_out & tile ? ~tile : UINT64_MAX;
        left_out &= ~tile;
    }
    return lanes;
}

static void note_tile(lockstep_machine *self, warp_meeting meeting)
{
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    while (width > 1 && in_whole_tiles(self, meeting, width) != meeting.lanes)
        width /= 2;
    if (width > 1)
        order_note_tile(self, width);
}

static bool pass_in_order(lockstep_machine *self, const operation *op)
{
    lane_mask all = self->active.mask, whole = {0};
    bool has_any = false;
    for (uint32_t i = 0; i < self->live.meeting_count; i++) {
        warp_meeting each = self->live.meetings[i];
        uint64_t lanes = in_whole_tiles(self, each, order_tile_width(self));
        whole.words[each.first / 64] |= lanes << each.first % 64;
        has_any |= lanes != 0;
        note_tile(self, each);
    }
    if (!has_any)
        return true;
    lockstep_activate(self, &whole);
    bool ok = order_rendezvous(self, op);
    lockstep_activate(self, &all);
    return ok;
}

static bool pass_in_region(lockstep_machine *self, bool is_local)
{
    lane_mask firsts = {0};
    bool has_whole = false;
    uint32_t last_warp = NO_INDEX;
    for (uint32_t i = 0; i < self->live.meeting_count; i++) {
        warp_meeting each = self->live.meetings[i];
        if (is_whole(self, each, is_local)) {
            firsts.words[each.first / 64] |= UINT64_C(1) << each.first % 64;
            has_whole = true;
        } else if (!self->setting->has_teams) {
            self->live.wants_teams = true;
        } else {
            if (each.first != last_warp && !teams_start_epoch(self, each.first, is_local))
                return false;
            teams_meet(self, each, is_local);
            last_warp = each.first;
        }
    }
    if (has_whole)
        lockstep_pass_sub_group_barrier(self, &firsts, is_local);
    return true;
}

bool meetings_pass_warp_barriers(lockstep_machine *self, const operation *op)
{
    return (!self->order || pass_in_order(self, op)) && pass_in_region(self, false) &&
           pass_in_region(self, true);
}
