/* Which of a kernel's shared accesses and barriers some search has run. */
#ifndef WORKER_CHECK_COVERAGE_H
#define WORKER_CHECK_COVERAGE_H

#include "worker/findings/explain.h"
#include "worker/ir/shared_access.h"
#include "worker/search/coverage.h"

/* A flag for each instruction of each function, as in launch_coverage. NULL if memory is out. */
bool **coverage_create(const program *code, arena *mem);

/* The shared accesses and barriers that were not reached. `first` may be NULL. */
size_t coverage_count_missed(const program *code, const shared_accesses *shared,
                             bool *const *reached, source_pos *first);

/* Their lines, as in "line 3, line 7", or NULL if there are none. */
const char *coverage_missed_lines(explainer *out, const program *code,
                                  const shared_accesses *shared, bool *const *reached);

/* "line 3", or in another file than the program's own, "common.h:3". */
const char *coverage_line_text(explainer *out, const program *code, source_pos at);

#endif
