/* The outcome set of a search, and what it says of the test's condition. */
#ifndef WORKER_SEARCH_AXIOMATIC_OUTCOMES_H
#define WORKER_SEARCH_AXIOMATIC_OUTCOMES_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/enumerate/search.h"

/* Fills the terms and the condition's text, which need no search. */
void outcomes_report_final_condition(explainer *out, const final_condition *asked,
                                     check_result *result);

/* Fills the outcomes from the accumulators, and settles the condition as far as they do.
 * `has_all` says that no time or memory limit cut the search. */
void outcomes_report(explainer *out, const search *done, bool has_all, check_result *result);

/* The same from any list, which it sorts, folds and keeps. The values are copied. */
void outcomes_settle(explainer *out, const final_condition *asked, result_outcome *outcomes,
                     size_t count, bool has_all, check_result *result);

/* Sorts and folds a list of outcomes of `width` terms in place, and makes it the result's. */
void outcomes_unite(check_result *result, result_outcome *outcomes, size_t count, size_t width);

/* The order in which outcomes are listed. */
int outcomes_compare(const int64_t *a, const int64_t *b, size_t term_count);

#endif
