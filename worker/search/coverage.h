/* Adds up what searches, or their threads, have covered. */
#ifndef WORKER_SEARCH_COVERAGE_H
#define WORKER_SEARCH_COVERAGE_H

#include "worker/ir/launch.h"

static inline bool coverage_is_earlier(const instruction *a, const instruction *b)
{
    if (a->file != b->file)
        return a->file < b->file;
    return a->line != b->line ? a->line < b->line : a->column < b->column;
}

/* Makes `*best` the one that comes first in the source. Either may be NULL. */
static inline void coverage_keep_earlier(const instruction **best, const instruction *other)
{
    if (other && (!*best || coverage_is_earlier(other, *best)))
        *best = other;
}

/* Adds all but the buffers. `total` may be NULL. */
static inline void coverage_add(launch_coverage *total, const launch_coverage *more,
                                const program *code)
{
    if (!total)
        return;
    total->has_open_term |= more->has_open_term;
    coverage_keep_earlier(&total->open_branch, more->open_branch);
    coverage_keep_earlier(&total->open_address, more->open_address);
    for (size_t f = 0; total->reached && more->reached && f < code->functions.count; f++)
        for (uint32_t i = 0;
             total->reached[f] && more->reached[f] && i < code->functions.items[f].length; i++)
            total->reached[f][i] |= more->reached[f][i];
}

#endif
