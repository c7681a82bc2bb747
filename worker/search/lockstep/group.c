/* A thread's machine, and the start and end of each group on it. */
#include "worker/search/lockstep/order.h"

static size_t cell_count(const lockstep_setting *setting, uint32_t object)
{
    return setting->plan->objects[object].size / setting->facts[object].granule + 1;
}

static bool create_locals(lockstep_machine *self, arena *mem)
{
    const lockstep_setting *setting = self->setting;
    for (uint32_t i = 0; i < setting->plan->object_count; i++) {
        if (setting->plan->objects[i].space != SPACE_LOCAL)
            continue;
        self->locals[i] = (lockstep_local){ARENA_NEW(mem, uint8_t, setting->plan->objects[i].size),
                                           ARENA_NEW(mem, uint64_t, cell_count(setting, i)),
                                           ARENA_NEW(mem, uint8_t, cell_count(setting, i))};
        if (!self->locals[i].bytes || !self->locals[i].shadow || !self->locals[i].states)
            return false;
    }
    return true;
}

static bool create_sub_groups(lockstep_machine *self, size_t lanes, arena *mem)
{
    const launch_sizes *sizes = &self->setting->plan->kernel->sizes;
    uint16_t *sub_group_of = ARENA_NEW(mem, uint16_t, lanes);
    for (size_t lane = 0; sub_group_of && lane < lanes; lane++)
        sub_group_of[lane] = (uint16_t)(lane / sizes->sub_group);
    self->layout = shadow_layout_for(launch_group_count(sizes), sub_group_of);
    for (int region = 0; region < 2; region++)
        self->sub_epochs[region] = ARENA_NEW(mem, uint32_t, lanes);
    return sub_group_of && self->sub_epochs[0] && self->sub_epochs[1];
}

lockstep_machine *lockstep_machine_create(const lockstep_setting *setting, arena *mem)
{
    const machine_plan *plan = setting->plan;
    size_t lanes = launch_group_size(&plan->kernel->sizes, 0);
    size_t first_spare = plan->register_count + 1 + plan->outer_counters.count;
    size_t registers = first_spare + SPARE_REGISTERS;
    /* The padding keeps one lane of all registers from falling into the same set of the cache. */
    size_t stride = lanes < 64 ? lanes : (lanes + 7) / 8 * 8 + 8;
    lockstep_machine made = {
        .setting = setting,
        .stride = stride,
        .values = ARENA_NEW(mem, int64_t, registers * stride),
        .taint = ARENA_NEW(mem, uint8_t, registers * stride),
        .is_tainted = ARENA_NEW(mem, bool, registers),
        .first_counter = (uint32_t)plan->register_count + 1,
        .first_spare = (uint32_t)first_spare,
        .private_bytes = arena_alloc(mem, lanes, plan->private_size),
        .private_taint = arena_alloc(mem, lanes, plan->private_size),
        .locals = ARENA_NEW(mem, lockstep_local, plan->object_count),
        .every_lane = ARENA_NEW(mem, uint16_t, lanes),
        .some_lanes = ARENA_NEW(mem, uint16_t, lanes),
        .local_ids = {ARENA_NEW(mem, int64_t, lanes), ARENA_NEW(mem, int64_t, lanes),
                      ARENA_NEW(mem, int64_t, lanes)},
        .waiting = ARENA_NEW(mem, waiting_lanes, lanes),
        .site_groups = ARENA_NEW(mem, uint32_t, setting->site_count),
        .mixings = ARENA_NEW(mem, lockstep_mixing, plan->object_count),
        .corrected_object = NO_INDEX,
    };
    if (!made.values || !made.taint || !made.is_tainted || !made.private_bytes ||
        !made.private_taint || !made.locals || !made.every_lane || !made.some_lanes ||
        !made.local_ids[0] || !made.local_ids[1] || !made.local_ids[2] || !made.waiting ||
        !made.site_groups || !made.mixings || !create_locals(&made, mem) ||
        !create_sub_groups(&made, lanes, mem))
        return NULL;
    for (size_t lane = 0; lane < lanes; lane++)
        made.every_lane[lane] = (uint16_t)lane;
    for (size_t i = 0; i < plan->constants.count; i++)
        for (size_t lane = 0; lane < lanes; lane++)
            lockstep_values(&made, plan->constants.items[i].reg)[lane] =
                plan->constants.items[i].bits;
    return arena_copy(mem, &made, 1, sizeof made);
}

