#include "worker/search/prove/lengths.h"

#include "worker/ir/data.h"
#include "worker/search/prove/clauses.h"
#include "worker/search/prove/estimates.h"

enum { MOST_ENDS = 2, MOST_MONOMIALS = 8 };

/* In elements of `size` bytes, rounded up. */
static term end_of_access(analysis *on, const summary_access *access, wide size,
                          bool avoids_rounding)
{
    term_store *terms = on->terms;
    estimate_context within = {&on->kernel, estimate_plain(terms, access->guard), avoids_rounding};
    term end =
        estimate_most(within, estimate_plain(terms, term_add(terms, access->offset, access->size)));
    if (!end || term_as_polynomial(terms, end).count > MOST_MONOMIALS)
        return NO_TERM;
    return term_quotient(terms, term_shift(terms, end, size - 1), term_number(terms, size));
}

/* The greater of two ends, if their ranges tell; else NO_TERM. */
static term later_end(term_store *terms, term a, term b)
{
    term_range gap = term_at(terms, term_subtract(terms, a, b))->range;
    return gap.least >= 0 ? a : gap.most <= 0 ? b : NO_TERM;
}

/* NULL if the object has no accesses, or if they have no simple bound. */
static const contract_node *guess_length(analysis *on, uint32_t object, wide size,
                                         bool avoids_rounding)
{
    term ends[MOST_ENDS];
    size_t count = 0;
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (each->object != object)
            continue;
        term end = end_of_access(on, each, size, avoids_rounding), greater = NO_TERM;
        size_t at = 0;
        while (end && at < count && !(greater = later_end(on->terms, ends[at], end)))
            at++;
        if (!end || at == MOST_ENDS)
            return NULL;
        ends[at] = greater ? greater : end;
        count += at == count;
    }
    const contract_node *first = count ? clause_of_term(on, ends[0]) : NULL;
    return count < 2 ? first
                     : clause_binary(on->owner, first, CONTRACT_MAX, clause_of_term(on, ends[1]));
}

static bool suffices(analysis *on, uint32_t object, wide size, const contract_node *elements)
{
    term_store *terms = on->terms;
    term bytes = term_scale(terms, summary_contract_term(&on->kernel, elements), size);
    for (size_t i = on->kernel.accesses.count; i-- > 0;) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (each->object != object)
            continue;
        term overruns[] = {each->guard, each->assumed,
                           term_less(terms, bytes, term_add(terms, each->offset, each->size))};
        if (analysis_ask(on, summary_close(&on->kernel, term_all(terms, overruns, 3)),
                         (contract){0}, false)
                .verdict != DECISION_IMPOSSIBLE)
            return false;
    }
    return true;
}

/* The size of an element, if the parameter is a buffer with no stated length; else 0. */
static wide open_element_size(const analysis *on, uint32_t parameter)
{
    const binding *bound = on->owner->task->bound;
    const bound_parameter *each = &bound->parameters[parameter];
    if (each->object == NO_INDEX || each->declared->type->kind != DATA_POINTER ||
        clause_parameter_of(bound, each->object) != parameter)
        return 0;
    return on->kernel.sizes[each->object] ? 0 : data_pointee(each->declared->type)->size;
}

void lengths_find(prover *owner, contract clauses, proof *made)
{
    const proof_task *task = owner->task;
    const contract_node **lengths =
        ARENA_NEW(owner->mem, const contract_node *, task->bound->parameter_count + 1);
    for (size_t s = 0; prover_check(owner, lengths) && s < owner->sub_groups.count; s++) {
        analysis *on =
            analysis_open(owner, (analysis_setting){clauses, owner->sub_groups.items[s]});
        for (uint32_t i = 0; i < task->bound->parameter_count; i++) {
            wide size = on && !on->refusal.code ? open_element_size(on, i) : 0;
            uint32_t object = task->bound->parameters[i].object;
            for (int way = 0; way < 2 && s == 0 && size > 0 && prover_may_work(owner); way++)
                if (!lengths[i] || lengths[i]->op == CONTRACT_MAX)
                    lengths[i] = guess_length(on, object, size, way);
            if (lengths[i] && (size == 0 || clause_is_about_whole_buffer(lengths[i]) ||
                               !suffices(on, object, size, lengths[i])))
                lengths[i] = NULL;
        }
        analysis_close(on);
    }
    for (uint32_t i = 0; lengths && i < task->bound->parameter_count; i++) {
        const char *text =
            lengths[i] ? contract_spell(lengths[i], task->bound->base.code.family, task->mem)
                       : NULL;
        if (lengths[i])
            prover_check(owner,
                         text && LIST_ADD(task->mem, made->lengths, (proof_length){i, text}));
    }
}
