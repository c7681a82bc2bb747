#include "worker/check/survey.h"

#include "worker/check/coverage.h"

#include <assert.h>
#include <string.h>

/* Guessed launches are small, and so need fewer steps. */
enum {
    STEPS_FOR_GUESSED_LAUNCH = 50000000,
    STEPS_FOR_STATED_LAUNCH = 800000000,
    STEPS_FOR_SPARES = 300000000,
    SHRINK = 4,
    MOST_CUTS = 2,
};

static bool is_about_order(finding_kind kind)
{
    return kind == FINDING_DATA_RACE || kind == FINDING_MIXED_ATOMICITY || kind == FINDING_FLAG;
}

/* Whether a trial is evidence that the finding depends on the inputs. It is not if it never ran the
 * finding's accesses. */
static bool speaks_against(const survey *self, const trial *run, const trial *likeliest,
                           const result_finding *finding)
{
    if (!run || trial_shows(run, finding))
        return false;
    for (size_t i = 0; result_is_complete(&run->result) && i < finding->access_count; i++) {
        source_pos at = finding->accesses[i].at;
        if (trial_reached(self->job, likeliest, at) && !trial_reached(self->job, run, at))
            return false;
    }
    return true;
}

/* Code that accumulates into a cell, or uses an atomic on it, expects indexes to repeat. */
static bool expects_collisions(const trial *run, const result_finding *finding)
{
    for (size_t i = 0; finding->access_count == 2 && i < run->result.finding_count; i++) {
        const result_finding *each = &run->result.findings[i];
        const result_event *pair = each->accesses;
        bool is_update = each->kind == FINDING_DATA_RACE && pair[0].at.line == pair[1].at.line &&
                         pair[0].operation != pair[1].operation;
        if (is_update && (source_same_position(finding->accesses[0].at, pair[0].at) ||
                          source_same_position(finding->accesses[0].at, pair[1].at)))
            return true;
    }
    return finding->accesses[0].atomic || finding->accesses[1].atomic;
}

/* Whether a finding is independent of the guessed inputs. A race between addresses that no input
 * chose needs only the right branches, which some input takes. Any other finding must show with the
 * likeliest inputs, and not vanish with others. */
static bool is_firm(const survey *self, const shape_trials *shape, const result_finding *finding)
{
    bool is_race = is_about_order(finding->kind);
    for (filling each = 0; each < FILLING_COUNT; each++) {
        const trial *run = shape->trials[each];
        if (run && trial_shows(run, finding) &&
            (!trial_is_steered(run) ||
             (is_race && each <= FILL_SMALL && !run->coverage.open_address)))
            return true;
    }
    const trial *likeliest = shape->trials[FILL_MATCHING];
    const trial *zeroed = shape->trials[FILL_ZEROED];
    const result_finding *collision = is_race && zeroed ? trial_shows(zeroed, finding) : NULL;
    if (collision && !trial_shows(likeliest, finding))
        return expects_collisions(zeroed, collision);
    for (filling each = FILL_ZEROED; each <= FILL_SPREAD; each++)
        if ((each != FILL_SMALL || !is_race) &&
            speaks_against(self, shape->trials[each], likeliest, finding))
            return false;
    return trial_shows(likeliest, finding) != NULL;
}

static bool is_global_race(const result_finding *finding)
{
    return finding->kind == FINDING_DATA_RACE && finding->accesses[0].region_bits == REGION_GLOBAL;
}

static bool is_misfit(const survey *self, const shape_trials *shape)
{
    const check_result *result = &shape->trials[FILL_MATCHING]->result;
    bool has[FINDING_KIND_COUNT] = {false};
    for (size_t i = 0; self->has_open_sizes && i < result->finding_count; i++)
        has[result->findings[i].kind] |= !result->findings[i].allowed &&
                                         !is_global_race(&result->findings[i]) &&
                                         is_firm(self, shape, &result->findings[i]);
    /* If the smallest group was a misfit and no array shows the tile's size, a race in local memory
     * is taken to mean that this group is larger than the tile. */
    if (has[FINDING_DATA_RACE] && self->tried[0].is_misfit && self->shapes.fitted == MOST_SHAPES)
        return true;
    /* A missing barrier also leaves cells unwritten, whatever the size, and races on them. */
    return has[FINDING_OUT_OF_BOUNDS] || has[FINDING_UNDEFINED_VALUE] ||
           has[FINDING_MISALIGNED_ACCESS] ||
           (has[FINDING_UNINITIALIZED_READ] && !has[FINDING_DATA_RACE]);
}

/* Whether the launch suits the kernel. The search of a racy kernel is seldom complete, so one
 * finished execution is enough. */
static bool suits(const shape_trials *shape)
{
    const check_result *result = &shape->trials[FILL_MATCHING]->result;
    return !shape->is_misfit && (result_is_complete(result) || result->executions > 0);
}

static bool any_shape_suits(const survey *self)
{
    for (size_t i = 0; i < self->tried_count; i++)
        if (suits(&self->tried[i]))
            return true;
    return false;
}

