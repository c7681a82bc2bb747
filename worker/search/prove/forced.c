#include "worker/search/prove/forced.h"

#include "worker/search/prove/clauses.h"
#include "worker/search/prove/estimates.h"

void forced_add_shader_size(prover *owner)
{
    const kernel_entry *kernel = owner->task->bound->request.kernel;
    proof_gap without = {FINDING_DATA_RACE, NO_INDEX,
                         .reason = "the shader is proved for one size of group at a time"};
    for (uint32_t d = 0; d < 3; d++) {
        const contract_node *size =
            kernel->open_local[d]
                ? clause_local_size(owner, d, CONTRACT_EQUAL, kernel->required_local[d])
                : NULL;
        if (size)
            PROVER_ADD(owner, owner->forced, (proof_requirement){{size}, .without = without});
    }
}

/* What the host must keep for the assertion to hold wherever it is reached; or NULL. */
static const contract_node *precondition(analysis *on, const summary_fault *fault)
{
    term_store *terms = on->terms;
    if (fault->kind != FINDING_ASSERTION_FAILURE || !term_is_fixed(terms, fault->condition))
        return NULL;
    term fails = fault->condition;
    term_span tests = term_conjuncts(terms, fault->guard);
    for (uint32_t i = 0; i < tests.count; i++)
        if (term_is_fixed(terms, tests.items[i]) &&
            (fault->condition == TERM_TRUE ||
             clause_of_condition(on, estimate_plain(terms, tests.items[i]))))
            fails = term_and(terms, fails, tests.items[i]);
    return clause_of_condition(on, estimate_plain(terms, term_not(terms, fails)));
}

void forced_add_assertions(prover *owner)
{
    if (owner->task->code->family != FAMILY_PTX)
        return;
    analysis_trust trust = owner->kinds & RACES ? TRUSTS_ALL : TRUSTS_LOCAL;
    analysis *on = analysis_open(
        owner, (analysis_setting){.sub_group = owner->sub_groups.items[0], .trust = trust});
    contract kept = {0};
    for (size_t i = 0; on && !on->refusal.code && i < on->kernel.faults.count; i++) {
        const summary_fault *fault = &on->kernel.faults.items[i];
        const contract_node *clause = precondition(on, fault);
        if (!clause ||
            analysis_ask(on, summary_close(&on->kernel, fault->violation), kept, false).verdict ==
                DECISION_IMPOSSIBLE)
            continue;
        clauses_add(owner, &kept, clause);
        if (prover_has_failed(owner))
            return;
        if (!analysis_ask(on, summary_close(&on->kernel, TERM_TRUE), kept, false).model) {
            kept.count--;
            continue;
        }
        proof_gap without = {FINDING_ASSERTION_FAILURE, NO_INDEX, {fault->step}, "it is asserted"};
        PROVER_ADD(owner, owner->forced, (proof_requirement){{clause}, .without = without});
    }
    if (kept.count > 0)
        analysis_close_kept(owner);
}

void forced_require(prover *owner, proof *made)
{
    const contract *stated = &owner->task->bound->requires;
    for (size_t i = 0; i < owner->forced.count; i++) {
        const proof_requirement *each = &owner->forced.items[i];
        bool is_stated = false;
        for (size_t k = 0; k < stated->count; k++)
            is_stated |= contract_equal(stated->items[k].condition, each->clause.condition);
        if (!is_stated)
            prover_check(owner, LIST_ADD(owner->task->mem, made->requires, *each));
    }
}
