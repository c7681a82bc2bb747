/* Serial runs of a launch or of some of its groups, and the orders in which they take the items. */
#include "worker/search/fast/parts.h"

#include "worker/search/stateless/round.h"

enum {
    /* Another order may make items retry or wait, but is dropped if it takes far longer. */
    SLOWDOWN = 4,
    LEAST_FUEL = 4000000,
    MOST_WAITING_ITEMS = 32768,
    GROUPS_AT_ONCE = 3, /* so that tickets that are a power of two apart go to different items */
};

/* Adds the run's findings and outcome, and leaves what the accumulator says of the last round. */
static bool run_in_order(const explore_setting *whole, object_facts *facts,
                         run_accumulator *gathered, round_rules rules, serial_summary *summary,
                         error_info *err)
{
    explore_setting setting = *whole;
    setting.facts = facts;
    setting.together = true;
    setting.joins = false;
    run_accumulator before;
    size_t kept = offsetof(run_accumulator, runs);
    memcpy((char *)&before + kept, (char *)gathered + kept, sizeof before - kept);
    bool ok = round_run(&setting, facts, gathered, rules, err);
    if (summary->started++ == 0) {
        summary->fuel = gathered->fuel_used;
        summary->log_size = gathered->log_size;
    }
    summary->ended += gathered->runs;
    if (before.stuck_runs < gathered->stuck_runs)
        before.stuck_runs = gathered->stuck_runs;
    memcpy((char *)gathered + kept, (char *)&before + kept, sizeof before - kept);
    return ok;
}

bool serial_runs_forward(const explore_setting *setting, object_facts *facts,
                         run_accumulator *gathered, serial_summary *summary, error_info *err)
{
    return run_in_order(setting, facts, gathered, (round_rules){.order = &(serial_order){0}},
                        summary, err);
}

bool serial_runs_vary(const explore_setting *setting, object_facts *facts,
                      run_accumulator *gathered, uint32_t suspect, serial_summary *summary,
                      error_info *err)
{
    uint32_t last = setting->group_count - 1;
    uint32_t slots = setting->kernel->resident;
    const serial_order orders[] = {
        {.groups_at_once = slots && slots < GROUPS_AT_ONCE ? slots : GROUPS_AT_ONCE},
        {.first = last, .is_backward = true},
        {.first = suspect + 1},
        {.first = suspect}};
    size_t count = suspect == 0 || suspect >= last ? 2 : sizeof orders / sizeof *orders;
    for (size_t i = 0; i < count && !summary_has_failed(gathered, setting); i++) {
        round_rules rules = {.order = &orders[i],
                             .most_run_fuel = SLOWDOWN * summary->fuel + LEAST_FUEL,
                             .most_resident_items = MOST_WAITING_ITEMS};
        if (!run_in_order(setting, facts, gathered, rules, summary, err) &&
            err->code != ERROR_MEMORY)
            return false;
    }
    return true;
}

bool serial_runs_of_groups(const explore_setting *whole, const object_facts *known,
                           run_accumulator *gathered, const uint32_t *groups, uint32_t count)
{
    assert(count > 0 && !whole->asked->filter);
    arena *mem = arena_create(whole->budget);
    object_facts *facts =
        mem ? arena_copy(mem, known, 2 * whole->code->objects.count, sizeof *facts) : NULL;
    const serial_order orders[] = {{groups, count},
                                   {groups, count, .groups_at_once = count},
                                   {groups, count, .first = count - 1, .is_backward = true}};
    serial_summary summary = {0};
    error_info ignored;
    bool ok = facts != NULL;
    for (size_t i = 0; ok && i < sizeof orders / sizeof *orders; i++) {
        round_rules rules = {.order = &orders[i],
                             .most_run_fuel = i == 0 ? 0 : SLOWDOWN * summary.fuel + LEAST_FUEL};
        ok = run_in_order(whole, facts, gathered, rules, &summary, &ignored);
    }
    arena_destroy(mem);
    return ok;
}
