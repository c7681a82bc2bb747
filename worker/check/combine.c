#include "worker/check/combine.h"

#include "worker/ir/fault.h"

#include <assert.h>
#include <string.h>

static void state_overlaps(combiner *self)
{
    const binding *bound = self->done->job->bound;
    size_t buffers = 0;
    bool has_alias = false;
    for (size_t i = 0; i < bound->parameter_count; i++) {
        int kind = bound->parameters[i].declared->type->kind;
        buffers += kind == DATA_POINTER || kind == DATA_IMAGE;
        has_alias |= bound->parameters[i].alias_of != NO_INDEX;
    }
    if (buffers > 1)
        explain_assume(&self->out, has_alias ? "buffers do not overlap, but where an alias says so"
                                             : "buffers do not overlap");
}

/* The searches do not try the inputs that would make these operations undefined. */
static void state_operand_assumptions(combiner *self)
{
    const program *code = &self->done->job->bound->base.code;
    for (size_t f = 0; self->done->has_open_inputs && f < code->functions.count; f++) {
        const program_function *body = &code->functions.items[f];
        for (uint32_t i = 0; self->done->job->shared->is_shared[f] && i < body->length; i++)
            if (body->code[i].op == OP_DEFINED_IF && fault_assumption(code, &body->code[i]))
                explain_assume(&self->out, fault_assumption(code, &body->code[i]));
    }
}

static void gather_notes(combiner *self)
{
    const kernel_case *job = self->done->job;
    explain_model_assumptions(&self->out, job->model);
    for (size_t i = 0; i < job->bound->warnings.count; i++)
        explain_warn(&self->out, job->bound->warnings.items[i].at,
                     job->bound->warnings.items[i].message);
    for (size_t t = 0; t < self->trials.count; t++)
        explain_take_notes(&self->out, &self->trials.items[t]->result);
    state_overlaps(self);
    state_operand_assumptions(self);
    for (size_t i = 0; i < job->bound->assumes.count; i++)
        explain_assume(&self->out, job->bound->assumes.items[i]);
}

static bool is_matched(const combiner *self, const bound_allowance *allowance)
{
    for (size_t i = 0; i < self->findings.count; i++) {
        const result_finding *each = &self->findings.items[i];
        if (each->allowed && each->kind == allowance->allows.kind &&
            (!allowance->location ||
             (each->location && strcmp(each->location, allowance->location) == 0)))
            return true;
    }
    return false;
}

static void warn_of_idle_allowances(combiner *self)
{
    const binding *bound = self->done->job->bound;
    for (size_t i = 0; i < bound->allowances.count; i++) {
        const bound_allowance *each = &bound->allowances.items[i];
        if (!is_matched(self, each))
            explain_warn(&self->out, each->at,
                         EXPLAIN(&self->out, "this @Allow matches nothing: no %s was found%s%s",
                                 result_finding_name(each->allows.kind),
                                 each->location ? " on " : "",
                                 each->location ? each->location : ""));
    }
}

/* Unwritten shared memory does not count, since shaders often copy it out whole, with padding that
 * no claim mentions. */
static bool uses_undefined_value(const combiner *self)
{
    const program *code = &self->done->job->bound->base.code;
    for (size_t f = 0; f < self->findings.count; f++) {
        const result_finding *finding = &self->findings.items[f];
        bool counts = finding->kind == FINDING_UNINITIALIZED_READ;
        for (size_t i = 0; counts && finding->location && i < code->objects.count; i++) {
            const program_object *object = &code->objects.items[i];
            counts = object->space != SPACE_LOCAL || !object->name ||
                     strcmp(object->name, finding->location) != 0;
        }
        if (counts)
            return true;
    }
    return false;
}

/* A search takes a shader's undefined value as 0, which can show that a state exists, but not that
 * a claim holds in every state. */
