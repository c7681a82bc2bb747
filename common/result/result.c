#include "common/result/result.h"

#include <string.h>

void file_report_destroy(file_report *report)
{
    if (report)
        arena_destroy(report->mem);
}

const char *result_status_name(result_status status)
{
    static const char *const names[STATUS_COUNT] = {"pass", "fail", "incomplete", "error"};
    return names[status];
}

const char *result_finding_name(finding_kind kind)
{
    static const char *const names[FINDING_KIND_COUNT] = {
        [FINDING_DATA_RACE] = "data_race",
        [FINDING_OUT_OF_BOUNDS] = "out_of_bounds",
        [FINDING_NO_EXECUTION] = "no_execution",
        [FINDING_FLAG] = "flag",
        [FINDING_BARRIER_DIVERGENCE] = "barrier_divergence",
        [FINDING_UNINITIALIZED_READ] = "uninitialized_read",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_MIXED_ATOMICITY] = "mixed_atomicity",
        [FINDING_UNDEFINED_VALUE] = "undefined_value",
        [FINDING_MISALIGNED_ACCESS] = "misaligned_access",
        [FINDING_UNAWAITED_COPY] = "unawaited_copy",
        [FINDING_NEW_BEHAVIOUR] = "new_behaviour",
        [FINDING_BROKEN_LAW] = "broken_law",
        [FINDING_FORBIDDEN_OUTCOME] = "forbidden_outcome",
    };
    return names[kind];
}

result_status result_status_named(const char *name)
{
    result_status status = 0;
    while (status < STATUS_COUNT && strcmp(result_status_name(status), name) != 0)
        status++;
    return status;
}

finding_kind result_finding_named(const char *name)
{
    finding_kind kind = 0;
    while (kind < FINDING_KIND_COUNT && strcmp(result_finding_name(kind), name) != 0)
        kind++;
    return kind;
}

unsigned result_finding_kinds(const check_result *result)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < result->finding_count; i++)
        kinds |= 1U << result->findings[i].kind;
    return kinds;
}

int result_exit_code(const uint64_t counts[STATUS_COUNT])
{
    if (counts[STATUS_FAIL] > 0)
        return 1;
    if (counts[STATUS_ERROR] > 0)
        return 2;
    return counts[STATUS_INCOMPLETE] > 0 ? 3 : 0;
}

bool result_has_plain_terms(const check_result *result)
{
    for (size_t i = 0; i < result->term_count; i++) {
        const result_term *term = &result->terms[i];
        if (term->address_of || term->format != NUMERAL_SIGNED || strpbrk(term->name, "\"\\"))
            return false;
    }
    return !result->is_kernel;
}

bool result_ran_out(const check_result *result)
{
    return result->limit &&
           (strcmp(result->limit, "timeout") == 0 || strcmp(result->limit, "memory") == 0);
}

bool result_has_false_claim(const check_result *result)
{
    const result_condition *condition = &result->condition;
    return condition->text && condition->holds == ANSWER_NO && !result->observed &&
           (condition->quantifier != QUANTIFIER_EXISTS || result->is_kernel);
}

const char *result_observation(const result_condition *condition)
{
    if (condition->positive == 0)
        return "never";
    return condition->negative > 0 ? "sometimes" : "always";
}
