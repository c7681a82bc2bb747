#include "worker/laws/law.h"

#include <assert.h>

const behaviour *law_case_search(law_case *self, model_role role)
{
    const cat_model *model = self->models->compiled[role];
    if (model == self->models->compiled[ROLE_TRIED])
        role = ROLE_TRIED;
    if (!self->parsed)
        self->parsed = allowed_outcomes_prepare(self->finder, self->form);
    if (!self->is_known[role])
        self->behaviours[role] = allowed_outcomes_search(self->finder, self->parsed, model, NULL);
    self->is_known[role] = true;
    return &self->behaviours[role];
}

static law_verdict violate(violation *found, violation_kind kind, model_role has, model_role lacks)
{
    found->kind = kind;
    found->has = has;
    found->lacks = lacks;
    return LAW_BROKEN;
}

static law_verdict try_outcomes(law_case *self, model_role fewer, model_role more, violation *found)
{
    return behaviour_exceeds(law_case_search(self, fewer), law_case_search(self, more),
                             &found->outcome)
               ? violate(found, SHOWS_OUTCOME, fewer, more)
               : LAW_KEPT;
}

static law_verdict try_findings(law_case *self, model_role fewer, model_role more, violation *found)
{
    const behaviour *seen = law_case_search(self, fewer);
    if (seen->races && !law_case_search(self, more)->races)
        return violate(found, SHOWS_RACE, fewer, more);
    if (seen->raises_flag && !law_case_search(self, more)->raises_flag)
        return violate(found, SHOWS_FLAG, fewer, more);
    return LAW_KEPT;
}

static bool is_all_seq_cst(const small_test *form)
{
    unsigned scopes = 0;
    EACH_THREAD (form, thread) {
        EACH_STEP (thread, step) {
            if (step_is_access(step) && step_has_scope(step) && step->order != AS_SEQ_CST)
                return false;
            scopes |= (unsigned)step_has_scope(step) << step->scope;
        }
    }
    return __builtin_popcount(scopes) <= 1;
}

/* Whether each location has only the kind of access that its type says. */
static bool is_unmixed(const small_test *form)
{
    uint8_t uses[SMALL_TEST_LOCATIONS];
    small_test_find_uses(form, uses);
    for (size_t i = 0; i < form->location_count; i++)
        if (uses[i] != (form->locations[i].is_declared_plain ? USED_PLAINLY : USED_ATOMICALLY))
            return false;
    return true;
}

typedef struct {
    law_case *original;
    law_id law;
    violation *found;
    law_verdict verdict;
} transformation;

static bool try_rewritten(void *context, const small_test *rewritten)
{
    transformation *self = context;
    allowed_outcomes *finder = self->original->finder;
    const behaviour *before = law_case_search(self->original, ROLE_TRIED);
    /* A transformation cannot be blamed if the original races, or has no execution. */
    if (before->races || (!before->has_execution && self->law != LAW_MONOTONE))
        return false;
    behaviour after = allowed_outcomes_search(finder, allowed_outcomes_prepare(finder, rewritten),
                                              self->original->models->compiled[ROLE_TRIED], NULL);
    bool adds_outcome = behaviour_exceeds(&after, before, &self->found->outcome);
    self->verdict = LAW_KEPT;
    if (!adds_outcome && !after.races)
        return true;
    self->verdict =
        violate(self->found, after.races ? SHOWS_RACE : SHOWS_OUTCOME, ROLE_TRIED, ROLE_TRIED);
    assert(self->found->related_count == 0);
    self->found->related[self->found->related_count++] = *rewritten;
    self->found->is_in_related = true;
    return false;
}

law_verdict law_try(law_id law, law_case *self, violation *found)
{
    found->related_count = 0;
    found->is_in_related = false;
    switch (law) {
    case LAW_HAS_EXECUTION:
        return law_case_search(self, ROLE_TRIED)->has_execution
                   ? LAW_KEPT
                   : try_outcomes(self, ROLE_SC, ROLE_TRIED, found);
    case LAW_ALLOWS_SC:
        return try_outcomes(self, ROLE_SC, ROLE_TRIED, found);
    case LAW_HIDES_NO_RACE:
        return law_case_search(self, ROLE_SC)->races
                   ? try_findings(self, ROLE_SC, ROLE_TRIED, found)
                   : LAW_DOES_NOT_APPLY;
    case LAW_DRF_SC:
        if (!is_all_seq_cst(self->form) || law_case_search(self, ROLE_SC)->races)
            return LAW_DOES_NOT_APPLY;
        return try_outcomes(self, ROLE_TRIED, ROLE_SC, found) == LAW_BROKEN
                   ? LAW_BROKEN
                   : try_outcomes(self, ROLE_SC, ROLE_TRIED, found);
    case LAW_CONSERVATIVE:
        return is_unmixed(self->form) && !law_case_search(self, ROLE_OPENCL)->races
                   ? try_outcomes(self, ROLE_TRIED, ROLE_OPENCL, found)
                   : LAW_DOES_NOT_APPLY;
    case LAW_PHASED:
        return law_try_phased(self, found);
    case LAW_NO_EXTRA_RACE_FREE_OUTCOME:
        return law_case_search(self, ROLE_TRIED)->races || law_case_search(self, ROLE_OTHER)->races
                   ? LAW_DOES_NOT_APPLY
                   : try_outcomes(self, ROLE_TRIED, ROLE_OTHER, found);
    case LAW_NO_EXTRA_OUTCOME:
        return try_outcomes(self, ROLE_TRIED, ROLE_OTHER, found);
    case LAW_NO_EXTRA_FINDING:
        return try_findings(self, ROLE_TRIED, ROLE_OTHER, found);
    default: {
        transformation trying = {self, law, found, LAW_DOES_NOT_APPLY};
        law_rewrite(law, self->form, try_rewritten, &trying);
        return trying.verdict;
    }
    }
}
