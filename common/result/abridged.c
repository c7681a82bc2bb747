/* Makes the abridged forms. */
#include "common/result/abridged.h"

#include "common/base/index_map.h"

#include <string.h>

enum { LONG_ROWS = 256, LONG_BUFFER_BYTES = 32 << 10, FIRST_VALUES = 8192 };

/* The dashboard's outcomes.js has this rule too. */
size_t abridged_first_rows(size_t term_count)
{
    if (term_count <= FIRST_VALUES / ABRIDGED_FIRST_ROWS)
        return ABRIDGED_FIRST_ROWS;
    return term_count < FIRST_VALUES ? FIRST_VALUES / term_count : 1;
}

static bool is_long_list(size_t rows, size_t term_count)
{
    return rows > abridged_first_rows(term_count) * (LONG_ROWS / ABRIDGED_FIRST_ROWS);
}

abridged_rows abridged_choose_rows(const check_result *result)
{
    abridged_rows choice = {.count = 0};
    size_t first = abridged_first_rows(result->term_count);
    size_t late = (first * ABRIDGED_LATE_ROWS + ABRIDGED_FIRST_ROWS - 1) / ABRIDGED_FIRST_ROWS;
    for (size_t i = 0; i < result->outcome_count && choice.count < first + late; i++)
        if (i < first || result_is_settled_by(result, &result->outcomes[i]))
            choice.rows[choice.count++] = &result->outcomes[i];
    return choice;
}

bool abridged_is_long_result(const check_result *result)
{
    size_t bytes = 0;
    for (size_t i = 0; i < result->buffer_count; i++)
        bytes += result->buffers[i].size;
    return is_long_list(result->outcome_count, result->term_count) || bytes > LONG_BUFFER_BYTES ||
           (result->observed && result->observed->sighting_count > LONG_ROWS);
}

bool abridged_is_long_diff(const check_diff *diff)
{
    const diff_side *sides = diff->sides;
    return is_long_list(sides[0].only_count + sides[1].only_count,
                        sides[sides[1].term_count > sides[0].term_count].term_count);
}

static json_t *with_omitted(json_t *object, json_t *omitted)
{
    if (json_object_set_new(object, "omitted", omitted) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* Keeps the first rows, and every outcome that the device showed. */
static bool abridge_sightings(result_observed *run, arena *mem)
{
    LIST(result_sighting) kept = {0};
    for (size_t i = 0; i < run->sighting_count; i++)
        if ((i < ABRIDGED_FIRST_ROWS || run->sightings[i].outcome.executions > 0) &&
            !LIST_ADD(mem, kept, run->sightings[i]))
            return false;
    run->omitted = run->sighting_count - kept.count;
    run->sightings = kept.items;
    run->sighting_count = kept.count;
    return true;
}

json_t *abridged_result_to_json(const check_result *result, arena *mem)
{
    abridged_rows choice = abridged_choose_rows(result);
    result_outcome rows[ABRIDGED_FIRST_ROWS + ABRIDGED_LATE_ROWS];
    for (size_t i = 0; i < choice.count; i++)
        rows[i] = *choice.rows[i];
    result_observed run = result->observed ? *result->observed : (result_observed){0};
    check_result brief = *result;
    brief.outcomes = rows;
    brief.outcome_count = choice.count;
    brief.observed = result->observed ? &run : NULL;
    brief.buffers = NULL;
    if (!abridge_sightings(&run, mem))
        return NULL;
    return with_omitted(result_to_json(&brief),
                        json_pack("{sI sI}", "outcomes",
                                  (json_int_t)(result->outcome_count - choice.count), "observed",
                                  (json_int_t)run.omitted));
}

/* Keeps the first rows, and the first outcome that names each axiom. */
static bool abridge_side(diff_side *side, arena *mem)
{
    LIST(diff_outcome) kept = {0};
    index_map axioms = {0};
    size_t first = abridged_first_rows(side->term_count);
    for (size_t i = 0; i < side->only_count; i++) {
        const diff_outcome *only = &side->only[i];
        size_t known = axioms.keys.count;
        for (size_t k = 0; k < only->axiom_count; k++)
            if (index_map_add(&axioms, mem, only->forbidden_by[k], strlen(only->forbidden_by[k])) ==
                NO_INDEX)
                return false;
        if ((i < first || axioms.keys.count > known) && !LIST_ADD(mem, kept, *only))
            return false;
    }
    side->omitted = side->only_count - kept.count;
    side->only = kept.items;
    side->only_count = kept.count;
    return true;
}

json_t *abridged_diff_to_json(const check_diff *diff, arena *mem)
{
    check_diff brief = *diff;
    if (!abridge_side(&brief.sides[0], mem) || !abridge_side(&brief.sides[1], mem))
        return NULL;
    return with_omitted(result_diff_to_json(&brief),
                        json_pack("{s[II]}", "only", (json_int_t)brief.sides[0].omitted,
                                  (json_int_t)brief.sides[1].omitted));
}
