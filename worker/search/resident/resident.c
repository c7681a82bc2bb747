/* Decides which orders of starts to search. */
#include "worker/search/resident/resident.h"

#include "worker/search/axiomatic/verdict.h"
#include "worker/search/stateless/round.h"

#include <inttypes.h>

enum {
    FUEL_FOR_PROBE = 400000000,
    /* For a figure that no verdict rests on, and for further findings once there is one. */
    FUEL_FOR_EXTRAS = 40000000,
    FUEL_FOR_VERDICT = 1000000000,
    FEW_GROUPS = 5, /* their figure gets as much fuel as a verdict */
    EARLY_STARTS_PER_SLOT = 4,
    MOST_GROUPS_TO_SEARCH_AFTER_STALL = 16,
};

static bool has_limit(const resident_search *self)
{
    return self->watch.resident != UINT32_MAX;
}

static bool has_failed(const resident_search *self)
{
    return self->gathered->has_failure || self->bounded.has_failure;
}

void resident_begin(resident_search *self, explore_setting *setting, object_facts *facts,
                    run_accumulator *gathered, arena *mem)
{
    /* A launch with a barrier of the grid has all of its groups resident, or does not start. */
    if (setting->group_count == 1 || setting->kernel->exhibited ||
        machine_plan_has_sync(setting->plan, SYNC_GRID))
        return;
    *self = (resident_search){.whole = setting,
                              .facts = facts,
                              .gathered = gathered,
                              .most_stalled = setting->group_count - 1};
    watch_create(&self->watch, setting, mem);
    run_accumulator_create(&self->bounded, gathered->out, gathered->coverage);
    setting->starts = &self->watch.policy;
}

/* Returns whether the round covered every execution with these rules. */
static bool run_round(resident_search *self, start_rules starts, round_rules rules, uint64_t *fuel)
{
    uint64_t allowed = steps_left(self->whole->steps);
    step_budget steps = {*fuel < allowed ? *fuel : allowed};
    uint64_t given = steps.left;
    if (given == 0)
        return false;
    explore_setting setting = *self->whole;
    setting.together = true;
    setting.steps = &steps;
    run_accumulator unheard;
    run_accumulator_create(&unheard, (explainer){0}, NULL);
    run_accumulator *totals = starts.reported ? starts.reported : &unheard;
    self->watch.rules = starts;
    error_info cut = {0};
    bool is_whole = round_run(&setting, self->facts, totals, rules, &cut);
    self->watch.rules = (start_rules){0};
    stalls_forget_cleared(&self->watch, &self->bounded);
    if (!is_whole && (cut.code != ERROR_STEPS || given < *fuel))
        self->cut = cut;
    is_whole &= totals->groups_exhausted == setting.group_count && totals->gap == GAP_NONE;
    run_accumulator_destroy(&unheard);
    *fuel -= steps_take(self->whole->steps, given - steps.left);
    return is_whole;
}

/* One sampled run, since only such a run goes on from any number of waits. */
static void probe(resident_search *self, start_rules starts)
{
    uint64_t size = launch_group_size(&self->whole->kernel->sizes, 0);
    uint64_t fuel = FUEL_FOR_PROBE;
    if (!starts.reported && starts.slots * size > WATCH_MOST_ITEMS)
        starts.slots = (uint32_t)(WATCH_MOST_ITEMS / size);
    if (!starts.fills_slots)
        fuel = FUEL_FOR_EXTRAS;
    if (starts.slots > 0)
        run_round(self, starts, (round_rules){.is_sampling = true}, &fuel);
}

static void probe_with_limit(resident_search *self, start_order last, uint32_t most_starts)
{
    for (start_order order = STARTS_RISING; order <= last && self->watch.stalls.count == 0; order++)
        probe(self, (start_rules){order, self->watch.resident, true, most_starts,
                                  .reported = &self->bounded});
}

bool resident_fails_early(resident_search *self)
{
    if (!self->whole || !has_limit(self))
        return false;
    uint64_t most = (uint64_t)EARLY_STARTS_PER_SLOT * self->watch.resident;
    probe_with_limit(self, STARTS_FALLING, most < self->whole->group_count ? (uint32_t)most : 0);
    if (self->watch.stalls.count == 0 || !self->bounded.has_failure ||
        self->whole->group_count <= MOST_GROUPS_TO_SEARCH_AFTER_STALL)
        return false;
    self->gathered->has_failure = true;
    return true;
}

static bool may_stall(const resident_search *self)
{
    return self->watch.crosses_at || self->watch.most_stalled_in_any;
}

