/* Folds the trials' findings. One that a guess may have caused becomes a warning, which says what
 * it depends on. */
#include "worker/check/combine.h"

#include <string.h>

enum { MOST_DOUBTS = 8 };

typedef struct {
    combiner *whole;
    LIST(const result_finding *) doubts;
    LIST(const trial *) probes;
    step_budget steps; /* for all probes */
} finding_filter;

static bool is_kept(const combiner *self, const result_finding *finding)
{
    for (size_t i = 0; i < self->findings.count; i++)
        if (trial_same_finding(&self->findings.items[i], finding))
            return true;
    return false;
}

static const trial *probe(finding_filter *self, const guess *choice)
{
    for (size_t i = 0; i < self->probes.count; i++)
        if (memcmp(&self->probes.items[i]->choice, choice, sizeof *choice) == 0)
            return self->probes.items[i];
    if (self->steps.left == 0)
        return NULL;
    const trial *run = trial_run(self->whole->done->job, choice, self->steps.left, false);
    steps_take(&self->steps, run ? run->steps : 0);
    self->whole->out.failed |= !run || !LIST_ADD(self->whole->out.mem, self->probes, run);
    return run;
}

/* Names the inputs on which the finding depends: each one that makes it vanish when that input
 * alone is filled as in a trial that lacks the finding. */
static const char *find_causes(finding_filter *self, const shape_trials *shape, const trial *run,
                               const result_finding *finding)
{
    const binding *bound = self->whole->done->job->bound;
    guess choice = run->choice;
    for (choice.excepted = 0; choice.excepted < FILLING_COUNT; choice.excepted++)
        if (shape->trials[choice.excepted] && !trial_shows(shape->trials[choice.excepted], finding))
            break;
    const char *causes = NULL;
    for (uint32_t i = 0; choice.excepted < FILLING_COUNT && i < bound->parameter_count; i++) {
        choice.exception = i;
        const trial *other = filling_is_open(&bound->parameters[i]) ? probe(self, &choice) : NULL;
        if (other && result_is_complete(&other->result) && !trial_shows(other, finding))
            causes = explain_list(&self->whole->out, causes, " and ",
                                  EXPLAIN(&self->whole->out, "`%s`", bound->parameters[i].name));
    }
    return causes ? causes : "the open inputs";
}

static void doubt(finding_filter *self, size_t shape, const trial *run,
                  const result_finding *finding)
{
    combiner *whole = self->whole;
    /* Addresses made from sizes that do not match the launch collide in most kernels. */
    if (finding->kind == FINDING_DATA_RACE && run->choice.inputs >= FILL_SMALL &&
        run->coverage.open_address)
        return;
    whole->has_doubts = true;
    for (size_t i = 0; i < self->doubts.count; i++)
        if (trial_same_finding(self->doubts.items[i], finding))
            return;
    if (self->doubts.count == MOST_DOUBTS)
        return;
    whole->out.failed |= !LIST_ADD(whole->out.mem, self->doubts, finding);
    const char *reason =
        survey_blame(whole->done, shape, finding) == BLAME_SIZES
            ? EXPLAIN(
                  &whole->out,
                  "it shows with the guess %s, which may not suit the kernel; state the @Launch",
                  shapes_spell(&whole->out, &run->choice.sizes))
            : EXPLAIN(&whole->out, "it shows with %s, and depends on %s; state that in an @Input",
                      filling_text(run->choice.inputs),
                      find_causes(self, &whole->done->tried[shape], run, finding));
    source_pos at =
        finding->access_count ? finding->accesses[0].at : whole->done->job->bound->base.kernel->at;
    explain_warn(&whole->out, at,
                 EXPLAIN(&whole->out, "possible %s: %s; %s", result_finding_name(finding->kind),
                         finding->message, reason));
}

/* Keeps the findings that are firm. With `doubts`, it warns of those that were not kept. */
static void filter_findings(finding_filter *self, size_t shape, const trial *run, bool doubts)
{
    combiner *whole = self->whole;
    for (size_t i = 0; run && i < run->result.finding_count; i++) {
        const result_finding *finding = &run->result.findings[i];
        if (is_kept(whole, finding))
            continue;
        if (doubts)
            doubt(self, shape, run, finding);
        else if (finding->allowed || survey_blame(whole->done, shape, finding) == BLAME_KERNEL)
            whole->out.failed |= !LIST_ADD(whole->out.mem, whole->findings, *finding);
    }
}

unsigned combine_twin_dimensions(const kernel_case *job, const result_finding *finding)
{
    const result_item *first = finding->accesses[0].item;
    const result_item *second = finding->accesses[1].item;
    if (job->bound->global.dimensions || finding->kind != FINDING_DATA_RACE || !first || !second)
        return 0;
    unsigned differing = 0;
    for (unsigned i = 0; i < 3; i++)
        differing |= (unsigned)(first->group_id[i] != second->group_id[i]) << i;
    return differing & job->shared->asks_groups ? 0 : differing;
}

static void warn_of_twin_groups(combiner *self, const result_finding *finding)
{
    const kernel_case *job = self->done->job;
    unsigned differing = combine_twin_dimensions(job, finding);
    if (differing)
        explain_warn(&self->out, job->bound->base.kernel->at,
                     EXPLAIN(&self->out,
                             "the guessed launch has two work-groups in dimension %d, which the "
                             "kernel does not tell apart; if it is made for one, state the @Launch",
                             __builtin_ctz(differing)));
}

void combine_findings(combiner *self)
{
    const survey *done = self->done;
    if (!done->has_open_inputs && !done->has_open_sizes) {
        for (size_t i = 0; i < self->result->finding_count; i++)
            self->out.failed |= !LIST_ADD(self->out.mem, self->findings, self->result->findings[i]);
        return;
    }
    finding_filter filter = {.whole = self, .steps = {done->steps_per_trial / 2}};
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < done->tried_count; i++)
            for (filling each = 0; !done->tried[i].is_dismissed && each < FILLING_COUNT; each++)
                filter_findings(&filter, i, done->tried[i].trials[each], round == 1);
    for (size_t i = 0; i < self->findings.count; i++)
        warn_of_twin_groups(self, &self->findings.items[i]);
}

static bool has_race_at(const combiner *self, source_pos at)
{
    for (size_t i = 0; i < self->findings.count; i++)
        for (size_t a = 0; a < self->findings.items[i].access_count; a++)
            if (source_same_position(self->findings.items[i].accesses[a].at, at))
                return true;
    return false;
}

/* Unphased outweighs unknown, which outweighs phased. */
static int weight(result_answer phased)
{
    return phased == ANSWER_NO ? 2 : phased == ANSWER_UNKNOWN;
}

void combine_phases(combiner *self)
{
    LIST(result_phasing) all = {0};
    for (size_t t = 0; t < self->trials.count; t++) {
        const check_result *each = &self->trials.items[t]->result;
        for (size_t p = 0; p < each->phasing_count; p++) {
            result_phasing next = each->phasings[p];
            if (next.phased == ANSWER_NO && self->trials.count > 1 &&
                !has_race_at(self, next.unordered[0].at))
                next.phased = ANSWER_UNKNOWN;
            size_t i = 0;
            while (i < all.count && strcmp(all.items[i].location, next.location) != 0)
                i++;
            if (i == all.count || t == 0)
                self->out.failed |= !LIST_ADD(self->out.mem, all, next);
            else if (weight(next.phased) > weight(all.items[i].phased))
                all.items[i] = next;
        }
    }
    self->result->phasings = all.items;
    self->result->phasing_count = all.count;
}
