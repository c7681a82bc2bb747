/* What a search has covered, and the one rule that gives a result its status. */
#ifndef COMMON_RESULT_STATUS_H
#define COMMON_RESULT_STATUS_H

#include "common/result/result.h"

/* Sets the limit, and with it the coverage: everything for LIMIT_NONE, and otherwise nothing. A
 * search that has still covered some kinds of finding adds those to `covered` afterwards. */
void result_set_limit(check_result *result, limit_kind limit, const char *detail);

/* The limit that an error stands for, or LIMIT_NONE if it is a real error. */
limit_kind result_limit_of(error_code code);

void result_set_error(check_result *result, const error_info *error);

/* Gives the result its status, unless it is an error. */
void result_settle(check_result *result, run_mode mode);

/* The first finding that no @Allow excuses, or NULL. */
const result_finding *result_first_fault(const check_result *result);

/* Whether the finding makes a result a `fail`. A refinement also lists a finding that keeps it from
 * comparing, and that is no failure. */
bool result_is_failed_by(const result_finding *finding, run_mode mode);

/* Whether the condition makes the result a `fail`. */
bool result_has_false_claim(const check_result *result);

/* The exit status of `check`, from the number of results of each status. */
int result_exit_code(const uint64_t counts[STATUS_COUNT]);

static inline bool result_is_complete(const check_result *result)
{
    return result->covered == COVERS_ALL;
}

/* Whether finding nothing means that there is nothing. A complete search is not enough where a
 * kernel's model defines no race. */
static inline bool result_is_conclusive(const check_result *result)
{
    return result_is_complete(result) && !result->limit;
}

/* Whether all that it lacks for a `pass` is that its proof's requirements be stated. */
static inline bool result_needs_contract(const check_result *result)
{
    return result->limit == LIMIT_CONTRACT && result->proof;
}

/* Whether time or memory cut the search, so that it may end with a higher limit. */
static inline bool result_ran_out(const check_result *result)
{
    return result->limit == LIMIT_TIMEOUT || result->limit == LIMIT_MEMORY;
}

/* Whether it is complete but for the loop bound, a guess or an inferred contract, which are the
 * same on every run. */
static inline bool result_is_repeatable(const check_result *result)
{
    return result_is_complete(result) || result->limit == LIMIT_BOUND ||
           result->limit == LIMIT_GUESS || result->limit == LIMIT_CONTRACT;
}

#endif
