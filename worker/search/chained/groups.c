/* Runs one group along a path. Its items take turns in a fixed order, each as far as its next
 * rendezvous, which loses nothing as long as they do not race with each other. */
#include "common/base/deadline.h"
#include "worker/search/chained/parts.h"
#include "worker/search/meeting.h"

/* An item that takes more between two rendezvous is taken to be in a loop that never ends. */
enum { FUEL_PER_TURN = 1 << 27, FUEL_PER_SLICE = 1 << 16, STEPS_PER_REQUEST = 16 };

static const machine_request *request_of(const chained_search *self, uint32_t item)
{
    return machine_last_request(self->items[item].vm);
}

static bool may_go_on(chained_search *self)
{
    if (self->work < self->next_look_at_clock)
        return true;
    self->next_look_at_clock = self->work + FUEL_PER_SLICE;
    return self->work < self->most_work && deadline_now() < self->deadline;
}

static bool run_to_request(chained_search *self)
{
    chained_item *item = chained_edit(self, self->now.item);
    if (!item)
        return false;
    int64_t fuel = FUEL_PER_SLICE;
    const machine_request *request = machine_run(item->vm, &fuel);
    self->work += (uint64_t)(FUEL_PER_SLICE - fuel) + STEPS_PER_REQUEST;
    launch_coverage *seen = &self->coverage;
    coverage_keep_earlier(&seen->open_branch, machine_open_branch(item->vm));
    coverage_keep_earlier(&seen->open_address, machine_open_address(item->vm));
    if (seen->reached && request->stop < FAULT_NOTICED) {
        const instruction *code = self->setting->code->functions.items[request->function].code;
        seen->reached[request->function][request->step - code] = true;
    }
    return may_go_on(self);
}

/* The paths of an item that has had a choice often meet here, before the others run. */
static chained_step end_turn(chained_search *self)
{
    chained_item *item = chained_edit(self, self->now.item);
    if (item)
        chained_end_views(self, item);
    if (!item || !chained_rehash(self, self->now.item, true))
        return CHAINED_GIVES_UP;
    return self->group.has_chosen ? chained_visit_state(self, VISIT_AT_STOP) : CHAINED_GOES_ON;
}

static chained_step take_turn(chained_search *self)
{
    self->group.has_chosen = false;
    for (uint64_t start = self->work; self->work - start < FUEL_PER_TURN;) {
        if (!self->group.resumes && !run_to_request(self))
            break;
        const machine_request *request = request_of(self, self->now.item);
        machine_stop stop = request->stop;
        if (stop == WANTS_BARRIER || stop == WANTS_COLLECTIVE || stop == FINISHED)
            return end_turn(self);
        if (stop <= WANTS_COMPARE_EXCHANGE) {
            chained_step step = chained_access(self);
            if (step != CHAINED_GOES_ON)
                return step;
        } else if (stop == WANTS_FENCE ? !chained_fence(self, request->step)
                                       : stop != OUT_OF_FUEL) {
            break;
        }
    }
    return CHAINED_GIVES_UP;
}

/* Whether the items have all finished, or all wait at one rendezvous. */
static bool have_met(const chained_search *self, uint32_t first, uint32_t end)
{
    const machine *leader = self->items[first].vm;
    const machine_request *wanted = request_of(self, first);
    uint64_t iterations = wanted->stop == FINISHED ? 0 : machine_iterations(leader);
    for (uint32_t item = first + 1; item < end; item++) {
        const machine *vm = self->items[item].vm;
        const machine_request *request = request_of(self, item);
        if (request->stop != wanted->stop ||
            (wanted->stop != FINISHED &&
             (request->step != wanted->step || machine_context(vm) != machine_context(leader) ||
              machine_iterations(vm) != iterations)))
            return false;
    }
    return true;
}

/* Whether the items, which wait at one instruction, are sure to meet there all together. */
static bool meet_as_one(const chained_search *self, uint32_t first, uint32_t end)
{
    const machine_request *leader = request_of(self, first);
    for (uint32_t item = first; leader->step->meeting == MEETING_MASKED && item < end; item++)
        if (request_of(self, item)->mask != leader->mask || !(leader->mask >> (item - first) & 1))
            return false;
    return !meeting_is_partitioned(self->setting->kernel, leader->step);
}