static bool is_exact(const resident_search *self)
{
    return self->watch.most_stalled >= self->most_stalled;
}

/* A group seldom waits for one that the usual order starts earlier, so the opposite order comes
 * first. Where that stalls, starting the groups together saves quadratic time. */
void resident_probe(resident_search *self)
{
    if (!self->whole || self->probed == self->most_stalled || !may_stall(self))
        return;
    self->probed = self->most_stalled;
    const resident_watch *watch = &self->watch;
    uint32_t most = self->most_stalled;
    if (!is_exact(self) && !watch->are_groups_alike)
        probe(self, (start_rules){STARTS_FALLING, most, .enough = most});
    for (start_order order = STARTS_RISING; order <= STARTS_WAITERS_FIRST; order++)
        if (!is_exact(self) && watch->most_stalled_in_any > 0)
            probe(self, (start_rules){order, most, true, .enough = most});
}

static void lower_bound_to(resident_search *self, uint32_t most)
{
    self->most_stalled = most < self->most_stalled ? most : self->most_stalled;
}

/* A stall is the start of some execution, so a complete search has seen each of its waits. */
static void bound_by_main_search(resident_search *self, bool is_by_shortcut)
{
    const resident_watch *watch = &self->watch;
    const run_accumulator *found = self->gathered;
    if (is_by_shortcut) {
        if (!found->saw_wait || found->rules_out_stalls)
            lower_bound_to(self, 0);
        return;
    }
    lower_bound_to(self, may_stall(self) ? watch->waiter_count : 0);
    if (watch->are_groups_alike && !watch->may_miss_stalls)
        lower_bound_to(self, watch->most_stalled_in_any);
}

/* A stall is an end of the launch without the groups that have not started, so the subsets bound
 * its size. Only where a run needs more groups on its way there must the orders be searched too. */
static void close_bounds(resident_search *self, uint64_t fuel)
{
    resident_watch *watch = &self->watch;
    const round_rules all = {.fuel = UINT64_MAX};
    uint32_t count = self->whole->group_count;
    watch->may_miss_stalls = false;
    start_rules subsets = {STARTS_EVERY_SUBSET, count, .enough = self->most_stalled};
    if (is_exact(self) || !run_round(self, subsets, all, &fuel))
        return;
    if (!watch->may_miss_stalls)
        lower_bound_to(self, watch->most_stalled_in_any);
    while (!is_exact(self)) {
        uint32_t slots = self->most_stalled;
        if (!run_round(self, (start_rules){STARTS_EVERY_ORDER, slots, .enough = slots}, all, &fuel))
            return;
        lower_bound_to(self, slots - 1);
    }
}

static bool may_stall_at_limit(const resident_search *self)
{
    return has_limit(self) && self->most_stalled >= self->watch.resident;
}

/* The subsets of the groups take up to twice the work of the whole launch. */
static uint64_t fuel_for_figure(const resident_search *self)
{
    bool decides = may_stall_at_limit(self) && self->watch.most_stalled < self->watch.resident &&
                   !has_failed(self);
    bool is_few = self->whole->group_count <= FEW_GROUPS;
    return (decides || is_few ? FUEL_FOR_VERDICT : FUEL_FOR_EXTRAS) + 2 * self->gathered->fuel_used;
}

static void search_with_limit(resident_search *self, bool is_complete)
{
    start_rules starts = {STARTS_EVERY_ORDER, self->watch.resident, .reported = &self->bounded};
    uint64_t fuel = FUEL_FOR_EXTRAS;
    self->is_decided = run_round(self, starts, (round_rules){.fuel = UINT64_MAX}, &fuel);
    if (self->is_decided)
        return;
    probe_with_limit(self, STARTS_WAITERS_FIRST, 0);
    fuel = FUEL_FOR_EXTRAS;
    if (!has_failed(self))
        run_round(self, starts, (round_rules){true, UINT64_MAX}, &fuel);
    fuel = FUEL_FOR_VERDICT;
    if (is_complete && !has_failed(self))
        self->is_decided = run_round(self, starts, (round_rules){.fuel = UINT64_MAX}, &fuel);
}

static const reported_stall *find_stall(const resident_search *self,
                                        const sighting_identity *wanted)
{
    for (size_t i = 0; i < self->watch.stalls.count; i++)
        if (memcmp(&self->watch.stalls.items[i].identity, wanted, sizeof *wanted) == 0)
            return &self->watch.stalls.items[i];
    return NULL;
}

