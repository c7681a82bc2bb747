/* An earlier run's results, kept only as far as it takes to tell what has changed.
 *
 * A result is known by its file, its name and its model, and then by its order. A model is known by
 * its hash; a built-in one also by its name, since a release may reword it. */
#ifndef COMMON_RESULT_BASELINE_H
#define COMMON_RESULT_BASELINE_H

#include "common/result/changes.h"

typedef struct baseline baseline;

/* It lives in `mem`. NULL if memory is out. */
baseline *baseline_create(bool (*is_built_in)(const char *model), arena *mem);

/* False if memory is out. */
bool baseline_add(baseline *base, const check_result *result);

/* The same where the outcomes come in slices, each of which is added to a baseline_outcomes. */
typedef struct {
    size_t count;
    uint64_t hash;
} baseline_outcomes;

void baseline_add_outcomes(void *outcomes, const check_result *slice);
bool baseline_add_with(baseline *base, const check_result *result, baseline_outcomes outcomes);

/* Adds the results of a report in the format `json`. An error's place borrows `name`. */
bool baseline_read(baseline *base, FILE *report, const char *name, error_info *err);

report_gate baseline_gate(baseline *base);

#endif
