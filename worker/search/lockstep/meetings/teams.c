/* The shadow within a warp whose barriers join only some of its lanes.
 *
 * Each barrier advances the warp's epoch, but orders only a *team*: lanes that were all at the last
 * barrier of each of them. A word then tells which lanes have used its cell in one of three ways:
 * - one lane;
 * - several, within an aligned block of lanes. Its lane is the first of the block's upper half;
 * - several of that lane's team, if a team's barrier has hidden an earlier usage. */
#include "worker/search/lockstep/parts.h"

struct lockstep_teams {
    const lockstep_machine *owner;
    bool is_local;
    uint32_t width;
    uint64_t epoch_bits, kept_by_team; /* in a word */
    uint32_t *whole_at;                /* for each warp, the epoch after its last full barrier */
    struct {
        uint64_t mates;
        uint32_t formed_at, met_at;
    } * lanes;
};

bool teams_create(lockstep_machine *self, size_t lanes, arena *mem)
{
    for (int is_local = 0; is_local < 2; is_local++) {
        shadow_layout *layout = is_local ? &self->local_layout : &self->layout;
        lockstep_teams *made = ARENA_NEW(mem, lockstep_teams, 1);
        if (!made || !layout->sub_epoch_bits)
            return false;
        uint64_t kept_by_team = UINT64_C(1) << (layout->group_shift - 1);
        layout->sub_epoch_bits &= ~kept_by_team;
        *made = (lockstep_teams){self,
                                 is_local,
                                 self->setting->plan->kernel->sizes.sub_group,
                                 layout->sub_epoch_bits,
                                 kept_by_team,
                                 ARENA_NEW(mem, uint32_t, lanes),
                                 arena_alloc(mem, lanes, sizeof *made->lanes)};
        if (!made->whole_at || !made->lanes)
            return false;
        layout->teams = made;
    }
    return true;
}

static lockstep_teams *teams_of(const lockstep_machine *self, bool is_local)
{
    return is_local ? self->local_layout.teams : self->layout.teams;
}

void teams_start_group(lockstep_machine *self)
{
    for (int is_local = 0; is_local < 2; is_local++) {
        lockstep_teams *teams = teams_of(self, is_local);
        memset(teams->whole_at, 0, self->size * sizeof *teams->whole_at);
        memset(teams->lanes, 0, self->size * sizeof *teams->lanes);
        for (uint32_t lane = 0; lane < self->size; lane++)
            teams->lanes[lane].mates = UINT64_C(1) << (lane & (teams->width - 1));
    }
}

void teams_note_full_barrier(lockstep_machine *self, const lane_mask *firsts, bool is_local)
{
    lockstep_teams *teams = teams_of(self, is_local);
    for (uint32_t first = 0, warp = 0; first < self->size; first += teams->width, warp++)
        if (lane_mask_has(firsts, first))
            teams->whole_at[warp] = self->sub_epochs[is_local][warp];
}

bool teams_start_epoch(lockstep_machine *self, uint32_t first, bool is_local)
{
    /* The history knows only full barriers. */
    for (size_t i = 0; is_local && i < self->local_objects.count; i++)
        history_leave(self, &self->locals[self->local_objects.items[i]]);
    self->global_stamp += !is_local;
    uint32_t epoch = ++self->sub_epochs[is_local][self->layout.sub_group_of[first]];
    return epoch <= teams_of(self, is_local)->epoch_bits >> SHADOW_SUB_EPOCH_SHIFT;
}

void teams_meet(lockstep_machine *self, warp_meeting meeting, bool is_local)
{
    lockstep_teams *teams = teams_of(self, is_local);
    uint32_t now = self->sub_epochs[is_local][self->layout.sub_group_of[meeting.first]];
    uint64_t former = 0;
    EACH_LANE_OF (lane, meeting.lanes) {
        __typeof__(teams->lanes) each = &teams->lanes[meeting.first + lane];
        former |= each->mates;
        each->formed_at = each->mates == meeting.lanes ? each->formed_at : now;
        each->mates = meeting.lanes;
        each->met_at = now;
    }
    EACH_LANE_OF (lane, former & ~meeting.lanes) {
        teams->lanes[meeting.first + lane].mates &= ~meeting.lanes;
        teams->lanes[meeting.first + lane].formed_at = now;
    }
}

static uint32_t lane_of(uint64_t word)
{
    return (word & SHADOW_LANE) >> SHADOW_LANE_SHIFT;
}

static uint32_t epoch_of(const lockstep_teams *teams, uint64_t word)
{
    return (uint32_t)((word & teams->epoch_bits) >> SHADOW_SUB_EPOCH_SHIFT);
}

static bool is_used_only_by_team(const lockstep_teams *teams, uint64_t known, uint32_t lane)
{
    uint32_t user = lane_of(known) & (teams->width - 1), half = user & -user;
    uint64_t mates = teams->lanes[lane].mates;
    if (!(known & SHADOW_SEVERAL_LANES))
        return mates >> user & 1;
    if (known & teams->kept_by_team)
        return mates >> user & 1 && epoch_of(teams, known) >= teams->lanes[lane].formed_at;
    const lane_mask *touched = &teams->owner->live.touched[teams->is_local];
    return !(meeting_lanes(2 * half) << (user - half) & ~mates &
             meetings_in_warp(teams->owner, touched, lane & -teams->width));
}

/* The word's lane for the smallest block that has its users and this lane. */
static uint64_t widened(uint64_t known, uint32_t lane)
{
    uint32_t user = lane_of(known);
    uint32_t least = known & SHADOW_SEVERAL_LANES ? user & -user : 1;
    uint32_t half = 1U << (31 - __builtin_clz((user ^ lane) | least));
    return (uint64_t)((lane & -(2 * half)) | half) << SHADOW_LANE_SHIFT;
}

uint64_t teams_note(const lockstep_teams *teams, uint64_t known, uint64_t next, bool is_alike)
{
    uint32_t lane = lane_of(next), then = epoch_of(teams, known);
    bool is_older = then != epoch_of(teams, next);
    if (is_older && then < teams->whole_at[teams->owner->layout.sub_group_of[lane]])
        return next;
    uint64_t kept = known & teams->kept_by_team;
    bool is_inside = is_used_only_by_team(teams, known, lane);
    if (is_inside && is_older && then < teams->lanes[lane].met_at)
        return next | (is_alike ? kept : teams->kept_by_team);
    if (!((known ^ next) & (SHADOW_LANE | SHADOW_SEVERAL_LANES)))
        return next | kept | (is_alike ? 0 : SHADOW_USE);
    if (!is_alike || (kept && !is_inside))
        return 0;
    if (!kept)
        next = (next & ~(uint64_t)SHADOW_LANE) | widened(known, lane);
    return next | kept | SHADOW_SEVERAL_LANES;
}
