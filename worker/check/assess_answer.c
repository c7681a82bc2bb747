/* Gives one of the four answers: proved, refuted, proved under a contract, or not proved. */
#include "worker/check/assess_parts.h"

#include "common/base/deadline.h"
#include "common/result/schedule_notes.h"
#include "worker/check/allowances.h"
#include "worker/check/notes.h"
#include "worker/check/variations.h"
#include "worker/search/axiomatic/verdict.h"

#include <inttypes.h>

enum { MOST_DOUBTS = 4 };

typedef struct {
    const assessment *found;
    const kernel_case *job;
    explainer out;
    check_result *result;
    const check_result *searched; /* NULL if there was no search, or it met an error */
} answer;

static const char *settling_lines(answer *self)
{
    const binding *bound = self->job->bound;
    const char *inputs = NULL;
    bool needs_shared = false;
    for (size_t i = 0; i < bound->parameter_count; i++)
        if (!bound->parameters[i].is_stated &&
            parameter_is_dynamic_shared(bound->parameters[i].declared))
            needs_shared = true;
        else if (!bound->parameters[i].is_stated)
            inputs = explain_list(&self->out, inputs, ", ",
                                  EXPLAIN(&self->out, "%s = ...", bound->parameters[i].name));
    const char *lines = !shapes_are_open(bound)                 ? NULL
                        : bound->base.code.family == FAMILY_PTX ? "grid=... block=..."
                                                                : "global=... local=...";
    if (needs_shared)
        lines = explain_list(&self->out, lines, " ", "shared=...");
    if (lines)
        lines = EXPLAIN(&self->out, "`@Launch: %s`", lines);
    if (inputs)
        lines =
            explain_list(&self->out, lines, " and ", EXPLAIN(&self->out, "`@Input: %s`", inputs));
    return EXPLAIN(&self->out, "to settle it, state the real values in the form %s", lines);
}

static const char *add_sub_group_advice(explainer *out, const char *text, uint32_t clean_size)
{
    return EXPLAIN(out,
                   "%s; to settle it, state the real size, as in `@Launch: subgroup=%" PRIu32 "`",
                   text, clean_size);
}

/* A complete search that holds for all inputs proves as much as the prover does. An undefined value
 * that is only stored hides no other kind of fault. */
static const result_proof *proof_by_search(explainer *out, const kernel_case *job,
                                           const check_result *result)
{
    const unsigned values = 1U << FINDING_UNINITIALIZED_READ | 1U << FINDING_UNDEFINED_VALUE;
    unsigned kinds = proof_attempt_kinds(job) & ~job->unchecked;
    for (size_t i = 0; i < result->finding_count; i++) {
        const result_finding *each = &result->findings[i];
        if (!each->allowed)
            kinds &= values >> each->kind & 1 && !each->leaves_untested ? ~values : 0;
    }
    result_proof *shown =
        kinds && result_is_conclusive(result) ? explain_array(out, 1, sizeof *shown) : NULL;
    if (shown)
        *shown = (result_proof){kinds, .kernel_at = job->bound->base.kernel->at};
    return shown;
}

bool assess_answer_by_search(assessment *self, check_result *result)
{
    const kernel_case *job = self->job;
    explainer out = {&job->bound->base.code, .mem = job->report};
    if (!concrete_warn_of_missed(&self->search, job))
        return false;
    *result = self->search.result;
    result->has_cut_guess = self->search.is_cut;
    if (self->search.clean_sub_group && result->limit)
        result->limit_detail =
            add_sub_group_advice(&out, result->limit_detail, self->search.clean_sub_group);
    if (concrete_is_stated(job->bound))
        return !out.failed;
    result->proof = proof_by_search(&out, job, result);
    return !out.failed && (!result_first_fault(result) || replay_add_inputs(result, job));
}

static void gather_findings(answer *self)
{
    const replay *replayed = &self->found->replayed;
    LIST(result_finding) all = {0};
    for (size_t i = 0; i < replayed->findings.count; i++)
        self->out.failed |= !LIST_ADD(self->out.mem, all, replayed->findings.items[i]);
    for (size_t i = 0; self->searched && i < self->searched->finding_count; i++)
        if (!trial_find_like(all.items, all.count, &self->searched->findings[i]))
            self->out.failed |= !LIST_ADD(self->out.mem, all, self->searched->findings[i]);
    self->result->findings = all.items;
    self->result->finding_count = all.count;
}

/* A guess need not meet an inferred contract, so what is proved under one is no doubt. */
static void warn_of_doubts(answer *self)
{
    const assessment *found = self->found;
    bool is_replayed = found->replayed.doubts.count > 0;
    const result_finding *doubts =
        is_replayed ? found->replayed.doubts.items : found->search.doubts.items;
    size_t count = is_replayed ? found->replayed.doubts.count : found->search.doubts.count;
    unsigned proved = self->result->proof ? self->result->proof->kinds : 0;
    for (size_t i = 0, shown = 0; i < count && shown < MOST_DOUBTS; i++) {
        if (proved >> doubts[i].kind & 1)
            continue;
        explain_warn(&self->out,
                     doubts[i].access_count ? doubts[i].accesses[0].at
                                            : self->job->bound->base.kernel->at,
                     EXPLAIN(&self->out, "possible %s: %s", result_finding_name(doubts[i].kind),
                             doubts[i].message));
        shown++;
    }
}

static bool has_condition(const binding *bound)
{
    return bound->base.asked.text || bound->base.asked.filter;
}

