#include "worker/search/stateless/round.h"

#include "common/os/thread_pool.h"
#include "worker/search/stateless/thread.h"

#include <math.h>
#include <string.h>

enum { FUEL_PER_RUN = 256, FUEL_BEFORE_HELP = 200000, MOST_SAMPLES = 200 };

typedef struct {
    const explore_setting *setting;
    object_facts *facts;
    run_accumulator *totals;
    round_rules rules;
    uint32_t unit_count;
    atomic_uint next_unit;
    atomic_bool cancelled;
    /* Set by the thread that sets `cancelled`, and read after all have been joined. */
    run_status verdict; /* RUN_GOING if nothing cut the round short */
    error_info err;
    object_facts *learnt;
    thread_pool pool; /* the first thread's */
} round_state;

static bool take_next_choice(run_state *run)
{
    if (run->now.choices_made < run->unit.replayed) { /* see run_choose */
        assert(run->unit.racy_load);
        run_leave_gap(run, GAP_RACE, run->unit.racy_load);
    }
    run->unit.choices.count = run->now.choices_made;
    for (; run->unit.choices.count > 0; run->unit.choices.count--) {
        run_choice *last = &run->unit.choices.items[run->unit.choices.count - 1];
        if (++last->taken < last->options + (last->may_postpone && last->postponed_by == NO_INDEX))
            break;
    }
    run->unit.replayed = run->unit.choices.count;
    return run->unit.choices.count > 0;
}

/* Knuth's estimate of a tree's size, from one path through it. */
static void estimate_size(run_state *run)
{
    double log_size = 0;
    for (size_t i = 0; i < run->now.choices_made; i++) {
        const run_choice *each = &run->unit.choices.items[i];
        if (each->postponed_by == NO_INDEX)
            log_size += log2(each->options + each->may_postpone);
    }
    run->unit.log_size = log_size;
}

/* Adds a run's findings and outcome to the totals. A litmus test's findings count executions, so
 * its dead ends are left out. */
static void record_run(round_state *round, run_state *run)
{
    const explore_setting *setting = run->setting;
    run_status status = run->now.status;
    if (status == RUN_ENDLESS && !setting->together)
        run_stop(run, RUN_NEEDS_OTHERS);
    if (status > RUN_ENDLESS && status != RUN_FAILED)
        return;
    if (!setting->together && status != RUN_FAILED)
        inter_group_shadow_add(&round->totals->shared, run);
    if (run_is_partial(run)) {
        run_accumulator_add_run(round->totals, run);
        return;
    }
    bool has_ended = status == RUN_FINISHED || status == RUN_STUCK;
    bool is_filtered = status == RUN_FINISHED || (status == RUN_STUCK && setting->kernel);
    if (has_ended && setting->kernel && setting->kernel->watches_terms)
        product_note_open_terms(run);
    if (has_ended ? is_filtered && !product_passes_filter(run)
                  : !setting->kernel || setting->asked->filter)
        return;
    if (status == RUN_FINISHED && setting->kernel && setting->kernel->exhibited)
        product_sight_exhibit(run);
    if (status == RUN_FINISHED)
        product_sight_unknown_terms(run);
    run_accumulator_add_run(round->totals, run);
    run->unit.runs += has_ended;
    run->unit.stuck_runs += status == RUN_STUCK;
    if (status == RUN_FINISHED)
        product_note_outcome(run);
}

/* Returns whether the unit has another run to make. */
static bool prepare_next_run(run_state *run)
{
    if (run->now.status != RUN_NEEDS_ORDER && run->unit.joined.count == run->unit.joined_in_force) {
        if (run->unit.replayed == 0)
            estimate_size(run);
        return run->is_sampling || take_next_choice(run);
    }
    run->unit.joined_in_force = run->unit.joined.count;
    run->unit.choices.count = run->unit.replayed = 0;
    return true;
}

/* Returns whether it tried every execution. */
static bool explore_unit(round_state *round, run_state *run)
{
    uint64_t fuel = round->rules.fuel / round->unit_count;
    for (uint64_t runs = 0, start = 0;; runs += run->now.status != RUN_NEEDS_ORDER) {
        if (runs == 1 && start == 0)
            start = run->fuel_used;
        if (runs > 0 &&
            (run->fuel_used - start >= fuel || (run->is_sampling && runs >= MOST_SAMPLES)))
            return false;
        if (run->racy_load_mem)
            racy_load_execute(run);
        else
            run_execute(run);
        run->fuel_used += FUEL_PER_RUN;
        record_run(round, run);
        if (run->order || run->now.status > RUN_NEEDS_ORDER ||
            run->now.status == RUN_OUT_OF_STEPS || run->now.status == RUN_CUT_SHORT)
            return false;
        if (!prepare_next_run(run)) {
            assert(!run->is_sampling && run->unit.joined_in_force == run->unit.joined.count);
            return true;
        }
    }
}

static void cancel(round_state *round, const run_state *run)
{
    if (atomic_exchange(&round->cancelled, true))
        return;
    round->verdict = run->now.status;
    round->err = run->err;
    if (round->verdict == RUN_WRONG_FACTS)
        memcpy(round->learnt, run->learnt, run->setting->code->objects.count * sizeof *run->learnt);
}

