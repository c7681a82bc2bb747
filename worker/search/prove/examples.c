#include "worker/search/prove/examples.h"

#include "worker/search/prove/clauses.h"
#include "worker/search/prove/estimates.h"
#include "worker/search/prove/group_sizes.h"
#include "worker/search/prove/nesting.h"
#include "worker/search/prove/summary/inputs.h"

enum { USUAL_GROUP = 4, FEW_INPUTS = 3, SMALL_ARGUMENT = 4, LARGE_GROUP = 16 };

enum {

    VARYING_ROLES = ROLE_BIT(ROLE_LOCAL_ID) | ROLE_BIT(ROLE_GROUP_ID) |
                    ROLE_BIT(ROLE_SUB_GROUP_ID) | ROLE_BIT(ROLE_LANE) | ROLE_BIT(ROLE_COUNTER) |
                    ROLE_BIT(ROLE_UNKNOWN),
};

/* The arguments in a term, and the elements at fixed indices. */
static term_list fixed_inputs(analysis *on, term made)
{
    term_list found = {0};
    term_collect(on->terms, made, ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_CONTENT), &(term_map){0},
                 &found);
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (estimate_is_fixed(on->terms, found.items[i]) &&
            !term_symbol_of(on->terms, found.items[i])->table)
            found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

static term for_second(analysis *on, const goal *failed, term made)
{
    return term_for_copy(on->terms, made, failed->asked.shared, SECOND_ITEM, &(term_map){0});
}

/* That both items agree on what goes into an atom which an input decides. */
static term agree_on_inner_parts(analysis *on, const goal *failed, term offset, term_list indices)
{
    term_store *terms = on->terms;
    term_polynomial parts = term_as_polynomial(terms, offset);
    term_list inner = {0};
    term_map seen = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        for (uint32_t k = 0; k < factors.count; k++)
            if (fixed_inputs(on, factors.items[k]).count > 0)
                term_collect(terms, factors.items[k], VARYING_ROLES, &seen, &inner);
    }
    for (size_t i = 0; i < indices.count; i++)
        term_collect(terms, indices.items[i], VARYING_ROLES, &seen, &inner);
    term all = TERM_TRUE;
    for (size_t i = 0; i < inner.count; i++)
        all = term_and(terms, all,
                       term_equal(terms, inner.items[i], for_second(on, failed, inner.items[i])));
    return all;
}

/* That a polynomial does not depend on the inputs which multiply its monomials. */
static term inputs_cancel(analysis *on, term difference, term_list indices)
{
    term_store *terms = on->terms;
    term_polynomial parts = term_as_polynomial(terms, difference);
    term_map cofactors = {0};
    term_list keys = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        term_span factors = term_factors(terms, parts.monomials[i]);
        term key = TERM_ONE;
        for (uint32_t k = 0; k < factors.count; k++) {
            bool is_input = estimate_is_fixed(terms, factors.items[k]) &&
                            term_at(terms, factors.items[k])->roles & INPUT_ROLES;
            for (size_t n = 0; n < indices.count; n++)
                is_input |= factors.items[k] == indices.items[n];
            key = is_input ? term_multiply(terms, key, factors.items[k]) : key;
        }
        term sum = term_map_get(&cofactors, key);
        if (!sum && key != TERM_ONE)
            terms->failed |= !LIST_ADD(terms->mem, keys, key);
        term part = term_scale(terms, estimate_divide(terms, parts.monomials[i], key),
                               parts.coefficients[i]);
        term_map_set(terms, &cofactors, key, sum ? term_add(terms, sum, part) : part);
    }
    term all = TERM_TRUE;
    for (size_t i = 0; i < keys.count; i++)
        all = term_and(terms, all, term_is_zero(terms, term_map_get(&cofactors, keys.items[i])));
    return all;
}

/* An index from memory that the kernel writes may then have come from the host. */
static bool reads_open_integers(analysis *on)
{
    for (size_t i = 0; i < on->kernel.accesses.count; i++) {
        const summary_access *each = &on->kernel.accesses.items[i];
        if (each->reads && clause_about_buffer(on->owner, CONTRACT_EACH, each->object))
            return true;
    }
    return false;
}