/* What the proof covers, if the host keeps its contract. */
static unsigned covered_by_proof(const answer *self)
{
    const proof_attempt *attempt = &self->found->attempt;
    unsigned open = attempt->asked & ~attempt->made.kinds;
    if (!proof_attempt_counts(attempt))
        return 0;
    return COVERS_ALL & ~open & ~(open || has_condition(self->job->bound) ? COVERS_OUTCOMES : 0);
}

static void answer_refuted(answer *self)
{
    result_set_limit(
        self->result, LIMIT_GUESS,
        "only some launches and inputs were searched, so there may be further "
        "findings; if the host never passes those of a finding, say so in an @Requires");
}

/* Time or memory that ran out is named first, since a setting can raise it. */
static void answer_not_proved(answer *self, unsigned covered)
{
    const assessment *found = self->found;
    const check_result *searched = self->searched;
    check_result *result = self->result;
    explainer *out = &self->out;
    error_code problem = found->attempt.error.code;
    const char *text =
        result_limit_of(problem) ? NULL : proof_attempt_explain(out, &found->attempt, covered);
    if (!text && !result_limit_of(problem))
        text = "a proof says nothing of a condition";
    if (searched && searched->limit)
        text =
            explain_list(out, text, "; ",
                         EXPLAIN(out, "a search does not settle it: %s", searched->limit_detail));
    else if (found->replayed.tried)
        text =
            explain_list(out, text, "; ", "a search of the prover's examples found no such fault");
    if (found->search.clean_sub_group)
        text = add_sub_group_advice(out, text, found->search.clean_sub_group);
    else if (problem != ERROR_UNSUPPORTED)
        text = explain_list(out, text, "; ", settling_lines(self));
    result_set_limit(result, searched && searched->limit ? searched->limit : LIMIT_GUESS, text);
    if (deadline_now() >= self->job->limits.deadline)
        problem = ERROR_TIMEOUT;
    if (result_limit_of(problem) && !result_ran_out(result)) {
        verdict_report_limit(out, self->job->options, &(error_info){problem}, result);
        result->limit_detail = EXPLAIN(out, "%s; %s", result->limit_detail, text);
    }
    warn_of_doubts(self);
}

static void choose_answer(answer *self)
{
    check_result *result = self->result;
    unsigned proved = covered_by_proof(self);
    unsigned searched =
        self->searched && self->searched->limit != LIMIT_MODEL ? self->searched->covered : 0;
    result_set_limit(result, LIMIT_NONE, NULL);
    if (result_first_fault(result))
        answer_refuted(self);
    else
        allowances_limit(&self->out, self->job, result);
    if (result->limit)
        return;
    if ((proved | searched) != COVERS_ALL)
        answer_not_proved(self, proved | searched);
    else if (result->proof && result->proof->require_count)
        result_set_limit(result, LIMIT_CONTRACT,
                         "it is clean if the host keeps a contract that is not stated; if the host "
                         "does, state it in an @Requires");
}

/* The analysis rests on the absence of races and divergence. */
static void add_variations(answer *self)
{
    const unsigned needed = 1U << FINDING_DATA_RACE | 1U << FINDING_BARRIER_DIVERGENCE;
    const launch *kernel = &self->found->attempt.job.bound->base;
    const result_proof *shown = self->result->proof;
    arena *mem =
        shown && (shown->kinds & needed) == needed ? arena_create(self->job->limits.budget) : NULL;
    if (mem)
        variations_report(&self->out, kernel, variation_find(kernel, mem), self->result);
    arena_destroy(mem);
}

/* An error counts only if nothing has answered in spite of it. */
static const error_info *find_error(const assessment *self, const check_result *result)
{
    if (result->status != STATUS_INCOMPLETE || proof_attempt_is_whole(&self->attempt))
        return NULL;
    if (self->replayed.error.code)
        return &self->replayed.error;
    return self->steps && self->search.result.status == STATUS_ERROR ? &self->search.result.error
                                                                     : NULL;
}

bool assess_answer(assessment *self, check_result *result)
{
    const kernel_case *job = self->job;
    const proof_attempt *attempt = &self->attempt;
    bool is_proved = proof_attempt_is_whole(attempt) && attempt->made.requires.count == 0;
    check_result *searched = &self->search.result;
    if (self->steps && searched->status == STATUS_PASS && !is_proved &&
        self->replayed.findings.count == 0)
        return assess_answer_by_search(self, result);
    if (result_first_fault(searched) && !replay_add_inputs(searched, job))
        return false;
    answer next = {self, job, {&job->bound->base.code, .mem = job->report}, result};
    if (self->steps && searched->status != STATUS_ERROR)
        next.searched = searched;
    *result = next.searched ? *next.searched : self->replayed.shown;
    if (!next.searched)
        schedule_notes_clear(result);
    notes_begin(&next.out, job);
    result_proof *shown = proof_attempt_report(&next.out, attempt);
    if (shown && next.searched && shown->require_count == 0 && !result_first_fault(searched))
        shown->kinds |= searched->covered & attempt->asked;
    result->proof = shown;
    if (next.searched)
        explain_take_notes(&next.out, next.searched);
    notes_end(&next.out, job);
    gather_findings(&next);
    choose_answer(&next);
    if (!result->variations && !result_first_fault(result))
        add_variations(&next);
    explain_give_notes(&next.out, result);
    result->is_kernel = true;
    result->has_cut_guess = self->search.is_cut || self->replayed.is_cut;
    result_settle(result, MODE_CHECK);
    const error_info *error = find_error(self, result);
    if (error)
        *result = (check_result){.status = STATUS_ERROR, .error = *error};
    return !next.out.failed;
}