static void doubt_claim(combiner *self)
{
    result_condition *claim = &self->result->condition;
    if (self->done->job->bound->base.code.family != FAMILY_VULKAN || !claim->text ||
        claim->quantifier == QUANTIFIER_EXISTS || claim->holds != ANSWER_YES ||
        !uses_undefined_value(self))
        return;
    claim->holds = ANSWER_NO;
    explain_warn(&self->out, NO_POS,
                 "the condition is not guaranteed: an undefined value, which is shown as 0, may be "
                 "anything");
}

static const char *untested_after(const result_finding *finding)
{
    if (finding->kind == FINDING_BARRIER_DIVERGENCE || finding->kind == FINDING_DEADLOCK)
        return "the items stop there, so what follows it was not run";
    if (finding->kind == FINDING_NO_EXECUTION)
        return "no execution tested the kernel";
    if (!finding->leaves_untested)
        return NULL;
    return "the result then rests on a value that is not known, and only one value was tried";
}

/* An @Allow excuses a finding, and not what that finding kept the search from trying. */
static void limit_by_allowances(combiner *self)
{
    for (size_t i = 0; !self->result->limit && i < self->findings.count; i++) {
        const result_finding *each = &self->findings.items[i];
        if (!each->allowed || !untested_after(each))
            continue;
        result_condition *claim = &self->result->condition;
        if (claim->holds == ANSWER_YES && claim->quantifier != QUANTIFIER_EXISTS)
            claim->holds = ANSWER_UNKNOWN;
        result_set_limit(self->result, LIMIT_ALLOW,
                         EXPLAIN(&self->out,
                                 "the %s%s is allowed, but %s; mend it to have the rest checked",
                                 result_finding_name(each->kind),
                                 each->access_count
                                     ? EXPLAIN(&self->out, " on line %u", each->accesses[0].at.line)
                                     : "",
                                 untested_after(each)));
    }
}

static void add_trial(combiner *self, const trial *run)
{
    launch_coverage *seen = &self->seen;
    seen->open_address = seen->open_address ? seen->open_address : run->coverage.open_address;
    seen->open_branch = seen->open_branch ? seen->open_branch : run->coverage.open_branch;
    seen->has_open_term |= run->coverage.has_open_term;
    self->covered &= run->result.covered;
    self->out.failed |= !LIST_ADD(self->out.mem, self->trials, run);
}

bool combine_trials(const survey *done, check_result *result)
{
    /* An error that only a later guess meets makes the result `incomplete`. */
    *result = done->tried[0].trials[FILL_MATCHING]->result;
    if (result->status == STATUS_ERROR) {
        *result = (check_result){.status = STATUS_ERROR, .error = result->error};
        return true;
    }
    combiner self = {
        .done = done, .out.mem = done->job->report, .result = result, .covered = COVERS_ALL};
    for (size_t i = 0; i < done->tried_count; i++)
        for (filling each = 0; !done->tried[i].is_dismissed && each < FILLING_COUNT; each++)
            if (done->tried[i].trials[each])
                add_trial(&self, done->tried[i].trials[each]);
    if (self.out.failed)
        return false;
    assert(self.trials.count > 0);
    gather_notes(&self);
    combine_findings(&self);
    combine_outcomes(&self);
    combine_phases(&self);
    combine_state_guesses(&self);
    combine_settle_limit(&self);
    limit_by_allowances(&self);
    if (!result->limit && !cat_defines_races(done->job->model)) {
        result->limit = LIMIT_MODEL; /* the search is complete all the same */
        result->limit_detail = EXPLAIN_NO_RACE_DEFINED;
    }
    warn_of_idle_allowances(&self);
    result->findings = self.findings.items;
    result->finding_count = self.findings.count;
    doubt_claim(&self);
    explain_give_notes(&self.out, result);
    assert(!result_is_complete(result) || (!done->has_open_sizes && survey_ran_through(done)));
    result->is_kernel = true;
    result_settle(result, MODE_CHECK);
    return !self.out.failed;
}