static term own_race(analysis *on, const goal *failed)
{
    term_store *terms = on->terms;
    const summary_access *first = analysis_access(on, failed, 0),
                         *second = analysis_access(on, failed, 1);
    /* An atomic access shows that the author expects items to meet there. */
    if (!first || !second || first->step->order != ORDER_NONE || second->step->order != ORDER_NONE)
        return TERM_TRUE;
    term a = estimate_plain(terms, first->offset), b = estimate_plain(terms, second->offset);
    term difference = term_subtract(terms, a, for_second(on, failed, b));
    term_list indices = {0};
    candidates_find_indices(on, difference, &indices);
    size_t input_count = fixed_inputs(on, difference).count;
    /* An index with no closed form may be made of any of the inputs. */
    if (indices.count == 0 && term_at(terms, difference)->roles & ROLE_BIT(ROLE_UNKNOWN) &&
        fixed_inputs(on, failed->asked.violation).count > 1)
        return TERM_FALSE;
    if (indices.count == 0 &&
        (input_count <= 1 || (input_count <= FEW_INPUTS && nesting_of(on, first, second).overlaps)))
        return TERM_TRUE;
    for (size_t i = 0; i < indices.count; i++)
        if (term_symbol_of(terms, indices.items[i])->role == ROLE_UNKNOWN &&
            reads_open_integers(on))
            return TERM_FALSE;
    term_list own = {0};
    candidates_find_indices(on, a, &own);
    candidates_find_indices(on, b, &own);
    /* Beside one loaded index, the others are likely to be chosen to fit it. */
    term_map seen = {0};
    for (int i = 0; indices.count > 0 && i < 2; i++)
        term_collect(terms, i ? b : a, ROLE_BIT(ROLE_CONTENT), &seen, &own);
    term agree = term_and(terms, agree_on_inner_parts(on, failed, a, own),
                          agree_on_inner_parts(on, failed, b, own));
    /* The same index at both accesses cancels once the items agree on it. */
    for (size_t i = 0; i < own.count; i++)
        difference =
            term_substitute(terms, difference, for_second(on, failed, own.items[i]), own.items[i]);
    return term_and(terms, agree, inputs_cancel(on, difference, own));
}

/* Whether a fault shows for most plain choices of the inputs, and so needs no coincidence. */
static bool is_common(selection *chosen, const goal *failed, term_list inputs)
{
    static const wide usual[] = {1, 64, 1024};
    analysis *on = chosen->on;
    choice_set of_launch = 0;
    for (size_t i = 0; i < chosen->choice_count; i++)
        of_launch |= chosen->choices[i].parameters ? 0 : chosen->active & (choice_set)1 << i;
    size_t shown = 0;
    for (size_t k = 0; k < sizeof usual / sizeof *usual && shown < 2; k++) {
        term all = failed->asked.violation;
        for (size_t i = 0; i < inputs.count; i++)
            all =
                term_and(on->terms, all,
                         term_equal(on->terms, inputs.items[i], term_number(on->terms, usual[k])));
        shown += analysis_ask(on, all, selection_contract(chosen, of_launch), false).model != NULL;
    }
    return shown >= 2;
}

/* Whether an index is clean and still in use if its inputs are 0, as an offset may well be. */
static bool is_clean_at_zero(analysis *on, const summary_fault *fault)
{
    term_list inputs = fixed_inputs(on, fault->condition);
    term zeros = TERM_TRUE;
    for (size_t i = 0; i < inputs.count; i++)
        zeros = term_and(on->terms, zeros, term_is_zero(on->terms, inputs.items[i]));
    term used = summary_close(&on->kernel, term_and(on->terms, zeros, fault->guard));
    return inputs.count > 0 && analysis_ask(on, used, (contract){0}, false).model &&
           !analysis_ask(on, term_and(on->terms, used, fault->condition), (contract){0}, false)
                .model;
}

static bool is_own_fault(selection *chosen, const goal *failed)
{
    analysis *on = chosen->on;
    const summary_fault *fault = failed->asked.fault;
    if (fault &&
        (fault->kind == FINDING_OUT_OF_BOUNDS || fault->kind == FINDING_MISALIGNED_ACCESS)) {
        const summary_access *access = analysis_access(on, failed, 0);
        term_list indices = {0};
        candidates_find_elements(on, access ? access->offset : fault->condition, &indices);
        /* A loop may run to a length that is loaded. */
        if (term_at(on->terms, fault->condition)->roles & ROLE_BIT(ROLE_COUNTER))
            candidates_find_indices(on, fault->guard, &indices);
        bool is_unbounded = fault->kind == FINDING_OUT_OF_BOUNDS && fault->object != NO_INDEX &&
                            !on->kernel.sizes[fault->object];
        if (indices.count > 0 || (is_unbounded && is_clean_at_zero(on, fault)))
            return false;
        if (fixed_inputs(on, fault->condition).count <= 1 ||
            (access && on->kernel.sizes[access->object] &&
             !term_is_number(on->terms, on->kernel.sizes[access->object], NULL)))
            return true;
    }
    term_list inputs = fixed_inputs(on, failed->asked.violation);
    return inputs.count <= 1 || is_common(chosen, failed, inputs);
}

