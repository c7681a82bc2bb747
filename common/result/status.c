#include "common/result/status.h"

#include <assert.h>

void result_set_limit(check_result *result, limit_kind limit, const char *detail)
{
    result->limit = limit;
    result->limit_detail = detail;
    result->covered = limit ? 0 : COVERS_ALL;
}

limit_kind result_limit_of(error_code code)
{
    return code == ERROR_TIMEOUT  ? LIMIT_TIMEOUT
           : code == ERROR_MEMORY ? LIMIT_MEMORY
           : code == ERROR_STEPS  ? LIMIT_GUESS
                                  : LIMIT_NONE;
}

void result_set_error(check_result *result, const error_info *error)
{
    result->status = STATUS_ERROR;
    result->error = *error;
}

const result_finding *result_first_fault(const check_result *result)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (!result->findings[i].allowed)
            return &result->findings[i];
    return NULL;
}

bool result_has_false_claim(const check_result *result)
{
    const result_condition *condition = &result->condition;
    return condition->text && condition->holds == ANSWER_NO && !result->observed &&
           (condition->quantifier != QUANTIFIER_EXISTS || result->is_kernel);
}

bool result_is_failed_by(const result_finding *finding, run_mode mode)
{
    bool compares = mode == MODE_REFINE || mode == MODE_COMPILER;
    return compares ? finding->kind == FINDING_NEW_BEHAVIOUR : !finding->allowed;
}

/* A law stays broken even if no time was left to write up the counterexample as a finding. */
static bool has_failed(const check_result *result, run_mode mode)
{
    if (mode == MODE_LAWS || mode == MODE_SEARCH)
        return result->law->holds == ANSWER_NO;
    for (size_t i = 0; i < result->finding_count; i++)
        if (result_is_failed_by(&result->findings[i], mode))
            return true;
    return result_has_false_claim(result); /* a refinement has no condition */
}

void result_settle(check_result *result, run_mode mode)
{
    if (result->status == STATUS_ERROR)
        return;
    assert(result_is_complete(result) || result->limit);
    result->status = has_failed(result, mode)       ? STATUS_FAIL
                     : result_is_conclusive(result) ? STATUS_PASS
                                                    : STATUS_INCOMPLETE;
}

int result_exit_code(const uint64_t counts[STATUS_COUNT])
{
    if (counts[STATUS_FAIL] > 0)
        return 1;
    if (counts[STATUS_ERROR] > 0)
        return 2;
    return counts[STATUS_INCOMPLETE] > 0 ? 3 : 0;
}
