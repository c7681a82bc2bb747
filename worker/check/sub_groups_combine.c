/* Makes one result of a kernel's results at each size of sub-group. A message that holds for only
 * some sizes names them. */
#include "common/result/schedule_notes.h"
#include "worker/check/sub_groups.h"
#include "worker/findings/explain.h"
#include "worker/search/axiomatic/outcomes.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

typedef unsigned size_set; /* a bit for each of the results */

typedef struct {
    result_warning text;
    size_set sizes;
} remark;

typedef LIST(remark) remark_list;

typedef struct {
    const sized_results *all;
    explainer out;
    size_set every, failing, passing;
    run_mode mode;
    bool lanes_converge;
    LIST(result_finding) findings;
    remark_list assumes, warnings, faults, limits;
} combiner;

static void add_remark(combiner *self, remark_list *list, remark next)
{
    for (size_t i = 0; i < list->count; i++) {
        remark *each = &list->items[i];
        if (source_same_position(each->text.at, next.text.at) &&
            strcmp(each->text.message, next.text.message) == 0) {
            each->sizes |= next.sizes;
            return;
        }
    }
    self->out.failed |= !LIST_ADD(self->out.mem, *list, next);
}

static const char *list_sizes(explainer *out, const sized_results *all, size_set sizes,
                              const char *before_last)
{
    const char *text = "";
    sizes &= (1U << all->count) - 1;
    for (size_t i = 0; i < all->count; i++)
        if (sizes >> i & 1)
            text = EXPLAIN(out, "%s%s%" PRIu32, text,
                           !*text             ? ""
                           : sizes >> (i + 1) ? ", "
                                              : before_last,
                           all->sizes[i]);
    return text;
}

const char *sub_groups_spell_sizes(explainer *out, const sized_results *all, unsigned sizes)
{
    return list_sizes(out, all, sizes, " and ");
}

static const char *spell_sizes(combiner *self, size_set sizes)
{
    return sub_groups_spell_sizes(&self->out, self->all, sizes);
}

static const char *spell_remark(combiner *self, const remark *note)
{
    if (note->sizes == self->every)
        return note->text.message;
    return EXPLAIN(&self->out, "with sub-groups of %s: %s", spell_sizes(self, note->sizes),
                   note->text.message);
}

static size_set sizes_showing(const combiner *self, const result_finding *finding)
{
    size_set sizes = 0;
    for (size_t i = 0; i < self->all->count; i++)
        for (size_t f = 0; f < self->all->results[i].finding_count; f++) {
            const result_finding *each = &self->all->results[i].findings[f];
            sizes |=
                (size_set)(trial_same_finding(each, finding) && each->allowed == finding->allowed)
                << i;
        }
    return sizes;
}

static size_set sizes_refuting_claim(const combiner *self)
{
    size_set sizes = 0;
    for (size_t i = 0; i < self->all->count; i++)
        sizes |= (size_set)result_has_false_claim(&self->all->results[i]) << i;
    return sizes;
}

/* A fault that a new version adds fails the refinement even if an @Allow names it. */
static bool is_excused(const result_finding *finding)
{
    return finding->allowed && finding->kind != FINDING_NEW_BEHAVIOUR;
}

static bool has_common_fault(const combiner *self)
{
    const check_result *first = &self->all->results[0];
    for (size_t f = 0; f < first->finding_count; f++)
        if (result_is_failed_by(&first->findings[f], self->mode) &&
            sizes_showing(self, &first->findings[f]) == self->every)
            return true;
    return sizes_refuting_claim(self) == self->every;
}

/* A fault that shows at only some sizes becomes a warning. It stays a finding if every size fails
 * but no fault is common to all (`keeps_all`). */
static void weigh_finding(combiner *self, result_finding finding, size_set sizes, bool keeps_all)
{
    remark note = {{finding.message, finding.accesses[0].at}, sizes};
    if (sizes == self->every || is_excused(&finding) || keeps_all) {
        finding.message = spell_remark(self, &note);
        self->out.failed |= !LIST_ADD(self->out.mem, self->findings, finding);
        return;
    }
    note.text.message =
        EXPLAIN(&self->out, "%s: %s", result_finding_name(finding.kind), finding.message);
    add_remark(self, &self->faults, note);
}