/* Where the size of group is our own choice, the fault must not come from its being too large. */
static term suits_smaller_group(selection *chosen, const goal *failed)
{
    analysis *on = chosen->on, *base = chosen->limits.base;
    term all = TERM_TRUE;
    for (int d = 0; d < 3; d++) {
        wide side;
        if (term_is_number(base->terms, base->kernel.local_size[d], NULL) ||
            !term_is_number(on->terms, on->kernel.local_size[d], &side) ||
            side / 2 < SMALLEST_LIKELY_SIDE)
            continue;
        term is_low = term_less(on->terms, on->kernel.local_id[d],
                                term_number(on->terms, SMALLEST_LIKELY_SIDE));
        all = term_and(on->terms, all, is_low);
        if (failed->asked.shared != LEVEL_ITEM)
            all = term_and(on->terms, all, for_second(on, failed, is_low));
    }
    return all;
}

/* Whether the input is compared with a group's position, and so is the size of the whole problem.
 */
static bool limits_launch(analysis *on, term violation, term input)
{
    term_list tests = {0};
    estimate_collect(on->terms, violation, TERM_AT_LEAST_ZERO, &(term_map){0}, &tests);
    for (size_t i = 0; i < tests.count; i++)
        if (term_at(on->terms, tests.items[i])->roles & ROLE_BIT(ROLE_GROUP_ID) &&
            term_contains(on->terms, tests.items[i], input))
            return true;
    return false;
}

/* A host that is free to choose both makes its groups large enough for the sizes that it passes. So
 * local memory must stay unwritten even where the arguments are small beside the group. */
static term suits_larger_group(selection *chosen, const goal *failed)
{
    analysis *on = chosen->on;
    const binding *bound = on->owner->task->bound;
    term_store *terms = on->terms;
    term_list inputs = fixed_inputs(on, failed->asked.violation);
    term all = TERM_TRUE;
    if (failed->asked.kind != FINDING_UNINITIALIZED_READ || failed->asked.object == NO_INDEX ||
        analysis_space(on, failed->asked.object) != SPACE_LOCAL || bound->requires.count > 0 ||
        bound->local.dimensions > 0 || bound->base.kernel->required_local[0] || inputs.count == 0)
        return all;
    for (size_t i = 0; i < inputs.count; i++)
        if (!limits_launch(on, failed->asked.violation, inputs.items[i]))
            all =
                term_and(terms, all,
                         term_at_most(terms, inputs.items[i], term_number(terms, SMALL_ARGUMENT)));
    term width = on->kernel.local_size[0];
    return term_is_number(terms, width, NULL)
               ? all
               : term_and(terms, all, term_at_most(terms, term_number(terms, LARGE_GROUP), width));
}

term examples_own_fault(selection *chosen, const goal *failed)
{
    term violation = failed->asked.violation;
    if (failed->asked.unsupported)
        return violation;
    if (failed->rank == RANK_BOUNDS || failed->rank == RANK_TWO_WRITES)
        violation = term_and(chosen->on->terms, violation, suits_smaller_group(chosen, failed));
    if (failed->asked.kind == FINDING_DATA_RACE)
        return term_and(chosen->on->terms, violation, own_race(chosen->on, failed));
    violation = term_and(chosen->on->terms, violation, suits_larger_group(chosen, failed));
    return is_own_fault(chosen, failed) ? violation : TERM_FALSE;
}

static void set_length(const analysis *on, proof_example *to, uint32_t object, wide length)
{
    const binding *bound = on->owner->task->bound;
    uint32_t parameter = clause_parameter_of(bound, object);
    if (parameter != NO_INDEX && bound->parameters[parameter].declared->type->kind != DATA_IMAGE)
        to->lengths[parameter] = (uint64_t)length;
}

static bool add_value(analysis *on, proof_example *to, const term_model *model, term applied)
{
    const proof_task *task = on->owner->task;
    const term_symbol *symbol = term_symbol_of(on->terms, applied);
    wide value = term_evaluate(on->terms, model, applied), offset = symbol->offset;
    uint32_t parameter = symbol->role == ROLE_ARGUMENT
                             ? symbol->subject
                             : clause_parameter_of(task->bound, symbol->subject);
    if (symbol->role == ROLE_CONTENT)
        offset = term_evaluate(on->terms, model, term_at(on->terms, applied)->operands[0]);
    if (parameter == NO_INDEX || symbol->table || offset < 0 || offset > INT32_MAX)
        return true;
    if (symbol->role != ROLE_LENGTH)
        return LIST_ADD(task->mem, to->values,
                        (example_value){parameter, symbol->size, (uint64_t)offset, (int64_t)value});
    set_length(on, to, symbol->subject, value);
    return true;
}

