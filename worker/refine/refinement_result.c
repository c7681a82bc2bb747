#include "worker/refine/refinement_result.h"

#include "worker/check/trial.h"

#include <string.h>

void refinement_name_sides(refinement_result *self, const refine_request *request)
{
    const refine_side *sides = request->sides;
    bool is_one_file = strcmp(sides[BEFORE].source->name, sides[AFTER].source->name) == 0;
    bool is_told_by_model = is_one_file && sides[BEFORE].model != sides[AFTER].model;
    for (size_t i = 0; i < SIDE_COUNT; i++)
        self->names[i] =
            EXPLAIN(&self->out, "%s%s%s", sides[i].source->name, is_told_by_model ? " under " : "",
                    is_told_by_model ? sides[i].model->name : "");
    if (is_one_file && request->options->mode == MODE_COMPILER) {
        self->is_compiled = true;
        self->names[BEFORE] = "the source";
        self->names[AFTER] = "the compiled code";
    }
}

void refinement_add(refinement_result *self, result_finding finding)
{
    self->out.failed |= !LIST_ADD(self->out.mem, self->findings, finding);
    self->has_new_behaviour |= finding.kind == FINDING_NEW_BEHAVIOUR;
}

void refinement_doubt(refinement_result *self, limit_kind limit, const char *detail)
{
    if (self->limit)
        return;
    self->limit = limit;
    self->limit_detail = detail;
}

void refinement_heed_limit(refinement_result *self, size_t side, const check_result *result)
{
    if (result->limit)
        refinement_doubt(self, result->limit,
                         EXPLAIN(&self->out, "in %s, %s", self->names[side], result->limit_detail));
}

static const char *lacks_reading(refinement_result *self, size_t side, const result_finding *mixed)
{
    return EXPLAIN(&self->out,
                   "%s has no faithful reading under this model, because %s has both kinds of "
                   "access, plain and atomic; use opencl-phased",
                   self->names[side], mixed->location ? mixed->location : "a location");
}

const result_finding *refinement_first_fault(const check_result *result)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].kind != FINDING_FLAG || result->findings[i].undefined)
            return &result->findings[i];
    return NULL;
}

static void doubt_faulty(refinement_result *self, const check_result *before,
                         const result_finding *fault)
{
    for (size_t i = 0; i < before->finding_count; i++)
        explain_warn(&self->out, before->findings[i].accesses[0].at,
                     EXPLAIN(&self->out, "already in %s: %s", self->names[BEFORE],
                             before->findings[i].message));
    refinement_doubt(
        self, LIMIT_UNDEFINED,
        EXPLAIN(&self->out,
                "%s already has a fault (%s), so its outcomes say nothing about what is "
                "allowed; `phasecheck check` explains the fault",
                self->names[BEFORE], result_finding_name(fault->kind)));
}

bool refinement_admits(refinement_result *self, const check_result *before)
{
    const result_finding *mixed = result_find_kind(before, FINDING_MIXED_ATOMICITY);
    const result_finding *race = result_find_kind(before, FINDING_DATA_RACE);
    if (mixed) {
        refinement_add(self, *mixed);
        refinement_doubt(self, LIMIT_MODEL,
                         lacks_reading(self, self->is_compiled ? AFTER : BEFORE, mixed));
    } else if (race) {
        explain_warn(&self->out, race->accesses[0].at, race->message);
        refinement_doubt(self, LIMIT_RACE,
                         EXPLAIN(&self->out,
                                 "%s already has a data race, so it may do anything; `phasecheck "
                                 "check` explains the race",
                                 self->names[BEFORE]));
    } else if (refinement_first_fault(before)) {
        doubt_faulty(self, before, refinement_first_fault(before));
    }
    return !mixed && !race;
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* Lines move between versions, so faults are matched by kind, variable and operation. */
static bool has_like(const check_result *before, const result_finding *fault)
{
    for (size_t i = 0; i < before->finding_count; i++) {
        const result_finding *each = &before->findings[i];
        if (each->kind == fault->kind && !differ(each->name, fault->name) &&
            !differ(each->location, fault->location) &&
            (!each->access_count || !fault->access_count ||
             each->accesses[0].operation == fault->accesses[0].operation))
            return true;
    }
    return false;
}

void refinement_compare_faults(refinement_result *self, const check_result *before,
                               const check_result *after)
{
    for (size_t i = 0; i < after->finding_count; i++) {
        result_finding fault = after->findings[i];
        if (has_like(before, &fault))
            continue;
        if (fault.kind == FINDING_MIXED_ATOMICITY)
            fault.why = lacks_reading(self, AFTER, &fault);
        fault.cause = CAUSE_NEW_FAULT + fault.kind;
        fault.message = EXPLAIN(&self->out, "%s has a %s that %s does not: %s", self->names[AFTER],
                                fault.kind == FINDING_DATA_RACE ? "race" : "fault",
                                self->names[BEFORE], fault.message);
        fault.kind = FINDING_NEW_BEHAVIOUR;
        refinement_add(self, fault);
    }
}

void refinement_withdraw(refinement_result *self)
{
    self->findings.count = 0;
    self->has_new_behaviour = false;
}

void refinement_excuse(refinement_result *self)
{
    for (size_t i = 0; i < self->findings.count; i++)
        explain_warn(&self->out, self->findings.items[i].accesses[0].at,
                     self->findings.items[i].message);
    refinement_withdraw(self);
}

bool refinement_close(const refinement_result *self, check_result *result)
{
    result_set_limit(result, self->limit, self->limit_detail);
    result->condition = (result_condition){0}; /* it plays no part in the verdict */
    result->findings = self->findings.items;
    result->finding_count = self->findings.count;
    explain_give_notes(&self->out, result);
    result_settle(result, MODE_REFINE);
    return !self->out.failed;
}
