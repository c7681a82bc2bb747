/* An earlier run's results, kept only as far as it takes to tell what has changed.
 *
 * A result is known by its file, its name and its model, and then by its order. A model is known by
 * its hash; a built-in one also by its name, since a release may reword it. */
#ifndef COMMON_BASELINE_H
#define COMMON_BASELINE_H

#include "common/changes.h"

typedef struct baseline baseline;

/* It lives in `mem`. NULL if memory is out. */
baseline *baseline_create(bool (*is_built_in)(const char *model), arena *mem);

/* False if memory is out. */
bool baseline_add(baseline *base, const check_result *result);

/* Adds the results of a report in the format `json`. */
bool baseline_read(baseline *base, const source_text *report, error_info *err);

report_gate baseline_gate(baseline *base);

#endif