static void work_on(round_state *round, run_state *run, uint32_t unit)
{
    const explore_setting *setting = round->setting;
    arena_reset(run->unit_mem);
    memset(&run->unit, 0, sizeof run->unit);
    run->unit.first_group = unit;
    run->unit.group_count = run_is_partial(run) ? run->order->group_count
                            : setting->together ? setting->group_count
                                                : 1;
    run->unit.needs_order = ARENA_NEW(run->unit_mem, bool, setting->code->objects.count);
    run->unit.outcomes.mem = run->unit_mem;
    run->random = unit;
    /* Each unit gets an equal share of the steps, and checks them at the same points on any thread.
     * So the number of threads does not change where it stops. */
    run->unit.fuel_at_start = run->next_look_at_clock = run->fuel_used;
    run->unit.most_fuel = steps_left(setting->steps) / round->unit_count;
    if (run_allocated(run, run->unit.needs_order != NULL))
        run_accumulator_add_unit(round->totals, run, explore_unit(round, run));
    if (run->now.status > RUN_NEEDS_ORDER)
        cancel(round, run);
}

static run_bounds bounds_of(const round_state *round)
{
    const round_rules *rules = &round->rules;
    uint32_t events =
        round->setting->together ? rules->most_events_together : rules->most_events_alone;
    return (run_bounds){rules->most_run_fuel ? rules->most_run_fuel : UINT64_MAX,
                        events ? events : UINT64_MAX,
                        rules->most_resident_items ? rules->most_resident_items : UINT64_MAX};
}

static bool create_run(run_state *run, const round_state *round)
{
    const program *code = round->setting->code;
    memory_budget *budget = round->setting->budget;
    *run = (run_state){.setting = round->setting,
                       .cancelled = &round->cancelled,
                       .lasting = arena_create(budget),
                       .unit_mem = arena_create(budget),
                       .mem = arena_create(budget),
                       .consistency_mem = arena_create(budget),
                       .is_sampling = round->rules.is_sampling,
                       .order = round->rules.order,
                       .own_facts = round->rules.order ? round->facts : NULL,
                       .most = bounds_of(round)};
    if (!run->lasting || !run->unit_mem || !run->mem || !run->consistency_mem)
        return false;
    const launch *kernel = round->setting->kernel;
    if (kernel && kernel->tracks_racy_loads && !(run->racy_load_mem = arena_create(budget)))
        return false;
    run->learnt =
        arena_copy(run->lasting, round->setting->facts, code->objects.count, sizeof *run->learnt);
    if (!round->totals->coverage || !round->totals->coverage->reached)
        return run->learnt != NULL;
    bool **reached = ARENA_NEW(run->lasting, bool *, code->functions.count);
    for (size_t f = 0; reached && f < code->functions.count; f++)
        if (!(reached[f] = ARENA_NEW(run->lasting, bool, code->functions.items[f].length)))
            return false;
    run->covered.reached = reached;
    return run->learnt && reached;
}

static void *help(void *round);

static void work(round_state *round, bool is_first)
{
    run_state run;
    if (!run_allocated(&run, create_run(&run, round)))
        cancel(round, &run);
    while (!atomic_load(&round->cancelled)) {
        uint32_t unit = atomic_fetch_add(&round->next_unit, 1);
        if (unit >= round->unit_count)
            break;
        work_on(round, &run,
                round->setting->together
                    ? 0
                    : (round->rules.first_group + unit) % round->setting->group_count);
        if (is_first && run.fuel_used > FUEL_BEFORE_HELP &&
            atomic_load(&round->next_unit) < round->unit_count)
            thread_pool_grow(&round->pool, help, round);
    }
    run_accumulator_add_coverage(round->totals, &run);
    for (size_t i = 0; i < run.all_groups.count; i++)
        arena_destroy(run.all_groups.items[i]->mem);
    arena_destroy(run.lasting);
    arena_destroy(run.unit_mem);
    arena_destroy(run.mem);
    arena_destroy(run.consistency_mem);
    arena_destroy(run.racy_load_mem);
}

static void *help(void *round)
{
    work(round, false);
    return NULL;
}

bool round_run(explore_setting *setting, object_facts *facts, run_accumulator *totals,
               round_rules rules, error_info *err)
{
    size_t object_count = setting->code->objects.count;
    object_facts *learnt = facts + object_count;
    for (;;) {
        if (!run_accumulator_start_round(totals, setting))
            return error_no_memory(err);
        bool has_one_unit = setting->together || rules.is_first_group_only;
        round_state round = {setting,
                             facts,
                             totals,
                             rules,
                             has_one_unit ? 1 : setting->group_count,
                             .learnt = learnt,
                             .pool.spare_cores = rules.spare_cores};
        work(&round, true);
        thread_pool_join(&round.pool);
        run_status verdict = round.verdict;
        assert(verdict != RUN_GOING || atomic_load(&round.next_unit) >= round.unit_count);
        *err = round.err;
        if (verdict == RUN_GOING || verdict == RUN_FAILED) {
            steps_take(setting->steps, totals->fuel_used);
            return (run_accumulator_end_round(totals, setting) || error_no_memory(err)) &&
                   verdict == RUN_GOING && (!totals->is_out_of_steps || steps_run_out(err));
        }
        assert(verdict == RUN_WRONG_FACTS ? memcmp(facts, learnt, object_count * sizeof *facts) != 0
                                          : verdict == RUN_NEEDS_OTHERS && !setting->together);
        if (verdict == RUN_WRONG_FACTS)
            memcpy(facts, learnt, object_count * sizeof *facts);
        else
            setting->together = true;
        if (!rules.order) /* whose only run was not recorded */
            run_accumulator_clear(totals);
    }
}
