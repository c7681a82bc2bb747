/* The search for counterexamples: every small program, and then random ones. What it finds for a
 * law depends neither on the number of threads nor on which other laws are tried. */
#ifndef WORKER_LAWS_COUNTEREXAMPLE_SEARCH_H
#define WORKER_LAWS_COUNTEREXAMPLE_SEARCH_H

#include "common/testgen/generate.h"
#include "worker/findings/explain.h"
#include "worker/laws/law.h"

typedef struct {
    law_set laws;
    law_models models;
    test_vocabulary words;
    unsigned size;
    test_recipe first;
    uint64_t count;
    const check_options *options;
    search_limits limits;
} counterexample_search_plan;

typedef struct {
    uint64_t tested, small_count, random_count;
    unsigned size;            /* that was searched in full */
    unsigned counterexamples; /* that were shrunk */
    small_test smallest;
} law_record;

/* `records` has one for each law. False if a limit cut the search; they then hold what it found. */
bool counterexample_search_run(const counterexample_search_plan *plan, law_record *records,
                               error_info *err);

/* small.c: calls `take` once with each program of exactly this size. False if `take` is, or at the
 * deadline. */
typedef bool small_taker(void *context, const small_test *form);
bool small_programs(unsigned size, test_vocabulary words, double deadline, small_taker *take,
                    void *context);

/* counterexample.c: turns a program that breaks a law into litmus tests, a finding and a witness.
 */
void counterexample_write(explainer *out, const counterexample_search_plan *plan, law_id law,
                          const small_test *form, check_result *result, result_law *summary);

#endif