/* A clause that has narrowed an argument or a length is no longer in the premises, and one that has
 * fixed it has left no trace in any term. */
static bool add_narrowed_arguments(analysis *on, proof_example *to, const term_model *model)
{
    const struct summary_inputs *inputs = on->kernel.inputs;
    for (size_t i = 0; i < inputs->all.count; i++) {
        uint32_t index = inputs->all.items[i].symbol;
        const term_symbol *symbol = index == NO_INDEX ? NULL : on->terms->symbols.items[index];
        if (symbol && symbol->role == ROLE_LENGTH)
            set_length(on, to, symbol->subject,
                       term_evaluate(on->terms, model, term_apply(on->terms, index, NULL, 0)));
        if (!symbol || symbol->role != ROLE_ARGUMENT ||
            (symbol->range.most - symbol->range.least + 1) >> (8 * symbol->size))
            continue;
        wide value = term_evaluate(on->terms, model, term_apply(on->terms, index, NULL, 0));
        example_value named = {symbol->subject, symbol->size, symbol->offset, (int64_t)value};
        if (!LIST_ADD(on->owner->task->mem, to->values, named))
            return false;
    }
    return true;
}

static const proof_example *make_example(analysis *on, term condition, contract strongest,
                                         const term_model *model)
{
    const proof_task *task = on->owner->task;
    proof_example *made = ARENA_NEW(task->mem, proof_example, 1);
    uint64_t *lengths = ARENA_NEW(task->mem, uint64_t, task->bound->parameter_count + 1);
    if (!prover_check(on->owner, made && lengths))
        return NULL;
    *made = (proof_example){{on->kernel.dimensions, .sub_group = on->setting.sub_group},
                            .lengths = lengths};
    for (int d = 0; d < 3; d++) {
        wide global = term_evaluate(on->terms, model, on->kernel.global_size[d]);
        if (global > UINT32_MAX)
            return NULL;
        made->sizes.global[d] = (uint32_t)global;
        made->sizes.local[d] = (uint32_t)term_evaluate(on->terms, model, on->kernel.local_size[d]);
    }
    term_list found = {0};
    term_collect(on->terms,
                 summary_premises(&on->kernel, condition, strongest.items, strongest.count),
                 INPUT_ROLES, &(term_map){0}, &found);
    bool ok = add_narrowed_arguments(on, made, model);
    for (size_t i = 0; ok && i < found.count; i++)
        ok = add_value(on, made, model, found.items[i]);
    contract all = clauses_join(on->owner, task->bound->requires, strongest);
    for (size_t i = 0; ok && i < all.count; i++)
        if (clause_is_about_whole_buffer(all.items[i].condition))
            ok = LIST_ADD(task->mem, made->contents, all.items[i]);
    return prover_check(on->owner, ok) ? made : NULL;
}

const proof_example *examples_find(selection *chosen, const goal *failed, term condition)
{
    if (condition == TERM_FALSE)
        return NULL;
    contract strongest;
    answer given = selection_find_model(chosen, failed, condition, &strongest);
    return given.model ? make_example(chosen->on, condition, strongest, given.model) : NULL;
}

const proof_example *examples_find_usual(selection *chosen, const goal *failed)
{
    analysis *on = chosen->on;
    term_store *terms = on->terms;
    const summary_access *access = analysis_access(on, failed, 0);
    term wishes[4] = {
        chosen->limits.parallel,
        access ? term_and(terms, access->guard, access->assumed) : TERM_TRUE,
        term_at_most(terms, term_number(terms, USUAL_GROUP), on->kernel.local_size[0]), TERM_TRUE};
    /* The access is to happen in a later group, and in a later iteration. */
    term_list later = {0};
    term_collect(terms, wishes[1], ROLE_BIT(ROLE_COUNTER) | ROLE_BIT(ROLE_GROUP_ID), &(term_map){0},
                 &later);
    for (size_t i = 0; i < later.count; i++)
        wishes[3] = term_and(terms, wishes[3], term_less(terms, TERM_ZERO, later.items[i]));
    if (candidates_allow_one_item(&on->kernel, 0) || wishes[2] == TERM_FALSE)
        wishes[2] = TERM_TRUE;
    const proof_example *found = NULL;
    for (size_t count = 4; !found && count > 0; count--)
        found = examples_find(chosen, failed,
                              summary_close(&on->kernel, term_all(terms, wishes, count)));
    return found;
}
