#include "worker/check/coverage.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LISTED_LINES = 32 };

bool **coverage_create(const program *code, arena *mem)
{
    bool **reached = ARENA_NEW(mem, bool *, code->functions.count);
    for (size_t f = 0; reached && f < code->functions.count; f++)
        if (!(reached[f] = ARENA_NEW(mem, bool, code->functions.items[f].length)))
            return NULL;
    return reached;
}

/* An operation whose order or scope is chosen at run time is reached if any of its forms is. */
static bool is_missed(const program_function *owner, const bool *is_shared, const bool *reached,
                      uint32_t index)
{
    if (!is_shared || !is_shared[index] || reached[index])
        return false;
    const instruction *step = &owner->code[index];
    for (uint32_t i = 0; step->choice && i < owner->length; i++)
        if (reached[i] && owner->code[i].choice == step->choice &&
            owner->code[i].line == step->line && owner->code[i].column == step->column)
            return false;
    return true;
}

size_t coverage_count_missed(const program *code, const shared_accesses *shared,
                             bool *const *reached, source_pos *first)
{
    size_t count = 0;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (uint32_t i = 0; i < function->length; i++)
            if (is_missed(function, shared->is_shared[f], reached[f], i) && count++ == 0 && first)
                *first = program_position(code, &function->code[i]);
    }
    return count;
}

const char *coverage_line_text(explainer *out, const program *code, source_pos at)
{
    if (at.file && strcmp(at.file, code->file) != 0)
        return EXPLAIN(out, "%s:%" PRIu32, at.file, at.line);
    return EXPLAIN(out, "line %" PRIu32, at.line);
}

static bool is_listed(const instruction *const *listed, size_t count, const instruction *step)
{
    for (size_t i = 0; i < count; i++)
        if (listed[i]->file == step->file && listed[i]->line == step->line)
            return true;
    return false;
}

const char *coverage_missed_lines(explainer *out, const program *code,
                                  const shared_accesses *shared, bool *const *reached)
{
    const instruction *listed[MOST_LISTED_LINES];
    size_t count = 0;
    const char *lines = NULL;
    for (size_t f = 0; f < code->functions.count; f++) {
        const program_function *function = &code->functions.items[f];
        for (uint32_t i = 0; i < function->length; i++) {
            const instruction *step = &function->code[i];
            if (!is_missed(function, shared->is_shared[f], reached[f], i) ||
                is_listed(listed, count, step))
                continue;
            if (count == MOST_LISTED_LINES)
                return EXPLAIN(out, "%s and more", lines);
            listed[count++] = step;
            const char *line = coverage_line_text(out, code, program_position(code, step));
            lines = explain_list(out, lines, ", ", line);
        }
    }
    return lines;
}
