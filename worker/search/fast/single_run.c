#include "worker/search/fast/single_run.h"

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

/* Batches keep no history, so one group that shows a variable's phases runs again to tell them. */
static bool trace_phases(const explore_setting *whole, const object_facts *known,
                         run_accumulator *book, const uint32_t *groups, arena *mem)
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
    /* A round that corrects its facts clears the ledger, so all start again until none does. */
    for (uint32_t clearings = UINT32_MAX; facts && clearings != book->clearings;) {
        clearings = book->clearings;
        for (size_t object = 0, shown = 0; object < count; object++) {
            if (groups[object] == NO_INDEX || is_shown_earlier(groups, object))
                continue;
            round_rules rules = {.first_group = groups[object], .is_first_group_only = true};
            if (!round_run(&alone, facts, book, rules, &ignored))
                return false;
            if (shown++ == 0)
                clearings = book->clearings;
        }
    }
    return facts && book->findings.count == 0;
}

bool single_run_settle(const explore_setting *setting, const object_facts *facts,
                       run_accumulator *book, atomic_int *spare_cores, uint32_t *suspect)
{
    if (setting->asked->filter)
        return false;
    arena *mem = arena_create(setting->budget);
    lockstep_task task = {setting->plan, setting->deadline, setting->budget,
                          spare_cores,   book->coverage,    setting->steps};
    lockstep_verdict verdict = {0};
    bool is_settled = mem && lockstep_run(&task, &verdict, mem) &&
                      trace_phases(setting, facts, book, verdict.mixing_groups, mem);
    product_destroy(&book->known);
    is_settled = is_settled && product_add(&book->known, setting, verdict.terms, 1);
    arena_destroy(mem);
    *suspect = verdict.suspect;
    if (is_settled)
        book->groups_exhausted = setting->group_count;
    else
        run_accumulator_clear(book);
    return is_settled;
}