/* The usual size comes first, so that it gives the example of a finding that it shows. */
static void gather_findings(combiner *self)
{
    const sized_results *all = self->all;
    bool keeps_all = self->failing == self->every && !has_common_fault(self);
    size_set seen = 0;
    for (size_t turn = 0; turn < all->count; turn++) {
        size_t i = (all->usual + turn) % all->count;
        for (size_t f = 0; f < all->results[i].finding_count; f++) {
            size_set sizes = sizes_showing(self, &all->results[i].findings[f]);
            if (!(sizes & seen))
                weigh_finding(self, all->results[i].findings[f], sizes, keeps_all);
        }
        seen |= 1U << i;
    }
}

static void gather_remarks(combiner *self, size_t index)
{
    const check_result *each = &self->all->results[index];
    size_set own = 1U << index;
    if (each->status == STATUS_ERROR)
        add_remark(self, &self->faults, (remark){{each->error.message, NO_POS}, own});
    if (result_has_false_claim(each) && sizes_refuting_claim(self) != self->every)
        add_remark(self, &self->faults,
                   (remark){{"the condition does not hold", each->condition.at}, own});
    for (size_t i = 0; i < each->assume_count; i++)
        add_remark(self, &self->assumes, (remark){{each->assumes[i], NO_POS}, own});
    for (size_t i = 0; i < each->warning_count; i++)
        add_remark(self, &self->warnings, (remark){each->warnings[i], own});
    if (each->limit)
        add_remark(self, &self->limits, (remark){{each->limit_detail, NO_POS}, own});
}

static void write_assumptions(combiner *self, check_result *result)
{
    const char **assumes = explain_array(&self->out, self->assumes.count + 1, sizeof *assumes);
    if (!assumes)
        return;
    for (size_t i = 0; i < self->assumes.count; i++)
        assumes[i] = spell_remark(self, &self->assumes.items[i]);
    assumes[self->assumes.count] =
        EXPLAIN(&self->out, "no size of sub-group is stated, so it was checked with %s",
                spell_sizes(self, self->every));
    result->assumes = assumes;
    result->assume_count = self->assumes.count + 1;
}

/* A warning that only some passing sizes give is dropped, since it is about something that the
 * other sizes need, such as an @Allow. */
static void write_warnings(combiner *self, check_result *result)
{
    for (size_t i = 0; i < self->faults.count; i++)
        add_remark(self, &self->warnings, self->faults.items[i]);
    result_warning *warnings = explain_array(&self->out, self->warnings.count, sizeof *warnings);
    result->warnings = warnings;
    result->warning_count = 0;
    for (size_t i = 0; warnings && i < self->warnings.count; i++) {
        const remark *each = &self->warnings.items[i];
        if (each->sizes == self->every || each->sizes & ~self->passing)
            warnings[result->warning_count++] =
                (result_warning){spell_remark(self, each), each->text.at};
    }
}

static const char *append(combiner *self, const char *text, const remark_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        text = explain_list(&self->out, text, "; ", spell_remark(self, &list->items[i]));
    return text;
}

static const char *spell_split(combiner *self)
{
    const char *text =
        EXPLAIN(&self->out, "no size of sub-group is stated, and it fails with %s only",
                spell_sizes(self, self->failing));
    if (!self->lanes_converge)
        return text;
    return EXPLAIN(&self->out, "%s, so in lock-step it relies on sub-groups of %s", text,
                   list_sizes(&self->out, self->all, ~self->failing, " or "));
}

