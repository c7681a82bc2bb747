#include "common/result/schedule_notes.h"

#include "common/result/status.h"
#include "common/result/wording.h"

#include <inttypes.h>

source_pos schedule_notes_position(const check_result *result, size_t index)
{
    return index < result->variation_count ? result->variations[index].at : result->residency.at;
}

/* A binary module may have no lines. */
static void spell_line(byte_buffer *text, const check_result *result, source_pos at)
{
    if (at.line == 0)
        return;
    bytes_add_format(text, " on line %" PRIu32, at.line);
    if (at.file && result->file && strcmp(at.file, result->file) != 0)
        bytes_add_format(text, " of %s", at.file);
}

static void spell_variation(byte_buffer *text, const check_result *result,
                            const result_variation *each)
{
    static const char *const reasons[] = {
        [VARIATION_TICKET] = "which item gets which result of the atomic",
        [VARIATION_ORDER] = "the order in which items reach the atomic",
        [VARIATION_RACE] = "which item wins the allowed race",
        [VARIATION_OTHER] = "the order of the accesses",
    };
    bytes_add_format(text, "%s may differ from run to run: %s", each->location,
                     WORDED(result->language, reasons[each->cause]));
    spell_line(text, result, each->at);
    bytes_add_text(text, " decides it");
}

static void spell_residency(byte_buffer *text, const check_result *result)
{
    const result_residency *needed = &result->residency;
    bytes_add_format(
        text, WORDED(result->language, "%s%" PRIu32 " work-group%s must be resident at once: "),
        needed->is_exact ? "" : "at least ", needed->groups, needed->groups == 1 ? "" : "s");
    bytes_add_text(text, WORDED(result->language, needed->groups == 1
                                                      ? "a group waits for another"
                                                      : "with fewer, the wait for another group"));
    spell_line(text, result, needed->at);
    bytes_add_text(text, needed->groups > 1 ? " may never end"
                         : needed->is_exact ? ", but only for one that has started"
                                            : ", and not every order was searched");
}

void schedule_notes_spell(byte_buffer *text, const check_result *result, size_t index)
{
    if (index < result->variation_count)
        spell_variation(text, result, &result->variations[index]);
    else
        spell_residency(text, result);
}

static bool has_variation(const check_result *result, const result_variation *wanted)
{
    for (size_t i = 0; i < result->variation_count; i++) {
        const result_variation *each = &result->variations[i];
        if (each->cause == wanted->cause && source_same_position(each->at, wanted->at) &&
            strcmp(each->location, wanted->location) == 0)
            return true;
    }
    return false;
}

static bool join_variations(check_result *whole, const check_result *part, arena *mem)
{
    if (!whole->variations || !part->variations) {
        whole->variations = NULL;
        whole->variation_count = 0;
        return true;
    }
    result_variation *all =
        ARENA_NEW(mem, result_variation, whole->variation_count + part->variation_count + 1);
    if (!all)
        return false;
    memcpy(all, whole->variations, whole->variation_count * sizeof *all);
    whole->variations = all;
    for (size_t i = 0; i < part->variation_count; i++)
        if (!has_variation(whole, &part->variations[i]))
            all[whole->variation_count++] = part->variations[i];
    return true;
}

/* Whether no wait that the search missed can need more groups than it says. */
static bool knows_residency(const check_result *result)
{
    return result->residency.groups ? result->residency.is_exact : result_is_complete(result);
}

bool schedule_notes_join(check_result *whole, const check_result *part, arena *mem)
{
    bool is_exact = knows_residency(whole) && knows_residency(part);
    if (part->residency.groups > whole->residency.groups)
        whole->residency = part->residency;
    whole->residency.is_exact = is_exact;
    return join_variations(whole, part, mem);
}