static chained_step pass_rendezvous(chained_search *self, uint32_t first, uint32_t end)
{
    const instruction *step = request_of(self, first)->step;
    bool is_whole = step->group != SCOPE_SUB_GROUP;
    if (!meet_as_one(self, first, end))
        return CHAINED_GIVES_UP;
    for (uint32_t item = first; item < end; item++) {
        if (!chained_edit(self, item))
            return CHAINED_GIVES_UP;
        self->members[item - first] = self->items[item].vm;
    }
    if (step->op == OP_COLLECTIVE)
        machine_collective(self->members, end - first);
    else if (!chained_pass_epoch(self, step, first) || !chained_share_views(self, step, first, end))
        return CHAINED_GIVES_UP;
    for (uint32_t item = first; item < end; item++)
        if (!chained_rehash(self, item, false))
            return CHAINED_GIVES_UP;
    /* The counters that only these items compare stay out of this state, so that a loop in which
     * they wait together comes back to it. */
    chained_state *now = &self->now;
    const machine *leader = self->items[first].vm;
    now->item = first;
    now->group_iterations = is_whole ? 0 : now->group_iterations;
    now->sub_group_iterations = is_whole ? 0 : machine_group_iterations(leader);
    chained_step next =
        chained_visit_state(self, is_whole ? VISIT_WITH_GROUP : VISIT_WITH_SUB_GROUP);
    *(is_whole ? &now->group_iterations : &now->sub_group_iterations) = machine_iterations(leader);
    return next;
}

static bool waits_for_sub_group(const chained_search *self, uint32_t item)
{
    const machine_request *request = request_of(self, item);
    return request->stop != FINISHED && request->step->group == SCOPE_SUB_GROUP;
}

static chained_step pass_turn_on(chained_search *self)
{
    uint32_t size = self->group.size;
    uint32_t next = self->now.item + 1;
    uint32_t lanes = self->setting->sub_group_size;
    uint32_t first = self->now.item - self->now.item % lanes;
    if ((next == size || next == first + lanes) && waits_for_sub_group(self, first))
        return have_met(self, first, next) ? pass_rendezvous(self, first, next) : CHAINED_GIVES_UP;
    if (next < size) {
        self->now.item = next;
        self->now.sub_group_iterations = next % lanes ? self->now.sub_group_iterations : 0;
        return CHAINED_GOES_ON;
    }
    if (!have_met(self, 0, size))
        return CHAINED_GIVES_UP;
    if (request_of(self, 0)->stop != FINISHED)
        return pass_rendezvous(self, 0, size);
    self->group.has_all_writes = true;
    return self->now.write_count == self->writes.count ? CHAINED_PATH_ENDS : CHAINED_GIVES_UP;
}

static bool start_group(chained_search *self, uint32_t id)
{
    arena *mem = self->group.local.mem;
    arena_reset(mem);
    memset(&self->group, 0, sizeof self->group);
    self->group.local.mem = mem;
    self->group.id = id;
    self->group.size = launch_group_size(&self->setting->kernel->sizes, id);
    self->writes.count = self->visits.count = 0;
    self->last_epoch++;
    self->now = (chained_state){.epochs = {self->last_epoch, self->last_epoch}};
    memset(self->sub_epochs, 0, self->group.size * sizeof *self->sub_epochs);
    for (uint32_t item = 0; item < self->group.size; item++) {
        self->items[item] = (chained_item){0};
        if (!chained_take_machine(self, &self->items[item].vm))
            return false;
        machine_start(self->items[item].vm, id, item);
    }
    return true;
}

bool chained_explore_group(chained_search *self, uint32_t group)
{
    assert(self->choices.count == 0 && self->trail.count == 0);
    if (!start_group(self, group))
        return false;
    do {
        chained_step step = CHAINED_GOES_ON;
        while (step == CHAINED_GOES_ON)
            if ((step = take_turn(self)) == CHAINED_GOES_ON)
                step = pass_turn_on(self);
        if (step == CHAINED_GIVES_UP) {
            /* The path may have taken an old write that a larger view would have ruled out. */
            self->lacks_view |=
                self->has_forgotten && self->group.path > 0 && self->visits.count < MOST_STATES;
            return false;
        }
        assert(self->group.has_all_writes); /* the first path has no earlier state to end in */
    } while (chained_backtrack(self));
    return chained_commit_writes(self);
}