/* A limit that a setting can raise is named before any other. */
static void write_limit(combiner *self, check_result *result)
{
    bool is_split = self->failing && self->failing != self->every;
    result_set_limit(result, is_split ? LIMIT_GUESS : LIMIT_NONE, NULL);
    for (const check_result *each = self->all->results;
         each < self->all->results + self->all->count; each++) {
        result->covered &= each->covered;
        if (each->limit && (!result->limit || result_ran_out(each)))
            result->limit = each->limit;
    }
    const char *split = is_split ? append(self, spell_split(self), &self->faults) : NULL;
    result->limit_detail = append(self, split, &self->limits);
}

static void write_outcomes(combiner *self, check_result *result)
{
    const check_result usual = *result;
    LIST(result_outcome) outcomes = {0};
    result->executions = result->unfinished = 0;
    result->condition.positive = result->condition.negative = 0;
    for (const check_result *each = self->all->results;
         each < self->all->results + self->all->count; each++) {
        result->executions += each->executions;
        result->unfinished += each->unfinished;
        result->condition.positive += each->condition.positive;
        result->condition.negative += each->condition.negative;
        if (each->condition.holds != usual.condition.holds)
            result->condition.holds = ANSWER_UNKNOWN;
        for (size_t i = 0; each->term_count == usual.term_count && i < each->outcome_count; i++)
            self->out.failed |= !LIST_ADD(self->out.mem, outcomes, each->outcomes[i]);
    }
    outcomes_unite(result, outcomes.items, outcomes.count, usual.term_count);
}

/* A location is phased only if it is so at every size. */
static void write_phases(combiner *self, check_result *result)
{
    result_phasing *phasings =
        explain_array(&self->out, result->phasing_count, sizeof *result->phasings);
    for (size_t p = 0; phasings && p < result->phasing_count; p++) {
        phasings[p] = result->phasings[p];
        for (size_t i = 0; i < self->all->count; i++) {
            const check_result *each = &self->all->results[i];
            for (size_t other = 0; other < each->phasing_count; other++)
                if (phasings[p].phased == ANSWER_YES &&
                    each->phasings[other].phased != ANSWER_YES &&
                    strcmp(each->phasings[other].location, phasings[p].location) == 0)
                    phasings[p] = each->phasings[other];
        }
    }
    result->phasings = phasings;
}

bool sub_groups_combine(const sized_results *all, sub_group_sweep *sweep, arena *mem,
                        check_result *result)
{
    combiner self = {all,
                     {sweep->code, .mem = mem},
                     (1U << all->count) - 1,
                     .mode = sweep->mode,
                     .lanes_converge = sweep->lanes_converge};
    assert(all->usual < all->count && all->count <= MOST_SUB_GROUP_SIZES);
    size_set erring = 0;
    for (size_t i = 0; i < all->count; i++) {
        result_status status = all->results[i].status;
        erring |= (size_set)(status == STATUS_ERROR) << i;
        self.failing |= (size_set)(status == STATUS_FAIL || status == STATUS_ERROR) << i;
        self.passing |= (size_set)(status == STATUS_PASS) << i;
    }
    sweep->clean_size = 0;
    for (size_t i = 0; self.failing && i < all->count; i++)
        if (!(self.failing >> i & 1) && (i <= all->usual || !sweep->clean_size))
            sweep->clean_size = all->sizes[i];
    if (erring && self.failing == self.every) {
        *result = all->results[__builtin_ctz(erring)];
        return true;
    }
    *result = all->results[erring >> all->usual & 1 ? (size_t)__builtin_ctz(~erring) : all->usual];
    gather_findings(&self);
    for (size_t i = 0; i < all->count; i++) {
        gather_remarks(&self, i);
        self.out.failed |= !schedule_notes_join(result, &all->results[i], mem);
    }
    result->findings = self.findings.items;
    result->finding_count = self.findings.count;
    write_outcomes(&self, result);
    write_phases(&self, result);
    write_assumptions(&self, result);
    write_warnings(&self, result);
    write_limit(&self, result);
    result_settle(result, self.mode);
    assert(self.out.failed || (result->status == STATUS_FAIL) == (self.failing == self.every));
    assert(self.out.failed || (result->status == STATUS_PASS) == (self.passing == self.every));
    return !self.out.failed;
}
