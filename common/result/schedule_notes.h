/* What a kernel's result says about the order in which its items run: the buffers that may differ
 * from run to run, and the work-groups that must be resident at once. These notes are no warnings,
 * and do not change the status. */
#ifndef COMMON_RESULT_SCHEDULE_NOTES_H
#define COMMON_RESULT_SCHEDULE_NOTES_H

#include "common/base/bytes.h"
#include "common/result/result.h"

/* Note i is about variation i, and the one after those is about the residency. */
static inline size_t schedule_notes_count(const check_result *result)
{
    return result->variation_count + (result->residency.groups > 0);
}

source_pos schedule_notes_position(const check_result *result, size_t index);

/* Adds the note's sentence to `text`, with no NUL. */
void schedule_notes_spell(byte_buffer *text, const check_result *result, size_t index);

/* For a search of a guess or an example, which says nothing of other sizes and inputs. */
static inline void schedule_notes_clear(check_result *result)
{
    result->variations = NULL;
    result->variation_count = 0;
    result->residency = (result_residency){0};
}

/* Makes the notes of `whole` hold for `part` too, which is another search of the same kernel. False
 * if memory is out. */
bool schedule_notes_join(check_result *whole, const check_result *part, arena *mem);

#endif