finding_blame survey_blame(const survey *self, size_t shape, const result_finding *finding)
{
    if (!is_firm(self, &self->tried[shape], finding))
        return BLAME_INPUTS;
    if (!self->tried[shape].is_misfit)
        return shape < self->shapes.usual_count || suits(&self->tried[shape]) ? BLAME_KERNEL
                                                                              : BLAME_SIZES;
    size_t likeliest = self->shapes.fitted < self->tried_count ? self->shapes.fitted : 0;
    bool is_excused = any_shape_suits(self) || !self->tried[likeliest].is_misfit;
    return shape == likeliest && !is_excused ? BLAME_KERNEL : BLAME_SIZES;
}

void survey_add_reached(const survey *self, bool **reached)
{
    for (size_t i = 0; i < self->tried_count; i++)
        for (filling each = 0; !self->tried[i].is_dismissed && each < FILLING_COUNT; each++)
            if (self->tried[i].trials[each])
                coverage_add(&(launch_coverage){reached}, &self->tried[i].trials[each]->coverage,
                             &self->job->bound->base.code);
}

bool survey_ran_through(const survey *self)
{
    for (size_t i = 0; i < self->tried_count; i++)
        for (filling each = 0; !self->tried[i].is_dismissed && each < FILLING_COUNT; each++)
            if (self->tried[i].trials[each] &&
                !result_is_complete(&self->tried[i].trials[each]->result))
                return false;
    return true;
}

static bool missed_any(const survey *self)
{
    const kernel_case *job = self->job;
    bool **reached = coverage_create(&job->bound->base.code, job->work);
    if (reached)
        survey_add_reached(self, reached);
    return !reached ||
           coverage_count_missed(&job->bound->base.code, job->shared, reached, NULL) > 0;
}

static bool try_filling(survey *self, size_t shape, filling inputs, uint64_t steps)
{
    guess choice = {self->shapes.sizes[shape], inputs, NO_INDEX, inputs};
    const trial *run = trial_run(self->job, &choice, steps, shape == 0 && inputs == FILL_MATCHING);
    self->tried[shape].trials[inputs] = run;
    if (!run)
        return false;
    self->steps_taken += run->steps;
    if (run->result.limit == LIMIT_GUESS && self->cut_count++ == 0)
        self->steps_per_trial /= SHRINK;
    return true;
}

static bool try_shape(survey *self)
{
    assert(self->tried_count < self->shapes.count);
    size_t index = self->tried_count++;
    shape_trials *shape = &self->tried[index];
    bool is_stated = !self->has_open_inputs && !self->has_open_sizes;
    if (!try_filling(self, index, FILL_MATCHING,
                     is_stated ? UNLIMITED_STEPS : self->steps_per_trial))
        return false;
    const trial *first = shape->trials[FILL_MATCHING];
    /* If no open input chose a branch or an address, the search is the same for all inputs and can
     * still pass, so it runs again with no limit on its steps. */
    if (!is_stated && !self->has_open_sizes && first->result.limit == LIMIT_GUESS &&
        !trial_is_steered(first) && !try_filling(self, index, FILL_MATCHING, UNLIMITED_STEPS))
        return false;
    first = shape->trials[FILL_MATCHING];
    bool has_terms = self->has_open_inputs && self->job->bound->base.asked.term_count > 0;
    bool varies = first->result.status != STATUS_ERROR &&
                  (trial_is_steered(first) || first->coverage.has_open_term);
    for (filling each = FILL_ZEROED; varies && each < FILLING_COUNT; each++) {
        bool is_needed = each <= FILL_SPREAD || (each == FILL_ONES && has_terms) ||
                         (index == 0 && self->cut_count == 0 && missed_any(self));
        if (is_needed && !try_filling(self, index, each, self->steps_per_trial))
            return false;
    }
    shape->is_misfit = is_misfit(self, shape);
    return true;
}

static bool all_are_misfits(const survey *self)
{
    for (size_t i = 0; i < self->tried_count; i++)
        if (!self->tried[i].is_misfit)
            return false;
    return true;
}

step_budget survey_steps_per_guess(const binding *bound)
{
    return (step_budget){bound->global.dimensions ? STEPS_FOR_STATED_LAUNCH
                                                  : STEPS_FOR_GUESSED_LAUNCH};
}

bool survey_run(survey *self, const kernel_case *job)
{
    const binding *bound = job->bound;
    *self = (survey){.job = job,
                     .shapes = shapes_choose(bound, job->shared, job->is_general),
                     .has_open_inputs = filling_has_open(bound),
                     .has_open_sizes = shapes_are_open(bound),
                     .steps_per_trial = survey_steps_per_guess(bound).left};
    while (self->tried_count < self->shapes.usual_count &&
           (self->cut_count < MOST_CUTS || all_are_misfits(self))) {
        if (!try_shape(self))
            return false;
        if (self->tried[0].trials[FILL_MATCHING]->result.status == STATUS_ERROR)
            return true;
    }
    self->is_cut_short = self->tried_count < self->shapes.usual_count;
    uint64_t end = self->steps_taken + STEPS_FOR_SPARES;
    while (!self->is_cut_short && self->tried_count < self->shapes.count && all_are_misfits(self) &&
           self->steps_taken < end)
        if (!try_shape(self))
            return false;
    size_t fitted = self->shapes.fitted;
    bool fit_suits = fitted < self->tried_count && suits(&self->tried[fitted]);
    for (size_t i = 0; i < self->tried_count; i++)
        self->tried[i].is_dismissed =
            self->tried[i].is_misfit && (fit_suits || i >= self->shapes.usual_count);
    return true;
}
