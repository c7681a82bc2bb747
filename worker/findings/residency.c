#include "worker/findings/residency.h"

#include <inttypes.h>
#include <string.h>

static const char *spell_residents(explainer *out, const residency_record *record)
{
    uint32_t first = record->residents[0];
    if (record->slots == 1)
        return EXPLAIN(out, "work-group %" PRIu32 " is", first);
    if (record->are_consecutive && record->slots > 2)
        return EXPLAIN(out, "work-groups %" PRIu32 " to %" PRIu32 " are", first,
                       first + record->slots - 1);
    const char *text = EXPLAIN(out, "work-groups %" PRIu32, first);
    for (uint32_t i = 1; i < record->slots && i < RESIDENTS_NAMED; i++)
        text = EXPLAIN(out, "%s%s%" PRIu32, text, i + 1 == record->slots ? " and " : ", ",
                       record->residents[i]);
    if (record->slots > RESIDENTS_NAMED)
        text = EXPLAIN(out, "%s and %" PRIu32 " more", text, record->slots - RESIDENTS_NAMED);
    return EXPLAIN(out, "%s are", text);
}

void residency_word(explainer *out, const residency_record *record, result_residency needed,
                    result_finding *finding)
{
    const result_event *read = &finding->accesses[0];
    const char *awaited = record->awaited == NO_INDEX
                              ? explain_words(out, "a further work-group")
                              : EXPLAIN(out, "work-group %" PRIu32, record->awaited);
    if (needed.groups <= record->slots)
        needed = (result_residency){record->slots + 1};
    finding->cause = CAUSE_NOT_RESIDENT;
    finding->message =
        EXPLAIN(out, "%s waits for ever in the loop on line %u%s%s, for %s, which cannot start",
                read->thread, read->at.line, read->location ? ", on " : "",
                read->location ? read->location : "", awaited);
    finding->why = EXPLAIN(out,
                           "%s resident and cannot end, and the device has room for only %" PRIu32
                           "; groups may start in any order, and the kernel needs %s%" PRIu32
                           " of its %" PRIu32 " resident at once",
                           spell_residents(out, record), record->slots,
                           needed.is_exact ? "" : "at least ", needed.groups, record->group_count);
    finding->fix = explain_words(
        out, "let each group take its tile by a ticket from an atomic counter, so that it "
             "waits only for groups that have started, or launch no more groups than fit on "
             "the device at once");
}

static const char FAIRNESS[] =
    "scheduling is fair, also between work-groups: a loop that waits goes on until it can end";

void residency_assume_fairness(explainer *out, check_result *result)
{
    const char **assumes = explain_array(out, 1, sizeof *assumes);
    if (assumes)
        assumes[0] = explain_words(out, FAIRNESS);
    result->assumes = assumes;
    result->assume_count = assumes != NULL;
}

void residency_assume(explainer *out, uint32_t slots, check_result *result)
{
    const char **assumes = explain_array(out, result->assume_count + 1, sizeof *assumes);
    if (!assumes)
        return;
    size_t count = 0;
    for (size_t i = 0; i < result->assume_count; i++)
        if (strcmp(result->assumes[i], explain_words(out, FAIRNESS)) != 0)
            assumes[count++] = result->assumes[i];
    assumes[count++] =
        EXPLAIN(out,
                "the device runs %" PRIu32 " work-group%s at once: groups start in any order, each "
                "stays until it ends, and scheduling is fair among those that have started",
                slots, slots == 1 ? "" : "s");
    result->assumes = assumes;
    result->assume_count = count;
}