static result_residency figure_of(const resident_search *self)
{
    const resident_watch *watch = &self->watch;
    const instruction *step = watch->most_stalled ? watch->stalled_at : watch->crosses_at;
    if (self->is_stuck || !(watch->most_stalled || watch->crosses_at))
        return (result_residency){0};
    return (result_residency){watch->most_stalled + 1, is_exact(self),
                              step ? program_position(self->whole->code, step) : NO_POS};
}

/* An item that waits for a shuffle's lane to move may only seem to stall, since the shuffle could
 * run without that lane. So such a stall counts only if a later group ends it. */
static void take_finding(resident_search *self, accumulated_finding next)
{
    run_accumulator *all = self->gathered;
    const reported_stall *stall = find_stall(self, &next.identity);
    if (stall && stall->has_shuffle && stall->record.awaited == NO_INDEX) {
        self->is_decided = false;
        return;
    }
    if (stall && !stall->is_endless)
        residency_word(&all->out, &stall->record, figure_of(self), &next.finding);
    if (!all->mem)
        all->mem = arena_create(NULL);
    uint32_t index = all->mem ? index_map_add(&all->finding_numbers, all->mem, &next.identity,
                                              sizeof next.identity)
                              : NO_INDEX;
    if (index < all->findings.count && all->findings.items[index].finding.count == 0)
        all->findings.items[index] = next;
    else if (index >= all->findings.count)
        all->out.failed |= index == NO_INDEX || !LIST_ADD(all->mem, all->findings, next);
    all->has_failure |= !next.finding.allowed;
}

static bool has_endless_stall(const resident_search *self)
{
    for (size_t i = 0; i < self->watch.stalls.count; i++)
        if (self->watch.stalls.items[i].is_endless)
            return true;
    return false;
}

static bool has_stuck_items(const run_accumulator *found)
{
    for (size_t i = 0; i < found->findings.count; i++)
        if (FINDINGS_STUCK >> found->findings.items[i].identity.kind & 1)
            return true;
    return found->stuck_runs > 0;
}

void resident_settle(resident_search *self, bool is_by_shortcut)
{
    if (!self->whole)
        return;
    run_accumulator *found = self->gathered;
    bool is_complete =
        found->groups_exhausted == self->whole->group_count && found->gap == GAP_NONE;
    if (!self->watch.crosses_at)
        self->watch.crosses_at = found->crosses_at;
    self->is_stuck = has_stuck_items(found) || has_endless_stall(self);
    if (is_complete && !self->is_stuck)
        bound_by_main_search(self, is_by_shortcut);
    if (is_complete && !is_by_shortcut && !self->whole->together)
        lower_bound_to(self, 0);
    if (!self->is_stuck)
        resident_probe(self);
    if (is_complete && !self->is_stuck)
        close_bounds(self, fuel_for_figure(self));
    self->cut.code = ERROR_NONE;
    self->is_decided = !may_stall_at_limit(self) && !self->watch.has_excess;
    if (!self->is_decided && (is_complete || self->watch.has_excess ||
                              (may_stall(self) && self->watch.stalls.count == 0)))
        search_with_limit(self, is_complete);
    self->is_stuck |= has_endless_stall(self);
    for (size_t i = 0; i < self->bounded.findings.count; i++)
        take_finding(self, self->bounded.findings.items[i]);
    found->out.failed |= self->bounded.out.failed;
    run_accumulator_destroy(&self->bounded);
}

static void report_limit(const resident_search *self, const check_options *options,
                         check_result *result)
{
    explainer *out = &self->gathered->out;
    if (self->gathered->has_failure)
        result_set_limit(
            result, LIMIT_RACE,
            explain_words(out,
                          "the kernel has already failed, so not every order in which its "
                          "work-groups can start was searched, and there may be further findings"));
    else if (result_limit_of(self->cut.code))
        verdict_report_limit(out, options, &self->cut, result);
    else
        result_set_limit(result, LIMIT_RESIDENT,
                         EXPLAIN(out,
                                 "its work-groups can start in too many orders to show that it is "
                                 "clean with %" PRIu32 " resident at once; try a smaller launch",
                                 self->watch.resident));
}

void resident_report(const resident_search *self, const check_options *options,
                     check_result *result)
{
    if (!self->whole)
        return;
    result->residency = figure_of(self);
    if (!has_limit(self))
        return;
    if (!self->is_decided && !result->limit)
        report_limit(self, options, result);
    if (self->gathered->saw_wait || self->watch.stalls.count || self->watch.has_excess)
        residency_assume(&self->gathered->out, self->watch.resident, result);
}
