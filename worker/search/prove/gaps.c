#include "worker/search/prove/gaps.h"

#include "worker/search/prove/summary/inputs.h"

static bool has_loaded_value(analysis *on, term made)
{
    term_list found = {0};
    term_collect(on->terms, made, ROLE_BIT(ROLE_UNKNOWN), &(term_map){0}, &found);
    for (size_t i = 0; i < found.count; i++) {
        const instruction *step = term_symbol_of(on->terms, found.items[i])->step;
        if (step && step->op >= OP_LOAD && step->op <= OP_COMPARE_EXCHANGE)
            return true;
    }
    return false;
}

static const char *reason_of_index(analysis *on, term offset)
{
    uint32_t roles = term_at(on->terms, offset)->roles;
    if (has_loaded_value(on, offset))
        return "the index depends on memory that the kernel writes";
    if (roles & (ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TRIPS)))
        return "the index depends on a value that has no closed form";
    if (roles & ROLE_BIT(ROLE_TICKET))
        return "the index depends on the result of an atomic operation";
    if (roles & ROLE_BIT(ROLE_CONTENT))
        return "the index depends on the contents of a buffer";
    return NULL;
}

static const char *reason_of(analysis *on, const goal *failed, answer given)
{
    term violation = failed->asked.violation;
    uint32_t roles = term_at(on->terms, violation)->roles;
    if (failed->asked.unsupported)
        return failed->asked.unsupported;
    if (!given.model)
        return prover_may_work(on->owner) ? "the solver gave no answer"
                                          : "the prover reached its limit of work";
    for (int i = 0; i < 2; i++) {
        const summary_access *access = analysis_access(on, failed, i);
        const char *reason = access ? reason_of_index(on, access->offset) : NULL;
        if (reason)
            return reason;
    }
    if (has_loaded_value(on, violation))
        return "a condition depends on memory that the kernel writes";
    if (roles & (ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TRIPS)))
        return "a condition depends on a value that has no closed form";
    if (on->owner->task->run)
        return "it may happen for some of the items";
    if (roles & (ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_LENGTH)))
        return "it may happen for some values of the inputs";
    return "it may happen in some launches";
}

static const char *keep(prover *owner, const char *text)
{
    const char *copy = arena_string(owner->task->mem, text, strlen(text));
    return prover_check(owner, copy) ? copy : "";
}

static bool is_steered(analysis *on, const goal *failed)
{
    const uint32_t inputs = ROLE_BIT(ROLE_ARGUMENT) | ROLE_BIT(ROLE_CONTENT);
    term_list found = {0};
    term_map seen = {0};
    for (int i = 0; i < 2; i++) {
        const summary_access *access = analysis_access(on, failed, i);
        if (!access)
            continue;
        term_collect(on->terms, access->offset, inputs, &seen, &found);
        term_collect(on->terms, access->guard, inputs, &seen, &found);
    }
    for (size_t i = 0; i < found.count; i++)
        if (!term_symbol_of(on->terms, found.items[i])->table)
            return true;
    return false;
}

/* A trap has no test but its guard. */
static bool tests_memory(const analysis *on, const summary_fault *fault)
{
    return fault && fault->kind == FINDING_ASSERTION_FAILURE &&
           term_at(on->terms, fault->condition == TERM_TRUE ? fault->guard : fault->condition)
                   ->roles &
               (ROLE_BIT(ROLE_CONTENT) | ROLE_BIT(ROLE_UNKNOWN) | ROLE_BIT(ROLE_TICKET));
}

proof_gap gap_of_goal(analysis *on, const goal *failed, answer given)
{
    const obligation *asked = &failed->asked;
    const pointee *behind =
        asked->object == NO_INDEX ? NULL : inputs_pointee(&on->kernel, asked->object);
    return (proof_gap){asked->kind,
                       behind ? NO_INDEX : asked->object,
                       {asked->steps[0], asked->steps[1]},
                       keep(on->owner, reason_of(on, failed, given)),
                       .is_steered = given.model && is_steered(on, failed),
                       .tests_memory = tests_memory(on, asked->fault)};
}

static const instruction *step_at(const program *code, source_pos at)
{
    for (size_t f = 0; at.line && f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (const instruction *step = function->code; step < function->code + function->length;
             step++)
            if (step->line == at.line && step->column == at.column &&
                program_position(code, step).file == at.file)
                return step;
    }
    return NULL;
}

proof_gap gap_of_refusal(analysis *on)
{
    return (proof_gap){FINDING_DATA_RACE,
                       NO_INDEX,
                       {step_at(on->owner->task->code, on->refusal.at)},
                       keep(on->owner, on->refusal.message)};
}
