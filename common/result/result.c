#include "common/result/result.h"

#include <string.h>

file_report *file_report_create(arena *mem, size_t count, size_t models)
{
    file_report *report = mem ? ARENA_NEW(mem, file_report, 1) : NULL;
    if (!report)
        return NULL;
    *report = (file_report){mem, ARENA_NEW(mem, check_result, count * models),
                            ARENA_NEW(mem, check_diff, count * (models - 1)), count * models};
    if (!report->results || !report->diffs)
        return NULL;
    for (size_t i = 0; i < report->result_count; i++)
        if (i % models)
            report->diffs[report->diff_count++] =
                (check_diff){.sides = {{&report->results[i - i % models]}, {&report->results[i]}}};
    return report;
}

void file_report_destroy(file_report *report)
{
    if (report)
        arena_destroy(report->mem);
}

unsigned result_finding_kinds(const check_result *result)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < result->finding_count; i++)
        kinds |= 1U << result->findings[i].kind;
    return kinds;
}

const result_finding *result_find_kind(const check_result *result, finding_kind kind)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].kind == kind)
            return &result->findings[i];
    return NULL;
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

const char *result_observation(const result_condition *condition)
{
    if (condition->positive == 0)
        return "never";
    return condition->negative > 0 ? "sometimes" : "always";
}