void lockstep_declare(lockstep_machine *self, const plan_object *object)
{
    size_t room = self->setting->plan->private_size;
    EACH_LANE(self, {
        size_t position = lane * room + object->start;
        if (object->initial)
            memcpy(self->private_bytes + position, object->initial, object->size);
        memset(self->private_taint + position, object->initial ? 0 : LANE_UNWRITTEN, object->size);
    });
}

static void take_shape(lockstep_machine *self)
{
    const uint32_t *size = self->place.size;
    self->size = size[0] * size[1] * size[2];
    assert(self->size > 0 && self->size <= self->stride && self->size <= MAX_LANES);
    for (uint32_t lane = 0; lane < self->size; lane++) {
        self->local_ids[0][lane] = lane % size[0];
        self->local_ids[1][lane] = lane / size[0] % size[1];
        self->local_ids[2][lane] = lane / size[0] / size[1];
    }
    /* `is_tainted` covered only the lanes of the previous group's shape. */
    size_t registers = self->first_spare + SPARE_REGISTERS;
    memset(self->taint, 0, registers * self->stride);
    memset(self->is_tainted, 0, registers);
}

static void start(lockstep_machine *self, const routine *entry)
{
    const lockstep_setting *setting = self->setting;
    const machine_plan *plan = setting->plan;
    item_place last = self->place;
    launch_place(&plan->kernel->sizes, self->group, 0, &self->place);
    if (memcmp(last.size, self->place.size, sizeof last.size) != 0)
        take_shape(self);
    lane_mask all = {0};
    for (uint32_t first = 0; first < self->size; first += 64)
        all.words[first / 64] =
            UINT64_MAX >> (self->size - first < 64 ? first + 64 - self->size : 0);
    lockstep_activate(self, &all);
    for (int region = 0; region < 2; region++) {
        self->epochs[region] = 1;
        memset(self->sub_epochs[region], 0,
               (self->layout.sub_group_of[self->size - 1] + 1U) * sizeof(uint32_t));
    }
    self->turns = self->distinct_sites = 0;
    self->work_before_group = self->work;
    for (uint32_t i = 0; i < plan->object_count; i++)
        if (self->locals[i].states)
            memset(self->locals[i].states, 0, cell_count(setting, i));
    for (size_t i = 0; i < plan->privates.count; i++)
        lockstep_declare(self, &plan->objects[plan->privates.items[i]]);
    for (size_t i = 0; i < entry->zeroed.count; i++)
        lockstep_set(self, entry->zeroed.items[i], 0, 0);
    for (uint32_t i = 0; i < plan->kernel->arguments.count; i++) {
        launch_argument argument = plan->kernel->arguments.items[i];
        lockstep_set(self, entry->frame + i, argument.bits, argument.is_open ? LANE_OPEN : 0);
    }
}

bool lockstep_run_group(lockstep_machine *self, uint32_t group)
{
    const machine_plan *plan = self->setting->plan;
    const routine *entry = &plan->routines[plan->kernel->kernel->function];
    self->group = group;
    start(self, entry);
    if (self->order)
        order_start_group(self);
    if (!lockstep_run_routine(self, entry, NULL) || (self->order && !order_end_group(self)))
        return false;
    assert(self->waiting_count == 0); /* every lane has run to its end */
    uint64_t rank = (uint64_t)self->distinct_sites << 32 | ~group;
    for (lockstep_mixing *each = self->mixings; each < self->mixings + plan->object_count; each++) {
        if (each->is_mixed && rank > each->rank)
            each->rank = rank;
        each->is_mixed = false;
    }
    return true;
}
