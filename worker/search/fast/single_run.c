/* Lets one lock-step run stand for the whole search, where the schedule cannot matter. */
#include "worker/search/fast/parts.h"

#include "worker/search/lockstep/lockstep.h"
#include "worker/search/stateless/round.h"

#include <string.h>

static bool is_shown_earlier(const uint32_t *groups, size_t object)
{
    for (size_t i = 0; i < object; i++)
        if (groups[i] == groups[object])
            return true;
    return false;
}

/* The lock-step run keeps no history, so for each variable with both kinds of access, the stateless
 * search runs one group again to record its phases. */
static bool trace_phases(const explore_setting *whole, const object_facts *known,
                         run_accumulator *gathered, const uint32_t *groups, arena *mem)
{
    size_t count = whole->code->objects.count;
    object_facts *facts = arena_copy(mem, known, 2 * count, sizeof *facts);
    launch kernel = *whole->kernel;
    kernel.wants_buffers = false;
    explore_setting alone = *whole;
    alone.kernel = &kernel;
    alone.facts = facts;
    alone.together = whole->group_count == 1;
    error_info ignored;
    /* A round that corrects its facts clears the accumulator, so all groups start again until no
     * round does. */
    for (uint32_t clearings = UINT32_MAX; facts && clearings != gathered->clearings;) {
        clearings = gathered->clearings;
        for (size_t object = 0, shown = 0; object < count; object++) {
            if (groups[object] == NO_INDEX || is_shown_earlier(groups, object))
                continue;
            round_rules rules = {.first_group = groups[object], .is_first_group_only = true};
            if (!round_run(&alone, facts, gathered, rules, &ignored))
                return false;
            if (shown++ == 0)
                clearings = gathered->clearings;
        }
    }
    return facts && gathered->findings.count == 0;
}

bool single_run_settle(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *gathered, atomic_int *spare_cores, uint32_t *suspect)
{
    if (setting->asked->filter)
        return false;
    arena *mem = arena_create(setting->budget);
    lockstep_task task = {setting->plan, setting->deadline,  setting->budget,
                          spare_cores,   gathered->coverage, setting->steps};
    lockstep_verdict verdict = {0};
    bool is_settled = mem && lockstep_run(&task, &verdict, mem) &&
                      trace_phases(setting, facts, gathered, verdict.mixing_groups, mem);
    product_destroy(&gathered->known);
    is_settled = is_settled && product_add(&gathered->known, setting, verdict.terms, 1);
    arena_destroy(mem);
    *suspect = verdict.suspect;
    if (is_settled)
        gathered->groups_exhausted = setting->group_count;
    else
        run_accumulator_clear(gathered);
    return is_settled;
}
