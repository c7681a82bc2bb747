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
    return facts && !gathered->has_failure;
}

static bool is_at(const result_event *access, const program *code, const instruction *step)
{
    source_pos at = program_position(code, step);
    return access->at.line == at.line && access->at.column == at.column;
}

static bool has_finding(const run_accumulator *gathered, const program *code,
                        const lockstep_race *race)
{
    for (size_t i = 0; i < gathered->findings.count; i++) {
        const result_event *sides = gathered->findings.items[i].finding.accesses;
        const char *location = gathered->findings.items[i].finding.location;
        for (int first = 0; first < 2; first++)
            if (is_at(&sides[first], code, race->steps[0]) &&
                is_at(&sides[!first], code, race->steps[1]) && location &&
                strcmp(location, code->objects.items[race->object].name) == 0)
                return true;
    }
    return false;
}

/* The stateless search runs the groups of each allowed race, to word it. A race that it does not
 * see is on a side of a branch that was only covered, or needs another order. A tiny launch is then
 * searched in full, and in any other the race goes unlisted. */
static bool show_races(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *gathered, const lockstep_verdict *verdict)
{
    for (size_t i = 0; i < verdict->races.count; i++) {
        const lockstep_race *race = &verdict->races.items[i];
        if (has_finding(gathered, setting->code, race))
            continue;
        if (!serial_runs_of_groups(setting, facts, gathered, race->groups,
                                   race->groups[0] == race->groups[1] ? 1 : 2) ||
            (setting->item_count <= TINY_LAUNCH && !has_finding(gathered, setting->code, race)))
            return false;
    }
    return !gathered->has_failure;
}

static bool list_variations(const explore_setting *setting, explainer *out,
                            const lockstep_verdict *verdict, single_run *found)
{
    size_t count = verdict->variations.count;
    result_variation *variations = explain_array(out, count + 1, sizeof *variations);
    for (size_t i = 0; variations && i < count; i++) {
        const lockstep_variation *each = &verdict->variations.items[i];
        variations[i] =
            (result_variation){explain_text(out, setting->code->objects.items[each->object].name),
                               each->cause, program_position(setting->code, each->step)};
    }
    found->variations = variations;
    found->variation_count = count;
    return variations != NULL;
}

bool single_run_settle(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *gathered, atomic_int *spare_cores, single_run *found)
{
    if (setting->asked->filter)
        return false;
    arena *mem = arena_create(setting->budget);
    lockstep_task task = {setting->plan, setting->deadline,  setting->budget,
                          spare_cores,   gathered->coverage, setting->steps};
    lockstep_verdict verdict = {0};
    bool is_settled = mem && lockstep_run(&task, &verdict, mem) &&
                      trace_phases(setting, facts, gathered, verdict.mixing_groups, mem) &&
                      show_races(setting, facts, gathered, &verdict);
    product_destroy(&gathered->known);
    is_settled = is_settled && product_add(&gathered->known, setting, verdict.terms, 1) &&
                 list_variations(setting, &gathered->out, &verdict, found);
    arena_destroy(mem);
    found->suspect = verdict.suspect;
    if (!is_settled) {
        run_accumulator_clear(gathered);
        return false;
    }
    gathered->groups_exhausted = setting->group_count;
    if (verdict.varying_term != NO_INDEX)
        gathered->varying_term = &setting->asked->terms[verdict.varying_term];
    return true;
}
